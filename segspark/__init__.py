"""Segment-based clustering of long, multi-topic documents."""
