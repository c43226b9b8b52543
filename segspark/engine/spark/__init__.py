"""The two engines on Spark, one for RDDs and one for Spark Connect, and what they share."""
