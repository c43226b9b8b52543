"""The regression and the cuts of guided topics."""

import numpy as np
import pytest
import scipy.sparse as sp

from segspark.topics.guided.ridge import ridge
from segspark.topics.guided.thresholds import best_split, peak_threshold, power_threshold


def test_ridge_solves_the_weighted_normal_equations_for_each_target():
    random = np.random.default_rng(0)
    x, y, weights = random.random((40, 5)), random.random((40, 2)), random.integers(0, 3, (40, 2))
    found = ridge(sp.csr_matrix(x), y, weights, 2.0)
    padded = np.column_stack([x, np.ones(40)])
    for j in range(2):
        weighted = padded.T * weights[:, j]
        exact = np.linalg.solve(weighted @ padded + np.diag([2.0] * 5 + [0]), weighted @ y[:, j])
        assert [*found.weights[:, j], found.bias[j]] == pytest.approx(exact, abs=1e-4)


def test_otsu_parts_the_values_by_their_weights():
    values = np.array([0.0, 4, 9])
    assert best_split(values, values, np.ones(3)) == 6.5
    assert best_split(values, values, np.array([10, 10, 1])) == 2
    assert best_split(np.ones(3), np.ones(3), np.ones(3)) == 1


def test_the_threshold_finds_a_small_class_where_otsu_halves_the_rest():
    values = np.append(np.random.default_rng(0).standard_normal(2000), np.full(30, 6.0))
    weights = np.ones(len(values))
    assert (values > best_split(values, values, weights)).sum() > 500
    assert 30 <= (values > power_threshold(values, weights, 1.5)).sum() < 100


def test_a_small_peak_outweighs_a_broad_shoulder():
    random = np.random.default_rng(0)
    values = np.concatenate([random.normal(0, 0.3, 3600), random.normal(2, 0.5, 380), random.normal(9, 1, 20)])
    assert (values > peak_threshold(values, np.ones(4000))).sum() == 20


def test_three_odd_documents_make_no_peak():
    random = np.random.default_rng(0)
    values = np.concatenate([random.standard_normal(897), random.normal(5, 1, 100), [25, 25, 25]])
    assert 95 <= (values > peak_threshold(values, np.ones(1000))).sum() <= 120


def test_one_document_in_a_small_collection_stands_alone():
    values = np.append(np.random.default_rng(0).standard_normal(29), 12)
    assert (values > peak_threshold(values, np.ones(30))).sum() == 1
