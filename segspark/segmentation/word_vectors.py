"""The segmenter's LSA space, fitted on a bounded sample of a collection's or a document's paragraphs or sentences."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pyarrow as pa

from segspark.blocks.arrays import Array, Csr, mix, offsets, reduce_runs
from segspark.blocks.matrices import counted, rename_columns, sum_rows
from segspark.blocks.sample import Sample
from segspark.blocks.strings import hash_strings, places_in
from segspark.blocks.tally import Tally
from segspark.segmentation.methods.baselines import even_cuts
from segspark.segmentation.methods.costs import lengths, used_columns
from segspark.settings.method import Segmenting
from segspark.space.lsa import fit_lsa
from segspark.space.weights import Frequency, tf_idf

SAMPLE_WORDS = 1_200_000
MAX_TERMS = 30_000
# A short text costs this much of the sample, which bounds the rows of the dense factors too.
_LEAST_COST = 16
# An enormous line is left out, as it would end the sample wherever it fell.
_MOST_COST = 10_000
# A "paragraph" of more sentences than this is taken as runs of _RUN, so that unbroken text gives a space too.
_LONGEST_PARAGRAPH = 20
_RUN = 5
# With nearly as many dimensions as texts, a space only remembers which text each word came from.
_TEXTS_A_DIMENSION = 10
_FEW_DIMENSIONS = 8


@dataclass(frozen=True)
class WordVectors:
    """Row i of the (terms, d) `basis` is the vector of `terms[i]`."""

    terms: pa.Array
    basis: Array

    @classmethod
    def fit(cls, texts: pa.Array, dimensions: int, seed: int) -> "WordVectors":
        """From `sample_texts`, weighted by count × log(texts / texts with the term)."""
        coded, bounds = texts.flatten().dictionary_encode(), offsets(texts.value_lengths().to_numpy())
        counts = counted(coded.indices.to_numpy(), bounds, len(coded.dictionary))
        common = Tally(coded.dictionary, Frequency.of(counts).df).top(MAX_TERMS)
        counts = rename_columns(counts, places_in(coded.dictionary, common.keys), len(common.keys))
        weighted = tf_idf(counts, Frequency(len(texts), common.counts).idf())
        dimensions = min(dimensions, max(len(texts) // _TEXTS_A_DIMENSION, _FEW_DIMENSIONS))
        return cls(common.keys, fit_lsa(weighted, dimensions, seed)[0])


def own_space(counts: Csr, terms: pa.Array, paragraphs: Array, settings: Segmenting) -> tuple[Csr, Array]:
    """One document's counts over the terms of a space that is fitted on it alone, and the vectors of those."""
    counts, used = used_columns(counts)
    terms = terms.take(used)
    sample = sample_texts(counts, terms, paragraphs if settings.lsa_unit == "paragraphs" else None, settings.seed)
    vectors = WordVectors.fit(sample.columns[0], settings.lsa_dimensions, settings.seed)
    return rename_columns(counts, places_in(terms, vectors.terms), len(vectors.terms)), vectors.basis


def sample_texts(counts: Csr, terms: pa.Array, paragraphs: Array | None, seed: int) -> Sample:
    """A sample of the sentences in `counts`, or of the `paragraphs` that they make, each as the list of its terms."""
    if paragraphs is not None:
        counts = sum_rows(counts, _shortened(paragraphs))
    sizes = lengths(counts)
    counts = counts[np.flatnonzero((sizes > 0) & (sizes <= _MOST_COST))]
    ids, bounds = np.repeat(counts.indices, counts.data), offsets(lengths(counts))
    keys = mix(reduce_runs(np.add, hash_strings(terms)[ids], bounds), seed)
    texts = pa.ListArray.from_arrays(pa.array(bounds, pa.int32()), terms.take(ids))
    return Sample.of(keys, np.maximum(np.diff(bounds), _LEAST_COST), SAMPLE_WORDS, texts)


def _shortened(bounds: Array) -> Array:
    inner = [
        start + even_cuts(end - start, (end - start) // _RUN)
        for start, end in pairwise(bounds.tolist())
        if end - start > _LONGEST_PARAGRAPH
    ]
    return np.sort(np.concatenate([bounds, *inner]))
