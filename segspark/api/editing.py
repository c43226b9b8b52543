"""A new run from a finished one and a user's corrections, as people write those in Python."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from numbers import Integral
from typing import Any, TypeAlias

import pyarrow as pa

from segspark import jobs
from segspark.api.questions import column_of
from segspark.api.run import FinishedRun, RunContext, finish
from segspark.blocks.intake import without_duplicate_ids
from segspark.errors import SettingsError
from segspark.model import FittedModel
from segspark.topics.corrections import Corrections

# From a topic's terms and the texts of its examples to its name, or to None if it stays as it is.
Namer: TypeAlias = Callable[[list[str], list[str]], str | None]

# What an edit cannot know again, and does not change.
_OF_THE_FIT = ("inputs", "k_curve", "guided", "space", "cut_by_shared_topics")


def corrections_of(merge: Any, drop: Any, split: Any, rename: Any) -> Corrections:
    groups = _listed(merge, "merge", "[[2, 6, 7]]")
    groups = [groups] if groups and all(isinstance(topic, Integral) for topic in groups) else groups
    for name, value, example in (("split", split, "{5: 4}"), ("rename", rename, "{2: 'Migration'}")):
        if not isinstance(value, Mapping | None):
            raise SettingsError(f"'{name}' cannot be {value!r}; write it like {example}")
    return Corrections(
        [_ids(_listed(group, "merge", "[[2, 6, 7]]"), "merge") for group in groups],
        list(dict.fromkeys(_ids(_listed([drop] if isinstance(drop, Integral) else drop, "drop", "[13, 14]"), "drop"))),
        dict(zip(_ids(split or {}, "split"), _ids((split or {}).values(), "split"), strict=True)),
        dict(zip(_ids(rename or {}, "rename"), (rename or {}).values(), strict=True)),
    )


def edited(finished: FinishedRun, corrections: Corrections, group_col: str | None = None) -> FinishedRun:
    """It is a result of `cluster`, whichever command tagged the documents before."""
    run, documents, model = finished.run, finished.made.documents, finished.model("edit")
    corrections.check(model)
    group_col = run.source.reading.group_col if group_col is None else column_of(finished, group_col)
    source = replace(run.source, reading=replace(run.source.reading, group_col=group_col))
    earlier = finished.record
    run.engine.start_over()
    if run.command == "assign":  # which lets an id recur
        documents = without_duplicate_ids(documents, earlier["counts"]["text_bytes"]).keep()
    made = jobs.edit(documents, model, corrections)
    new = finish(RunContext("cluster", source, run.engine), made, model.settings)
    record = new.record | {name: earlier[name] for name in _OF_THE_FIT if name in earlier}
    return replace(new, record=record)


def names_by(namer: Namer, model: FittedModel, topics: pa.Table | None) -> dict[int, str]:
    """For each topic but the guided ones, whose names are the user's. `topics` has the examples."""
    rows = [] if topics is None else topics.select(["topic", "examples"]).to_pylist()
    examples = {row["topic"]: [example["text"] for example in row["examples"]] for row in rows}
    asked = sorted((topic for topic in model.shown if not topic.guided), key=lambda topic: topic.id)
    names = {topic.id: namer(list(topic.terms), examples.get(topic.id, [])) for topic in asked}
    return {topic: name.strip() if isinstance(name, str) else name for topic, name in names.items() if name is not None}


def _listed(value: Any, name: str, example: str) -> list:
    if isinstance(value, str) or not isinstance(value, Iterable | None):
        raise SettingsError(f"'{name}' cannot be {value!r}; write it like {example}")
    return [] if value is None else list(value)


def _ids(values: Iterable[Any], name: str) -> list[int]:
    if bad := [value for value in values if isinstance(value, bool) or not isinstance(value, Integral)]:
        raise SettingsError(f"'{name}' takes whole numbers, such as the ids of topics, and not {bad[0]!r}")
    return list(map(int, values))
