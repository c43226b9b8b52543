"""A count that each document takes from one of its columns: its number of segments, or of segment-sets."""

import json
import re

import numpy as np

from segspark.blocks.documents import Documents
from segspark.errors import InputError

# Spreadsheets and data frames turn 10 into 10.0.
_COUNT = re.compile(r"\s*0*([0-9]{1,9})(?:\.0*)?\s*")


def counts_in(documents: Documents, column: str | None) -> list[int]:
    """Each document's count, or 0 if it has none. A list counts its items."""
    if column is None:
        return [0] * len(documents)
    return [_count(value or "") for value in documents.table[column].to_pylist()]


def reject_uncounted(documents: Documents, column: str, strict: bool) -> Documents:
    valid = np.array(counts_in(documents, column), np.int64) > 0
    bad = documents.table.filter(~valid)
    reasons = [
        f"bad count: column '{column}' must hold a whole number of at least 1, not {(value or '')[:40]!r}"
        for value in bad[column].to_pylist()
    ]
    if strict and reasons:
        raise InputError(f"{bad['source'][0]}, document '{bad['doc_id'][0]}': {reasons[0]}")
    return documents.rejecting(~valid, reasons)


def _count(value: str) -> int:
    if match := _COUNT.fullmatch(value):
        return int(match[1])
    try:
        items = json.loads(value)
    except (ValueError, RecursionError):
        return 0
    return len(items) if isinstance(items, list) else 0
