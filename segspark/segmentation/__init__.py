"""Where a document changes its subject: the second paper, with size limits and titles."""
