"""How much of the text that people marked with a class lies in each topic's passages, in characters."""

import json
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from segspark.blocks.arrays import Array
from segspark.errors import InputError
from segspark.topics.guided.classes import items_of, list_in

# A start, an end, and a class or a topic.
Mark = tuple[int, int, Any]


def marks_in(cell: str, length: int, where: str) -> list[Mark]:
    """One for each label of each span in a cell of the truth. The text has `length` characters."""
    spans = list_in(cell.strip())
    if spans is None or not all(map(_is_span, spans)):
        raise InputError(
            f'{where} is no list of spans such as {{"start": 0, "end": 80, "labels": ["Costs"]}}; '
            "name another column with --spans-col, or none with --spans-col ''"
        )
    marks = []
    for span in spans:
        start, end, labels = span["start"], span["end"], span["labels"]
        if not 0 <= start <= end <= length:
            raise InputError(
                f"{where} has a span from {start} to {end}, but the text has {length:,} characters; "
                "count offsets in the text of the result's documents table"
            )
        marks += [
            (start, end, label) for label in items_of(labels if isinstance(labels, str) else json.dumps(labels)) or ()
        ]
    return marks


def _is_span(span: Any) -> bool:
    return (
        isinstance(span, dict) and "labels" in span and all(isinstance(span.get(key), int) for key in ("start", "end"))
    )


def shared_characters(true: Sequence[Mark], found: Sequence[Mark], length: int) -> Counter:
    """One document's characters by (class, topic), where None stands for any. Marks may overlap."""
    cuts = np.unique([0, length, *(offset for mark in (*true, *found) for offset in mark[:2])])
    (classes, in_class), (topics, in_topic) = _covered(true, cuts), _covered(found, cuts)
    both = (in_class * np.diff(cuts)) @ in_topic.T
    return Counter({(classes[i], topics[j]): int(both[i, j]) for i, j in zip(*both.nonzero(), strict=True)})


def _covered(marks: Sequence[Mark], cuts: Array) -> tuple[list, Array]:
    """None and the marks' names, and as (names, pieces) which pieces between the cuts each covers. None covers all."""
    row = {name: i for i, name in enumerate(dict.fromkeys([None, *(name for _, _, name in marks)]))}
    covered = np.zeros((len(row), len(cuts) - 1))
    covered[0] = 1
    for start, end, name in marks:
        covered[row[name], cuts.searchsorted(start) : cuts.searchsorted(end)] = 1
    return list(row), covered
