"""What the page knows of the whole collection: its topics, their shares by time and by group, and the run."""

from operator import itemgetter
from pathlib import PureWindowsPath

import numpy as np
import pyarrow as pa

from segspark.blocks.arrays import Array
from segspark.blocks.protocol import Blocks
from segspark.blocks.schemas import Tables
from segspark.errors import InputError
from segspark.queries import compare
from segspark.queries.columns import Column
from segspark.queries.intervals import beyond_chance, z_scores
from segspark.report.display import bounded_json, short, ten_thousandths
from segspark.report.overview import Overview, overview_of

_MOST_GROUPS = 500
_GROUP_CELLS = 200_000


def outline_of(
    inputs: Blocks[Tables], results: Blocks[Tables], topics: list[dict], run: dict, a_topic: int = 0
) -> tuple[dict, Overview]:
    """With the overview that it comes from, which has the `a_topic` largest members of each topic."""
    ids = np.array([topic["topic"] for topic in topics], np.int64)
    overview = overview_of(inputs.union(results), ids, a_topic)
    column = run.get("settings", {}).get("group_col")
    outline = {
        "run": bounded_json(_without_folders(run)),
        "topics": [topic | {"partners": each} for topic, each in zip(topics, overview.partners(ids), strict=True)],
        "timeline": overview.timeline.chart(),
        "groups": _groups(inputs, results, ids, column) if column else None,
        "rejected": bounded_json(overview.rejected.to_pylist()),
    }
    return outline, overview


def _without_folders(run: dict) -> dict:
    """The page is passed on, and where its inputs lay is nobody else's business."""

    def name(path: str) -> str:
        return PureWindowsPath(path).name  # which ends a folder at either kind of slash

    settings = run.get("settings", {})
    files = {key: name(settings[key]) for key in ("lsa_corpus", "metadata") if settings.get(key)}
    return run | {"inputs": list(map(name, run.get("inputs", ()))), "settings": settings | files}


def _groups(inputs: Blocks[Tables], results: Blocks[Tables], ids: Array, column: str) -> dict:
    """The largest groups, with their figures as (topics, groups). Too many groups must not cost a fit its result."""
    rows = {name: _only(results, name) for name in ("shares", "memberships")}
    try:
        table = compare.by([Column.plain(column)], _only(inputs, "documents"), (), **rows)
    except InputError as error:
        return {"column": column, "refused": str(error), "count": 0, "names": [], "documents": []}
    groups = table["group"].to_pylist()
    sizes = dict(zip(groups, table["documents"].to_pylist(), strict=True))
    most = min(_MOST_GROUPS, _GROUP_CELLS // max(len(ids), 1))
    names = sorted(sizes, key=lambda group: (-sizes[group], group is None, str(group)))[:most]
    topic, share, low, high = (table[name].to_numpy() for name in ("topic", "share", "low", "high"))
    part = table["documents"].to_numpy() / max(sum(sizes.values()), 1)
    evidence = z_scores(share, low, high, np.bincount(topic, share * part)[topic], part)
    row, place = {each: i for i, each in enumerate(ids.tolist())}, {name: j for j, name in enumerate(names)}
    shown = np.array([each in row and group in place for each, group in zip(topic, groups, strict=True)], bool)
    cells = [row[each] for each in topic[shown]], [place[groups[i]] for i in np.flatnonzero(shown)]

    def matrix(values: Array) -> Array:
        filled = np.zeros((len(ids), len(names)), values.dtype)
        filled[cells] = np.nan_to_num(values[shown])
        return filled

    return {
        "column": column,
        "count": len(sizes),
        "names": list(map(short, names)),
        "documents": [sizes[name] for name in names],
        "members": matrix(table["members"].to_numpy()).tolist(),
        "shares": ten_thousandths(matrix(share)),
        "lows": ten_thousandths(matrix(low)),
        "highs": ten_thousandths(matrix(high)),
        "evidence": matrix(evidence).round(2).tolist(),
        "beyondChance": beyond_chance(max(len(sizes) * len(ids), 1)),
    }


def _only(tables: Blocks[Tables], name: str) -> Blocks[pa.Table]:
    return tables.pipe(lambda blocks: (block for block in blocks if name in block)).map(itemgetter(name))
