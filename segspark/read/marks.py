"""Headings, cues and listings (code and tables): where they lie in a text, and how they come back from a table."""

import json
import math
from collections.abc import Iterable, Mapping
from contextlib import suppress
from itertools import accumulate
from typing import Any, NamedTuple

import pyarrow as pa

from segspark.blocks.documents import MARKS
from segspark.files.cells import starts_like_formula
from segspark.read.records import Article, Marks, Refused


class Paragraph(NamedTuple):
    """A heading has a `level`, from 1. The rows of one table share a `listing`, and a block of code has its own."""

    text: str
    level: int = 0
    listing: object = None


def article_of(paragraphs: Iterable[Paragraph], title: str | None = None) -> Article:
    """The paragraphs, with a blank line between them."""
    texts, headings, listings, start = [], [], dict[object, tuple[int, int]](), 0
    for text, level, listing in paragraphs:
        if text:
            texts.append(text)
            if level:
                headings.append((start, start + len(text), level))
            if listing is not None:
                listings[listing] = listings.get(listing, (start,))[0], start + len(text)
            start += len(text) + 2
    return Article("\n\n".join(texts), title, headings or None, listings=list(listings.values()) or None)


def transcript(said: Iterable[tuple[str, float]]) -> Article:
    """A line for each cue that has words, with the second at which it starts."""
    cues = [(line, seconds) for line, seconds in said if line]
    starts = accumulate((len(line) + 1 for line, _ in cues), initial=0)
    marks = [(start, seconds) for start, (_, seconds) in zip(starts, cues, strict=False)]
    return Article("\n".join(line for line, _ in cues), cues=marks)


def with_cues(record: Any) -> Any:
    """Whisper's record as a transcript. Its starts are floats, unlike offsets, and its segments hold all its text."""
    match record:
        case {"segments": [{"text": str()}, *_] as segments} if "cues" not in record:
            with suppress(KeyError, TypeError, ValueError, AttributeError):
                spoken = "".join(each["text"] for each in segments)
                timed = any(isinstance(each["start"], float) for each in segments)
                if timed and "".join(record.get("text", spoken).split()) == "".join(spoken.split()):
                    lines = (filter(None, (each.get("speaker"), each["text"].strip())) for each in segments)
                    made = transcript(zip(map(": ".join, lines), (float(s["start"]) for s in segments), strict=True))
                    cues = [{"start": start, "seconds": seconds} for start, seconds in made.cues or ()]
                    return record | {"text": made.text, "cues": cues}
    return record


def stored_marks(record: Mapping[str, Any], text: bytes) -> tuple[Marks | None, Marks | None, Marks | None]:
    """The headings, cues and listings in a record of our own documents table."""
    headings, cues, listings = (_marks_in(record.get(name), kind) for name, kind in MARKS.items())
    if (headings or cues) and not _fit(headings or (), cues or (), len(text.decode())):
        raise Refused("misplaced headings or cues", "their offsets do not fit the text, so they are left out")
    return headings, cues, listings


def unguarded(record: Mapping[str, Any], text: str) -> str:
    """Our CSV export puts ' before a text that starts like a formula. The offsets of its marks do not count that."""
    ours = text.startswith("'") and any(_marks_in(record.get(name), kind) for name, kind in MARKS.items())
    return text[1:] if ours and starts_like_formula(text[1:]) else text


def _marks_in(cell: Any, kind: pa.DataType) -> Marks | None:
    """The marks in a cell, as a list or as its JSON. None if it holds anything else, as a user's own column does."""
    if isinstance(cell, str):
        try:
            cell = json.loads(cell) if cell.startswith("[") else None
        except (ValueError, RecursionError):
            return None
    if not isinstance(cell, list | tuple) and getattr(cell, "ndim", 0) != 1:
        return None
    fields, marks = {field.name: field.type for field in kind.value_type}, []
    for item in cell:
        values = item.asDict() if hasattr(item, "asDict") else item  # a row of Spark's
        if not isinstance(values, dict) or values.keys() != fields.keys():
            return None
        mark = tuple(values[name] for name in fields)
        if not all(map(_is_number, mark, fields.values())):
            return None
        marks.append(mark)
    return sorted(marks) or None


def _is_number(value: Any, kind: pa.DataType) -> bool:
    if isinstance(value, bool) or not isinstance(value, int | float) or not 0 <= value < 2**31:
        return False
    return pa.types.is_floating(kind) or value == math.floor(value)


def _fit(headings: Marks, cues: Marks, length: int) -> bool:
    """Whether all lie within the text, and no heading within another."""
    edges = [edge for start, end, _ in headings for edge in (start, end - 1)]
    in_order = edges == sorted(edges) and all(level for *_, level in headings)
    return in_order and max([0, *edges, *(start for start, _ in cues)]) < length
