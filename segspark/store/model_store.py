"""A model's files in a folder, or packed into a table. `path` is the place as the user named it."""

from typing import TYPE_CHECKING

from segspark.errors import ModelError, OutputError
from segspark.pipeline.model import FittedModel
from segspark.store.exchange import can_exchange, exchanging
from segspark.store.folders import Folder
from segspark.store.model_format import FILES, MANIFEST, model_files, read_model, renamed

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

_PACKED = "name string, piece int, content binary"
_PIECE_BYTES = 1 << 20


def save_model(model: FittedModel, folder: Folder, path: str, overwrite: bool) -> None:
    names = [name for name in folder.names() if not name.startswith(".")]
    if foreign := [name for name in names if name not in FILES]:
        raise OutputError(f"'{path}' holds '{foreign[0] or path}', which is not part of a model; choose another folder")
    if names and not overwrite:
        raise OutputError(f"'{path}' already holds a model; pass overwrite=True to replace it")
    if can_exchange(folder.path):
        with exchanging(folder.path) as (staging, commit):
            for name, data in model_files(model).items():
                staging.write(name, data)
            commit()
        return
    for name in FILES:
        folder.delete(name)
    for name, data in model_files(model).items():
        folder.write(name, data)


def load_model(folder: Folder, path: str) -> FittedModel:
    """From a model's folder, or from the output folder that holds it."""
    return read_model(_model_folder(folder).read, path)


def save_names(model: FittedModel, folder: Folder) -> None:
    """Rewrite only the manifest of the model that was loaded from `folder`."""
    folder = _model_folder(folder)
    folder.replace(MANIFEST, renamed(folder.read(MANIFEST) or b"", model))


def _model_folder(folder: Folder) -> Folder:
    inside = folder.read(MANIFEST) is None and folder.read(f"model/{MANIFEST}") is not None
    return folder.child("model") if inside else folder


def is_packed(folder: Folder) -> bool:
    return folder.read(MANIFEST) is None and any(name.startswith("part-") for name in folder.names())


def save_packed(model: FittedModel, path: str, spark: "SparkSession", overwrite: bool) -> None:
    """The same files as the rows of a table, since a Connect client can have Spark write nothing else."""
    if overwrite and _files_at(path, spark):
        load_packed(path, spark)  # only a model may be replaced
    rows = [
        (name, start // _PIECE_BYTES, data[start : start + _PIECE_BYTES])
        for name, data in model_files(model).items()
        for start in range(0, len(data), _PIECE_BYTES)
    ]
    spark.createDataFrame(rows, _PACKED).coalesce(1).write.mode("overwrite" if overwrite else "error").parquet(path)


def load_packed(path: str, spark: "SparkSession") -> FittedModel:
    pieces: dict[str, list[bytes]] = {}
    for row in spark.read.schema(_PACKED).parquet(path).dropna().sort("name", "piece").collect():
        pieces.setdefault(row.name, []).append(row.content)
    return read_model(lambda name: b"".join(pieces[name]) if name in pieces else None, path)


def _files_at(path: str, spark: "SparkSession") -> list[str]:
    from pyspark.errors import AnalysisException

    try:
        return [row.path for row in spark.read.format("binaryFile").load(path).select("path").limit(100).collect()]
    except AnalysisException:
        return []


def load_through_spark(path: str, spark: "SparkSession") -> FittedModel:
    """A model in either form, from a path that only Spark can open."""
    names = [file.rpartition("/")[2] for file in _files_at(path, spark)]
    if not names:
        raise ModelError(f"no model at '{path}'; give the model folder that cluster wrote, such as OUT/model")
    if MANIFEST not in names:
        return load_packed(path, spark)
    rows = spark.read.format("binaryFile").load(path).collect()
    return read_model({row.path.rpartition("/")[2]: bytes(row.content) for row in rows}.get, path)
