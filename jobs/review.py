"""`segspark review`, for spark-submit."""

from segspark.cli import submitted

submitted("review")
