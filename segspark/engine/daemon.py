"""Spark's daemon of Python workers, as submit.sh has it started on one machine."""

import runpy

from segspark.engine.startup import prefer_installed_pyspark

prefer_installed_pyspark()
runpy.run_module("pyspark.daemon", run_name="__main__")
