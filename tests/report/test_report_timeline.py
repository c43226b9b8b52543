"""The periods that shares over time are shown in."""

from functools import reduce
from operator import add

import numpy as np
import pytest

from segspark.report.timeline import Timeline


def timeline(times):
    """Of documents that are all about one topic."""
    times = np.array(times, "datetime64[us]")
    return Timeline.of(times, times, np.zeros(len(times), int), np.ones(len(times)), 1)


def spread(first, last, n=1000):
    ends = np.array([first, last], "datetime64[s]").astype(np.int64)
    return np.linspace(*ends, n).astype(np.int64).astype("datetime64[s]")


@pytest.mark.parametrize(
    ("first", "last", "step", "start"),
    [
        ("2024-05-01T09:07", "2024-05-01T17:00", (15, "m"), "2024-05-01T09:00:00"),
        ("2024-05-01T09:00", "2024-05-31", (1, "D"), "2024-05-01T00:00:00"),
        ("2024-05-01", "2024-12-01", (7, "D"), "2024-04-29T00:00:00"),
        ("2015-02-10", "2024-12-01", (3, "M"), "2015-01-01T00:00:00"),
        ("1791-10-25", "2024-03-07", (5, "Y"), "1790-01-01T00:00:00"),
        ("0800-01-01", "2024-01-01", (50, "Y"), "0800-01-01T00:00:00"),
    ],
)
def test_periods_suit_the_range_and_start_on_the_calendar(first, last, step, start):
    chart = timeline(spread(first, last)).chart()
    assert (chart["step"], chart["starts"][0], sum(chart["documents"])) == (step, start, 1000)
    assert set(chart["shares"][0]) == {10_000}


def test_parts_with_different_periods_add_up_to_the_whole():
    times = np.concatenate([spread("2020-01-01T00:00", "2020-01-01T00:05", 50), spread("1950-01-01", "2020-01-01")])
    parts = [timeline(part) for part in np.split(times, [50, 60, 60, 900])]
    assert reduce(add, parts).chart() == reduce(add, parts[::-1]).chart() == timeline(times).chart()


def test_whole_years_are_shown_as_years():
    chart = timeline(["2021", "2022", "2024"] * 100).chart()
    assert (chart["step"], chart["documents"]) == ((1, "Y"), [100, 100, 0, 100])


def test_a_stray_date_does_not_take_the_axis():
    chart = timeline([*spread("2023-01-01", "2024-12-31"), np.datetime64("1970-01-01")]).chart()
    assert (chart["starts"][0], chart["strays"]) == ("2023-01-01T00:00:00", 1)


@pytest.mark.parametrize("times", [[], ["NaT", "NaT"], ["2024-05-01", "2024-05-01", "NaT"]])
def test_there_is_no_chart_without_two_times(times):
    assert timeline(times).chart() is None
