from math import exp, log

import numpy as np
import pyarrow as pa
import pytest

from segspark.blocks.arrays import Csr
from segspark.blocks.matrices import canonical, rename_columns, sum_rows, unit
from segspark.space.lsa import fit_lsa
from segspark.space.weights import Frequency, set_frequencies, term_weights, tf_idf
from segspark.text.vocabulary import STOPPED, UNKNOWN, Vocabulary

# Five segments of two documents. The first two sets overlap in segment 1.
COUNTS = np.array([[2, 0, 1, 0], [1, 1, 0, 0], [0, 3, 0, 0], [0, 0, 1, 2], [1, 0, 0, 1]])
DOCUMENTS, SETS = [[0, 1, 2], [3, 4]], [[0, 1], [1, 2], [3], [4]]


def weigh(weighting):
    counts, members = Csr(COUNTS), Csr([[int(s in own) for s in range(5)] for own in SETS])
    rows = set_frequencies(weighting, canonical(members @ counts), (members, counts))
    frequencies = (Frequency.of(matrix) for matrix in (sum_rows(counts, np.array([0, 3, 5])), counts, rows))
    return tf_idf(rows, term_weights(weighting, *frequencies)).toarray()


def df(groups, term):
    return sum(any(COUNTS[segment, term] for segment in group) for group in groups)


def literal(weighting, own, term):
    tf, singles = sum(COUNTS[segment, term] for segment in own), [[segment] for segment in range(5)]
    if weighting == "stf-idf":
        return tf * log(len(DOCUMENTS) / df(DOCUMENTS, term))
    if weighting == "stf-issf":
        return tf * log(len(SETS) / df(SETS, term))
    return tf * exp(df([[s] for s in own], term) / len(own)) * log(len(singles) / df(singles, term))


@pytest.mark.parametrize("weighting", ["stf-idf", "stf-issf", "stf-isf"])
def test_the_papers_weightings(weighting):
    expected = [[literal(weighting, own, term) for term in range(4)] for own in SETS]
    np.testing.assert_allclose(weigh(weighting), expected, rtol=1e-6)


def test_spread_favours_a_term_that_runs_through_its_documents():
    documents, sets = Frequency(99, np.array([10, 10, 99])), Frequency(500, np.array([40, 10, 99]))
    weights = term_weights("spread", documents, Frequency(2000, np.array([100, 10, 400])), sets)
    np.testing.assert_allclose(weights, [4 * log(10), log(10), log(100 / 99)])


def test_lsa_finds_the_leading_singular_vectors():
    random = np.random.default_rng(0)
    matrix = random.random((60, 5)) @ random.random((5, 40)) + 0.01 * random.random((60, 40))
    basis, values = fit_lsa(Csr(matrix), 5, seed=1)
    _, exact, right = np.linalg.svd(matrix)
    np.testing.assert_allclose(values, exact[:5], rtol=1e-4)
    np.testing.assert_allclose(np.abs(right[:5] @ basis), np.eye(5), atol=1e-2)


@pytest.mark.parametrize("values", [[5, 2, 1], [1] * 20, [1] + [1e-4] * 19, 10 ** -np.arange(0, 4.3, 0.25)])
def test_lsa_is_exact_at_full_rank_whatever_the_spectrum(values):
    random = np.random.default_rng(0)
    left, right = (np.linalg.qr(random.standard_normal((size, len(values))))[0] for size in (50, 40))
    np.testing.assert_allclose(fit_lsa(Csr(left * values @ right.T), 20, seed=1)[1], values, rtol=1e-7)


def test_dot_products_of_unit_vectors_are_exact():
    vectors = unit(np.random.default_rng(0).standard_normal((200, 100)))
    assert (vectors @ vectors.T == vectors.astype(np.float64) @ vectors.T.astype(np.float64)).all()


def test_the_vocabulary_joins_words_into_terms():
    vocabulary = Vocabulary.of(
        ["the", "cells", "gene", "cell"], {"the"}, {"the", "gene"}, lambda word: word.rstrip("s")
    )
    ids = vocabulary.lookup(pa.array(["cell", "new", "the", "cells", "gene"]))
    assert ids.tolist() == [0, UNKNOWN, STOPPED, 0, 1]
    assert rename_columns(Csr([[1, 5, 7, 2, 1]]), ids, 2).toarray().tolist() == [[3, 1]]
    assert vocabulary.readable() == ["cells", "gene"]
    assert vocabulary.general_terms().tolist() == [False, True]
