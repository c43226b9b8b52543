"""`segspark name`, for spark-submit."""

from segspark.cli import submitted

submitted("name")
