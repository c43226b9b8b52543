"""The Python interface: the jobs, their results and the model."""
