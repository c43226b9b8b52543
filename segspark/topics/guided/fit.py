"""A guided fit: the topics that the user asked for come first, and the rest are discovered in what those leave."""

from collections.abc import Callable
from dataclasses import replace
from itertools import count
from operator import add, attrgetter
from typing import NamedTuple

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
from segspark.errors import SettingsError
from segspark.model import FittedModel
from segspark.settings.files import MOST_GUIDED, name_key
from segspark.settings.method import Clustering
from segspark.space.vectors import CorpusFrequencies, SpacePart
from segspark.text.terms import Corpus, TermsPart
from segspark.topics.centroids import Topic, TopicsPart
from segspark.topics.guided.classes import class_sizes
from segspark.topics.guided.classifier import CLAIMED, Candidates, Guide
from segspark.topics.guided.training import Guidance, learn
from segspark.topics.outliers import least_familiarity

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
    taught = [] if previous is None else [topic.label for topic in previous.topics.taught()]
    entries: dict[str, list[str]] = {}
    for name in (*settings.sought, *taught, *sizes):
        if name_key(name) not in map(name_key, entries):
            entries[name] = settings.sought.get(name, [])
    if not entries:
        return None
    if len(entries) > MOST_GUIDED:
        raise SettingsError(f"{len(entries)} topics are guided, and at most {MOST_GUIDED} can be; guide fewer")
    settings.check_room(len(entries))
    keys, labelled = list(map(name_key, entries)), {name_key(name): size for name, size in sizes.items()}
    return Guidance(
        entries, np.array([labelled.get(key, 0) for key in keys]), np.isin(keys, list(map(name_key, taught)))
    )


def guided_topics(
    sets: Blocks[SegmentSets],
    guidance: Guidance,
    frequencies: CorpusFrequencies,
    terms: TermsPart,
    space: SpacePart,
    settings: Clustering,
    previous: FittedModel | None,
) -> TopicsPart:
    if previous is not None and guidance.taught_before.any():
        guidance = replace(guidance, recalled=_recall(previous, terms, list(guidance.entries)))
    guide, facts = learn(sets, guidance, frequencies, terms.vocabulary, space, settings.part_words)
    kept = sets.map_with(_placed, guide, space, settings).keep_and_add(add_each)
    placed, (sums, by_words) = kept.blocks, kept.total
    typical = np.array([norms(sums.vectors), by_words]) * inverse(sums.weights)
    guide = replace(guide, typical=np.maximum(typical, _LEAST_COSINE))
    guided, earlier, next_id = _with_ids(list(guidance.entries), previous.topics_in(terms, space) if previous else None)

    rest = placed.map_with(_unclaimed, guide, transposed(sums.centroids())).pipe(coalesce).keep()
    topics, k = tuple(guided), settings.given_k and settings.given_k - len(guided)
    facts_of_fit = {"guided": [{"topic": topic.id} | told for topic, told in zip(guided, facts, strict=True)]}
    if k != 0 and rest.map(len).fold(add):
        found = TopicsPart.fit(rest, replace(settings, k=k or "auto", topics=None), earlier, next_id)
        topics, next_id, facts_of_fit = topics + found.topics, found.next_id, facts_of_fit | found.facts
        sums = Sums(stack([sums.vectors, found.sums.vectors]), np.append(sums.weights, found.sums.weights))
    sample = Points.sample_of(placed.map(attrgetter("points")))
    familiarity = least_familiarity(sample, sample.nearest(sums.centroids()), len(topics))
    for blocks in (rest, kept.cache):
        blocks.release()
    return TopicsPart(topics, sums, familiarity, next_id, facts=facts_of_fit, guide=guide)


def _with_ids(names: list[str], previous: TopicsPart | None) -> tuple[list[Topic], TopicsPart | None, int]:
    """The guided topics, the earlier topics that are left to continue by themselves, and the next free id.

    A guided topic continues the earlier one of its name, also a discovered one that the user had named.
    """
    before = list(previous or ())
    by_name = {name_key(topic.name): topic for topic in before if topic.name}
    by_name |= {name_key(topic.label): topic for topic in before[: previous.guided if previous else 0]}
    ids, guided = count(previous.next_id if previous else 0), list[Topic]()
    for name in names:
        earlier = by_name.get(name_key(name))
        if earlier is None or earlier.id in (topic.id for topic in guided):
            earlier = Topic(next(ids))
        guided.append(replace(earlier, label=name, path="", guided=True))
    left = [row for row, topic in enumerate(before) if topic.id not in {each.id for each in guided}]
    if previous is None or not left:
        return guided, None, next(ids)
    others = replace(previous, topics=tuple(before[row] for row in left), sums=previous.sums.take(np.array(left)))
    return guided, others, next(ids)


def _recall(previous: FittedModel, terms: TermsPart, names: list[str]) -> Callable[[Csr], Array]:
    """What the earlier model says of today's term counts, in place of the labels that it learnt from."""
    guide, earlier = previous.topics.guide, previous.terms.vocabulary
    assert guide is not None
    place = places_in(terms.vocabulary.stems, earlier.stems)
    column = {name_key(topic.label): j for j, topic in enumerate(previous.topics.topics[: len(guide)])}
    columns = [column.get(name_key(name), 0) for name in names]
    return lambda counts: guide.accepts(rename_columns(counts, place, len(earlier)), previous.space)[:, columns]


def _placed(
    sets: SegmentSets, guide: Guide, space: SpacePart, settings: Clustering
) -> tuple[_Placed, tuple[Sums, Array]]:
    """With the guided topics' sums, and those of their sets' cosines by words.

    A centroid is made of its members' sets, each as far as its own words speak for the topic.
    """
    vectors, members = space.set_vectors(sets), guide.members(sets, space)
    rows, points = np.flatnonzero(norms(vectors) > 0), space.points(sets, settings, vectors)
    unit_of = guide.features.unit_of(sets, sets.members.indices[sets.members.indptr[rows]], rows)
    texts = Candidates(canonical(sets.members[rows] @ sets.segments.counts), points.vectors, unit_of)
    cosines = np.maximum(guide.word_cosines(texts.counts), 0)
    degrees = members[unit_of].toarray() * (cosines + _LEAST_DEGREE)
    by_words = snap(points.weights[:, None] * degrees * cosines, SPARSE_BITS).sum(axis=0)
    return _Placed(points, texts, members), (points.sums(sparse(degrees)), by_words)


def _unclaimed(block: _Placed, guide: Guide, columns: Array) -> Points:
    return block.points.take(np.flatnonzero(guide.claims(block.members, block.texts, columns).highest() < CLAIMED))
