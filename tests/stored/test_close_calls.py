"""Exact ties and large limits that decide a stored model's rows, and that no small collection reaches."""

import math

import numpy as np
import pyarrow as pa
import pytest

from segspark.blocks.arrays import Csr
from segspark.kmeans import rules
from segspark.kmeans.points import strongest
from segspark.kmeans.tree import Router
from segspark.kmeans.within import cluster_within
from segspark.pipeline.familiarity import on_a_subject
from segspark.segmenters.constraints import Constraints, heading_appeal
from segspark.segmenters.costs import scatter_penalty
from segspark.segmenters.windows import in_windows
from segspark.segmenters.word_vectors import sample_texts
from segspark.vectors.vocabulary import stems_of


def test_a_sparse_centroid_keeps_its_largest_values_and_those_that_tie_with_the_last():
    for centroids, kept in ((400, 1000), (1000, 500)):
        rows = np.zeros((centroids, 1200))
        rows[:2] = np.arange(1, 1201)
        rows[1, 0] = rows[1, -kept]
        assert np.diff(strongest(Csr(rows)).indptr)[:2].tolist() == [kept, kept + 1]


def test_a_cosine_or_a_degree_at_the_threshold_makes_a_member():
    assert rules.tolerant(np.array([[0.5, 0.25, 0.2]]), 0.5).tolist() == [[1, 1, 0]]
    assert rules.members(np.array([[0.5, 0.25, 0.2]])).tolist() == [[True, True, False]]


def test_a_vector_as_near_to_both_halves_goes_to_the_first():
    router = Router({"": 0}, {"0": 0, "1": 1}, np.array([[-1.0, 1.0]]))
    assert router.route(np.array([[1.0, 1.0], [0.0, 1.0]])).tolist() == [0, 1]


def test_segments_with_a_cosine_of_four_nines_seed_one_set():
    def sets(cosine):
        rows = Csr(np.array([[1, 0], [cosine, math.sqrt(1 - cosine**2)]], np.float32))
        return cluster_within(rows, np.array([0, 2]), np.array([2]), rules.nearest, 0.1)[0].shape[0]

    assert (sets(0.9999), sets(0.999895)) == (1, 2)


def test_a_cut_between_equal_sentences_has_a_price():
    assert scatter_penalty(np.ones((4, 4))) == pytest.approx(0.001 * math.log(4) / 2)


def test_a_passage_that_is_just_familiar_enough_has_its_topic():
    totals, ones = np.array([20, 20 - 2**-13, 20 - 2**-12]), np.ones(3)
    assert on_a_subject(totals, 10 * ones, 2 * ones, np.arange(3)).tolist() == [True, True, False]


def test_the_commonest_term_is_stemmed_like_any_other():
    assert stems_of(pa.array(["nations", "zyx"]), np.array([0, -2]), pa.array(["nation"])).to_pylist() == [
        "nation",
        "zyx",
    ]


def sentences(count, words=10, headings=(), **limits):
    opens = np.arange(count) * words
    return Constraints(opens, opens + words, np.isin(np.arange(count), headings) * 2.0, **limits)


def test_the_price_of_a_size():
    short, fitting, long = sentences(3, least=20, most=20).priced(np.zeros((4, 4)), 1)[0, 1:]
    assert (short, fitting, long) == (1.5 * 2**20, 0, 2.5 * 2**32)
    assert sentences(1, words=7, evenness=1).priced(np.zeros((2, 2)), 1)[0, 1] == -round(math.log(7) * 2**16) / 2**16


def test_a_heading_weighs_more_over_a_chapter_and_among_large_segments():
    assert heading_appeal(np.array([1, 2, 3])).tolist() == [3, 2, 1.5]
    assert sentences(80, headings=[1]).sensible(2).appeal[1] == 4


def test_a_cut_moves_by_three_sentences_to_a_heading_and_no_further():
    moved = [sentences(12, headings=[5]).attracted(np.array([cut]))[0] for cut in (1, 2, 8, 9)]
    assert moved == [1, 5, 5, 9]


def test_a_count_is_made_up_from_lesser_cuts_where_the_minimum_forbids_better_ones():
    assert sentences(8, least=20).chosen(np.array([1, 7, 4, 2]), 1, exactly=True).tolist() == [4]


def test_the_texts_of_a_documents_own_space_are_bounded():
    counts = Csr(np.diag([3, 10_000, 10_001, 0]))
    sample = sample_texts(counts, pa.array(list("abcd")), None, 1)
    assert (sorted(sample.costs), sample.budget) == ([16, 10_000], 1_200_000)


def windows(length, cuts, count=None, **limits):
    """The result with windows of 8 sentences, and the first sentence, length, count and minimum of each call."""
    calls = []

    def segment(rows, wanted, constraints):
        calls.append((int(constraints.opens[0]) // 10, rows.shape[0], wanted, constraints.least))
        return np.array([cut for cut in cuts if cut < rows.shape[0]] if wanted is None else range(1, wanted), int)

    return in_windows(segment, Csr((length, 1)), count, sentences(length, **limits), window=8).tolist(), calls


def test_a_document_that_fills_a_window_is_cut_whole():
    assert windows(8, [], count=3) == ([1, 2], [(0, 8, 3, 0)])


def test_a_cut_at_the_end_of_the_trusted_part_counts_and_one_at_its_margin_starts_the_next_window():
    assert windows(20, [6])[0] == [6, 12, 18]
    assert windows(12, [1, 4])[0] == [1, 4, 5, 8]


def test_only_a_full_window_drops_a_minimum_of_over_a_quarter_of_it():
    assert [call[3] for call in windows(10, [6], least=20)[1]] == [20, 20]
    assert [call[3] for call in windows(10, [6], least=21)[1]] == [0, 21]


def test_a_count_starts_from_the_middle_if_no_window_was_cut():
    assert windows(20, [], count=2) == ([7], [*windows(20, [])[1], (6, 8, 2, 0), (0, 2, 2, 0)])


def test_cuts_are_thinned_to_every_second_if_over_half_the_sentences_have_one():
    assert windows(10, [1, 3, 4], count=3)[0] == [1, 3]  # of 1, 3, 4, 5 and 6
    assert windows(10, [1, 2, 3, 4], count=3)[0] == [1, 3]  # of 1 to 6
