"""The segmenter's LSA space, fitted on a bounded sample of a collection's paragraphs or sentences."""

from dataclasses import dataclass
from functools import partial
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from segspark.blocks.arrays import Array, Csr, canonical, mix, offsets, reduce_runs, rename_columns, sum_rows
from segspark.blocks.documents import Documents
from segspark.blocks.protocol import Blocks
from segspark.blocks.sample import Sample
from segspark.blocks.strings import hash_strings
from segspark.blocks.tally import Tally
from segspark.pipeline.segmenting.sentences import split_sentences
from segspark.segmenters.baselines import even_cuts
from segspark.segmenters.costs import lengths
from segspark.settings.segmenting import Segmenting
from segspark.vectors.lsa import fit_lsa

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
class Space:
    """Row i of the (terms, d) `basis` is the vector of `terms[i]`. It was fitted on so many `texts`."""

    terms: pa.Array
    basis: Array
    texts: int

    def recount(self, counts: Csr, terms: pa.Array) -> Csr:
        """Counts of `terms` as counts of the space's own, without those that it lacks."""
        return _recounted(counts, terms, self.terms)


def fit_space(documents: Blocks[Documents], settings: Segmenting) -> Space:
    """One job. The space is the same on any partitioning and in any order of the documents."""
    sample = documents.map(partial(_sample_units, settings=settings)).fold(Sample.__add__)
    units = sample.columns[0] if sample else pa.array([], pa.list_(pa.string()))
    coded, bounds = units.flatten().dictionary_encode(), offsets(units.value_lengths().to_numpy())
    cells = np.ones(len(coded)), coded.indices.to_numpy(), bounds
    counts = canonical(Csr(cells, shape=(len(units), len(coded.dictionary))))
    holders = Tally(coded.dictionary, np.bincount(counts.indices, minlength=counts.shape[1])).top(MAX_TERMS)
    weighted = _recounted(counts, coded.dictionary, holders.keys)
    weighted.data *= np.log(len(units) / holders.counts)[weighted.indices]
    dimensions = min(settings.lsa_dimensions, max(len(units) // _TEXTS_A_DIMENSION, _FEW_DIMENSIONS))
    return Space(holders.keys, fit_lsa(weighted, dimensions, settings.seed)[0], len(units))


def _sample_units(documents: Documents, settings: Segmenting) -> Sample:
    """A sample of the block's paragraphs or sentences, each as the list of its terms."""
    sentences = split_sentences(documents.texts(), settings)
    counts = sentences.counts
    if settings.lsa_unit == "paragraphs":
        counts = sum_rows(counts, _shortened(sentences.paragraph_bounds))
    sizes = lengths(counts)
    counts = counts[np.flatnonzero((sizes > 0) & (sizes <= _MOST_COST))]
    ids, bounds = np.repeat(counts.indices, counts.data), offsets(lengths(counts))
    keys = mix(reduce_runs(np.add, hash_strings(sentences.terms)[ids], bounds), settings.seed)
    units = pa.ListArray.from_arrays(pa.array(bounds, pa.int32()), sentences.terms.take(ids))
    return Sample.of(keys, np.maximum(np.diff(bounds), _LEAST_COST), SAMPLE_WORDS, units)


def _shortened(bounds: Array) -> Array:
    inner = [
        start + even_cuts(end - start, (end - start) // _RUN)
        for start, end in pairwise(bounds.tolist())
        if end - start > _LONGEST_PARAGRAPH
    ]
    return np.sort(np.concatenate([bounds, *inner]))


def _recounted(counts: Csr, terms: pa.Array, wanted: pa.Array) -> Csr:
    return rename_columns(counts, pc.index_in(terms, value_set=wanted).fill_null(-1).to_numpy(), len(wanted))
