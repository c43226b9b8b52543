"""What every method promises."""

import numpy as np
import pytest
import scipy.sparse as sp

from planted import planted_basis, planted_counts
from segspark.blocks.arrays import Csr
from segspark.errors import SettingsError
from segspark.segmentation.constraints import Constraints
from segspark.segmentation.cuts import boundaries
from segspark.segmentation.methods import divisive
from segspark.segmentation.methods.windows import WINDOW, in_windows
from segspark.settings.method import LSA_METHODS, METHODS, Segmenting

COUNTING = [method for method in METHODS if method not in ("all", "none")]
READING = [method for method in COUNTING if method not in ("even", "random")]
SIZES = [9, 12, 8, 11, 10]
FREE = Constraints.free(300)


def cut(method, counts, count=None, basis=None, **settings):
    basis = planted_basis(counts.shape[1]) if basis is None else basis
    return boundaries(counts, Segmenting(segmenter=method, **settings), count, basis).tolist()


@pytest.mark.parametrize("method", READING)
@pytest.mark.parametrize("rank", [False, True])
def test_planted_boundaries_are_found(method, rank):
    counts, true = planted_counts(SIZES)
    assert cut(method, counts, len(SIZES), rank=rank) == true
    # Without the count, noise within a segment may pass for one more boundary.
    found = cut(method, counts, rank=rank)
    assert set(true) <= set(found)
    assert len(found) <= len(true) + 1


def test_the_default_does_not_cut_text_on_one_subject():
    assert cut("bayesian", planted_counts([40])[0]) == []
    assert cut("bayesian", Csr(np.ones((600, 15), np.int32))) == []


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("n", [0, 1, 2, 3, 25])
@pytest.mark.parametrize("kind", ["empty", "identical", "noise"])
@pytest.mark.filterwarnings("error")
def test_any_document_gives_valid_cuts_and_the_count_asked_for(method, n, kind):
    dense = {"empty": np.zeros, "identical": np.ones}.get(kind, np.random.default_rng(n).random)((n, 30))
    counts = Csr((dense > 0.8).astype(np.int32))
    for count in (None, 1, 2, 20, 99):
        found = cut(method, counts, count)
        assert found == sorted(set(found) & set(range(1, n)))
        if count and n and method in COUNTING:
            assert len(found) + 1 == min(count, n)
        elif kind != "noise" and method in READING:
            assert found == []


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("count", [None, 7])
def test_the_order_of_columns_and_unused_ones_do_not_matter(method, count):
    rng = np.random.default_rng(1)
    counts, basis = Csr(rng.poisson(0.08, (60, 90))), rng.normal(size=(1000, 6))
    order = rng.permutation(1000)
    shuffled = sp.hstack([counts, Csr((60, 910), dtype=counts.dtype)], format="csr")[:, order]
    assert cut(method, shuffled, count, basis[order]) == cut(method, counts, count, basis[:90])


def test_baselines():
    counts = planted_counts([16])[0]
    assert (cut("none", counts, 3), cut("all", counts, 3)) == ([], list(range(1, 16)))
    assert (cut("even", counts, 2), cut("even", counts)) == ([8], [4, 8, 12])
    assert cut("random", counts, 6) == cut("random", counts, segments=6) != cut("random", counts, 6, seed=2)


@pytest.mark.parametrize("method", ["c99", "cwm"])
def test_either_stopping_rule_can_be_chosen(method, monkeypatch):
    monkeypatch.setattr(divisive, "gradient", lambda densities: 1)
    counts, true = planted_counts(SIZES)
    assert set(cut(method, counts, stopping="penalty")) >= set(true)
    assert len(cut(method, counts, stopping="gradient")) == 1


@pytest.mark.parametrize("method", sorted(LSA_METHODS))
def test_lsa_methods_say_that_they_need_a_space(method):
    with pytest.raises(ValueError, match="word vectors"):
        boundaries(planted_counts(SIZES)[0], Segmenting(segmenter=method))


def test_two_sources_of_the_count_are_refused():
    with pytest.raises(SettingsError, match="segments_col"):
        Segmenting(segments=3, segments_col="n")


def test_a_document_longer_than_a_window():
    counts, true = planted_counts([WINDOW // 20 + 7] * 30)
    assert cut("bayesian", counts) == true


@pytest.mark.parametrize("sizes", [SIZES * 6, [130, 9, 75, 86]])
def test_windows_stay_small_and_leave_no_seams(sizes):
    def segment(part, count, _):
        assert part.shape[0] <= 40
        return boundaries(part, Segmenting(), count)

    counts, true = planted_counts(sizes)
    assert in_windows(segment, counts, None, FREE, 40).tolist() == true
    for count in (1, 2, len(sizes), 100, 299):
        found = in_windows(segment, counts, count, FREE, 40).tolist()
        assert len(found) == count - 1
        assert found == sorted(set(found) & set(range(1, 300)))
        assert set(found) <= set(true) or set(true) <= set(found)


@pytest.mark.parametrize("method", ["all", "none"])
def test_windows_reach_the_count_however_much_a_method_cuts(method):
    def segment(part, count, _):
        return boundaries(part, Segmenting(segmenter="even" if count else method), count)

    assert len(set(in_windows(segment, planted_counts([300])[0], 17, FREE, 40))) == 16
