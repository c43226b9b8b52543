"""Documents that are already in memory: Arrow batches, pandas frames and lists."""

import os
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, count, repeat
from typing import Any

import pyarrow as pa

from segspark.blocks.documents import Documents
from segspark.errors import InputError
from segspark.read.formats.parquet import records_of
from segspark.read.records import Refused
from segspark.read.validator import Validator, check_columns, find_columns, text_name
from segspark.settings.reading import Reading

SOURCE = "documents"
_SAMPLE = 100


def read_batches(
    batches: Iterable[pa.RecordBatch], source: str, reading: Reading, first_row: int | None
) -> Iterator[Documents]:
    """`first_row` is the first row's `line`. Without it, a missing id is a hash of text, title and time."""
    records = chain.from_iterable(
        records_of(batch, check_columns(batch.schema.names, reading, source)) for batch in batches
    )
    lines = repeat(None) if first_row is None else count(first_row)
    return Validator(reading).blocks(zip(repeat(source), lines, records))


def read_objects(documents: Any, reading: Reading) -> list[Documents]:
    """A pandas DataFrame or Series, an Arrow table or array, or any collection of strings or dicts."""
    rows = zip(repeat(SOURCE), count(1), _records(documents, reading))
    return list(Validator(reading, positions=True).blocks(rows))


def size_of_objects(documents: Any, reading: Reading) -> int:
    """Estimated from the first few. What cannot be sliced or read gives 0, and `read_objects` says why."""
    try:
        first = read_objects(documents[:_SAMPLE], reading)
    except (InputError, TypeError, KeyError):
        return 0
    return sum(block.table.nbytes for block in first) * max(len(documents), _SAMPLE) // _SAMPLE


def _records(documents: Any, reading: Reading) -> Iterable[Mapping[str, Any] | Refused]:
    if isinstance(documents, pa.Table | pa.RecordBatch):
        return records_of(documents, check_columns(documents.schema.names, reading, SOURCE))
    if hasattr(documents, "iloc") and documents.ndim == 2:
        names = [str(name) for name in documents.columns]
        index = _ids_of_index(documents, names, reading)
        needed = check_columns([*names, *index], reading, SOURCE)
        columns = [index[name] if name in index else _items(documents.iloc[:, names.index(name)]) for name in needed]
        return (dict(zip(needed, row, strict=True)) for row in zip(*columns, strict=True))
    records = [_record(item, reading) for item in _items(documents)]
    for name, ids in _ids_of_index(documents, chain.from_iterable(records), reading).items():
        records = [{**record, name: doc_id} for record, doc_id in zip(records, ids, strict=True)]
    if records:
        check_columns(dict.fromkeys(chain.from_iterable(records)), reading, SOURCE)
    return records


def _ids_of_index(documents: Any, names: Iterable[str], reading: Reading) -> dict[str, Iterable[Any]]:
    """A pandas index as the id column, if there is none among `names`, and the index is named so or is unique."""
    if not hasattr(documents, "iloc") or find_columns(dict.fromkeys(names), reading).id is not None:
        return {}
    index = documents.index
    named = find_columns([str(index.name)], reading).id is not None
    unique = not reading.id_col and index.is_unique and index.tolist() != list(range(len(index)))  # not mere positions
    return {reading.id_col or "id": _items(index.to_flat_index().to_series())} if named or unique else {}


def _items(documents: Any) -> Iterable[Any]:
    if hasattr(documents, "iloc"):
        return [None if absent else item for item, absent in zip(documents.tolist(), documents.isna(), strict=True)]
    if isinstance(documents, pa.Array | pa.ChunkedArray):
        return documents.to_pylist()
    # Other libraries' frames iterate over their columns, which would pass for documents.
    single = isinstance(documents, str | bytes | os.PathLike | Mapping) or hasattr(documents, "columns")
    if single or not isinstance(documents, Iterable):
        raise InputError(
            f"cannot read documents from a {type(documents).__name__}; "
            "give a list of strings or dicts, a pandas or Spark DataFrame, an Arrow table or a path"
        )
    return documents


def _record(item: Any, reading: Reading) -> Mapping[str, Any]:
    if isinstance(item, Mapping):
        return {str(name): value for name, value in item.items()}
    return {text_name(reading): item}
