"""`segspark delete`, for spark-submit."""

from segspark.cli import submitted

submitted("delete")
