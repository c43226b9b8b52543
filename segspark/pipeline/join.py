"""The join back to documents: segment-sets and a model give passages and memberships."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from segspark.blocks.arrays import Array, Csr, canonical, owners, reduce_runs, snap
from segspark.blocks.schemas import MEMBERSHIPS, PASSAGES, Tables
from segspark.blocks.segments import SegmentSets
from segspark.kmeans import rules
from segspark.kmeans.points import batches, one_hot
from segspark.model import ModelData
from segspark.pipeline.group import frequencies
from segspark.vectors.unit import Matrix, inverse, norms, scale_rows, sparse, stack, unit
from segspark.vectors.weights import set_frequencies

_BITS = 20


@dataclass(frozen=True)
class Joined:
    """Passage i is segment `segment[i]` as a member of set `group[i]`, and is about the topic `leaf[i]`.

    Only passages with a topic are here. `shares` is (documents, leaves), with an entry for each membership.
    """

    sets: SegmentSets
    segment: Array
    group: Array
    leaf: Array
    score: Array
    shares: Csr


def join(sets: SegmentSets, model: ModelData) -> Joined:
    settings, segments = model.settings, sets.segments
    set_vectors = model.space.vectors(frequencies(sets, settings))
    segment, group = sets.members.T.tocsr().nonzero()
    directed = (norms(set_vectors) > 0)[group]
    segment, group = segment[directed], group[directed]
    # A segment is read in the light of its set: alone it has too few words, and a set may mix subjects.
    alone = model.space.vectors(set_frequencies(settings.weighting, None, segments.counts))
    vectors = unit(alone[segment] + set_vectors[group])

    leaf = None
    if settings.mapping == "any" and settings.unit != "document":
        leaf = (_nearest(set_vectors, model) if settings.refine else model.router.route(set_vectors))[group]
    leaf, score, degrees = _grade(vectors, model, leaf)
    words = segments.spans.words[segment] / np.bincount(segment, minlength=len(segments.repeats))[segment]
    document = owners(segments.spans.bounds)[segment]
    weighted = scale_rows(degrees, words)
    weighted.data = snap(weighted.data, _BITS)
    amounts = canonical(one_hot(document, len(segments.spans.keys)).T @ weighted)
    return Joined(sets, segment, group, leaf, score, _memberships(amounts, model))


def _nearest(vectors: Matrix, model: ModelData) -> Array:
    parts = batches(vectors.shape[0], len(model.topics))
    return np.concatenate([(vectors[rows] @ model.centroid_columns).argmax(axis=1) for rows in parts])


def _grade(vectors: Matrix, model: ModelData, given: Array | None) -> tuple[Array, Array, Csr]:
    """Each passage's topic (unless `given`), its cosine to that topic, and its degrees in all topics."""
    settings = model.settings
    rule: rules.Rule = rules.graded
    if settings.unit == "document":
        rule = rules.rule_of(settings.algorithm, settings.tolerance, settings.fuzzifier)
    leaves, scores, degrees = [], [], []
    for rows in batches(vectors.shape[0], len(model.topics)):
        cosines = vectors[rows] @ model.centroid_columns
        leaves.append(cosines.argmax(axis=1) if given is None else given[rows])
        scores.append(cosines[np.arange(len(cosines)), leaves[-1]])
        degrees.append(sparse(rule(cosines)) if given is None else one_hot(given[rows], len(model.topics)))
    return np.concatenate(leaves), np.concatenate(scores).astype(np.float64).clip(-1, 1).round(4), stack(degrees)


def _memberships(amounts: Csr, model: ModelData) -> Csr:
    """Words by topic as shares of the document, without those too small to make it a member."""
    settings = model.settings
    shares = scale_rows(amounts, inverse(reduce_runs(np.add, amounts.data, amounts.indptr)))
    largest = reduce_runs(np.maximum, shares.data, shares.indptr)[owners(shares.indptr)]
    if settings.unit == "document":
        shares.data *= shares.data >= rules.MEMBER_RATIO * largest
    elif settings.mapping == "graded":
        shares.data *= shares.data >= np.minimum(settings.min_share, largest)
    shares.eliminate_zeros()
    return shares


def tables(joined: Joined, model: ModelData) -> Tables:
    sets, shares, topic_ids = joined.sets, joined.shares, np.array([topic.id for topic in model.topics], np.int32)
    spans = sets.segments.spans
    member = owners(shares.indptr)
    memberships = [spans.ids.take(member), topic_ids[shares.indices], shares.data, spans.times.take(member)]

    # A segment without a topic is a passage too, with nulls.
    segment = np.append(joined.segment, np.setdiff1d(np.arange(len(spans.words)), joined.segment))
    order = np.argsort(segment, kind="stable")
    known = pa.array(order, mask=order >= len(joined.segment))
    segment, owner = segment[order], owners(spans.bounds)
    number = (joined.group - sets.bounds[owner[joined.segment]]).astype(np.int32)
    optional = (pa.array(column).take(known) for column in (number, topic_ids[joined.leaf], joined.score))
    passages = [spans.ids.take(owner[segment]), spans.starts[segment], spans.ends[segment], *optional]
    return {"memberships": pa.table(memberships, schema=MEMBERSHIPS), "passages": pa.table(passages, schema=PASSAGES)}
