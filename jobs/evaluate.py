"""`segspark evaluate`, for spark-submit."""

from segspark.cli import submitted

submitted("evaluate")
