"""The regression and the cuts of guided topics."""

import numpy as np
import pytest
import scipy.sparse as sp

from segspark.topics.guided.ridge import otsu, ridge, upper_cut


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
    assert otsu(values, np.ones(3)) == 6.5
    assert otsu(values, np.array([10, 10, 1])) == 2
    assert otsu(np.ones(3), np.ones(3)) == 1


def test_the_upper_cut_finds_a_small_class_where_otsu_halves_the_rest():
    values = np.append(np.random.default_rng(0).standard_normal(2000), np.full(30, 6.0))
    weights = np.ones(len(values))
    assert (values > otsu(values, weights)).sum() > 500
    assert 30 <= (values > upper_cut(values, weights)).sum() < 200
