"""Spherical k-means: within documents, and bisecting across the collection."""
