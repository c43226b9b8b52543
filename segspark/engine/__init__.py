"""The Blocks protocol, implemented in process, on RDDs and on Spark Connect."""
