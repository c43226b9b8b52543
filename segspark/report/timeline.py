"""Topic shares by calendar period, summed without knowing the range of times beforehand."""

from dataclasses import dataclass

import numpy as np

from segspark.blocks.arrays import Array
from segspark.report.display import ten_thousandths

Step = tuple[int, str]

# Each step divides all later ones, so sums can move up the ladder in any order and come out the same.
_LADDER: list[Step] = [(1, "s"), (1, "m"), (15, "m"), (1, "h"), (1, "D"), (1, "M"), (1, "Y"), (10, "Y"), (1000, "Y")]
_SHOWN: list[Step] = [
    *[(1, "s"), (5, "s"), (15, "s"), (1, "m"), (5, "m"), (15, "m"), (1, "h"), (3, "h"), (6, "h"), (1, "D"), (7, "D")],
    *[(1, "M"), (3, "M"), (1, "Y"), (2, "Y"), (5, "Y"), (10, "Y"), (20, "Y"), (50, "Y"), (200, "Y"), (1000, "Y")],
]
# Counting from 1970-01-01, a Thursday, would start weeks on Thursdays and centuries in '70.
_ORIGIN = {"D": 4, "Y": -1970}
_MOST_KEPT = 400
_MOST_SHOWN = 60
_FEWEST_SHOWN = 8
_DOCUMENTS_A_PERIOD = 4
_STRAYS = 0.005
_SHARE_UNITS = 1 << 16


@dataclass(frozen=True)
class Timeline:
    """`sums` is (periods, topics + 1): the topics' shares in whole units, then the number of documents.

    Only periods with documents are here, at the lowest `rung` of the ladder that keeps them few.
    """

    rung: int
    starts: Array
    sums: Array

    @classmethod
    def of(cls, documents: Array, times: Array, topic: Array, share: Array, k: int) -> "Timeline":
        """From the times of `documents`, and the time, topic and size of some shares. A time may be NaT."""
        times, column = np.append(times, documents), np.append(topic, np.full(len(documents), k))
        amounts = np.append(np.rint(share * _SHARE_UNITS), np.ones(len(documents)))
        dated = ~np.isnat(times)
        rung, starts = _climb(0, np.unique(times[dated]))
        cells = (np.searchsorted(starts, times[dated], "right") - 1) * (k + 1) + column[dated]
        return cls(rung, starts, np.bincount(cells, amounts[dated], len(starts) * (k + 1)).reshape(-1, k + 1))

    def __add__(self, other: "Timeline") -> "Timeline":
        times = np.append(self.starts, other.starts)
        rung, starts = _climb(max(self.rung, other.rung), times)
        return Timeline(rung, starts, _regroup(times, np.vstack([self.sums, other.sums]), starts))

    def chart(self) -> dict | None:
        """Evenly spaced periods with each topic's mean share, in ten-thousandths; None if all is at one time."""
        if len(self.starts) < 2:
            return None
        usual = _without_strays(self.starts, self.sums[:, -1])
        times, sums = self.starts[usual], self.sums[usual]
        step = _step_for(times, sums[:, -1].sum(), _LADDER[self.rung])
        first, last = _period(times[[0, -1]], step)
        starts = _start(np.arange(first, last + 1), step)
        sums = _regroup(times, sums, starts)
        shares = sums[:, :-1] / np.maximum(sums[:, -1:], 1) / _SHARE_UNITS
        return {
            "step": step,
            "starts": np.datetime_as_string(starts, "s").tolist(),
            "documents": sums[:, -1].astype(int).tolist(),
            "shares": ten_thousandths(shares.T),
            "strays": int(self.sums[~usual, -1].sum()),
        }


def _period(times: Array, step: Step) -> Array:
    size, unit = step
    return (times.astype(f"datetime64[{unit}]").astype(np.int64) - _ORIGIN.get(unit, 0)) // size


def _start(periods: Array, step: Step) -> Array:
    size, unit = step
    return (periods * size + _ORIGIN.get(unit, 0)).astype(f"datetime64[{unit}]").astype("datetime64[us]")


def _climb(lowest: int, times: Array) -> tuple[int, Array]:
    for rung in range(lowest, len(_LADDER)):
        times = _start(np.unique(_period(times, _LADDER[rung])), _LADDER[rung])
        if len(times) <= _MOST_KEPT:
            break
    return rung, times


def _regroup(times: Array, sums: Array, starts: Array) -> Array:
    grouped = np.zeros((len(starts), sums.shape[1]))
    for period, row in zip(np.searchsorted(starts, times, "right") - 1, sums, strict=True):
        grouped[period] += row
    return grouped


def _without_strays(times: Array, documents: Array) -> Array:
    """A mask that drops a few far-off times, such as a default of 1970, if they would take most of the axis."""
    reached = np.cumsum(documents) / documents.sum()
    first, last = times[np.searchsorted(reached, [_STRAYS, 1 - _STRAYS])]
    reach = last - first
    return (times >= first - reach) & (times <= last + reach) if first < last else np.ones(len(times), bool)


def _step_for(times: Array, documents: float, finest: Step) -> Step:
    """The finest step that leaves few periods, and some documents in each."""
    most = np.clip(documents // _DOCUMENTS_A_PERIOD, _FEWEST_SHOWN, _MOST_SHOWN)
    steps = [step for step in _SHOWN[_SHOWN.index(finest) :] if np.ptp(_period(times, step)) < most] or _SHOWN[-1:]
    # Times that are whole years need no months.
    exact = [step for step in steps if (_start(_period(times, step), step) == times).all()]
    return exact[-1] if exact else steps[0]
