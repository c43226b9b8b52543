import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from segspark.blocks.arrays import Csr, mix, offsets
from segspark.blocks.matrices import dense, unit
from segspark.clustering import points as sampling
from segspark.clustering import rules, within
from segspark.clustering.choose import worthwhile
from segspark.clustering.grow import Growth, paths_over
from segspark.clustering.passes import bisecting, refine
from segspark.clustering.points import Points
from segspark.engine.local import LocalEngine
from segspark.settings.method import ALGORITHMS

GROWTH = Growth(trials=5, seed=1)
COSINES = np.array([[0.8, 0.4, 0.7], [0, 0, 0]], np.float32)


def test_membership_rules():
    assert rules.nearest(COSINES).tolist() == [[1, 0, 0], [1, 0, 0]]
    assert rules.tolerant(COSINES, 0.8).tolist() == [[1, 0, 1], [1, 0, 0]]
    np.testing.assert_allclose(rules.fuzzy(COSINES, 2), [np.array([64, 16, 49]) / 129, [1, 0, 0]], rtol=1e-6)
    np.testing.assert_allclose(rules.graded(COSINES), [np.square([72, 32, 62]) / 10052, [1, 0, 0]], rtol=1e-6)
    assert rules.members(rules.fuzzy(COSINES, 2))[0].tolist() == [True, False, True]
    assert np.count_nonzero(rules.graded(np.linspace(0.5, 0.9, 50)[None])) == 8


def test_refining_is_hard_for_centroids_that_are_close_and_graded_for_the_others():
    rule = rules.refining(rules.graded, unit(np.array([[1, 0, 0], [1, 0.1, 0], [0, 0, 1]])))
    cosines = np.array([[0.8, 0.7, 0.3], [0.3, 0.3, 0.6]])
    np.testing.assert_allclose(rule(cosines), [[1, 0, 0], rules.graded(cosines)[1]])


def random_rows(seed, size):
    random = np.random.default_rng(seed)
    values = random.random((size, 30)) * (random.random((size, 30)) < 0.3)
    values[np.arange(size), random.integers(30, size=size)] = 1
    return unit(Csr(values))


def literal_k_means(vectors, h, rule):
    """With centroids, as the paper has it."""
    gram = vectors @ vectors.T
    seeds = [gram.sum(axis=1).argmax()]
    while len(seeds) < h:
        closest = gram[:, seeds].max(axis=1)
        seeds.append(np.where(closest < 0.999, gram.sum(axis=1) / (closest + 0.02), -1).argmax())
    degrees = rule(gram[:, seeds])
    for _ in range(within.ITERATIONS):
        centroids = degrees.T @ vectors
        degrees = rule(vectors @ (centroids / np.linalg.norm(centroids, axis=1, keepdims=True)).T)
    return sorted(np.flatnonzero(column).tolist() for column in rules.members(degrees).T if column.any())


@pytest.mark.parametrize("algorithm", ALGORITHMS)
@pytest.mark.parametrize("seed", range(5))
def test_clustering_within_a_document_is_the_literal_k_means(algorithm, seed):
    vectors, rule = random_rows(seed, 20), rules.rule_of(algorithm, 0.7, 3)
    held, _ = within.cluster_within(vectors, np.array([0, 20]), np.array([5]), rule, 0.02)
    assert sorted(row.indices.tolist() for row in held) == literal_k_means(vectors.toarray().astype(float), 5, rule)


@settings(deadline=None, max_examples=40)
@given(st.lists(st.tuples(st.integers(0, 14), st.integers(1, 12)), min_size=1, max_size=5), st.sampled_from(ALGORITHMS))
def test_a_documents_sets_do_not_depend_on_its_block(shapes, algorithm):
    sizes, wanted = np.array(shapes).T
    bounds, rule = offsets(sizes), rules.rule_of(algorithm, 0.7, 3)
    vectors = random_rows(0, bounds[-1])
    held, set_bounds = within.cluster_within(vectors, bounds, wanted, rule, 0.3)
    assert (np.diff(set_bounds) <= wanted).all()
    assert held.sum(axis=0).all()
    for d, size in enumerate(sizes):
        rows = slice(bounds[d], bounds[d + 1])
        alone, _ = within.cluster_within(vectors[rows], np.array([0, size]), wanted[[d]], rule, 0.3)
        assert np.array_equal(alone.toarray(), held[set_bounds[d] : set_bounds[d + 1], rows].toarray())


def test_equal_segments_make_one_set():
    held, _ = within.cluster_within(random_rows(0, 1)[[0, 0, 0]], np.array([0, 3]), np.array([3]), rules.nearest, 0.3)
    assert held.toarray().tolist() == [[1, 1, 1]]


def blobs(sizes, kind):
    labels = np.repeat(np.arange(len(sizes)), sizes)
    values = np.eye(60)[labels] + 0.1 * np.random.default_rng(0).random((len(labels), 60)) ** 4
    return Points.of(unit(kind(values)), np.ones(len(labels)), mix(np.arange(len(labels)))), labels


def fit(points, k, parts=1):
    blocks = LocalEngine(parts).distribute([points.take(slice(i, None, parts)) for i in range(parts)])
    sample = Points.sample_of(blocks)
    return bisecting(blocks, sample, k, GROWTH.preferring_distinct(sample)), blocks, sample


@pytest.mark.parametrize("kind", [np.asarray, Csr])
def test_bisecting_finds_clusters_of_unequal_size_from_a_part_of_them(kind, monkeypatch):
    monkeypatch.setattr(sampling, "SAMPLE_VALUES", 20_000)
    monkeypatch.setattr(sampling, "SAMPLE_ROWS", 300)
    points, labels = blobs([600, 200, 100, 100, 50], kind)
    tree, blocks, sample = fit(points, 5)
    assert len(sample) <= 303
    assert sorted(tree.sums.weights) == [50, 100, 100, 200, 600]
    assert len(set(zip(labels, tree.router().route(points.vectors), strict=True))) == 5
    assert np.array_equal(dense(fit(points, 5, parts=7)[0].sums.vectors), dense(tree.sums.vectors))
    assert refine(tree.sums, blocks, None, rules.nearest).cohesion() == pytest.approx(tree.sums.cohesion())


def test_many_clusters_take_few_passes():
    tree, blocks, _ = fit(blobs([20] * 50, np.asarray)[0], 50)
    assert len(tree) == len(set(tree.paths)) == 50
    assert blocks.engine.jobs <= 7


def test_duplicates_and_zero_vectors_give_fewer_clusters():
    points = Points.of(unit(np.eye(4, 3)[[0, 0, 1, 1, 2, 3]]), np.ones(6), mix(np.arange(6)))
    assert sorted(fit(points, 5)[0].sums.weights) == [1, 2, 2]


def test_a_tree_without_a_leaf_loses_its_fork():
    tree = fit(blobs([40, 30, 20, 10], np.asarray)[0], 4)[0].keep(np.array([0, 3]))
    assert sorted(tree.paths) == ["0", "1"]


def test_centroids_too_alike_to_part_still_get_a_leaf_each():
    paths = paths_over(unit(np.eye(2)[[0, 0, 0, 1]]), GROWTH)
    assert len(set(paths)) == 4
    assert sum(2.0 ** -len(path) for path in paths) == 1
    assert len({path[0] for path in paths[:3]} | {paths[3]}) == 2


def test_the_number_of_splits_ends_at_a_cliff_or_at_small_gains():
    assert worthwhile(np.array([0.3, 0.2, 0.1, *np.linspace(0.01, 0.005, 76)]), 10_000) == 3
    smooth = 0.1 / np.arange(1, 80)
    assert 1 < worthwhile(smooth, 500) < worthwhile(smooth, 10**9) < worthwhile(2 * smooth, 10**9) < len(smooth)
    assert worthwhile(np.zeros(0), 1) == 0


def test_a_tie_counts_as_within_the_ratio():
    assert rules.tolerant(np.array([[0.5, 0.25]]), 0.5).tolist() == [[1, 1]]
    assert rules.members(np.array([[0.5, 0.25]])).tolist() == [[True, True]]


@pytest.mark.parametrize(("clusters", "kept"), [(400, 1000), (1000, 500)])
def test_sparse_centroids_keep_as_many_values_as_stored_models_have(clusters, kept):
    rows = Csr(np.tile(np.arange(1.0, 1101), (clusters, 1)))
    assert sampling.strongest(rows)[0].indices.tolist() == list(range(1100 - kept, 1100))
