"""A guided fit: the topics that the user asked for come first, and the rest are discovered in what those leave."""

from collections.abc import Callable
from dataclasses import replace
from itertools import compress, count
from operator import add, attrgetter
from typing import Any, NamedTuple

import numpy as np

from segspark.blocks.arrays import Array, Csr, snap
from segspark.blocks.matrices import (
    SPARSE_BITS,
    canonical,
    inverse,
    norms,
    rename_columns,
    sparse,
    stack,
    transposed,
)
from segspark.blocks.protocol import Blocks, add_each
from segspark.blocks.strings import places_in
from segspark.clustering.points import Points, Sums, coalesce
from segspark.clustering.sets import SegmentSets
from segspark.corpus import Corpus
from segspark.errors import SettingsError
from segspark.model import FittedModel
from segspark.settings.files import MOST_GUIDED, name_key
from segspark.settings.method import Clustering
from segspark.space.vectors import Space
from segspark.space.weights import CorpusFrequencies
from segspark.text.terms import Terms
from segspark.topics.centroids import Topic, Topics
from segspark.topics.discovery import discover
from segspark.topics.guided.classes import class_sizes
from segspark.topics.guided.classifier import CLAIMED, Candidates, Guide
from segspark.topics.guided.training import Guidance, learn
from segspark.topics.outliers import OutlierDetector, outlier_thresholds

_LEAST_DEGREE = 2.0**-7
_LEAST_COSINE = 1e-3


class _Placed(NamedTuple):
    """A block's sets, as `points` and as `texts`, and the guided topics' `members` among its units."""

    points: Points
    texts: Candidates
    members: Csr


def guidance_of(corpus: Corpus, settings: Clustering, previous: FittedModel | None) -> Guidance | None:
    """The topics of the settings, then those that an earlier fit learnt from labels, then the further classes."""
    sizes = class_sizes(corpus.tallies["labels"], settings.labels_col)
    learnt = compress(previous.topics, previous.guide.taught) if previous and previous.guide else ()
    taught = [topic.label for topic in learnt]
    entries: dict[str, list[str]] = {}
    for name in (*settings.seed_words, *taught, *sizes):
        if name_key(name) not in map(name_key, entries):
            entries[name] = settings.seed_words.get(name, [])
    if not entries:
        return None
    if len(entries) > MOST_GUIDED:
        raise SettingsError(f"{len(entries)} topics are guided, and at most {MOST_GUIDED} can be; guide fewer")
    settings.check_room(len(entries))
    keys, labelled = list(map(name_key, entries)), {name_key(name): size for name, size in sizes.items()}
    return Guidance(
        entries, np.array([labelled.get(key, 0) for key in keys]), np.isin(keys, list(map(name_key, taught)))
    )


def with_guided_topics(
    model: FittedModel,
    sets: Blocks[SegmentSets],
    guidance: Guidance,
    frequencies: CorpusFrequencies,
    settings: Clustering,
    previous: FittedModel | None,
) -> FittedModel:
    """Learn the guide, give each guided topic a centroid, and discover more topics in the sets that none claims."""
    if previous is not None and guidance.taught_before.any():
        guidance = replace(guidance, recalled=_recall(previous, model.terms, list(guidance.entries)))
    guide, told = learn(sets, guidance, frequencies, model)
    kept = sets.map_with(_placed, guide, model.space, model.outliers, settings).keep_and_add(add_each)
    placed, (sums, by_words) = kept.blocks, kept.total
    typical = np.array([norms(sums.vectors), by_words]) * inverse(sums.weights)
    guide = replace(guide, typical=np.maximum(typical, _LEAST_COSINE))
    guided, earlier = _with_ids(list(guidance.entries), previous.topics_in(model) if previous else Topics())
    facts: dict[str, Any] = {"guided": [{"topic": topic.id} | each for topic, each in zip(guided, told, strict=True)]}

    rest = placed.map_with(_unclaimed, guide, transposed(sums.centroids())).pipe(coalesce).keep()
    topics, next_id, k = tuple(guided), earlier.next_id, settings.given_k and settings.given_k - len(guided)
    if k != 0 and rest.map(len).fold(add):
        found, more_facts = discover(rest, replace(settings, k=k or "auto", topics=None), earlier)
        topics, next_id, facts = topics + found.each, found.next_id, facts | more_facts
        sums = Sums(stack([sums.vectors, found.sums.vectors]), np.append(sums.weights, found.sums.weights))
    thresholds = outlier_thresholds(Points.sample_of(placed.map(attrgetter("points"))), sums.centroids())
    for blocks in (rest, kept.cache):
        blocks.release()
    return replace(model, topics=Topics(topics, sums, thresholds, next_id), guide=guide, facts=facts)


def _with_ids(names: list[str], earlier: Topics) -> tuple[list[Topic], Topics]:
    """The guided topics, and the earlier topics that are left to go on as discovered ones.

    A guided topic continues the earlier one of its name, also a discovered one that the user had named.
    """
    by_name = {name_key(topic.name): topic for topic in earlier if topic.name}
    by_name |= {name_key(topic.label): topic for topic in earlier if topic.guided}
    ids, guided = count(earlier.next_id), list[Topic]()
    for name in names:
        before = by_name.get(name_key(name))
        if before is None or before.id in (topic.id for topic in guided):
            before = Topic(next(ids))
        guided.append(replace(before, label=name, path="", guided=True))
    left = np.flatnonzero(~np.isin(earlier.ids, [topic.id for topic in guided]))
    return guided, Topics(tuple(earlier.each[row] for row in left), earlier.sums.take(left), next_id=next(ids))


def _recall(previous: FittedModel, terms: Terms, names: list[str]) -> Callable[[Csr], Array]:
    """What the earlier model says of today's term counts, in place of the labels that it learnt from."""
    guide, earlier = previous.guide, previous.terms.vocabulary
    assert guide is not None
    place = places_in(terms.vocabulary.stems, earlier.stems)
    column = {name_key(topic.label): j for j, topic in enumerate(previous.topics.each[: len(guide)])}
    columns = [column.get(name_key(name), 0) for name in names]
    return lambda counts: guide.accepts(rename_columns(counts, place, len(earlier)), previous.space)[:, columns]


def _placed(
    sets: SegmentSets, guide: Guide, space: Space, detector: OutlierDetector, settings: Clustering
) -> tuple[_Placed, tuple[Sums, Array]]:
    """With the guided topics' sums, and those of their sets' cosines by words.

    A centroid is made of its members' sets, each as far as its own words speak for the topic.
    """
    vectors, members = space.embed_sets(sets), guide.members(sets, space)
    rows = np.flatnonzero(norms(vectors) > 0)
    points = Points.of(vectors, sets.weights(settings), sets.keys(), detector.scores_in_fit(sets))
    unit_of = guide.features.unit_of(sets, sets.members.indices[sets.members.indptr[rows]], rows)
    texts = Candidates(canonical(sets.members[rows] @ sets.segments.counts), points.vectors, unit_of)
    cosines = np.maximum(guide.word_cosines(texts.counts), 0)
    degrees = members[unit_of].toarray() * (cosines + _LEAST_DEGREE)
    by_words = snap(points.weights[:, None] * degrees * cosines, SPARSE_BITS).sum(axis=0)
    return _Placed(points, texts, members), (points.sums(sparse(degrees)), by_words)


def _unclaimed(block: _Placed, guide: Guide, columns: Array) -> Points:
    return block.points.take(np.flatnonzero(guide.claims(block.members, block.texts, columns).highest() < CLAIMED))
