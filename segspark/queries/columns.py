"""The columns by which documents are compared or chosen, and their values as text."""

from collections.abc import Callable, Sequence
from datetime import datetime
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from segspark.blocks.strings import tidy
from segspark.errors import SettingsError

# The names of periods sort as their times do.
PERIODS: dict[str, Callable[[datetime], str]] = {
    "decade": lambda time: f"{time.year // 10:03}0s",
    "year": lambda time: f"{time.year:04}",
    "quarter": lambda time: f"{time.year:04}Q{(time.month + 2) // 3}",
    "month": lambda time: f"{time.year:04}-{time.month:02}",
    "day": lambda time: time.date().isoformat(),
}


class Column(NamedTuple):
    """A `stored` column of the documents, or one of the PERIODS of their time. Answers call it by `name`."""

    name: str
    stored: str
    period: str | None = None

    @classmethod
    def plain(cls, name: str) -> "Column":
        """Hardly two documents have one time, so times are compared by year."""
        return cls(name, name, "year" if name == "time" else None)

    @classmethod
    def named(cls, wanted: str, documents: pa.Schema) -> "Column":
        """In any letter case. A period is `month`, or `time:month` in case a kept column has that name."""
        key, usable = str(wanted).strip().lower(), _usable(documents)
        if name := next((name for name in usable if name.lower() == key), None):
            return cls.plain(name)
        if (period := key.removeprefix("time:")) in PERIODS:
            return cls(key, "time", period)
        raise SettingsError(
            f"the documents have no column '{wanted}', only {', '.join(usable)}, and the time's {', '.join(PERIODS)}; "
            f"run again with --keep {wanted}"
        )

    def values(self, documents: pa.Table) -> pa.Array:
        """A string for each document, or null."""
        cells = documents[self.stored].combine_chunks()
        distinct, spelled = pc.unique(cells).drop_null(), PERIODS[self.period] if self.period else tidy
        names = pa.array([spelled(cell) or None for cell in distinct.to_pylist()], pa.string())
        return names.take(pc.index_in(cells, distinct))


def crossed(wanted: str | Sequence[str], documents: pa.Schema) -> list[Column]:
    """From one or two names, in a list or with a comma between them."""
    if isinstance(wanted, str):
        wanted = [wanted] if wanted.lower() in map(str.lower, _usable(documents)) else wanted.split(",")
    columns = list(dict.fromkeys(Column.named(name, documents) for name in wanted))
    if len(columns) not in (1, 2):
        raise SettingsError("compare by one column or two, as in party,year; narrow by others with --where")
    return columns


def _usable(documents: pa.Schema) -> list[str]:
    return [field.name for field in documents if field.name != "text" and not pa.types.is_nested(field.type)]
