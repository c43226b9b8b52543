"""The block that every reader yields."""

from dataclasses import dataclass

import pyarrow as pa

BLOCK_BYTES = 4 << 20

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
