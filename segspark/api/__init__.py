"""The Python interface, and the steps that the command line shares with it."""
