"""`segspark demo`, for spark-submit."""

from segspark.cli import submitted

submitted("demo")
