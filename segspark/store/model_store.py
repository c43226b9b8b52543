"""A model's files in a folder, or packed into a table. `path` is the place as the user named it."""

from contextlib import suppress
from typing import TYPE_CHECKING

from segspark.errors import ModelError, OutputError
from segspark.files.folders import PARTIAL, Folder
from segspark.files.layout import CLAIM, MODEL, NEXT
from segspark.model import FittedModel
from segspark.store.locks import amending
from segspark.store.model_format import FILES, MANIFEST, model_files, read_model

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

_PACKED = "name string, piece int, content binary"
_PIECE_BYTES = 1 << 20


def save_model(model: FittedModel, folder: Folder, path: str, overwrite: bool) -> None:
    names = [name for name in folder.names() if not name.startswith((".", CLAIM))]
    if foreign := [name for name in names if name not in FILES]:
        raise OutputError(f"'{path}' holds '{foreign[0] or path}', which is not part of a model; choose another folder")
    with amending(folder):
        if not overwrite and folder.read(MANIFEST):
            raise OutputError(f"'{path}' already holds a model; pass overwrite=True to replace it")
        put_model(folder, model_files(model))


def load_model(folder: Folder, path: str) -> FittedModel:
    """From a model's folder, or from the output folder that holds it."""
    return _whole(_model_folder(folder), path)[1]


def save_names(model: FittedModel, folder: Folder) -> None:
    """In place of the model that was loaded from `folder`."""
    put_model(_model_folder(folder), model_files(model))


def put_model(folder: Folder, files: dict[str, bytes]) -> None:
    """At every moment, the folder or its NEXT holds a whole model if either did. No step needs to be atomic."""
    if folder.read(f"{NEXT}/{MANIFEST}") is not None:
        with suppress(ModelError):
            _settle(folder, _files(_whole(folder, folder.path)[0]))
    if folder.read(MANIFEST) is not None:
        for name, data in files.items():
            folder.write(f"{NEXT}/{name}", data)
    _settle(folder, files)


def _settle(folder: Folder, files: dict[str, bytes]) -> None:
    for name, data in files.items():
        if folder.read(name) != data:
            folder.replace(name, data)
    for name in folder.names():
        if name.startswith(PARTIAL) or (name in FILES and name not in files):
            folder.delete(name)
    folder.delete(NEXT)


def _whole(folder: Folder, path: str) -> tuple[Folder, FittedModel]:
    """The model, and where it lies. Its checksums tell whether a writer was stopped half-way."""
    try:
        return folder, read_model(folder.read, path)
    except ModelError:
        with suppress(ModelError):
            return folder.child(NEXT), read_model(folder.child(NEXT).read, path)
        raise


def _files(folder: Folder) -> dict[str, bytes]:
    """The manifest comes last."""
    return {name: data for name in reversed(FILES) if (data := folder.read(name)) is not None}


def _model_folder(folder: Folder) -> Folder:
    inside = (f"{MODEL}/{MANIFEST}", f"{MODEL}/{NEXT}/{MANIFEST}")
    is_output = folder.read(MANIFEST) is None and any(folder.read(name) is not None for name in inside)
    return folder.child(MODEL) if is_output else folder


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
