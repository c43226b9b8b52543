"""Catalog tables as input and output."""

import re
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from segspark.errors import InputError, OutputError, SettingsError

if TYPE_CHECKING:
    from pyspark.sql import DataFrame, SparkSession

_CALENDARS = ("spark.sql.parquet.int96RebaseModeInWrite", "spark.sql.parquet.datetimeRebaseModeInWrite")


def read_catalog_table(name: str, spark: "SparkSession") -> "DataFrame":
    quoted = _quoted(name)
    if not _exists(quoted, spark):
        raise InputError(f"there is no table '{name}' in the catalog; check its catalog and schema")
    return spark.table(quoted)


def check_tables(prefix: str, names: Iterable[str], spark: "SparkSession", overwrite: bool, batch: str | None) -> None:
    schema = prefix.rpartition(".")[0]
    if schema and not spark.catalog.databaseExists(_quoted(schema)):
        raise OutputError(f"there is no schema '{schema}' in the catalog; create it, or change --tables")
    for name in names:
        table = _quoted(prefix + name)
        if _exists(table, spark) and not overwrite and not (batch and _is_batched(table, spark)):
            raise OutputError(f"the table '{prefix}{name}' exists; add --overwrite, or change --tables")


def write_catalog_table(frame: "DataFrame", name: str, spark: "SparkSession", batch: str | None) -> None:
    """Replace a table, or one batch's rows of it."""
    table = _quoted(name)
    with _allowing_old_times(spark):
        if batch is not None and _exists(table, spark) and _is_batched(table, spark):
            _replace_batch(frame, table, batch, spark)
            return
        writer = _with_instants(frame).write.mode("overwrite")
        writer = writer.options(overwriteSchema="true", partitionOverwriteMode="static")
        # Without a format, the session's default applies: Parquet in Apache Spark, Delta on Databricks.
        writer = writer.format("delta") if "DeltaSpark" in _setting(spark, "spark.sql.extensions") else writer
        (writer if batch is None else writer.partitionBy("batch")).saveAsTable(table)


def _replace_batch(frame: "DataFrame", table: str, batch: str, spark: "SparkSession") -> None:
    """The table gains the columns that only the batch has, and the batch has nulls in those that it lacks."""
    types = {name.lower(): kind for name, kind in spark.table(table).dtypes}
    # The first release's tables have times without a zone.
    frame = frame if types.get("time") == "timestamp_ntz" else _with_instants(frame)
    if added := [f"{column(name)} {kind}" for name, kind in frame.dtypes if name.lower() not in types]:
        spark.sql(f"ALTER TABLE {table} ADD COLUMNS ({', '.join(added)})")
    given = set(map(str.lower, frame.columns))
    values = [
        column(name) if name.lower() in given else "NULL" for name in spark.table(table).columns if name != "batch"
    ]
    frame.createOrReplaceTempView(view := f"segspark_{uuid.uuid4().hex}")
    try:
        # A batch id holds no quote: `batch_prefix` has checked it.
        spark.sql(
            f"INSERT OVERWRITE TABLE {table} PARTITION (batch = '{batch}') SELECT {', '.join(values)} FROM {view}"
        )
    finally:
        spark.catalog.dropTempView(view)


def _with_instants(frame: "DataFrame") -> "DataFrame":
    """Hive has no type for a time without a zone, and older Delta readers refuse it. Ours are UTC in any session."""
    instant = "CAST(CAST(time AS STRING) || 'Z' AS TIMESTAMP_LTZ) AS time"
    return frame.selectExpr(*(instant if name == "time" else column(name) for name in frame.columns))


@contextmanager
def _allowing_old_times(spark: "SparkSession") -> Iterator[None]:
    """Spark 3 refuses to write an instant before 1900 until it is told which calendar to use. No option tells it."""
    refusing = [name for name in _CALENDARS if _setting(spark, name) == "EXCEPTION"]
    try:
        for name in refusing:
            spark.conf.set(name, "CORRECTED")
        yield
    finally:
        for name in refusing:
            spark.conf.set(name, "EXCEPTION")


def column(name: str) -> str:
    """A column's name as Spark must be given it, whatever dots or backticks it holds."""
    return "`" + name.replace("`", "``") + "`"


def _quoted(name: str) -> str:
    if not re.fullmatch(r"[\w-]+(\.[\w-]+){0,2}", name):
        raise SettingsError(f"'{name}' is not a table's name; write catalog.schema.table in letters, digits and _")
    return ".".join(map(column, name.split(".")))


def _exists(table: str, spark: "SparkSession") -> bool:
    return spark.catalog.tableExists(table)


def _is_batched(table: str, spark: "SparkSession") -> bool:
    return any(each.name == "batch" and each.isPartition for each in spark.catalog.listColumns(table))


def _setting(spark: "SparkSession", name: str) -> str:
    try:
        return spark.conf.get(name) or ""
    except Exception:  # it is not set, or serverless compute hides it
        return ""
