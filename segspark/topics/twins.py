"""The last step of a fit: join the topics to the documents, until every topic has passages and none is there twice."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from segspark.blocks.arrays import Array, Csr, snap
from segspark.blocks.matrices import with_values
from segspark.blocks.protocol import Blocks, add_each
from segspark.blocks.schemas import Tables
from segspark.clustering.sets import SegmentSets
from segspark.model import FittedModel
from segspark.topics.describe import TopicContents

# Two topics are twins if their shares of the documents correlate so, and they draw on the same passages.
_TWIN_SHARES = 0.945
_TWIN_PASSAGES = 0.5
# Twins may also part their shares until neither has members, and then only their passages show it.
_SAME_PASSAGES = 0.98
_BITS = 12


@dataclass(frozen=True)
class Moments:
    """Of so many `rows` with a column for each topic: the columns' `sums`, and their (topics, topics) `products`."""

    rows: int
    sums: Array
    products: Csr

    @classmethod
    def of(cls, matrix: Csr) -> "Moments":
        exact = with_values(matrix, snap(matrix.data.astype(np.float64), _BITS))
        return cls(matrix.shape[0], np.bincount(exact.indices, exact.data, matrix.shape[1]), exact.T.tocsr() @ exact)

    def __add__(self, other: "Moments") -> "Moments":
        return Moments(self.rows + other.rows, self.sums + other.sums, self.products + other.products)

    def correlated(self, least: float) -> set[tuple[int, int]]:
        """The pairs of columns, the earlier first, whose correlation is above `least`."""
        rows = max(self.rows, 1)
        pairs, means = sp.triu(self.products, 1), self.sums / rows
        variances = self.products.diagonal() / rows - means**2
        covariances = pairs.data / rows - means[pairs.row] * means[pairs.col]
        high = covariances > least * np.sqrt(np.maximum(variances[pairs.row] * variances[pairs.col], 1e-18))
        return set(zip(pairs.row[high].tolist(), pairs.col[high].tolist(), strict=True))


class Totals(NamedTuple):
    """What a join adds up: the topics' contents, and the moments of their shares of documents and of passages."""

    contents: TopicContents
    of_documents: Moments
    of_passages: Moments


def join(
    model: FittedModel, sets: Blocks[SegmentSets], tidy: Callable[[FittedModel, Totals], FittedModel]
) -> tuple[FittedModel, Blocks[Tables], TopicContents]:
    """The tables of the documents. Most fits take one job here; it is run again whenever `tidy` removes a topic."""
    while True:
        joined = sets.map_with(_joined, model).keep_and_add(add_each)
        totals = Totals(*joined.total)
        tidied = tidy(model, totals)
        if len(tidied.shown) == len(model.shown):
            return model, joined.blocks, totals.contents
        joined.cache.release()
        model = tidied


def merge_twins(model: FittedModel, totals: Totals) -> FittedModel:
    """With twins merged and empty topics dropped. A guided or a pinned topic always stays."""
    into, guided, pinned = np.arange(len(model.topics)), model.topics.guided, model.topics.pinned
    twins = totals.of_documents.correlated(_TWIN_SHARES) & totals.of_passages.correlated(_TWIN_PASSAGES)
    for first, second in sorted(twins | totals.of_passages.correlated(_SAME_PASSAGES)):
        stays, goes = (second, first) if pinned[second] else (first, second)
        if first >= guided and not pinned[goes] and into[first] == first and into[second] == second:
            into[into == goes] = stays
    into[(np.bincount(into, totals.contents.sizes.passages)[into] == 0) & (into >= guided) & ~pinned[into]] = -1
    return model if (into < 0).all() else replace(model, topics=model.topics.merged(into))


def drop_empty_parts(model: FittedModel, totals: Totals) -> FittedModel:
    """In an edited model the user has decided which topics there are. Only an empty, untaught part of a split goes."""
    sizes = zip(model.shown, totals.contents.sizes.passages, strict=True)
    empty = {topic.id for topic, passages in sizes if not passages} - model.reviews.resting_on(model.edits)
    return replace(model, edits=model.edits.without(empty))


def _joined(sets: SegmentSets, model: FittedModel) -> tuple[Tables, Totals]:
    members = model.members_of(sets)
    degrees = members.rows.degrees[:, members.ids]
    totals = Totals(TopicContents.of(members), Moments.of(members.memberships), Moments.of(degrees))
    return members.tables(), totals
