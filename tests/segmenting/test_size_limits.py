"""Limits on the size of segments, counts beside them, and what is said when a request cannot be met."""

from functools import partial
from itertools import combinations, pairwise

import numpy as np
import pytest

import segspark
from planted import planted_basis, planted_counts, planted_text
from segspark.blocks.arrays import offsets
from segspark.errors import SettingsError
from segspark.segmentation import cuts as methods
from segspark.segmentation.constraints import UNLIMITED, Constraints
from segspark.segmentation.cuts import boundaries, by_topics
from segspark.segmentation.methods.optimal import cheapest
from segspark.segmentation.methods.windows import in_windows
from segspark.segmentation.shared_topics import viterbi
from segspark.settings.method import BY_PARAGRAPH, COUNTLESS, METHODS, Segmenting
from segspark.text.counting import word_starts
from tools import cluster, rows

READING = [method for method in METHODS if method not in (*COUNTLESS, "even", "random")]


def limits(words, least=0, most=UNLIMITED):
    bounds = offsets(words)
    return Constraints(bounds[:-1], bounds[1:], np.zeros(len(words)), least, most)


def cut(method, counts, constraints, count=None):
    return boundaries(counts, Segmenting(segmenter=method), count, planted_basis(counts.shape[1]), constraints).tolist()


def sizes_of(words, cuts):
    return np.diff(offsets(words)[[0, *cuts, len(words)]])


def texts_of(text, **settings):
    return [text[start:end] for start, end in segspark.segment(text, **settings)]


@pytest.mark.parametrize(
    ("text", "count"),
    [
        ("a well-known 3.5\u00a0kg — x", 6),
        ("東京は晴れ。", 6),
        ("用Python写 it", 4),
        ("ก็ดี", 2),
        ("e\u0301t\u00e9 한국어", 2),
        (" ", 0),
    ],
)
def test_words_are_counted_between_blanks_or_by_characters(text, count):
    assert len(word_starts(text)) == count


@pytest.mark.parametrize("seed", range(5))
def test_the_search_finds_the_cheapest_of_the_segmentations_within_the_limits(seed):
    rng = np.random.default_rng(seed)
    table, words = rng.normal(size=(10, 10)), rng.integers(2, 6, 9)
    every = (cuts for k in range(9) for cuts in combinations(range(1, 9), k))
    allowed = [cuts for cuts in every if all(6 <= size <= 14 for size in sizes_of(words, cuts))]
    best = min(allowed, key=lambda cuts: sum(table[span] + 0.5 for span in pairwise([0, *cuts, 9])))
    assert tuple(cheapest(limits(words, 6, 14).priced(table.copy(), 0.5), 0.5)) == best


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("window", [2000, 24])
def test_every_method_keeps_the_limits_and_the_nearest_count(method, window, monkeypatch):
    monkeypatch.setattr(methods, "in_windows", partial(in_windows, window=window))
    for seed in range(8):
        rng = np.random.default_rng(seed)
        counts = planted_counts(rng.integers(1, 20, 6), seed)[0]
        words, count = rng.integers(1, 30, counts.shape[0]), [None, 2, 7, 40][seed % 4]
        least, most = [(40, 120), (0, 60), (150, UNLIMITED), (70, 100), (58, 60)][seed % 5]
        constraints = limits(words, least, most)
        found = cut(method, counts, constraints, count)
        assert found == sorted(set(found) & set(range(1, len(words))))
        assert sizes_of(words, found).max() <= most
        assert sizes_of(words, found).min() >= least or most - least < words.max()
        if count and method not in COUNTLESS:
            assert len(found) + 1 == constraints.nearest_count(count)


@pytest.mark.parametrize("method", READING)
def test_a_method_keeps_its_true_cuts_under_limits_without_being_mended(method, monkeypatch):
    monkeypatch.setattr(Constraints, "mended", lambda self, cuts, count: cuts)
    counts, true = planted_counts([12, 30, 2, 11, 13])
    found = cut(method, counts, limits([10] * 68, 50, 200))
    assert {true[0], true[3]} <= set(found)
    assert all(50 <= size <= 200 for size in sizes_of([10] * 68, found))


def test_shared_topics_are_searched_under_limits_too():
    counts, true = planted_counts([12, 30, 2, 11])
    scores = counts @ np.eye(4).repeat(15, axis=0)
    unlimited = np.flatnonzero(np.diff(viterbi(scores, np.array([0, 55]))[0])) + 1
    assert by_topics(counts, scores, limits([10] * 55)).tolist() == unlimited.tolist() == true
    found = by_topics(counts, scores, limits([10] * 55, 50, 200)).tolist()
    assert true[0] in found
    assert all(50 <= size <= 200 for size in sizes_of([10] * 55, found))


def test_with_a_count_the_default_makes_no_sliver():
    counts, _ = planted_counts([60, 1, 60, 60], topics=[0, 1, 0, 0], words=20)
    assert sizes_of([20] * 181, cut("auto", counts, limits([20] * 181), 3)).min() >= 181 * 20 / 3 / 8


def test_where_the_words_do_not_decide_a_count_gives_even_sizes():
    even = limits([10] * 60).sensible(3)
    assert cheapest(even.priced(np.zeros((61, 61)), 1), 1, 3).tolist() == [20, 40]


AWKWARD = {
    "endless": " ".join(f"word{i % 7}" for i in range(110)) + ".",
    "numbers": "It was 1 2 3 - 4 5 6 7 8 9 " * 9,
    "markup": '<p class="a b c d e">Bees fly.</p> <script>' + "x = 1; " * 40 + "</script> <b>Ships</b>sail far. " * 9,
    "chinese": "蜜蜂在花园里采蜜，" * 20 + "。船在港口。",
    "heading": "# " + "long " * 40 + "\n\nText follows here.\n\n## Short\n\n" + "and so on " * 20,
    "lines": "One turn. It has sentences, and goes on. " * 12 + "\nYes.\n" + "la " * 50,
}


@pytest.mark.parametrize("settings", [{}, {"sentences": "lines"}, *({"segmenter": m} for m in (*BY_PARAGRAPH, "none"))])
@pytest.mark.parametrize("most", [1, 12])
def test_the_maximum_holds_in_any_text(settings, most):
    documents = [{"id": name, "text": text} for name, text in AWKWARD.items()]
    found = segspark.segment(documents, engine="local", max_words=most, **settings).segments
    for name, own in found.groupby("doc_id"):
        parts = [AWKWARD[name][start:end] for start, end in zip(own["start"], own["end"], strict=True)]
        assert max(len(part if name == "chinese" else part.split()) for part in parts) <= most
        assert "".join("".join(parts).split()) == "".join(AWKWARD[name].split())


def test_a_sentence_is_cut_only_if_it_is_over_the_maximum():
    assert all(part.endswith(".") for part in texts_of(AWKWARD["lines"][:491], sentences="lines", max_words=20))


def test_cluster_takes_the_maximum_and_its_model_keeps_it(tmp_path):
    texts = [planted_text([9, 12], i, [i % 3, (i + 1) % 3], between="\n\n")[0] for i in range(8)]
    result = cluster(texts, 3, max_words=70)
    found = rows(result.passages)
    assert max(len(texts[int(row["doc_id"])][row["start"] : row["end"]].split()) for row in found) <= 70
    result.model.save(tmp_path / "model")
    assert rows(segspark.load(tmp_path / "model").assign(texts, engine="local").passages) == found


TWO = planted_text([9, 9])[0]  # of 288 words


@pytest.mark.parametrize(
    ("text", "settings", "segments", "warning"),
    [
        (TWO, {"min_words": 50, "max_words": 200}, 2, None),
        (TWO, {"segments": 1}, 1, None),
        (TWO, {"segments": 2, "max_words": 100}, 3, "more segments than asked for: 1, as none may have over 100 words"),
        (TWO, {"segments": 5, "min_words": 100}, 2, "too few words for so many of 100 each"),
        (TWO, {"segments": 50}, 18, "too few sentences"),
        (TWO, {"min_words": 500}, 1, "under 500 words in all"),
        (TWO, {"min_words": 200, "max_words": 250}, 2, "no cut between sentences keeps both limits"),
        (TWO, {"min_words": 200}, 1, "that leaves 200 words on both sides"),
        (planted_text([20])[0], {}, 1, "nothing was cut, as no change of subject"),
        ("One sentence.", {}, 1, "nothing was cut, as there is only one sentence"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_request_that_cannot_be_met_is_explained(text, settings, segments, warning):
    result = segspark.segment([text], engine="local", **settings)
    assert len(result.segments) == segments
    assert any(warning in each for each in result.warnings) if warning else result.warnings == []


@pytest.mark.parametrize(
    "settings",
    [
        {"min_words": 50, "max_words": 40},
        {"max_words": 40, "unit": "document"},
        {"lsa_scope": "document", "lsa_corpus": "c"},
    ],
)
def test_settings_that_contradict_each_other_are_refused(settings):
    with pytest.raises(SettingsError, match=next(iter(settings))):
        cluster([TWO], 2, **settings)
