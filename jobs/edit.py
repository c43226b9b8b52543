"""`segspark edit`, for spark-submit."""

from segspark.cli import submitted

submitted("edit")
