"""Questions about a result's tables: find passages, and compare groups."""
