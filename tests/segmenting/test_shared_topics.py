from itertools import product

import numpy as np
import pytest

from planted import planted_counts
from segspark.blocks.arrays import Csr, offsets, run_bounds
from segspark.segmentation.shared_topics import (
    damped,
    label_sentences,
    learn_shared_topics,
    score_words,
    topic_counts,
    viterbi,
)

DOCUMENTS = np.arange(0, 721, 18)
GUESS = np.arange(0, 721, 9)


def collection(topics_of):
    """40 documents of three sections, and each sentence's topic."""
    topics = [topic for i in range(40) for topic in topics_of(i)]
    return planted_counts([5, 7, 6] * 40, topics=topics)[0], np.repeat(topics, [5, 7, 6] * 40)


def test_viterbi_agrees_with_trying_everything():
    bounds = offsets([3, 0, 6, 1, 5, 0])
    scores = np.random.default_rng(0).normal(size=(15, 3))
    expected, total = [], 0
    for rows in np.split(scores, bounds[1:-1]):
        worth, path = max(
            (sum(rows[range(len(rows)), list(path)]) - 0.8 * np.count_nonzero(np.diff(path)), path)
            for path in product(range(3), repeat=len(rows))
        )
        expected, total = [*expected, *path], total + worth
    labels, found = viterbi(scores, bounds, 0.8)
    assert (labels.tolist(), found) == (expected, pytest.approx(total))


def test_damping_is_by_the_count_in_the_same_document():
    found = damped(Csr([[1, 0], [3, 1], [9, 0]]), np.array([0, 2, 3]))
    assert found.toarray().tolist() == [[0.5, 0], [1.5, 1], [3, 0]]


def test_word_scores_mix_a_topic_with_the_collection():
    scores = score_words(np.array([[3.0, 0], [1, 4], [0, 0]]))
    assert np.allclose(scores, np.log([[0.8 * 2 + 0.2, 0.2], [0.8 * 0.4 + 0.2, 0.8 * 1.6 + 0.2], [1, 1]]), atol=1e-3)


def test_counts_of_blocks_add_up_and_labels_do_not_depend_on_the_block():
    rng = np.random.default_rng(0)
    counts, scores = Csr(rng.poisson(0.3, (54, 20))), rng.integers(-99, 99, (20, 4)) / 32
    labels = label_sentences(counts, DOCUMENTS[:4], scores)
    parts = [counts[start : start + 18] for start in DOCUMENTS[:3]]
    alone = [label_sentences(part, DOCUMENTS[:2], scores) for part in parts]
    assert np.array_equal(labels, np.concatenate(alone))
    summed = sum(topic_counts(damped(p, DOCUMENTS[:2]), each, 4) for p, each in zip(parts, alone, strict=True))
    assert np.array_equal(summed, topic_counts(damped(counts, DOCUMENTS[:4]), labels, 4))


def test_shared_sections_are_learnt_from_a_poor_first_guess():
    counts, true = collection(lambda i: np.random.default_rng(i).permutation(4)[:3])
    labels = label_sentences(counts, DOCUMENTS, learn_shared_topics(counts, DOCUMENTS, GUESS, 4, seed=1))
    assert np.array_equal(run_bounds(labels, DOCUMENTS), run_bounds(true, DOCUMENTS))
    assert len(set(zip(labels, true, strict=True))) == 4


@pytest.mark.parametrize("topics_of", [lambda i: [3 * i, 3 * i + 1, 3 * i + 2], lambda i: [i % 3] * 3])
def test_nothing_is_learnt_if_documents_share_no_topics_or_keep_to_one(topics_of):
    assert learn_shared_topics(collection(topics_of)[0], DOCUMENTS, GUESS, 4, seed=1) is None
