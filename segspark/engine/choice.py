"""Which engine a command gets."""

import multiprocessing
import os
from typing import TYPE_CHECKING

from segspark.engine.base import BaseEngine
from segspark.engine.local import LocalEngine
from segspark.engine.spark import session
from segspark.files.folders import PathLike, is_remote
from segspark.read.sources import Source
from segspark.settings.running import Running

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

LOCAL_BYTES = 1 << 30
# A worker process takes a second to start, which a fit on so much text makes up for.
_BYTES_A_CORE = 16 << 20
# Work on a saved result is about so many times quicker than a fit.
_QUICKER = 4


def engine_for(
    running: Running, *paths: PathLike | None, needs_spark: bool = False, catalog: bool = False, size: int = 0
) -> BaseEngine:
    """Spark if it is asked for, at hand or needed, as it is for a catalog or a remote one of `paths`.

    Without Spark, the `size` of the input decides how many cores are worth starting.
    """
    asked = running.engine == "spark" or running.master or running.remote
    needed = needs_spark or catalog or _any_remote(paths)
    if running.engine == "local" or not (asked or needed or session.spark_is_at_hand()):
        return _local(running, size)
    return engine_on(session.session(running, catalog), running)


def engine_to_read(source: Source, running: Running, *paths: PathLike | None, catalog: bool = False) -> BaseEngine:
    """As `engine_for`, and a frame brings its own session, and a big input calls for Spark."""
    if source.frame is not None and running.engine != "local":
        return engine_on(source.frame.sparkSession, running)
    needed = source.needs_spark or catalog or _any_remote(paths)
    size = 0
    if not needed and (running.engine == "local" or not session.spark_is_at_hand()):
        size = source.size  # which also checks the files, before a JVM starts
        needed = bool(source.paths) and size > LOCAL_BYTES and session.spark_can_start()
    return engine_for(running, needs_spark=needed, catalog=catalog or bool(source.tables), size=size)


def suited_to(engine: BaseEngine, running: Running, text_bytes: int) -> BaseEngine:
    """This engine, or a stronger one in its place, with enough partitions to shuffle so much text."""
    if engine.name == LocalEngine.name:
        needed = text_bytes > LOCAL_BYTES and session.spark_can_start()
        engine.close()
        engine = engine_for(running, needs_spark=needed, size=text_bytes // _QUICKER)
    engine.size_for(text_bytes)
    return engine


def active_engine() -> BaseEngine:
    """On the active session, or else in process. It starts nothing."""
    spark = session.active_session()
    return LocalEngine() if spark is None else engine_on(spark, Running())


def engine_on(spark: "SparkSession", running: Running) -> BaseEngine:
    if ".connect." in type(spark).__module__:
        from segspark.engine.spark.connect import ConnectEngine

        return ConnectEngine(spark, running.partitions, running.scratch)
    from segspark.engine.spark.rdd import RddEngine

    return RddEngine(spark, running.partitions)


def _local(running: Running, size: int) -> BaseEngine:
    cores = running.cores or size // _BYTES_A_CORE
    # The workers of multiprocessing and Celery may start no processes.
    if cores < 2 or multiprocessing.current_process().daemon:
        return LocalEngine(running.partitions)
    from loky import cpu_count

    from segspark.engine.pool import PoolEngine

    cores = running.cores or min(cores, cpu_count())
    return PoolEngine(cores, running.partitions) if cores > 1 else LocalEngine(running.partitions)


def _any_remote(paths: tuple[PathLike | None, ...]) -> bool:
    return any(is_remote(os.fspath(path)) for path in paths if path)
