"""Results out: all or nothing, on a local disk or an object store."""
