"""Each method by name: a measure of spans put together with a search."""

from functools import partial

import numpy as np
import scipy.sparse as sp

from segspark.blocks.arrays import Array, Csr
from segspark.blocks.matrices import sparse
from segspark.segmentation.constraints import Constraints
from segspark.segmentation.methods import baselines, costs, divisive, similarity
from segspark.segmentation.methods.openings import opening_scores
from segspark.segmentation.methods.optimal import cheapest
from segspark.segmentation.methods.texttiling import tile
from segspark.segmentation.methods.windows import in_windows
from segspark.segmentation.shared_topics import SWITCH_COST
from segspark.settings.method import COUNTLESS, LSA_METHODS, Segmenting

_CUT_WEIGHT = 2
_OPENING_WEIGHT = 2
_TIE_WEIGHT = 2.0**-4


def boundaries(
    counts: Csr,
    settings: Segmenting,
    count: int | None = None,
    basis: Array | None = None,
    constraints: Constraints | None = None,
) -> Array:
    """The sorted numbers of the sentences that start a new segment, from (sentences, terms) `counts`.

    There are `count` segments (by default `settings.segments`), or as near that as the sentences and the `constraints`
    allow. `basis` holds the (terms, d) word vectors for the methods in LSA_METHODS.
    """
    n, method = counts.shape[0], settings.method
    if method in LSA_METHODS and basis is None:
        raise ValueError(f"method '{method}' needs the word vectors of an LSA space")
    if n < 2:
        return np.zeros(0, np.int64)
    count = None if method in COUNTLESS else count or settings.segments
    if constraints is None:
        return _cuts(counts, settings, count, basis, Constraints.free(n))
    count = count and constraints.nearest_count(count)
    searched = constraints.sensible(count) if count and settings.method == "bayesian" else constraints
    return constraints.mended(_cuts(counts, settings, count, basis, searched), count)


def by_topics(counts: Csr, scores: Array, constraints: Constraints) -> Array:
    """The cuts of `shared_topics.viterbi` for (sentences, topics) `scores`, but under `constraints`."""
    topics = scores.shape[1]

    def segment(both: Csr, count: int | None, within: Constraints) -> Array:
        # Where the maximum cuts one topic in two, all places cost the same, and the likeliest opening is taken.
        bonus = _TIE_WEIGHT * np.append(opening_scores(both[:, topics:]), 0)
        table = costs.topic_costs(both[:, :topics].toarray()) - bonus[:, None]
        return cheapest(within.priced(table, SWITCH_COST), SWITCH_COST, count)

    both = sp.hstack([sparse(scores), counts], format="csr")
    return constraints.mended(in_windows(segment, both, None, constraints), None)


def _cuts(counts: Csr, settings: Segmenting, count: int | None, basis: Array | None, constraints: Constraints) -> Array:
    n, method = counts.shape[0], settings.method
    if method == "none":
        return np.zeros(0, np.int64)
    if method == "all" or (count is not None and count >= n):
        return np.arange(1, n)
    if method == "even":
        return baselines.even_cuts(n, count)
    if method == "random":
        return baselines.random_cuts(counts, count, settings.seed)
    return in_windows(partial(_segment, settings, basis if method in LSA_METHODS else None), counts, count, constraints)


def _segment(
    settings: Segmenting, basis: Array | None, counts: Csr, count: int | None, constraints: Constraints
) -> Array:
    def optimal(table: Array, penalty: float) -> Array:
        return cheapest(constraints.priced(table, penalty), penalty, count)

    counts, used = costs.used_columns(counts)
    if settings.method == "bayesian":
        bonus = _OPENING_WEIGHT * np.append(opening_scores(counts), 0)
        return optimal(costs.bayesian_costs(counts) - bonus[:, None], _CUT_WEIGHT * costs.word_penalty(counts))
    if settings.method == "optimal-words":
        return optimal(costs.word_costs(counts), costs.word_penalty(counts))
    if settings.method == "texttiling":
        return constraints.attracted(tile(counts, count, constraints))
    cells = similarity.term_cosines(counts) if basis is None else similarity.lsa_cosines(counts, basis[used])
    if settings.rank:
        cells = similarity.local_ranks(cells)
    if settings.method == "optimal-lsa":
        return optimal(costs.scatter_costs(cells), costs.scatter_penalty(cells))
    return constraints.attracted(_divide(settings, cells, count, constraints))


def _divide(settings: Segmenting, cells: Array, count: int | None, constraints: Constraints) -> Array:
    sums = costs.block_sums(cells)
    cuts, densities = divisive.splits(sums, (count or len(cells)) - 1)
    ranked_lsa = settings.method == "cwm" and settings.rank
    if count is not None:
        wanted = count - 1
    elif settings.stopping == "penalty" or (settings.stopping == "auto" and ranked_lsa):
        wanted = divisive.penalised(cuts, costs.scatter_costs(cells), costs.scatter_penalty(cells))
    else:
        wanted = divisive.gradient(densities)
    if constraints.limited:  # the stopping rules need the gains of all cuts, so they judge the search without limits
        cuts = divisive.splits(sums, len(cells) - 1, constraints)[0]
    return constraints.chosen(cuts, wanted, exactly=count is not None)
