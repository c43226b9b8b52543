"""The first paper: segment-sets, and spherical k-means within documents and across the collection."""
