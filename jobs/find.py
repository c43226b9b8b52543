"""`segspark find`, for spark-submit."""

from segspark.cli import submitted

submitted("find")
