from itertools import permutations
from math import log

import numpy as np
import pytest

from segspark.evaluation.coherence import diversity, npmi
from segspark.evaluation.overlap import Overlap, matched_scores, paper_scores, super_clusters, trivial


def indicator(sets, n=8):
    return np.array([[d in own for own in sets] for d in range(n)])


CLASSES, CLUSTERS = [{0, 1, 2, 3, 4}, {3, 4, 5, 6, 7}], [{0, 1}, {2, 3, 4, 5}, {5, 6, 7}]


def test_the_papers_measures_on_a_worked_example():
    scores = paper_scores(Overlap.of(indicator(CLASSES), indicator(CLUSTERS)))
    assert scores == pytest.approx({"precision": 1, "recall": 0.6, "macro_f": 0.75, "micro_f": (6 / 9 + 6 / 8) / 2})


@pytest.mark.parametrize("seed", range(5))
def test_matched_mcc_is_the_best_pairing_of_correlations(seed):
    random = np.random.default_rng(seed)
    truth, found = random.random((40, 3)) < 0.4, random.random((40, 4)) < 0.4
    pairings = permutations(range(4), 3)
    best = max(np.mean([np.corrcoef(truth[:, i], found[:, j])[0, 1] for i, j in enumerate(p)]) for p in pairings)
    assert matched_scores(Overlap.of(truth, found))["mcc"] == pytest.approx(best)


def test_a_trivial_answer_games_macro_f_but_not_mcc():
    truth = np.random.default_rng(0).random((1000, 10)) < 0.2
    answer = trivial(Overlap.of(truth, truth))
    assert paper_scores(answer)["macro_f"] > 0.9
    assert matched_scores(answer)["mcc"] < 0.1


def test_over_clusters_are_grouped_into_their_classes():
    truth = indicator([{0, 1, 2, 3}, {4, 5, 6, 7}])
    assert (super_clusters(truth, indicator([{0, 1, 2}, {3}, {4, 5}, {6, 7}])) == truth).all()


def test_every_class_gets_a_cluster():
    merged = super_clusters(indicator([{0, 1, 2, 3, 4, 5}, {7}]), indicator([{0, 1, 2}, {3, 4}, {5}]))
    assert merged.any(axis=0).all()
    assert merged.sum() == 6


def test_coherence_and_diversity():
    assert npmi(np.array([[20, 10], [10, 25]]), 100) == pytest.approx(log(0.1 / 0.05) / -log(0.1))
    assert npmi(np.array([[5, 0], [0, 5]]), 100) == -1
    assert npmi(np.full((2, 2), 5), 100) == pytest.approx(1)
    assert diversity([["a", "b"], ["b", "c"]]) == 0.75
