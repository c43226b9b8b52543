"""`segspark segment`, for spark-submit."""

from segspark.cli import submitted

submitted("segment")
