"""Scores of topics and segments, with or without true answers."""
