"""The documents that a question is narrowed to, by conditions such as party=spd and time=2017..2021."""

import heapq
import math
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import partial
from operator import add
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from segspark.blocks.arrays import Array
from segspark.blocks.protocol import Blocks
from segspark.blocks.strings import tidy
from segspark.errors import SettingsError
from segspark.queries.columns import Column

# A dict from each column to a value or a list of them, or else strings such as "party=spd".
Where = Mapping[str, Any] | Iterable[str] | str | None

_RANGE = ".."
_NEAREST = 5
_DECADE = re.compile(r"(\d{3}0)s")
_QUARTER = re.compile(r"(\d{4})-?Q([1-4])", re.IGNORECASE)
_ISO = re.compile(r"\d{4}(-\d\d(-\d\d([T ]\d\d:\d\d(:\d\d(\.\d{1,6})?)?)?)?)?")


@dataclass(frozen=True)
class Condition:
    """A value of a column, or a range of times or numbers with both its ends. An empty `value` stands for none."""

    column: Column
    value: str

    def met_by(self, documents: pa.Table) -> Array:
        """(documents,), true or false."""
        if not self.value:
            return self.column.values(documents).is_null().to_numpy(zero_copy_only=False)
        if self.column.period:
            (start, stop), times = _times(self.value), documents["time"].to_numpy()
            return (start <= times) & (times < stop)
        values = self.column.values(documents)
        fitting = [value for value in pc.unique(values).drop_null().to_pylist() if self._takes(value)]
        return pc.is_in(values, pa.array(fitting, pa.string())).to_numpy(zero_copy_only=False)

    def nearest(self, *values: list[str]) -> list[str]:
        return heapq.nsmallest(_NEAREST, set().union(*values), key=lambda value: (self._distance(value), value))

    def _takes(self, value: str) -> bool:
        low, is_range, high = self.value.partition(_RANGE)
        in_range = is_range and _number(low or "-inf") <= _number(value) <= _number(high or "inf")
        return value == self.value or bool(in_range)

    def _distance(self, value: str) -> float:
        first = self.value.strip(".").partition(_RANGE)[0]
        if self.column.period and first:
            return abs(float((_period(value)[0] - _period(first)[0]) / np.timedelta64(1, "D")))
        if not math.isnan(gap := abs(_number(value) - _number(first))):
            return gap / (1 + gap)
        return 1 - SequenceMatcher(None, value.casefold(), self.value.casefold()).ratio()


def documents_where(documents: Blocks[pa.Table], schema: pa.Schema, where: Where) -> Blocks[pa.Table]:
    """Those that have one of the values given for each column. A value that no document has is an error."""
    conditions = [Condition(Column.named(name, schema), value) for name, value in _pairs(where)]
    if not conditions:
        return documents
    met = documents.map(lambda table: np.array([each.met_by(table).sum() for each in conditions])).fold(add)
    for number, condition in enumerate(conditions):
        if met is None or not met[number]:
            raise _unmet(condition, documents)
    return documents.map(partial(_meeting, conditions))


def _meeting(conditions: list[Condition], documents: pa.Table) -> pa.Table:
    by_column: dict[str, Array] = {}
    for each in conditions:
        by_column[each.column.name] = by_column.get(each.column.name, False) | each.met_by(documents)
    return documents.filter(np.all(list(by_column.values()), axis=0))


def _unmet(condition: Condition, documents: Blocks[pa.Table]) -> SettingsError:
    column = condition.column
    values = documents.map(lambda table: pc.unique(column.values(table)).drop_null().to_pylist())
    nearest = ", ".join(f"'{value[:60]}'" for value in values.map(condition.nearest).fold(condition.nearest) or [])
    fix = f"the nearest are {nearest}" if nearest else "none has a value there"
    return SettingsError(f"no document has {column.name}={condition.value}; {fix}")


def _pairs(where: Where) -> list[tuple[str, str]]:
    if isinstance(where, Mapping):
        lists = {name: _listed(given) for name, given in where.items()}
        if empty := [name for name, values in lists.items() if not values]:
            raise SettingsError(f"'where' lists no value for '{empty[0]}'; give one, or leave that column out")
        return [(name, _spelled(value)) for name, values in lists.items() for value in values]
    parted = [str(text).partition("=") for text in ([] if where is None else _listed(where))]
    if bad := [name for name, sign, _ in parted if not sign]:
        raise SettingsError(f"'{bad[0]}' is no condition; write COL=VALUE, such as party=spd or time=2017..2021")
    return [(name, tidy(value)) for name, _, value in parted]


def _listed(given: Any) -> list[Any]:
    return list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]


def _spelled(value: Any) -> str:
    """As a kept column stores it."""
    if isinstance(value, bool | np.bool_):
        return str(value).lower()
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return "" if value is None else tidy(str(value))


def _number(text: str) -> float:
    """NaN, which lies in no range, if it is none."""
    try:
        return float(text)
    except ValueError:
        return math.nan


def _times(value: str) -> tuple[np.datetime64, np.datetime64]:
    """The start and the end of one period, or of FIRST..LAST. Either of those may be left out."""
    first, last = value.split(_RANGE, 1) if _RANGE in value else (value, value)
    return _period(first.strip() or "0001")[0], _period(last.strip() or "9999")[1]


def _period(text: str) -> tuple[np.datetime64, np.datetime64]:
    """Its first microsecond, and the one after its last. numpy takes its unit from the last field that is written."""
    start, units = text, 1
    if decade := _DECADE.fullmatch(text):
        start, units = decade[1], 10
    elif quarter := _QUARTER.fullmatch(text):
        start, units = f"{quarter[1]}-{3 * int(quarter[2]) - 2:02}", 3
    try:
        if _ISO.fullmatch(start):
            first = np.datetime64(start)
            after: Any = first + np.array(units, f"timedelta64[{np.datetime_data(first.dtype)[0]}]")
            return first.astype("datetime64[us]"), after.astype("datetime64[us]")
    except ValueError:
        pass
    raise SettingsError(f"'{text}' is no time; write 1990s, 2017, 2017Q1, 2017-03, 2017-03-31 or 2017..2021, in UTC")
