"""A table of --metadata: a row for each file or id, whose columns the documents get as their own."""

import posixpath
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from operator import add
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from segspark.blocks.arrays import Array
from segspark.blocks.documents import Documents
from segspark.blocks.protocol import Blocks
from segspark.blocks.rejections import Finding
from segspark.blocks.strings import places_in, tidy
from segspark.errors import InputError
from segspark.read.formats import holds_many
from segspark.read.limits import MB
from segspark.read.reader import rows_of_bytes
from segspark.read.records import Refused, SourcedRow, as_text
from segspark.read.validator import EveryColumn, NoColumn, Validator, fold, without_columns
from segspark.settings.reading import Reading

# The driver and every worker hold the table.
MOST_CELLS = 2_000_000
MOST_BYTES = 64 * MB

_IDS = ("id", "doc_id")
_FILES = ("file", "filename", "file name", "path", "source")
# The rows have no text, which a document must have. Blanks keep this name apart from the user's.
_STAND_IN = "text of a metadata row"


@dataclass(frozen=True)
class RowIndex:
    """The `rows` that have these `keys`. The last `tails` of them are paths without their first folders."""

    keys: pa.Array
    rows: Array
    tails: int

    def rows_of(self, documents: pa.Table) -> Array:
        """(documents,): the row with its id, or else its file's path, name, or name without the suffix; or -1."""
        ids, sources = ([tidy(cell) for cell in documents[name].to_pylist()] for name in ("doc_id", "source"))
        names = [posixpath.basename(source) for source in sources]
        # A number that is an id in one table must not pass for the name of a whole table of documents.
        whole_files = documents["line"].is_null().to_pylist()
        stems = [posixpath.splitext(name)[0] if whole else None for name, whole in zip(names, whole_files, strict=True)]
        places = places_in(pa.array([*ids, *sources, *names, *stems], pa.string()), self.keys).reshape(4, len(ids))
        # Only a document's whole path may match a tail, or cdu/2017.txt would get the row of spd/2017.txt.
        places = np.vstack([places[:2], np.where(places[2:] < len(self.keys) - self.tails, places[2:], -1)])
        first = places[(places >= 0).argmax(axis=0), np.arange(len(ids))]
        return np.append(self.rows, -1)[first]


@dataclass(frozen=True)
class Metadata:
    path: str
    rows: list[SourcedRow]
    names: list[str]
    index: RowIndex

    @classmethod
    def read(cls, path: str, data: bytes | None, reading: Reading) -> "Metadata":
        """`data` is the file at `path`, if there is one."""
        if data is None:
            raise InputError(f"there is no file '{path}'; check --metadata")
        ids = (*filter(None, [reading.id_col]), *_IDS)
        rows = _rows(path, data, reading.encoding, (*ids, *_FILES))
        names = list(dict.fromkeys(name for _, _, record in rows for name in record))
        keys, files = (_cells(rows, names, candidates) for candidates in (ids, _FILES))
        return cls(path, [(s, n, {**row, _STAND_IN: "-"}) for s, n, row in rows], names, _index(path, keys, files))

    def columns(self, reading: Reading) -> tuple[pa.Table, tuple[Finding, ...]]:
        """The title, the time and the kept columns that it has, checked as the input's are; and any lost times."""
        own = without_columns(reading, self.names)
        kept = [name for name in reading.keep if name not in own.keep]
        checking = replace(reading, text_col=_STAND_IN, id_col=None, keep=tuple(kept))
        checked = Documents.joined(list(Validator(checking).blocks(self.rows)))
        if checked.rejections:
            raise checked.rejections[0].error()
        return checked.table.select(["title", "time", *kept]), checked.losses

    def warnings(self, documents: Blocks[Documents], reading: Reading) -> Iterator[str]:
        """Of the rows and the documents that did not meet, and of times that cannot be read."""
        if (met := documents.map_with(_meeting, self.index, len(self.rows)).fold(add)) is None:
            return
        name = posixpath.basename(self.path)
        if met.without_row:
            yield f"documents that have no row in {name}: {met.without_row:,}, such as '{met.example[0]}'"
        if len(unused := np.flatnonzero(~met.used)):
            yield f"rows of {name} that match no document: {len(unused):,}, such as line {self.rows[unused[0]][1]}"
        if losses := self.columns(reading)[1]:
            yield str(losses[0]) + f" ({len(losses):,} such rows)" * (len(losses) > 1)


@dataclass(frozen=True)
class _Meeting:
    """Which rows are `used`, how many documents have none, and the first of their ids in a list."""

    used: Array
    without_row: int
    example: list[str]

    def __add__(self, other: "_Meeting") -> "_Meeting":
        first = sorted(self.example + other.example)[:1]
        return _Meeting(self.used | other.used, self.without_row + other.without_row, first)


def _meeting(documents: Documents, index: RowIndex, count: int) -> _Meeting:
    rows = index.rows_of(documents.table)
    alone = documents.table["doc_id"].filter(rows < 0).to_pylist()
    return _Meeting(np.bincount(rows[rows >= 0], minlength=count) > 0, len(alone), sorted(alone)[:1])


def with_metadata(documents: Documents, index: RowIndex, columns: pa.Table, schema: pa.Schema) -> Documents:
    """Where its row has no title or time, a document keeps its own."""
    rows, own = index.rows_of(documents.table), documents.table
    given = columns.take(pa.array(rows, mask=rows < 0))
    cells = [
        pc.coalesce(*(table[name] for table in (given, own) if name in table.column_names)) for name in schema.names
    ]
    return replace(documents, table=pa.table(cells, schema=schema))


def _rows(path: str, data: bytes, encoding: str, keys: tuple[str, ...]) -> list[Any]:
    """The parsers find a table's header by its text column, so each of the `keys` is tried as that."""
    name = posixpath.basename(path)
    if not holds_many(name, Reading()):
        raise InputError(f"'{path}' is no table; give --metadata a CSV, Excel, JSON or Parquet file")
    too_large = InputError(
        f"'{path}' has over {MOST_CELLS:,} cells or {MOST_BYTES // MB} MB; join it to the documents beforehand"
    )
    if len(data) > MOST_BYTES:
        raise too_large
    for key in keys:
        rows, cells = [], 0
        for source, line, record in rows_of_bytes(name, data, EveryColumn(text_col=key, encoding=encoding)):
            if isinstance(record, Mapping):
                rows.append((name, line, record))
                if (cells := cells + len(record)) > MOST_CELLS:
                    raise too_large
            elif isinstance(record, Refused) and not isinstance(record, NoColumn):
                raise record.error(source, line)
        if any(fold(column) == fold(key) for _, _, record in rows for column in record):
            return rows
    raise InputError(f"'{path}' has no column id or file for the documents; name the one that tells them with --id-col")


def _cells(rows: list[Any], names: list[str], candidates: tuple[str, ...]) -> list[str]:
    """Those of the first of the `candidates` that the table has."""
    found = [name for wanted in candidates for name in names if fold(name) == fold(wanted)]
    return [tidy(as_text(record.get(found[0])) or "") for _, _, record in rows] if found else []


def _index(path: str, ids: list[str], files: list[str]) -> RowIndex:
    """A column whose values repeat tells no document, as when many ids are in one file."""
    files = [file.replace("\\", "/") for file in files]
    twice = [next((key for key, n in Counter(keys).items() if key and n > 1), None) for keys in (ids, files)]
    ids, files = ([] if repeated else keys for keys, repeated in zip((ids, files), twice, strict=True))
    if not any(ids + files) and any(twice):
        raise InputError(f"'{path}' has several rows for '{twice[0] or twice[1]}'; give each document one row")
    whole = [(key, row) for keys in (ids, files) for row, key in enumerate(keys) if key]
    tails = [(file.split("/", n + 1)[-1], row) for row, file in enumerate(files) for n in range(file.count("/"))]
    counts = Counter(tail for tail, _ in tails)
    tails = [(tail, row) for tail, row in tails if counts[tail] == 1]
    keys = pa.array([key for key, _ in whole + tails], pa.string())
    return RowIndex(keys, np.array([row for _, row in whole + tails], np.int64), len(tails))
