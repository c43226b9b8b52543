"""Results and models on any file system, and in catalogs."""
