"""A model's files in a folder, or packed into a table. `path` is the place as the user named it."""

from contextlib import suppress
from typing import TYPE_CHECKING

from segspark.errors import ModelError, OutputError
from segspark.files.folders import Folder, writing_to
from segspark.files.layout import MODEL, PREVIOUS_MODEL, contents
from segspark.model import FittedModel
from segspark.store.model_format import FILES, MANIFEST, model_files, read_model
from segspark.store.output import Output, open_output, settle

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

_PACKED = "name string, piece int, content binary"
_PIECE_BYTES = 1 << 20


def save_model(model: FittedModel, folder: Folder, path: str, overwrite: bool) -> None:
    """In a folder of its own."""
    with open_output(folder) as output, writing_to(path):
        check_only_model(folder, path, overwrite)
        unused = stage_model(model, output, "")
        output.commit(lambda names: set(names).intersection(unused))


def check_only_model(folder: Folder, path: str, overwrite: bool) -> None:
    names = [name for name in contents(folder.names()) if not name.startswith(".")]
    if foreign := [name for name in names if name not in FILES]:
        raise OutputError(f"'{path}' holds '{foreign[0]}', which is not part of a model; choose another folder")
    if MANIFEST in names and not overwrite:
        raise OutputError(f"'{path}' already holds a model; pass overwrite=True to replace it")


def stage_model(model: FittedModel, output: Output, start: str) -> list[str]:
    """Its files' names begin with `start`. Gives the names that only another model would have there."""
    for name, data in (files := model_files(model)).items():
        output.write(start + name, data)
    return [start + name for name in FILES if name not in files]


def stage_previous_model(model: FittedModel, output: Output, names: list[str]) -> list[str]:
    """Keep the model that this one replaces. If they are the same, gives the files of the one before, which stay."""
    with suppress(ModelError):
        if read_model(output.folder.child(MODEL).read, "").checksum != model.checksum:
            for name in FILES:
                if (data := output.folder.read(f"{MODEL}/{name}")) is not None:
                    output.write(f"{PREVIOUS_MODEL}/{name}", data)
            return []
    return [name for name in names if name.startswith(f"{PREVIOUS_MODEL}/")]


def load_model(folder: Folder, path: str) -> FittedModel:
    """From a model's folder, or from the output folder that holds it."""
    with suppress(ModelError):
        return _settled_model(folder, path)
    return _settled_model(folder, path)  # a commit may have begun while the files were read


def _settled_model(folder: Folder, path: str) -> FittedModel:
    above, _, name = folder.path.rpartition("/")
    if above and name in (MODEL, PREVIOUS_MODEL):
        with suppress(OSError):  # what lies above may be closed to us
            settle(folder.at(above))
    settle(folder)
    is_output = folder.read(MANIFEST) is None and folder.read(f"{MODEL}/{MANIFEST}") is not None
    return read_model((folder.child(MODEL) if is_output else folder).read, path)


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
