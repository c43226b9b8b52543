"""Spark's daemon of Python workers, as submit.sh has it started on one machine."""

import runpy
import warnings

from segspark.engine.startup import prefer_installed_pyspark, preload

prefer_installed_pyspark()
preload("segspark.api.run")  # once, for all the workers that it forks
# The threads that those imports start, of Arrow's allocator and of BLAS, see to a fork themselves.
warnings.filterwarnings("ignore", "This process .* is multi-threaded", DeprecationWarning)
runpy.run_module("pyspark.daemon", run_name="__main__")
