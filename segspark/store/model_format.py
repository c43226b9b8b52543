"""The model's stored form: `model.json`, and Parquet files of plain arrays whose checksums it lists."""

import dataclasses
import hashlib
import json
from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pyarrow as pa

from segspark.blocks.arrays import Array
from segspark.blocks.stored import StoredForm
from segspark.errors import ModelError
from segspark.files.layout import FILES, MANIFEST
from segspark.model import FittedModel
from segspark.settings.method import Clustering
from segspark.store.migrations import migrated
from segspark.store.parquet_bytes import bytes_of, table_in
from segspark.version import VERSION

FORMAT = 3


class _Newer(Exception):
    """The model has something that this release does not know."""


def model_files(model: FittedModel) -> dict[str, bytes]:
    """The manifest comes last."""
    form, tables = model.stored(), defaultdict[str, dict[str, Any]](dict)
    for name, values in form.arrays.items():
        if values is not None:
            table, column = name.split(".")
            tables[f"{table}.parquet"][column] = _lists(values) if getattr(values, "ndim", 1) == 2 else values
    files = {name: bytes_of(pa.table(columns)) for name, columns in tables.items()}
    sums = {name: hashlib.sha256(data).hexdigest() for name, data in files.items()}
    return files | {MANIFEST: _json({"format": FORMAT, "segspark": VERSION, **form.facts, "sha256": sums})}


def read_model(read: Callable[[str], bytes | None], where: str) -> FittedModel:
    """`read` gives a file's bytes by name, or None if it is missing."""
    if (text := read(MANIFEST)) is None:
        raise ModelError(f"no model at '{where}'; give the model folder that cluster wrote, such as OUT/model")
    try:
        manifest = json.loads(text)
        if manifest["format"] > FORMAT:
            raise _Newer(f"it has format {manifest['format']}, and this one reads up to {FORMAT}")
        arrays = dict(pair for name, digest in manifest["sha256"].items() for pair in _columns(read, name, digest))
        form = migrated(StoredForm(manifest, arrays))
        return FittedModel.restored(form, _settings(form.facts["settings"]))
    except _Newer as unknown:
        raise ModelError(f"the model at '{where}' is from a newer release ({unknown}); upgrade segspark") from None
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        cause = f"{MANIFEST} lacks {error}" if isinstance(error, KeyError) else error
        raise ModelError(f"the model at '{where}' is damaged ({cause}); copy it again, or fit a new one") from None


def _settings(stored: dict[str, Any]) -> Clustering:
    fields = {field.name: field for field in dataclasses.fields(Clustering)}
    for name, value in stored.items():
        choices = fields[name].metadata["choices"] if name in fields else ()
        if name not in fields or (choices and isinstance(value, str) and value not in choices):
            raise _Newer(f"it has the setting {name} = {value!r}")
    return Clustering(**stored)


def _columns(read: Callable[[str], bytes | None], name: str, digest: str) -> Iterator[tuple[str, pa.Array]]:
    if name not in FILES:
        raise _Newer(f"it has the file {name!r}")
    if (data := read(name)) is None or hashlib.sha256(data).hexdigest() != digest:
        raise ValueError(f"{name} is {'missing' if data is None else 'not as it was written'}")
    table = table_in(data)
    return (
        (f"{name.removesuffix('.parquet')}.{column}", table[column].combine_chunks()) for column in table.column_names
    )


def _json(manifest: dict[str, Any]) -> bytes:
    return json.dumps(manifest, indent=1, ensure_ascii=False).encode(errors="replace")


def _lists(matrix: Array) -> pa.Array:
    return pa.ListArray.from_arrays(np.arange(len(matrix) + 1, dtype=np.int32) * matrix.shape[1], matrix.ravel())
