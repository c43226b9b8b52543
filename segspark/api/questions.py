"""What can be asked of a finished run, live or saved: passages, shares, and comparisons of groups."""

import difflib
from collections.abc import Iterable
from numbers import Integral, Real
from typing import Any

import numpy as np
import pyarrow as pa

from segspark.api.run import FinishedRun
from segspark.blocks.protocol import Blocks
from segspark.engine.base import log
from segspark.errors import SettingsError
from segspark.model import no_such_topic
from segspark.queries import compare
from segspark.queries.find import Query, find
from segspark.queries.similarity import Probe
from segspark.settings.files import name_key

_NAMES_SHOWN = 3


def found(finished: FinishedRun, topics: Any, like: str | None, min_share: float | None, limit: int) -> pa.Table:
    labels = finished.labels()
    several = isinstance(topics, Iterable) and not isinstance(topics, str)
    wanted = [] if topics is None else topics if several else [topics]
    ids = tuple(dict.fromkeys(_topic_id(topic, finished) for topic in wanted))
    if not ids and like is None:
        raise SettingsError("there is nothing to find; give --topic, --like, or both")
    if not isinstance(like, str | None):
        raise SettingsError(f"'like' cannot be {like!r}; give a phrase or a passage")
    if not isinstance(limit, Integral) or limit < 0:
        raise SettingsError(f"'limit' cannot be {limit!r}; give a whole number of rows")
    if min_share is not None:
        if not (isinstance(min_share, Real) and 0 <= min_share <= 1):
            raise SettingsError(f"'min_share' cannot be {min_share!r}; give a number from 0 to 1")
        if not ids:
            raise SettingsError("'min_share' is a share of a topic; give --topic too, or leave it out")
    probe = None if like is None else Probe.of(like, finished.model("find --like"))
    shares = finished.todays("memberships")[0] if min_share is None else _all_shares(finished)
    with finished.run.engine.stage("finding passages"):
        query = Query(ids, probe, min_share, int(limit))
        return find(finished.table("documents")[0], finished.todays("passages")[0], shares, query, labels)


def column_of(finished: FinishedRun, column: str) -> str:
    """The column of the documents that has this name, in any letter case."""
    schema = finished.table("documents")[1]
    usable = [field.name for field in schema if field.name != "text" and not pa.types.is_nested(field.type)]
    if name := next((name for name in usable if name.lower() == str(column).lower()), None):
        return name
    raise SettingsError(
        f"the documents have no column '{column}' to compare by, only {', '.join(usable)}; "
        f"run again with --keep {column}"
    )


def compared(finished: FinishedRun, column: str) -> pa.Table:
    """With the groups in a column of the same name, unless that is taken."""
    labels, name, documents = finished.labels(), column_of(finished, column), finished.table("documents")[0]
    with finished.run.engine.stage("comparing groups"):
        table = compare.by(documents, _all_shares(finished, enough=True), name)
    table = table.add_column(2, "label", pa.array(map(labels.get, table["topic"].to_pylist()), pa.string()))
    return table if name.lower() in table.column_names else table.rename_columns([name, *table.column_names[1:]])


def wide_shares(finished: FinishedRun) -> tuple[Blocks[pa.Table], pa.Schema]:
    topics = np.array(sorted(finished.labels()))
    return compare.widened(finished.table("documents")[0], _all_shares(finished), topics), compare.wide_schema(topics)


def _all_shares(finished: FinishedRun, enough: bool = False) -> Blocks[pa.Table]:
    """Batches of format 1 have only their memberships, which may be `enough`."""
    if not finished.has_shares:
        if not enough:
            finished.model("a share under the threshold")
        log.warning("an earlier release tagged these documents, so shares under the threshold count as 0; add --model")
    return finished.todays("shares")[0]


def _topic_id(wanted: Any, finished: FinishedRun) -> int:
    """From an id or a name. Digits are an id, unless no topic has it and one is called so."""
    labels, former = finished.labels(), finished.record.get("edits", {}).get("former", [])
    if isinstance(wanted, str):
        named = [topic for topic, label in labels.items() if name_key(label) == name_key(wanted)]
        gone = [topic["topic"] for topic in former if name_key(topic["label"]) == name_key(wanted)]
        if wanted.strip().isdecimal() and (int(wanted) in labels or not named):
            named = [int(wanted)]
        if len(named) > 1:
            raise SettingsError(f"topics {', '.join(map(str, named))} are all called '{wanted}'; give one by its id")
        if not named and not gone:
            raise SettingsError(f"no topic is called '{wanted}'; {_suggestion(wanted, labels)}")
        wanted = (named or gone)[0]
    if isinstance(wanted, bool) or not isinstance(wanted, Integral) or wanted not in labels:
        raise SettingsError(no_such_topic(wanted, labels, former))
    return int(wanted)


def _suggestion(name: str, labels: dict[int, str]) -> str:
    keys = {name_key(label): topic for topic, label in labels.items()}
    close = [key for key in keys if name_key(name) in key] or difflib.get_close_matches(name_key(name), list(keys))
    meant = " or ".join(f"{keys[key]} ({labels[keys[key]]})" for key in close[:_NAMES_SHOWN])
    return f"did you mean {meant}?" if meant else "give an id or a whole label, or search the text with --like"
