"""`segspark by`, for spark-submit."""

from segspark.cli import submitted

submitted("by")
