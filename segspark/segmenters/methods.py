"""Each method by name: a measure of spans put together with a search."""

from functools import partial

import numpy as np

from segspark.blocks.arrays import Array, Csr
from segspark.segmenters import baselines, costs, divisive, similarity
from segspark.segmenters.openings import opening_scores
from segspark.segmenters.optimal import cheapest
from segspark.segmenters.texttiling import tile
from segspark.segmenters.windows import in_windows
from segspark.settings.groups import LSA_METHODS, Segmenting

_CUT_WEIGHT = 2
_OPENING_WEIGHT = 2


def boundaries(counts: Csr, settings: Segmenting, count: int | None = None, basis: Array | None = None) -> Array:
    """The sorted numbers of the sentences that start a new segment, from (sentences, terms) `counts`.

    There are `count` segments (by default `settings.segments`), or one a sentence if there are fewer sentences.
    `basis` holds the (terms, d) word vectors for the methods in LSA_METHODS.
    """
    n, method = counts.shape[0], settings.method
    if method in LSA_METHODS and basis is None:
        raise ValueError(f"method '{method}' needs the word vectors of an LSA space")
    count = count or settings.segments
    if n < 2 or method == "none":
        return np.zeros(0, np.int64)
    if method == "all" or (count is not None and count >= n):
        return np.arange(1, n)
    if method == "even":
        return baselines.even_cuts(n, count)
    if method == "random":
        return baselines.random_cuts(counts, count, settings.seed)
    return in_windows(partial(_segment, settings, basis if method in LSA_METHODS else None), counts, count)


def _segment(settings: Segmenting, basis: Array | None, counts: Csr, count: int | None) -> Array:
    used, columns = np.unique(counts.indices, return_inverse=True)
    counts = Csr((counts.data.astype(np.int64), columns, counts.indptr), shape=(counts.shape[0], len(used)))
    if settings.method == "bayesian":
        bonus = _OPENING_WEIGHT * np.append(opening_scores(counts), 0)
        return cheapest(costs.bayesian_costs(counts) - bonus[:, None], _CUT_WEIGHT * costs.word_penalty(counts), count)
    if settings.method == "optimal-words":
        return cheapest(costs.word_costs(counts), costs.word_penalty(counts), count)
    if settings.method == "texttiling":
        return tile(counts, count)
    cells = similarity.term_cosines(counts) if basis is None else similarity.lsa_cosines(counts, basis[used])
    if settings.rank:
        cells = similarity.local_ranks(cells)
    if settings.method == "optimal-lsa":
        return cheapest(costs.scatter_costs(cells), costs.scatter_penalty(cells), count)
    return _divide(settings, cells, count)


def _divide(settings: Segmenting, cells: Array, count: int | None) -> Array:
    cuts, densities = divisive.splits(costs.block_sums(cells), (count or len(cells)) - 1)
    if count is not None:
        return np.sort(cuts)
    ranked_lsa = settings.method == "cwm" and settings.rank
    if settings.stopping == "penalty" or (settings.stopping == "auto" and ranked_lsa):
        return np.sort(cuts[: divisive.penalised(cuts, costs.scatter_costs(cells), costs.scatter_penalty(cells))])
    return np.sort(cuts[: divisive.gradient(densities)])
