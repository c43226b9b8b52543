"""Verdicts as people hand them back: a frame, a list of dicts, or a file that has been through a spreadsheet."""

import os
from collections.abc import Iterator, Mapping
from typing import Any

import pyarrow as pa

from segspark.blocks.documents import Documents
from segspark.blocks.protocol import Blocks
from segspark.blocks.strings import places_in, text_keys
from segspark.engine.base import BaseEngine
from segspark.errors import InputError, SettingsError
from segspark.model import FittedModel
from segspark.queries.questions import topic_ids
from segspark.read.reader import rows_of_bytes
from segspark.read.records import Refused
from segspark.read.validator import EveryColumn, fold
from segspark.topics.review.checks import DRAW
from segspark.topics.review.reviews import stage_of
from segspark.topics.review.verdicts import MOST_VERDICTS, VERDICTS

_YES = {"yes", "y", "true", "t", "1", "x", "ok", "ja", "j", "oui", "si", "sí", "sì", "wahr", "vrai", "+", "✓", "✔"}
_NO = {"no", "n", "false", "f", "0", "nein", "non", "nee", "falsch", "faux", "-", "✗", "✘"}
_BLANK = {"", "nan", "na", "<na>", "n/a", "none", "null", "skip", "?"}


def answer_of(value: Any) -> bool | None:
    """True for yes, False for no, and None for a blank."""
    word = _cell(value).casefold().strip(" .!'")
    if word not in _YES | _NO | _BLANK:
        raise InputError(f"the verdict {value!r} is neither yes nor no; write one of those, or leave it blank")
    return None if word in _BLANK else word in _YES


def read_verdicts(given: Any, model: FittedModel, documents: Blocks[Documents], engine: BaseEngine) -> pa.Table:
    """Rows of VERDICTS, checked against the model's topics and the documents."""
    rows = []
    for where, record in _records(given, engine):
        try:
            rows += [row | {"where": where}] if (row := _verdict(record, model)) else []
        except (InputError, SettingsError) as error:
            raise InputError(f"{where}: {error}") from None
        if len(rows) > MOST_VERDICTS:
            raise InputError(f"there are over {MOST_VERDICTS:,} verdicts, which is the most that a model takes")
    known = (
        documents.map_with(_described, pa.array({_plain(row["doc_id"]) for row in rows}, pa.string())).fold(dict.__or__)
        or {}
    )
    by_plain = {_plain(doc_id): doc_id for doc_id in sorted(known)}
    for row in rows:
        if _plain(row["doc_id"]) not in by_plain:
            raise InputError(
                f"{row['where']}: there is no document '{row['doc_id']}'; check that OUT is the one reviewed"
            )
        row["doc_id"] = row["doc_id"] if row["doc_id"] in known else by_plain[_plain(row["doc_id"])]
        row["text_key"], length = known[row["doc_id"]]
        if row["start"] is not None and not 0 <= row["start"] < row["end"] <= length:
            span = f"{row['start']}-{row['end']}"
            raise InputError(f"{row['where']}: '{row['doc_id']}' has no characters {span}; mend start and end")
    return pa.Table.from_pylist(rows, VERDICTS)


def _records(given: Any, engine: BaseEngine) -> Iterator[tuple[str, Mapping]]:
    """Each row, after how a message names it."""
    if isinstance(given, pa.Table) or hasattr(given, "to_dict") or hasattr(given, "toLocalIterator"):
        frame = given.toPandas() if hasattr(given, "toLocalIterator") else given
        given = frame.to_pylist() if isinstance(frame, pa.Table) else frame.to_dict("records")
    for number, item in enumerate(given if isinstance(given, list | tuple) else [given], 1):
        if isinstance(item, Mapping):
            yield f"row {number} of the verdicts", item
        elif not isinstance(item, str | os.PathLike):
            raise SettingsError(f"'verdicts' cannot be {item!r}; give a frame, or the path of a table")
        elif (data := engine.folder(item).read("")) is None:
            raise InputError(f"there is no file '{os.fspath(item)}'; check --verdicts")
        else:
            for source, line, record in rows_of_bytes(os.path.basename(item), data, EveryColumn(text_col="doc_id")):
                if isinstance(record, Refused):
                    raise record.error(source, line)
                if isinstance(record, Mapping):
                    yield f"{os.fspath(item)}, line {line}", record


def _verdict(record: Mapping, model: FittedModel) -> dict[str, Any] | None:
    cells = {fold(str(name)): value for name, value in record.items()}
    if missing := [name for name in ("doc_id", "topic", "verdict") if fold(name) not in cells]:
        raise InputError(f"there is no column '{missing[0]}'; a table of verdicts needs doc_id, topic and verdict")
    if (verdict := answer_of(cells["verdict"])) is None:
        return None
    start, end, draw = (_cell(cells.get(name)) for name in ("start", "end", "draw"))
    start, end, draw = ("" if cell.casefold() in _BLANK else cell for cell in (start, end, draw))
    if (start or end) and not (start.isdecimal() and end.isdecimal()):
        raise InputError("start and end must be whole numbers, or both blank for a verdict on the document")
    if draw and not DRAW.fullmatch(draw):
        raise InputError(f"the draw '{draw}' is not as review wrote it; copy it from there")
    (topic,) = topic_ids(_cell(cells["topic"]), {each.id: each.title for each in model.shown}, model.former)
    span = {"start": int(start), "end": int(end)} if start else {"start": None, "end": None}
    doc_id = cells[fold("doc_id")]
    row = {
        "doc_id": doc_id if isinstance(doc_id, str) else _cell(doc_id),
        "topic": topic,
        "verdict": verdict,
        "draw": draw or None,
    }
    return row | span | {"stage": stage_of(topic, model.edits)}


def _cell(value: Any) -> str:
    """Spreadsheets and frames turn the number 3 into 3.0."""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return "" if value is None else str(value).strip()


def _plain(doc_id: str) -> str:
    """A spreadsheet may lose an id's padding, and CSV for Excel puts an apostrophe before one like a formula."""
    return doc_id.strip().removeprefix("'")


def _described(documents: Documents, ids: pa.Array) -> dict[str, tuple[int, int]]:
    """The text_key and the length of each of the block's documents that has one of the ids."""
    plain = pa.array(map(_plain, documents.table["doc_id"].to_pylist()), pa.string())
    own = documents.table.select(["doc_id", "text"]).filter(places_in(plain, ids) >= 0).to_pydict()
    return dict(
        zip(own["doc_id"], zip(text_keys(own["text"]).tolist(), map(len, own["text"]), strict=True), strict=True)
    )
