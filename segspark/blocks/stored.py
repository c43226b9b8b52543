"""What each fitted part of a model puts into the stored model, and gets back from it."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from segspark.blocks.arrays import Array, Csr, offsets
from segspark.blocks.matrices import Matrix


@dataclass(frozen=True)
class StoredForm:
    """`facts` go to model.json. `arrays` are named "table.column"; one of two dimensions is a column of lists."""

    facts: dict[str, Any]
    arrays: dict[str, Any]

    def __or__(self, other: "StoredForm") -> "StoredForm":
        return StoredForm(self.facts | other.facts, self.arrays | other.arrays)

    def vector(self, name: str) -> Array:
        return self.arrays[name].to_numpy(zero_copy_only=False)

    def matrix(self, name: str) -> Array | None:
        if (lists := self.arrays.get(name)) is None:
            return None
        values = lists.flatten().to_numpy()
        return values.reshape(len(lists), len(values) // max(len(lists), 1))

    def rows(self, table: str, width: int) -> Csr:
        """What `sparse_columns` stored."""
        values, columns = self.arrays[f"{table}.sums"], self.arrays[f"{table}.dimensions"]
        cells = np.array(values.flatten()), np.array(columns.flatten()), offsets(values.value_lengths().to_numpy())
        return Csr(cells, (len(values), width))


def sparse_columns(table: str, matrix: Matrix) -> dict[str, pa.Array]:
    """A row of the table for each row of the matrix, with the list of its non-zero values and that of their places."""
    rows = Csr(matrix)
    lists = {"dimensions": rows.indices, "sums": rows.data}
    return {f"{table}.{name}": pa.ListArray.from_arrays(rows.indptr, values) for name, values in lists.items()}
