"""The block that every reader yields."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from segspark.blocks.arrays import Array, batched

BLOCK_BYTES = 8 << 20
_ROW_BYTES = 200

# Offsets are in code points into the text, in rising order. A document without any marks has null.
MARKS = {
    "headings": pa.list_(pa.struct([("start", pa.int64()), ("end", pa.int64()), ("level", pa.int32())])),
    "cues": pa.list_(pa.struct([("start", pa.int64()), ("seconds", pa.float64())])),
}
# Columns that the user keeps follow these, as strings. `line` counts from 1 and is null for a whole file.
DOCUMENTS = pa.schema(
    [
        ("doc_id", pa.string()),
        ("text", pa.string()),
        ("title", pa.string()),
        ("time", pa.timestamp("us")),
        ("source", pa.string()),
        ("line", pa.int64()),
        *MARKS.items(),
    ]
)
REJECTED = pa.schema([("source", pa.string()), ("line", pa.int64()), ("doc_id", pa.string()), ("reason", pa.string())])


def marks_of(documents: pa.Table, name: str) -> pa.ChunkedArray:
    """A column of MARKS. It is all null where an earlier release wrote none, or the user keeps a column of its name."""
    if name in documents.column_names and pa.types.is_list(documents[name].type):
        return documents[name]
    return pa.chunked_array([pa.nulls(len(documents), MARKS[name])])


# A source, a line or 0, and a reason. Reasons of one kind agree up to their first colon.
Finding = tuple[str, int, str]


@dataclass(frozen=True)
class Documents:
    """About BLOCK_BYTES of valid documents (or one bigger one), and the records rejected among them.

    `losses` tells of documents that were kept without a part, such as their time or their scanned pages.
    """

    table: pa.Table
    rejected: pa.Table
    losses: tuple[Finding, ...] = ()

    def __len__(self) -> int:
        return self.table.num_rows

    def texts(self) -> list[str]:
        return self.table["text"].to_pylist()

    def cut(self, rows: Sequence[int]) -> list["Documents"]:
        """Blocks that start at 0 and at each of `rows`. Rows are copied, as a slice would pickle its whole table."""
        first, *rest = map(self.table.take, np.split(np.arange(len(self)), rows))
        return [replace(self, table=first), *(Documents(table, REJECTED.empty_table()) for table in rest)]

    def bounded(self) -> list["Documents"]:
        """The same, in blocks of the usual size."""
        number = np.cumsum(pc.binary_length(self.table["text"]).to_numpy() + _ROW_BYTES) // BLOCK_BYTES
        return self.cut((np.flatnonzero(np.diff(number)) + 1).tolist())

    @classmethod
    def gathered(cls, blocks: Iterable["Documents"]) -> Iterator["Documents"]:
        """Small blocks joined up to the usual size."""
        return map(cls.joined, batched(blocks, lambda block: block.table.nbytes + _ROW_BYTES, BLOCK_BYTES))

    @classmethod
    def joined(cls, blocks: Sequence["Documents"]) -> "Documents":
        table, rejected = pa.concat_tables(b.table for b in blocks), pa.concat_tables(b.rejected for b in blocks)
        losses = tuple(loss for block in blocks for loss in block.losses)
        return cls(table.combine_chunks(), rejected.combine_chunks(), losses)

    def rejecting(self, bad: Array, reasons: list[str]) -> "Documents":
        """With the rows where `bad` is true moved to the rejected, each with its reason."""
        rows = self.table.filter(bad)
        rejected = pa.table([rows["source"], rows["line"], rows["doc_id"], reasons], schema=REJECTED)
        return Documents(self.table.filter(~bad), pa.concat_tables([self.rejected, rejected]), self.losses)
