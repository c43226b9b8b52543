"""Which engine a command gets."""

import os
from typing import TYPE_CHECKING

from segspark.engine import session
from segspark.engine.base import BaseEngine
from segspark.engine.local import LocalEngine
from segspark.read.sources import Source
from segspark.settings.groups import Running
from segspark.store.folders import PathLike, is_remote

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

# The in-process engine holds about six times its input in memory.
LOCAL_BYTES = 1 << 30


def engine_for(
    running: Running, *paths: PathLike | None, needs_spark: bool = False, catalog: bool = False
) -> BaseEngine:
    """Spark if it is asked for, at hand or needed, as it is for a catalog or a remote one of `paths`."""
    asked = running.engine == "spark" or running.master or running.remote
    needed = needs_spark or catalog or _any_remote(paths)
    if running.engine == "local" or not (asked or needed or session.spark_is_at_hand()):
        return LocalEngine(running.partitions)
    return engine_on(session.session(running, catalog), running)


def engine_to_read(source: Source, running: Running, *paths: PathLike | None, catalog: bool = False) -> BaseEngine:
    """As `engine_for`, and a frame brings its own session, and a big input calls for Spark."""
    if source.frame is not None and running.engine != "local":
        return engine_on(source.frame.sparkSession, running)
    needed = source.needs_spark or catalog or _any_remote(paths)
    if source.paths and not needed and not session.spark_is_at_hand():
        # The plan also checks the input, before a JVM starts.
        needed = source.plan.size > LOCAL_BYTES and session.spark_can_start()
    return engine_for(running, needs_spark=needed, catalog=catalog or bool(source.tables))


def suited_to(engine: BaseEngine, running: Running, text_bytes: int) -> BaseEngine:
    """This engine, or Spark in its place, with enough partitions to shuffle so much text."""
    if text_bytes > LOCAL_BYTES and isinstance(engine, LocalEngine) and session.spark_can_start():
        engine = engine_for(running, needs_spark=True)
    engine.size_for(text_bytes)
    return engine


def active_engine() -> BaseEngine:
    """On the active session, or else in process. It starts nothing."""
    spark = session.active_session()
    return LocalEngine() if spark is None else engine_on(spark, Running())


def engine_on(spark: "SparkSession", running: Running) -> BaseEngine:
    if ".connect." in type(spark).__module__:
        from segspark.engine.connect import ConnectEngine

        return ConnectEngine(spark, running.partitions, running.scratch)
    from segspark.engine.rdd import RddEngine

    return RddEngine(spark, running.partitions)


def _any_remote(paths: tuple[PathLike | None, ...]) -> bool:
    return any(is_remote(os.fspath(path)) for path in paths if path)
