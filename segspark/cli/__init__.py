"""The `segspark` command."""

from segspark.cli.main import main, run, submitted

__all__ = ["main", "run", "submitted"]
