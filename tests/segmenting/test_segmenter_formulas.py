"""Each fast formula beside a slow, literal one."""

import math
from collections import Counter
from itertools import combinations, pairwise

import numpy as np
import pytest

from segspark.blocks.arrays import Csr
from segspark.segmentation.methods import costs, divisive, openings, similarity, texttiling
from segspark.segmentation.methods.optimal import cheapest

N = 14
SPANS = list(combinations(range(N + 1), 2))


@pytest.fixture(params=range(3))
def dense(request):
    counts = np.random.default_rng(request.param).poisson(0.6, (N, 12))
    counts[request.param] = 0
    return counts


def cosine(a, b):
    return a @ b / math.sqrt((a @ a) * (b @ b)) if a.any() and b.any() else 0


def assert_table(table, literal):
    assert [table[span] for span in SPANS] == pytest.approx([literal(*span) for span in SPANS], abs=1e-3)


def test_cosines(dense):
    basis = np.random.default_rng(0).normal(size=(12, 4))
    for found, rows in (
        (similarity.term_cosines(Csr(dense)), dense),
        (similarity.lsa_cosines(Csr(dense), basis), dense @ basis),
    ):
        assert np.allclose(found, [[cosine(a, b) for b in rows] for a in rows], atol=1e-5)


@pytest.mark.parametrize("n", [2, 4, N])
def test_local_ranks(dense, n):
    cells = similarity.term_cosines(Csr(dense[:n]))
    for (i, j), rank in np.ndenumerate(similarity.local_ranks(cells)):
        near = cells[max(i - 5, 0) : i + 6, max(j - 5, 0) : j + 6]
        assert rank == pytest.approx((near < cells[i, j]).sum() / (near.size - 1), abs=1e-6)


def test_scatter_is_the_squared_distance_from_the_mean(dense):
    def literal(i, j):
        return ((dense[i:j] - dense[i:j].mean(axis=0)) ** 2).sum() - (dense[i:j] ** 2).sum()

    assert_table(costs.scatter_costs(dense @ dense.T), literal)


@pytest.mark.parametrize("pairs", [7, 1 << 19])
def test_word_costs(dense, pairs, monkeypatch):
    def literal(i, j):
        counts = dense[i:j].sum(axis=0)
        return -sum(f * math.log((f + 1) / (counts.sum() + len(counts))) for f in counts)

    monkeypatch.setattr(costs, "_PAIRS_AT_ONCE", pairs)
    assert_table(costs.word_costs(Csr(dense)), literal)


@pytest.mark.parametrize(("most", "prior"), [(300, 0.5), (3, 0.25)])
def test_bayesian_costs_predict_each_word_from_those_before(dense, most, prior, monkeypatch):
    def literal(i, j):
        seen, cost = Counter(), 0
        for term in np.repeat(range(12), dense[i:j].sum(axis=0)):
            cost -= math.log((seen[term] + prior) / (seen.total() + 12 * prior))
            seen[term] += 1
        return cost

    monkeypatch.setattr(costs, "PRIOR_WORDS", most)
    assert_table(costs.bayesian_costs(Csr(dense)), literal)


def test_opening_scores(dense):
    def recurrence(i, rows):
        terms = np.flatnonzero(dense[i])
        others = [sum(dense[row, term] > 0 for row in rows if row != i and 0 <= row < N) for term in terms]
        return np.log1p(others).sum() / math.sqrt(max(len(terms), 1))

    raw = np.array(
        [
            recurrence(i, range(N)) - recurrence(i, range(i - 5, i)) - recurrence(i - 1, range(i, i + 5))
            for i in range(1, N)
        ]
    )
    assert np.allclose(
        openings.opening_scores(Csr(dense)), [0, *np.clip((raw - raw.mean()) / raw.std(), -3, 3)], atol=1e-4
    )


def test_gap_scores(dense, monkeypatch):
    def nearest(rows):
        enough = [k for k in range(1, len(rows)) if rows[:k].sum() >= 20]
        return rows[: min(enough, default=len(rows))].sum(axis=0)

    monkeypatch.setattr(texttiling, "BLOCK_TERMS", 20)
    literal = [cosine(nearest(dense[:gap][::-1]), nearest(dense[gap:])) for gap in range(1, N)]
    assert np.allclose(texttiling.gap_scores(Csr(dense)), literal)


@pytest.mark.parametrize("seed", range(5))
def test_the_optimal_search_agrees_with_trying_everything(seed):
    table = np.random.default_rng(seed).normal(size=(9, 9))

    def total(cuts):
        return sum(table[span] for span in pairwise([0, *cuts, 8]))

    best = [min(combinations(range(1, 8), k), key=total) for k in range(8)]
    assert [tuple(cheapest(table, 0, k + 1)) for k in range(8)] == best
    for penalty in (0, 0.7, 50):
        assert tuple(cheapest(table, penalty)) == min(best, key=lambda cuts: total(cuts) + penalty * len(cuts))


@pytest.mark.parametrize("seed", range(3))
def test_divisive_clustering(seed):
    cells = np.random.default_rng(seed).random((N, N))

    def density(bounds):
        spans = list(pairwise(sorted(bounds)))
        return sum(cells[i:j, i:j].sum() for i, j in spans) / sum((j - i) ** 2 for i, j in spans)

    bounds = [0, N]
    while len(bounds) <= N:
        divisible = [(i, j) for i, j in pairwise(sorted(bounds)) if j - i > 1]
        proposals = [max((density([i, cut, j]), cut) for cut in range(i + 1, j))[1] for i, j in divisible]
        bounds.append(max(proposals, key=lambda cut: density([*bounds, cut])))
    cuts, densities = divisive.splits(costs.block_sums(cells), N - 1)
    assert cuts.tolist() == bounds[2:]
    assert np.allclose(densities, [density(bounds[: k + 2]) for k in range(N)])

    table = costs.scatter_costs(cells + 2 * np.eye(N))
    totals = [sum(table[span] for span in pairwise(sorted(bounds[: k + 2]))) + 2.1 * k for k in range(N)]
    assert divisive.penalised(cuts, table, 2.1) == np.argmin(totals)


def test_the_gradient_rule_keeps_the_leading_high_gains():
    assert divisive.gradient(np.cumsum([0] + [5] * 6 + [0.1] * 40)) == 6
    assert divisive.gradient(np.cumsum([0] + [0.1] * 40 + [5] * 6)) == 0
