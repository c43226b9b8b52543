"""What each fitted part of a model puts into the stored model, and gets back from it."""

from dataclasses import dataclass
from typing import Any

from segspark.blocks.arrays import Array


@dataclass(frozen=True)
class StoredForm:
    """`facts` go to model.json. `arrays` are named "table.column"; one of two dimensions is a column of lists."""

    facts: dict[str, Any]
    arrays: dict[str, Any]

    def __or__(self, other: "StoredForm") -> "StoredForm":
        return StoredForm(self.facts | other.facts, self.arrays | other.arrays)

    def vector(self, name: str, when_absent: Array | None = None) -> Array:
        if when_absent is not None and name not in self.arrays:
            return when_absent
        return self.arrays[name].to_numpy(zero_copy_only=False)

    def matrix(self, name: str) -> Array | None:
        if (lists := self.arrays.get(name)) is None:
            return None
        values = lists.flatten().to_numpy()
        return values.reshape(len(lists), len(values) // max(len(lists), 1))
