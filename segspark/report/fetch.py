"""The job over the input: the text of the chosen documents, and the first rejected records."""

from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from segspark.blocks.documents import DOCUMENTS, REJECTED
from segspark.blocks.protocol import Blocks
from segspark.blocks.schemas import Tables
from segspark.report.selection import Span
from segspark.report.values import clip

_MOST_REJECTED = 200
_MOST_COLUMNS = 12
_FIELD_CHARACTERS = 300


@dataclass(frozen=True)
class Fetched:
    documents: dict[str, dict]
    rejected: pa.Table

    @classmethod
    def of(cls, tables: Tables, wanted: dict[str, list[Span]]) -> "Fetched":
        documents = tables.get("documents", DOCUMENTS.empty_table())
        rows = documents.filter(pc.is_in(documents["doc_id"], pa.array(list(wanted), pa.string()))).to_pylist()
        found = _by_id([(row["doc_id"], _excerpt(row, wanted[row["doc_id"]])) for row in rows])
        return cls(found, _first(tables.get("rejected", REJECTED.empty_table()).select(REJECTED.names).cast(REJECTED)))

    def __add__(self, other: "Fetched") -> "Fetched":
        documents = _by_id([*self.documents.items(), *other.documents.items()])
        return Fetched(documents, _first(pa.concat_tables([self.rejected, other.rejected])))


def fetch(inputs: Blocks[Tables], wanted: dict[str, list[Span]]) -> Fetched:
    return inputs.map(lambda tables: Fetched.of(tables, wanted)).fold(Fetched.__add__) or Fetched.of({}, wanted)


def _excerpt(row: dict, spans: list[Span]) -> dict:
    text = row["text"]
    pieces = [(start, text[start:end]) for start, end in spans if start < min(end, len(text))]
    kept = [(name, value) for name, value in row.items() if name not in DOCUMENTS.names and value is not None]
    return {
        "id": row["doc_id"],
        "title": _short(row.get("title")),
        "source": _short(row.get("source")),
        "time": row["time"].isoformat(timespec="seconds") if row.get("time") else None,
        "columns": [(_short(name), _short(value)) for name, value in kept[:_MOST_COLUMNS]],
        "length": len(text),
        "held": sum(len(piece) for _, piece in pieces),
        "pieces": pieces,
    }


def _short(value: object) -> str | None:
    return None if value is None else clip(str(value), _FIELD_CHARACTERS)


def _by_id(documents: list[tuple[str, dict]]) -> dict[str, dict]:
    """`assign` lets an id repeat. Which of its documents is shown must not depend on their order."""
    found: dict[str, dict] = {}
    for doc_id, document in documents:
        found[doc_id] = min(document, found[doc_id], key=repr) if doc_id in found else document
    return found


def _first(rejected: pa.Table) -> pa.Table:
    order = pc.sort_indices(rejected, [(name, "ascending") for name in REJECTED.names])
    return rejected.take(order[:_MOST_REJECTED])
