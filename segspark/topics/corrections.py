"""What a user asks of `edit`: checked against a model, and turned into the steps that the model keeps."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import Any

import numpy as np

from segspark.blocks.arrays import mix
from segspark.blocks.matrices import one_hot
from segspark.blocks.protocol import Blocks
from segspark.clustering import rules
from segspark.clustering.grow import Growth
from segspark.clustering.passes import FAN_OUT, best_start
from segspark.clustering.points import Points
from segspark.clustering.sets import SegmentSets
from segspark.errors import InputError, SettingsError
from segspark.model import FittedModel
from segspark.settings.files import name_key
from segspark.topics.centroids import Topic
from segspark.topics.edits import EditStep

SAME_NAME = "have the same name"


@dataclass(frozen=True)
class Corrections:
    """They are made in this order, so `rename` may name a merged topic, or a part of a split by its new id."""

    merge: Sequence[Sequence[int]] = ()
    drop: Sequence[int] = ()
    split: Mapping[int, int] = field(default_factory=dict)
    rename: Mapping[int, str | None] = field(default_factory=dict)

    def __bool__(self) -> bool:
        return any((self.merge, self.drop, self.split, self.rename))

    def check(self, model: FittedModel) -> None:
        """Before any long work."""
        touched = Counter(chain(*self.merge, self.drop, self.split))
        for topic, times in touched.items():
            model.topic(topic)
            if times > 1:
                raise SettingsError(f"topic {topic} is named {times} times; edit it once, and then edit the result")
        if short := [ids for ids in self.merge if len(ids) < 2]:
            raise SettingsError(f"a merge needs two topics or more, not {list(short[0])}")
        if len(self.drop) == len(model.shown):
            raise SettingsError("that would drop every topic; keep at least one")
        for topic, parts in self.split.items():
            if not 2 <= parts <= FAN_OUT:
                raise SettingsError(f"topic {topic} cannot be split into {parts}; give from 2 to {FAN_OUT} parts")
        planned = self._regrouped(model)
        for topic, parts in self.split.items():
            planned = _with_split(planned, topic, [""] * parts, np.zeros((parts, 0)))
        planned.named(self.rename)

    def applied(self, model: FittedModel, sets: Blocks[SegmentSets]) -> FittedModel:
        """The topics that it makes have no terms yet. Each split takes one job."""
        model = self._regrouped(replace(model, origin=model.family, inherited=model.births))
        for topic, parts in self.split.items():
            model = _split(model, sets, topic, parts)
        return model.named(self.rename)

    def _regrouped(self, model: FittedModel) -> FittedModel:
        steps = [EditStep(tuple(ids), (_merged([model.topic(each) for each in ids]),)) for ids in self.merge]
        steps += [EditStep(tuple(self.drop))] if self.drop else []
        return replace(model, edits=replace(model.edits, steps=(*model.edits.steps, *steps)))


def namesakes(model: FittedModel) -> Iterator[str]:
    """A warning for each name that several topics have."""
    holders: dict[str, list[Topic]] = defaultdict(list)
    for topic in sorted(model.shown, key=lambda topic: topic.id):
        holders[name_key(topic.title)].append(topic)
    for topics in holders.values():
        if len(topics) > 1 and any(topic.name for topic in topics):
            ids = ",".join(str(topic.id) for topic in topics)
            yield (
                f"topics {ids} {SAME_NAME}, '{topics[0].title}', but stay apart; "
                f"to make them one, merge them: edit --merge {ids}"
            )


def _merged(parts: list[Topic]) -> Topic:
    """It keeps the first id, and the first name that a user gave."""
    guided = next((part for part in parts if part.guided), None)
    name = next((part.name for part in parts if part.name or part.guided), None)
    parent = parts[0].parent if len({part.parent for part in parts}) == 1 else None
    return Topic(parts[0].id, label=guided.label if guided else "", name=name, parent=parent, guided=bool(guided))


def _split(model: FittedModel, sets: Blocks[SegmentSets], topic: int, parts: int) -> FittedModel:
    """By k-means on a sample of the topic's passages. The heaviest part comes first."""
    sample = Points.sample_of(sets.map_with(_passages_of, model, topic))
    if (most := sample.distinct() if len(sample) else 0) >= parts:
        growth = Growth(model.settings.trials, model.settings.seed)
        tree = best_start(sets.engine, sample, parts, growth, rules.nearest)
        weights = sample.sums(one_hot(sample.nearest(tree.sums.centroids()), len(tree))).weights
        tree = tree.keep(np.argsort(-weights, kind="stable")[: np.count_nonzero(weights)])
        most = len(tree)
    if most < parts:
        fix = "ask for fewer" if most > 1 else "leave it whole"
        raise InputError(f"the passages of topic {topic} differ enough for {most} parts, not {parts}; {fix}")
    return _with_split(model, topic, tree.paths, tree.sums.centroids())


def _with_split(model: FittedModel, topic: int, paths: Sequence[str], centroids: Any) -> FittedModel:
    first = model.topics.next_id
    parts = tuple(Topic(number, path, parent=topic) for number, path in enumerate(paths, first))
    topics = replace(model.topics, next_id=first + len(parts))
    return replace(model, topics=topics, edits=model.edits.then(EditStep((topic,), parts, centroids)))


def _passages_of(sets: SegmentSets, model: FittedModel, topic: int) -> Points:
    passages, pieces = model.passages_of(sets), sets.segments.pieces
    assignment = model.assigned(passages)
    located = passages.sentences.segment[assignment.located[:, topic].nonzero()[0]] if assignment.located.nnz else []
    rows = np.flatnonzero((assignment.best == topic) | np.isin(passages.segment, located))
    segment, set_number = passages.segment[rows], (passages.group - sets.bounds[passages.documents()])[rows]
    keys = mix(pieces.part_keys(pieces.bounds)[segment] + set_number.astype(np.uint64))
    return Points.of(passages.vectors[rows], np.sqrt(pieces.words[segment]) / sets.segments.copies[segment], keys)
