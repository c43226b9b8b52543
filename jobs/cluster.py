"""`segspark cluster`, for spark-submit."""

from segspark.cli import submitted

submitted("cluster")
