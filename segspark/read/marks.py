"""Headings and cues: where they lie in a text that is made of paragraphs, and how they come back from a table."""

import json
import math
from collections.abc import Iterable
from typing import Any, NamedTuple

import pyarrow as pa

from segspark.read.records import Article, Marks


class Paragraph(NamedTuple):
    """A heading has a `level`, from 1."""

    text: str
    level: int = 0


def article_of(paragraphs: Iterable[Paragraph], title: str | None = None) -> Article:
    """The paragraphs, with a blank line between them."""
    texts, headings, start = [], [], 0
    for text, level in paragraphs:
        if text:
            texts.append(text)
            if level:
                headings.append((start, start + len(text), level))
            start += len(text) + 2
    return Article("\n\n".join(texts), title, headings or None)


def stored_marks(cell: Any, kind: pa.DataType) -> Marks | None:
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


def fit(headings: Marks | None, cues: Marks | None, text: str) -> bool:
    """Whether all lie within the text, and no heading within another."""
    edges = [edge for start, end, _ in headings or () for edge in (start, end - 1)]
    in_order = edges == sorted(edges) and all(level for *_, level in headings or ())
    return in_order and max([0, *edges, *(start for start, _ in cues or ())]) < len(text)
