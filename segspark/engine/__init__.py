"""Where the work runs: in process, on RDDs or on Spark Connect. An engine also reads, writes and sizes."""
