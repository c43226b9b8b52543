"""The labels that users give their documents, and the classes that those name."""

import ast
import json
import re
from collections.abc import Iterable
from contextlib import suppress

import numpy as np
import pyarrow as pa

from segspark.blocks.documents import Documents
from segspark.blocks.tally import Tally
from segspark.errors import InputError
from segspark.settings.files import MOST_GUIDED, name_key

LABELS = pa.list_(pa.string())
# What R, pandas, Excel, databases and scikit-learn write where there is no label.
_MISSING = {"", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "None", "null", "NULL", "\\N", "-1"}


def items_of(cell: str | None) -> list[str] | None:
    """A list as JSON or Python writes it, or items with ; or | between them. None if the document is unlabelled.

    An empty list is a label too: the document was checked, and has none of the classes.
    """
    text = (cell or "").strip()
    items = list_in(text) if text.startswith(("[", "(", "{")) else None
    if items == []:
        return []
    # Spreadsheets and data frames turn the class 3 into 3.0.
    found = {re.sub(r"^(-?\d+)\.0$", r"\1", str(item).strip()) for item in items or re.split("[;|]", text)}
    return sorted(item for item in found if item not in _MISSING) or None


def list_in(text: str) -> list | None:
    # NumPy, and so pandas after reading Parquet, prints the items of an array without commas.
    python = re.sub(r"""(['"\d.])\s+(?=['"\d])""", r"\1, ", text) if "," not in text else text
    for read, written in ((json.loads, text), (ast.literal_eval, python)):
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            if isinstance(items := read(written), list | tuple | set):
                return list(items)
    return None


def labels_in(documents: Documents, column: str | None) -> pa.Array:
    """Each document's list of labels, or null. The documents of `assign` need not have the column."""
    if column not in documents.table.column_names:
        return pa.nulls(len(documents), LABELS)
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
