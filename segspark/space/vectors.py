"""The space in which segment-sets, passages and topics are compared. No other module knows what its vectors hold."""

from dataclasses import dataclass, replace

import numpy as np
import scipy.sparse as sp

from segspark.blocks.arrays import Array, Csr, offsets, snap
from segspark.blocks.matrices import DENSE_BITS, SPARSE_BITS, Matrix, dense, norms, rename_columns, scale_rows, unit
from segspark.blocks.protocol import Blocks, add_each
from segspark.blocks.sample import Sample
from segspark.blocks.stored import StoredForm
from segspark.clustering.sets import SegmentSets
from segspark.plan import SHARED_TOPICS, Plan
from segspark.segmentation.shared_topics import term_vectors
from segspark.settings.method import Clustering
from segspark.space.encoder import Encodings, Thesaurus
from segspark.space.lsa import fit_lsa, least_counts, principal_axes, projected, without_common_direction
from segspark.space.weights import (
    CorpusFrequencies,
    Frequency,
    log_tf,
    row_languages,
    set_frequencies,
    term_weights,
    tf_idf,
)
from segspark.text.vocabulary import Vocabulary

# LSA is fitted on a sample of segment-sets with at most so many non-zeros, and so many rows.
_LSA_VALUES = 2_000_000
_LSA_ROWS = 30_000
# A general word, such as "state", is sometimes a subject and sometimes not.
_GENERAL_WEIGHT = 0.5


@dataclass(frozen=True)
class Space:
    """A text's vector is its weighted term counts, times the (terms, dimensions) basis if there is one.

    Without a basis the vectors are sparse, and have a dimension for each term. A basis of word vectors was made
    from an encoder's `encodings`, which stay for a refit.
    """

    _weighting: str
    _weights: Array
    term_languages: Array
    _basis: Array | None = None
    encodings: Encodings | None = None

    @classmethod
    def fit(
        cls,
        sets: Blocks[SegmentSets],
        frequencies: CorpusFrequencies,
        vocabulary: Vocabulary,
        word_scores: Array | None,
        plan: Plan,
        settings: Clustering,
        encodings: Encodings | None = None,
    ) -> "Space":
        """`word_scores` are those of the segmenter's shared topics, if it has any."""
        languages = vocabulary.term_languages
        if plan.space == SHARED_TOPICS:
            assert word_scores is not None
            scored = np.asarray(word_scores.any(axis=1), np.float32)
            return cls(plan.weighting, scored, languages, term_vectors(word_scores))
        in_sets, sample = sets.map_with(_measure, languages, plan, settings).total(add_each)
        weights = term_weights(plan.weighting, frequencies.documents, frequencies.segments, in_sets)
        weights = np.where(vocabulary.general_terms(), _GENERAL_WEIGHT * weights, weights)
        space = cls(plan.weighting, weights.astype(np.float32), languages)
        if sample is None:
            return space
        if encodings is None:
            return space._with_lsa(sample, plan.dimensions, settings.seed)
        return space._with_word_vectors(sample, encodings, plan.dimensions)

    def _with_word_vectors(self, sample: Sample, encodings: Encodings, dimensions: int) -> "Space":
        """The basis has each term's vector, along the directions in which the sampled sets differ most."""
        rows, weights = self._vectors(sample.columns[0]), sample.columns[1]
        vectors = encodings.centred(rows.T @ weights, self.term_languages)
        axes = principal_axes(unit(rows @ vectors) * np.sqrt(weights)[:, None], dimensions)
        return replace(self, _basis=projected(vectors, axes), encodings=encodings)

    def _with_lsa(self, sample: Sample, dimensions: int, seed: int) -> "Space":
        rows, weights = self._vectors(sample.columns[0]), sample.columns[1]
        basis, _ = fit_lsa(scale_rows(rows, np.sqrt(weights)), dimensions, seed, iterations=3)
        if basis.shape[1] > 2:
            basis = without_common_direction(basis, rows @ basis, weights)
        return replace(self, _basis=basis if basis.shape[1] else np.zeros((len(basis), 1), np.float32))

    @property
    def dimensions(self) -> int:
        return len(self._weights) if self._basis is None else self._basis.shape[1]

    def uses_terms(self) -> Array:
        """(terms,) booleans: which terms move a vector at all."""
        return self._weights > 0

    @property
    def languages(self) -> int:
        """How many there are."""
        return int(self.term_languages.max(initial=0)) + 1

    @property
    def crosses_languages(self) -> bool:
        """Whether it has several, in which a subject has one place."""
        return self.encodings is not None and self.languages > 1

    def languages_of(self, counts: Csr) -> Array:
        """(texts,): the number of each one's language."""
        return row_languages(counts, self.term_languages)

    def embed(self, counts: Csr) -> Matrix:
        """(texts, dimensions) unit vectors for (texts, terms) counts. A text without a weighted term gets zeros."""
        return self._vectors(set_frequencies(self._weighting, counts))

    def embed_sets(self, sets: SegmentSets) -> Matrix:
        return self._vectors(_frequencies(sets, self._weighting))

    def latent_features(self, counts: Csr) -> Array:
        """(texts, d): what the space knows of texts beyond their terms, for a classifier. Without a basis, d is 0."""
        return np.zeros((counts.shape[0], 0), np.float32) if self._basis is None else self._vectors(log_tf(counts))

    def company(self, counts: Csr, latent: Array, terms: Array) -> Array:
        """(texts, d) vectors that show what company these `terms` keep. `latent` are the texts' latent features."""
        if self.encodings is None:
            return latent
        # An encoder puts related words close together whatever stands around them, so they are left out.
        others = np.arange(len(self._weights))
        others[terms] = -1
        return self.latent_features(rename_columns(counts, others, len(others)))

    def thesaurus(self, vocabulary: Vocabulary, usable: Array) -> Thesaurus | None:
        """Of the `usable` terms, if the space crosses languages."""
        return Thesaurus(self.encodings, vocabulary, usable) if self.encodings and self.languages > 1 else None

    def _vectors(self, frequencies: Csr) -> Matrix:
        rows = tf_idf(frequencies, self._weights).astype(np.float32, copy=True)
        rows.eliminate_zeros()
        return unit(rows if self._basis is None else rows @ self._basis)

    def translated(self, centroids: Matrix, earlier: "Space", new_terms: Array) -> Matrix:
        """Centroids of an `earlier` space in this one. Its term t is our `new_terms[t]`, or is gone if that is -1.

        Each comes out shorter than 1 by as much of it as this space has no words for.
        """
        kept = new_terms >= 0
        rename = Csr((np.ones(kept.sum()), new_terms[kept], offsets(kept)), (len(new_terms), len(self._weights)))
        if self.encodings is not None or earlier.encodings is not None:
            return self._translated_by_words(centroids, earlier, rename)
        if self._basis is not None:
            projection = rename @ self._basis.astype(np.float64)
            projection = projection if earlier._basis is None else earlier._basis.T @ projection
            moved = snap(dense(centroids @ projection), DENSE_BITS)
        elif earlier._basis is not None:
            moved = unit(Csr(np.maximum(snap(centroids @ earlier._basis.T, SPARSE_BITS), 0))) @ rename
        else:
            moved = unit(centroids) @ rename
        # The basis of shared topics is not orthonormal, and lengthens them.
        return (sp.diags(1 / np.maximum(norms(moved), 1)) @ moved).astype(np.float32)

    def translated_weights(self, weights: Array, earlier: "Space", new_terms: Array) -> Array:
        """A classifier's (rows, d) weights for the `latent_features` of an earlier space, for those of this one."""
        if self._basis is None or earlier._basis is None:
            return np.zeros((len(weights), 0 if self._basis is None else self.dimensions))
        return norms(weights)[:, None] * self.translated(unit(weights), earlier, new_terms)

    def _translated_by_words(self, centroids: Matrix, earlier: "Space", rename: Csr) -> Matrix:
        """Word vectors are no orthonormal basis. Each centroid is written as a sum of terms, and that is embedded."""
        counts = centroids
        if earlier._basis is not None:
            counts = least_counts(dense(centroids), earlier._basis, np.diff(rename.indptr) * earlier.uses_terms())
        if self._basis is None:
            return unit(Csr(np.maximum(snap(counts @ rename, SPARSE_BITS), 0)))
        return unit(dense(counts @ rename) @ self._basis.astype(np.float64))

    def stored(self) -> StoredForm:
        form = StoredForm({}, {"terms.weight": self._weights, "terms.vector": self._basis})
        return form | self.encodings.stored() if self.encodings else form

    @classmethod
    def restored(cls, form: StoredForm, plan: Plan, vocabulary: Vocabulary) -> "Space":
        weights, basis = form.vector("terms.weight"), form.matrix("terms.vector")
        return cls(plan.weighting, weights, vocabulary.term_languages, basis, Encodings.restored(form))

    def restored_vectors(self, form: StoredForm, table: str) -> Matrix:
        """Vectors of this space, such as centroids, that `sparse_columns` stored."""
        rows = form.rows(table, self.dimensions)
        return rows if self._basis is None else rows.toarray()


def _frequencies(sets: SegmentSets, weighting: str) -> Csr:
    return set_frequencies(weighting, sets.counts, (sets.members, sets.segments.counts))


def _measure(sets: SegmentSets, languages: Array, plan: Plan, settings: Clustering) -> tuple[Frequency, Sample | None]:
    """How many of a block's sets hold each term, and a sample of them if a basis needs one."""
    rows = _frequencies(sets, plan.weighting)
    frequency = Frequency.of(rows, sets.segments.duplicate_weights(sets.members), languages)
    if plan.space == "terms":
        return frequency, None
    costs = np.maximum(np.diff(rows.indptr), _LSA_VALUES // _LSA_ROWS)
    return frequency, Sample.of(sets.keys(), costs, _LSA_VALUES, rows, sets.weights(settings))
