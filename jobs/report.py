"""`segspark report`, for spark-submit."""

from segspark.cli import submitted

submitted("report")
