"""Catalog tables as input and output."""

import re
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from segspark.errors import InputError, OutputError, SettingsError
from segspark.settings.running import Writing

if TYPE_CHECKING:
    from pyspark.sql import DataFrame, SparkSession

_CALENDARS = ("spark.sql.parquet.int96RebaseModeInWrite", "spark.sql.parquet.datetimeRebaseModeInWrite")
# The property of our own tables. Unlike a column, it does not pass to a table that a user makes from one of them.
_MARK = "segspark"
_WHOLE, _BATCHES = "whole", "batches"
# The column with the `id` in run.json. Tables are written one by one, and a failure may leave those of two runs.
RUN_COLUMN = "segspark_run"
# These replace a table in one step, and rows by a condition. Plain files can only be replaced by partition.
_TRANSACTIONAL = ("delta", "iceberg")
_NOT_IN_DELTA = re.compile(r"[ ,;{}()\n\t=]")
_DELTA_ANY_NAME = {"delta.columnMapping.mode": "name", "delta.minReaderVersion": "2", "delta.minWriterVersion": "5"}


def read_catalog_table(name: str, spark: "SparkSession") -> "DataFrame":
    quoted = _quoted(name)
    if not _exists(quoted, spark):
        raise InputError(f"there is no table '{name}' in the catalog; check its catalog and schema")
    return spark.table(quoted)


def check_tables(writing: Writing, names: Iterable[str], spark: "SparkSession", batch: str | None) -> None:
    prefix = writing.tables or ""
    schema = prefix.rpartition(".")[0]
    if schema and not spark.catalog.databaseExists(_quoted(schema)):
        raise OutputError(f"there is no schema '{schema}' in the catalog; create it, or change --tables")
    for name in (prefix + name for name in names):
        if not _exists(table := _quoted(name), spark):
            continue
        if _MARK not in _properties(table, spark):
            raise OutputError(
                f"the table '{name}' is not marked as segspark's own, so it stays; change --tables, or if an earlier "
                f"release wrote it, run: ALTER TABLE {name} SET TBLPROPERTIES ('{_MARK}' = 'true')"
            )
        batched = _is_batched(table, spark)
        if batched and batch is None and not writing.force:
            raise OutputError(f"the table '{name}' holds batches, which would be lost; give --batch, or add --force")
        if not (batched or writing.overwrite or writing.force):
            raise OutputError(f"the table '{name}' exists; add --overwrite, or change --tables")


def write_catalog_table(frame: "DataFrame", name: str, spark: "SparkSession", batch: str | None, run_id: str) -> None:
    """Replace a table that `check_tables` has passed, or one batch's rows of it."""
    from pyspark.sql.functions import lit

    table, frame = _quoted(name), frame.withColumn(RUN_COLUMN, lit(run_id))
    with _allowing_old_times(spark):
        if batch is not None and _exists(table, spark) and _is_batched(table, spark):
            _replace_batch(frame, table, batch, spark)
        else:
            _replace_table(_with_instants(frame), table, batch is not None, spark)


def _replace_table(frame: "DataFrame", table: str, batched: bool, spark: "SparkSession") -> None:
    """The table has its mark from its first moment."""
    from pyspark.sql.functions import col

    kept = _provider(table, spark) if _exists(table, spark) else ""
    has_delta = "DeltaSpark" in _setting(spark, "spark.sql.extensions")
    default = "delta" if has_delta else _setting(spark, "spark.sql.sources.default")
    provider = kept if kept in _TRANSACTIONAL else default or "delta"  # only Databricks hides its default
    writer = frame.writeTo(table).using(provider)
    writer = writer.partitionedBy(col("batch")) if batched else writer
    for key, value in ({_MARK: _BATCHES if batched else _WHOLE} | _allowing(frame.columns, provider)).items():
        writer = writer.tableProperty(key, value)
    if kept in _TRANSACTIONAL:
        writer.replace()
    else:
        spark.sql(f"DROP TABLE IF EXISTS {table}")
        writer.create()


def _replace_batch(frame: "DataFrame", table: str, batch: str, spark: "SparkSession") -> None:
    """The table gains the columns that only the batch has, and the batch has nulls in those that it lacks."""
    from pyspark.sql.functions import col

    types, provider = {name.lower(): kind for name, kind in spark.table(table).dtypes}, _provider(table, spark)
    # The first release's tables have times without a zone.
    frame = frame if types.get("time") == "timestamp_ntz" else _with_instants(frame)
    if added := {name: kind for name, kind in frame.dtypes if name.lower() not in types}:
        if needed := _allowing(added, provider):
            pairs = ", ".join(f"'{key}' = '{value}'" for key, value in needed.items())
            spark.sql(f"ALTER TABLE {table} SET TBLPROPERTIES ({pairs})")
        columns = ", ".join(f"{column(name)} {kind}" for name, kind in added.items())
        spark.sql(f"ALTER TABLE {table} ADD COLUMNS ({columns})")
    given = set(map(str.lower, frame.columns))
    values = {column(name): column(name) if name.lower() in given else "NULL" for name in spark.table(table).columns}
    frame = frame.selectExpr(*(f"{value} AS {name}" for name, value in values.items()))
    if provider in _TRANSACTIONAL:  # whose owner may have changed the partitions
        frame.writeTo(table).overwrite(col("batch") == batch)
        return
    frame.drop("batch").createOrReplaceTempView(view := f"segspark_{uuid.uuid4().hex}")
    try:
        # A batch id holds no quote: `batch_prefix` has checked it.
        spark.sql(f"INSERT OVERWRITE TABLE {table} PARTITION (batch = '{batch}') SELECT * FROM {view}")
    finally:
        spark.catalog.dropTempView(view)


def _allowing(names: Iterable[str], provider: str) -> dict[str, str]:
    """The properties that a table needs for such columns. The headers of spreadsheets often have blanks."""
    return _DELTA_ANY_NAME if provider == "delta" and any(map(_NOT_IN_DELTA.search, names)) else {}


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
    """A user's own kept column may be called batch too."""
    return "batch" in spark.table(table).columns and _properties(table, spark).get(_MARK) != _WHOLE


def _properties(table: str, spark: "SparkSession") -> dict[str, str]:
    return {row[0]: row[1] for row in spark.sql(f"SHOW TBLPROPERTIES {table}").collect()}


def _provider(table: str, spark: "SparkSession") -> str:
    """The table's details follow its columns, so they win over a column of that name."""
    details = {row[0]: row[1] for row in spark.sql(f"DESCRIBE TABLE EXTENDED {table}").collect()}
    return details.get("Provider", "").lower()


def _setting(spark: "SparkSession", name: str) -> str:
    try:
        return spark.conf.get(name) or ""
    except Exception:  # it is not set, or serverless compute hides it
        return ""
