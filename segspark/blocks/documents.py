"""The block that every reader yields."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

BLOCK_BYTES = 4 << 20
_ROW_BYTES = 200

# Columns that the user keeps follow these, as strings. `line` counts from 1 and is null for a whole file.
DOCUMENTS = pa.schema(
    [
        ("doc_id", pa.string()),
        ("text", pa.string()),
        ("title", pa.string()),
        ("time", pa.timestamp("us")),
        ("source", pa.string()),
        ("line", pa.int64()),
    ]
)
REJECTED = pa.schema([("source", pa.string()), ("line", pa.int64()), ("doc_id", pa.string()), ("reason", pa.string())])


@dataclass(frozen=True)
class Documents:
    """About BLOCK_BYTES of valid documents (or one bigger one), and the records rejected among them."""

    table: pa.Table
    rejected: pa.Table

    def __len__(self) -> int:
        return self.table.num_rows

    def texts(self) -> list[str]:
        return self.table["text"].to_pylist()

    def bounded(self) -> Iterator["Documents"]:
        """The same, in blocks of the usual size."""
        number = np.cumsum(pc.binary_length(self.table["text"]).to_numpy() + _ROW_BYTES) // BLOCK_BYTES
        for i, rows in enumerate(np.split(np.arange(len(self)), np.flatnonzero(np.diff(number)) + 1)):
            yield Documents(self.table.take(rows), REJECTED.empty_table() if i else self.rejected)
