"""The account of what was read: every record is a document or is rejected."""

from collections import Counter
from dataclasses import dataclass, field

import pyarrow.compute as pc

from segspark.blocks.documents import Documents
from segspark.errors import InputError

_REASONS = 50


@dataclass(frozen=True)
class Intake:
    """`reasons` counts the rejected records by kind; `example` is the least (source, line, reason) among them."""

    documents: int = 0
    rejected: int = 0
    text_bytes: int = 0
    reasons: Counter = field(default_factory=Counter)
    example: tuple[str, int, str] | None = None

    @classmethod
    def of(cls, documents: Documents) -> "Intake":
        rejected = [(row["source"], row["line"] or 0, row["reason"]) for row in documents.rejected.to_pylist()]
        kinds = Counter(reason.partition(":")[0] for _, _, reason in rejected)
        size = pc.sum(pc.binary_length(documents.table["text"])).as_py() or 0
        return cls(len(documents), len(rejected), size, kinds, min(rejected, default=None))

    def __add__(self, other: "Intake") -> "Intake":
        return Intake(
            self.documents + other.documents,
            self.rejected + other.rejected,
            self.text_bytes + other.text_bytes,
            Counter(dict((self.reasons + other.reasons).most_common(_REASONS))),
            min(filter(None, (self.example, other.example)), default=None),
        )

    @property
    def records(self) -> int:
        return self.documents + self.rejected

    def commonest(self, limit: int | None = None) -> list[tuple[str, int]]:
        return sorted(self.reasons.items(), key=lambda item: (-item[1], item[0]))[:limit]

    def check(self, max_rejected: float, need_documents: bool = True) -> None:
        if self.example is None:
            if need_documents and self.documents == 0:
                raise InputError("the input holds no documents; check the path and --format")
            return
        source, line, reason = self.example
        first = f"{source}{f', line {line}' if line else ''}: {reason}"
        if self.documents == 0:
            raise InputError(f"all {self.rejected:,} records were rejected, such as {first}; mend the input")
        if self.rejected > max_rejected * self.records:
            raise InputError(
                f"{self.rejected:,} of {self.records:,} records were rejected, such as {first}; "
                f"mend the input or raise --max-rejected from {max_rejected}"
            )
