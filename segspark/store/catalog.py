"""Catalog tables as input and output."""

import re
import uuid
from collections.abc import Iterable
from typing import TYPE_CHECKING

from segspark.errors import InputError, OutputError, SettingsError

if TYPE_CHECKING:
    from pyspark.sql import DataFrame, SparkSession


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
    if batch is not None and _exists(table, spark) and _is_batched(table, spark):
        _replace_batch(frame, table, batch, spark)
        return
    writer = frame.write.mode("overwrite").option("overwriteSchema", "true")
    # Without a format, the session's default applies: Parquet in Apache Spark, Delta on Databricks.
    writer = writer.format("delta") if _has_delta(spark) else writer
    (writer if batch is None else writer.partitionBy("batch")).saveAsTable(table)


def _replace_batch(frame: "DataFrame", table: str, batch: str, spark: "SparkSession") -> None:
    view, columns = f"segspark_{uuid.uuid4().hex}", [name for name in spark.table(table).columns if name != "batch"]
    if set(columns) != set(frame.columns) - {"batch"}:
        raise OutputError(f"the table {table} has other columns than this batch; use the same --keep as before")
    frame.select(*map(column, columns)).createOrReplaceTempView(view)
    try:
        # A batch id holds no quote: `batch_prefix` has checked it.
        spark.sql(f"INSERT OVERWRITE TABLE {table} PARTITION (batch = '{batch}') SELECT * FROM {view}")
    finally:
        spark.catalog.dropTempView(view)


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


def _has_delta(spark: "SparkSession") -> bool:
    try:
        return "DeltaSparkSessionExtension" in (spark.conf.get("spark.sql.extensions", "") or "")
    except Exception:  # serverless compute hides most properties
        return False
