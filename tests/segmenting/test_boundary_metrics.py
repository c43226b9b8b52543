import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from nltk.metrics import segmentation as nltk

from segspark.evaluation.boundaries import boundary_counts, boundary_scores, pk, token_pk, window_diff

cuts = st.sets(st.integers(1, 29)).map(sorted)


def gaps(starts):
    return "".join(str(int(unit in starts)) for unit in range(1, 30))


@settings(deadline=None)
@given(cuts, cuts, st.integers(1, 29))
def test_pk_and_window_diff_agree_with_nltk(true, found, window):
    assert pk(true, found, 30, window) == pytest.approx(nltk.pk(gaps(true), gaps(found), window))
    assert window_diff(true, found, 30, window) == pytest.approx(nltk.windowdiff(gaps(true), gaps(found), window))


def test_the_window_is_half_the_mean_true_segment_rounded_up_from_a_half():
    assert pk([5], [], 10) == pk([5], [], 10, window=3) == 3 / 7


def test_pk_over_tokens_weighs_sentences_by_length():
    assert token_pk([1], [2], [6, 1, 5]) == pk([6], [7], 12)


def test_scores_of_two_documents():
    text = "\n".join(["a b"] * 8)
    # Offsets within one line are one cut, and those in the first line are none.
    total = boundary_counts(text, [4], [0, 2, 16, 18]) + boundary_counts(text, [4], [0, 8, 24])
    assert boundary_scores(total) == pytest.approx(
        {
            "pk": 50,
            "pk_tokens": 50,
            "window_diff": 50,
            "pk_of_never_cutting": 100 / 3,
            "boundary_f1": 2 / 5,
            "found_over_true": 3 / 2,
        }
    )
    assert np.issubdtype(total.dtype, np.integer)


@pytest.mark.parametrize("text", ["", "one line"])
def test_a_document_too_short_for_a_window_has_no_errors(text):
    assert set(boundary_scores(boundary_counts(text, [], [0])).values()) == {0}
