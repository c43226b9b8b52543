"""The fitted model, as plain data. Every table is a function of one document and this."""

from dataclasses import dataclass
from functools import cached_property

import pyarrow as pa

from segspark.blocks.arrays import Array
from segspark.kmeans.points import transposed
from segspark.kmeans.tree import Router, Tree
from segspark.settings.clustering import Clustering
from segspark.text.repeats import Repeats
from segspark.vectors.space import Space
from segspark.vectors.vocabulary import Vocabulary


@dataclass(frozen=True)
class Cutter:
    """All that turns parsed text into segments.

    A segmenter that needs LSA has the rows of `lsa_basis` as the vectors of `lsa_words`. If the collection's
    documents pass through shared topics, `word_scores` is (terms, topics), and segments are cut by it.
    """

    settings: Clustering
    language: str
    vocabulary: Vocabulary
    repeats: Repeats
    lsa_words: pa.Array | None = None
    lsa_basis: Array | None = None
    word_scores: Array | None = None


@dataclass(frozen=True)
class Topic:
    id: int
    label: str
    terms: tuple[str, ...]
    name: str | None = None

    @property
    def title(self) -> str:
        return self.name or self.label


@dataclass(frozen=True)
class Fit:
    """How well a model suits some documents: its passages' mean score, and the share of words that it lacks."""

    mean_score: float
    unknown_words: float


@dataclass(frozen=True)
class ModelData:
    """Leaf i of the `tree` is `topics[i]`. No id below `next_id` may be given to a new topic."""

    cutter: Cutter
    segment_weights: Array
    space: Space
    tree: Tree
    topics: tuple[Topic, ...]
    next_id: int
    fit: Fit = Fit(0, 0)

    @property
    def settings(self) -> Clustering:
        return self.cutter.settings

    @cached_property
    def centroid_columns(self) -> Array:
        return transposed(self.tree.centroids())

    @cached_property
    def router(self) -> Router:
        return self.tree.router()
