"""For a collection without paragraphs: find out whether its documents pass through shared topics, and learn them."""

from dataclasses import replace

import numpy as np
import pyarrow as pa

from segspark.blocks.arrays import Array, Csr, offsets, snap, sum_rows
from segspark.blocks.protocol import Blocks
from segspark.blocks.sample import Sample
from segspark.blocks.segments import Parsed
from segspark.model import Cutter
from segspark.pipeline.cut import segment_bounds
from segspark.pipeline.segmenting.topical import learn_topical
from segspark.vectors.lsa import BASIS_BITS
from segspark.vectors.space import Space
from segspark.vectors.weights import Frequency, dwelling

_SAMPLE_VALUES = 500_000
_LEAST_COST = 100
# The `dwelling`, across the quarters of documents, from which they count as having subjects of their own.
_OWN_SUBJECTS = 0.15
_TOPICS = 20
_MOST_TOPICS = 50


def with_shared_topics(cutter: Cutter, parsed: Blocks[Parsed]) -> Cutter:
    """The cutter with `word_scores`, if cutting by the collection's topics is better than by each document alone."""
    sample = parsed.map_with(_sample, cutter).total()
    sizes, opens, terms, values = (column.flatten().to_numpy(zero_copy_only=False) for column in sample.columns)
    counts = Csr((values.copy(), terms.copy(), offsets(sizes)), shape=(len(sizes), len(cutter.vocabulary)))
    documents, segments = offsets(sample.columns[0].value_lengths().to_numpy()), np.flatnonzero(np.append(opens, True))
    # Documents with subjects of their own share only kinds of section, which are not what the user is after.
    quarters = np.unique(documents[:-1, None] + np.diff(documents)[:, None] * np.arange(5) // 4)
    if dwelling(*(Frequency.of(sum_rows(counts, bounds)) for bounds in (documents, quarters))) >= _OWN_SUBJECTS:
        return cutter
    k, seed = cutter.settings.k, cutter.settings.seed
    topics = min(k, _MOST_TOPICS) if isinstance(k, int) else _TOPICS
    return replace(cutter, word_scores=learn_topical(counts, documents, segments, topics, seed))


def shared_space(cutter: Cutter) -> Space | None:
    """If there are shared topics, they make a better space than LSA: a term is how it divides among them."""
    scores, settings = cutter.word_scores, cutter.settings
    if scores is None or settings.dimensions != "auto" or (isinstance(settings.k, int) and settings.k > _MOST_TOPICS):
        return None
    lifts = np.exp(scores.astype(np.float64))
    basis = snap(lifts / lifts.sum(axis=1, keepdims=True) - 1 / scores.shape[1], BASIS_BITS)
    return Space(np.asarray(scores.any(axis=1), np.float32), basis.astype(np.float32))


def _sample(parsed: Parsed, cutter: Cutter) -> Sample:
    """Whole documents: for each sentence its number of terms and whether it opens a segment, then their counts."""
    counts, spans = cutter.vocabulary.term_counts(parsed.counts, cutter.vocabulary.lookup(parsed.lexicon)), parsed.spans
    opens = np.isin(np.arange(counts.shape[0]), segment_bounds(parsed, counts, cutter))
    cells = counts.indptr[spans.bounds]

    def lists(bounds: Array, values: Array) -> pa.Array:
        return pa.ListArray.from_arrays(bounds.astype(np.int32), values)

    by_sentence = lists(spans.bounds, np.diff(counts.indptr).astype(np.int32)), lists(spans.bounds, opens)
    by_term = lists(cells, counts.indices.astype(np.int32)), lists(cells, counts.data.astype(np.int32))
    return Sample.of(spans.keys, np.maximum(np.diff(cells), _LEAST_COST), _SAMPLE_VALUES, *by_sentence, *by_term)
