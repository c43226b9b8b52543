"""The labels that users give their documents, and the classes that those name."""

import json
import re
from collections.abc import Iterable

import numpy as np
import pyarrow as pa

from segspark.blocks.documents import Documents
from segspark.blocks.tally import Tally
from segspark.errors import InputError
from segspark.settings.files import MOST_GUIDED, name_key

LABELS = pa.list_(pa.string())


def items_of(cell: str | None) -> list[str]:
    """A JSON list, or items with ; or | between them."""
    try:
        items = json.loads(cell or "[]")
    except (ValueError, RecursionError):
        items = None
    items = items if isinstance(items, list) else re.split("[;|]", cell or "")
    # Spreadsheets and data frames turn the class 3 into 3.0.
    return sorted({re.sub(r"^(\d+)\.0$", r"\1", str(item).strip()) for item in items if item is not None} - {""})


def labels_in(documents: Documents, column: str | None) -> pa.Array:
    """Each document's list of labels. The documents of `assign` need not have the column."""
    if column not in documents.table.column_names:
        return pa.ListArray.from_arrays(np.zeros(len(documents) + 1, np.int32), pa.array([], pa.string()))
    return pa.array(map(items_of, documents.table[column].to_pylist()), LABELS)


def class_sizes(labels: Tally, column: str | None) -> dict[str, int]:
    """The classes in sorted order, each by its commonest spelling, with its number of documents."""
    if column is not None and not 0 < len(labels.counts) <= MOST_GUIDED:
        found = f"over {MOST_GUIDED} different labels" if len(labels.counts) else "no label"
        raise InputError(f"the column '{column}' has {found}; name another with --labels-col")
    spelling: dict[str, str] = {}
    sizes: dict[str, int] = {}
    for label, count in labels.to_dict().items():
        name = spelling.setdefault(name_key(label), label)
        sizes[name] = sizes.get(name, 0) + count
    return {name: sizes[name] for name in sorted(sizes, key=int if all(map(str.isdecimal, sizes)) else str)}


def label_matrix(labels: pa.Array, names: Iterable[str]) -> np.ndarray:
    """(documents, names): which document has which."""
    column = {name_key(name): j for j, name in enumerate(names)}
    matrix = np.zeros((len(labels), len(column)), bool)
    matrix[labels.value_parent_indices().to_numpy(), [column[name_key(x)] for x in labels.flatten().to_pylist()]] = True
    return matrix
