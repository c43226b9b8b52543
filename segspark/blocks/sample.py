"""A bounded sample that is the same on any partitioning: the items with the smallest hashes."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa
import scipy.sparse as sp

from segspark.blocks.arrays import Array


@dataclass(frozen=True)
class Sample:
    """Rows of aligned `columns` (numpy, CSR or Arrow), in the order of their `keys`.

    It holds the longest such prefix whose `costs` fit the `budget`, and at least one row. Rows with equal keys
    must be interchangeable.
    """

    keys: Array
    costs: Array
    columns: tuple[Any, ...]
    budget: int
    # The smallest key ever left out. Nothing beyond it may come in later, or the order of merging would show.
    ceiling: int | None = None

    @classmethod
    def of(cls, keys: Array, costs: Array, budget: int, *columns: Any) -> "Sample":
        return cls(keys, costs, columns, budget)._trimmed()

    def __add__(self, other: "Sample") -> "Sample":
        keys, costs, *columns = (
            _stack(*pair)
            for pair in zip(
                (self.keys, self.costs, *self.columns), (other.keys, other.costs, *other.columns), strict=True
            )
        )
        ceilings = [each.ceiling for each in (self, other) if each.ceiling is not None]
        return Sample(keys, costs, tuple(columns), self.budget, min(ceilings, default=None))._trimmed()

    def _trimmed(self) -> "Sample":
        order = np.argsort(self.keys, kind="stable")
        if self.ceiling is not None:
            order = order[self.keys[order] <= np.uint64(self.ceiling)]
        size = max(1, int(np.searchsorted(np.cumsum(self.costs[order]), self.budget, "right")))
        ceiling = int(self.keys[order[size]]) if size < len(order) else self.ceiling
        order = order[:size]
        columns = tuple(c.take(order) if isinstance(c, pa.Array | pa.Table) else c[order] for c in self.columns)
        return replace(self, keys=self.keys[order], costs=self.costs[order], columns=columns, ceiling=ceiling)


def _stack(a: Any, b: Any) -> Any:
    if isinstance(a, pa.Table):
        return pa.concat_tables([a, b])
    if isinstance(a, pa.Array):
        return pa.concat_arrays([a, b])
    return sp.vstack([a, b], format="csr") if sp.issparse(a) else np.concatenate([a, b])
