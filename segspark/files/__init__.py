"""The file system, below both reading and storing: folders, the listing of input, and the names in a result."""
