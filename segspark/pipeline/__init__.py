"""The stages of each job, written once for every engine."""
