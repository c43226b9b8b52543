"""The cycle of review: ask for verdicts, and take the answers."""
