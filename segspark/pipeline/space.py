"""Part 3 of the model: the weights of terms, and the space in which segment-sets and passages are compared."""

from dataclasses import dataclass, replace
from functools import partial
from typing import ClassVar

import numpy as np

from segspark.blocks.arrays import Array, Csr
from segspark.blocks.matrices import Matrix, norms, scale_rows, sum_rows, unit
from segspark.blocks.protocol import Blocks, add_each
from segspark.blocks.sample import Sample
from segspark.kmeans.points import Points
from segspark.pipeline.mapping import TopicMapping
from segspark.pipeline.segments import MOST_SHARED_TOPICS, Segments, SegmentsPart
from segspark.pipeline.sets import SegmentSets
from segspark.pipeline.stored import StoredForm
from segspark.segmenters.shared_topics import term_vectors
from segspark.settings.groups import Clustering
from segspark.vectors.lsa import fit_lsa, without_common_direction
from segspark.vectors.weights import Frequency, set_frequencies, term_weights, tf_idf

# LSA is fitted on a sample of segment-sets with at most so many non-zeros, and so many rows.
_LSA_VALUES = 2_000_000
_LSA_ROWS = 30_000
_DIMENSIONS = 64
_MOST_DIMENSIONS = 128


@dataclass(frozen=True)
class CorpusFrequencies:
    """How many documents, and how many segments, hold each term."""

    documents: Frequency
    segments: Frequency

    @classmethod
    def of(cls, block: Segments) -> "CorpusFrequencies":
        return cls(Frequency.of(sum_rows(block.counts, block.pieces.bounds)), Frequency.of(block.counts))

    def __add__(self, other: "CorpusFrequencies") -> "CorpusFrequencies":
        return CorpusFrequencies(self.documents + other.documents, self.segments + other.segments)

    def segment_idf(self) -> Array:
        return self.segments.idf(1).astype(np.float32)


@dataclass(frozen=True)
class Passages:
    """Passage i is segment `segment[i]` as a member of set `group[i]`. Those without a direction are left out."""

    sets: SegmentSets
    segment: Array
    group: Array
    vectors: Matrix
    set_vectors: Matrix


@dataclass(frozen=True)
class SpacePart:
    """Each term has a `segment_idf`, by which segments are grouped, a weight in a set, and perhaps a row of `basis`."""

    KINDS: ClassVar = ("terms", "projection")
    VERSION: ClassVar = 1

    segment_idf: Array
    weights: Array
    basis: Array | None = None
    version: int = VERSION

    @property
    def kind(self) -> str:
        return "terms" if self.basis is None else "projection"

    @property
    def dimensions(self) -> int:
        return len(self.weights) if self.basis is None else self.basis.shape[1]

    @classmethod
    def fit(
        cls, sets: Blocks[SegmentSets], frequencies: CorpusFrequencies, cutting: SegmentsPart, settings: Clustering
    ) -> "SpacePart":
        """Weighted terms or their LSA projection; or, where documents were cut by shared topics, the space of those."""
        idf, scores, k = frequencies.segment_idf(), cutting.word_scores, settings.given_k or 0
        if scores is not None and shares_its_space(cutting, settings):
            return cls(idf, np.asarray(scores.any(axis=1), np.float32), term_vectors(scores))
        automatic = min(max(_DIMENSIONS, k * 5 // 4), _MOST_DIMENSIONS)
        dimensions = settings.dimensions if isinstance(settings.dimensions, int) else automatic
        in_sets, sample = sets.map(partial(_measure, settings=settings, sampling=dimensions > 0)).total(add_each)
        weights = term_weights(settings.weighting, frequencies.documents, frequencies.segments, in_sets)
        space = cls(idf, weights.astype(np.float32))
        return space if sample is None else space._projected(sample, dimensions, settings.seed)

    def _projected(self, sample: Sample, dimensions: int, seed: int) -> "SpacePart":
        rows, importance = self.vectors(sample.columns[0]), sample.columns[1]
        basis, _ = fit_lsa(scale_rows(rows, np.sqrt(importance)), dimensions, seed, iterations=3)
        if basis.shape[1] > 2:
            basis = without_common_direction(basis, rows @ basis, importance)
        return replace(self, basis=basis if basis.shape[1] else np.zeros((len(basis), 1), np.float32))

    def vectors(self, frequencies: Csr) -> Matrix:
        """Unit vectors for rows of `set_frequencies`."""
        rows = tf_idf(frequencies, self.weights).astype(np.float32, copy=True)
        rows.eliminate_zeros()
        return unit(rows if self.basis is None else rows @ self.basis)

    def points(self, sets: SegmentSets, settings: Clustering) -> Points:
        """The sets, as the topics are fitted on them."""
        vectors = self.vectors(set_frequencies(settings.weighting, sets.members, sets.segments.counts))
        return Points.of(vectors, sets.importance(TopicMapping.of(settings)), sets.keys())

    def apply(self, sets: SegmentSets, settings: Clustering) -> Passages:
        """A segment is read in the light of its set: alone it has too few words, and a set may mix subjects."""
        set_vectors, alone = (
            self.vectors(set_frequencies(settings.weighting, members, sets.segments.counts))
            for members in (sets.members, None)
        )
        segment, group = sets.members.T.tocsr().nonzero()
        directed = (norms(set_vectors) > 0)[group]
        segment, group = segment[directed], group[directed]
        return Passages(sets, segment, group, unit(alone[segment] + set_vectors[group]), set_vectors)

    def stored(self) -> StoredForm:
        arrays = {"terms.segment_weight": self.segment_idf, "terms.weight": self.weights, "terms.vector": self.basis}
        return StoredForm({}, arrays)

    @classmethod
    def restored(cls, form: StoredForm, version: int) -> "SpacePart":
        return cls(
            form.vector("terms.segment_weight"), form.vector("terms.weight"), form.matrix("terms.vector"), version
        )


def shares_its_space(cutting: SegmentsPart, settings: Clustering) -> bool:
    """Whether the shared topics that cut the documents are the space too: they make a better one than LSA."""
    fitting = settings.dimensions == "auto" and (settings.given_k or 0) <= MOST_SHARED_TOPICS
    return fitting and cutting.kind == "shared-topics"


def _measure(sets: SegmentSets, settings: Clustering, sampling: bool) -> tuple[Frequency, Sample | None]:
    rows = set_frequencies(settings.weighting, sets.members, sets.segments.counts)
    if not sampling:
        return Frequency.of(rows), None
    costs, importance = (
        np.maximum(np.diff(rows.indptr), _LSA_VALUES // _LSA_ROWS),
        sets.importance(TopicMapping.of(settings)),
    )
    return Frequency.of(rows), Sample.of(sets.keys(), costs, _LSA_VALUES, rows, importance)
