"""Spark's daemon of Python workers, as submit.sh has it started on one machine."""

import runpy

from segspark.engine.startup import prefer_installed_pyspark, preload

prefer_installed_pyspark()
preload("segspark.api.run")  # once, for all the workers that it forks
runpy.run_module("pyspark.daemon", run_name="__main__")
