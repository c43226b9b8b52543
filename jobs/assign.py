"""`segspark assign`, for spark-submit."""

from segspark.cli import submitted

submitted("assign")
