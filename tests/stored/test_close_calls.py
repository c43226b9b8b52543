"""Exact ties and large limits that decide a stored model's rows, and that no small collection reaches."""

import math
from types import SimpleNamespace
from unittest.mock import patch

import numpy as np
import pyarrow as pa
import pytest

import segspark
from segspark.blocks.arrays import Csr
from segspark.blocks.documents import DOCUMENTS, REJECTED, Documents
from segspark.blocks.matrices import counted
from segspark.kmeans import rules
from segspark.kmeans.points import strongest
from segspark.kmeans.tree import Router
from segspark.kmeans.within import cluster_within
from segspark.pipeline.edits import Edits, EditStep
from segspark.pipeline.familiarity import on_a_subject
from segspark.pipeline.guide import Claims, Guide
from segspark.pipeline.parse import parse
from segspark.pipeline.terms import TermsPart
from segspark.pipeline.topics import CLAIMED, Topic
from segspark.segmenters.constraints import Constraints, heading_appeal
from segspark.segmenters.costs import scatter_penalty, word_penalty
from segspark.segmenters.divisive import gradient
from segspark.segmenters.methods import boundaries, by_topics
from segspark.segmenters.openings import opening_scores
from segspark.segmenters.texttiling import _apart
from segspark.segmenters.windows import in_windows
from segspark.segmenters.word_vectors import sample_texts
from segspark.settings.groups import Segmenting
from segspark.text.headings import markdown_headings
from segspark.text.masking import masked
from segspark.text.sentences import sentence_spans
from segspark.text.splitter import FirstSplitter, Splitter
from segspark.text.words import normalized
from segspark.vectors.lsa import fit_lsa
from segspark.vectors.vocabulary import stems_of
from test_stored_results import STORED, documents_of


def test_a_sparse_centroid_keeps_its_largest_values_and_those_that_tie_with_the_last():
    for centroids, kept in ((400, 1000), (1000, 500)):
        rows = np.zeros((centroids, 1200))
        rows[:2] = np.arange(1, 1201)
        rows[1, 0] = rows[1, -kept]
        assert np.diff(strongest(Csr(rows)).indptr)[:2].tolist() == [kept, kept + 1]


def test_words_are_counted_rightly_in_a_block_of_over_four_billion_cells():
    columns = np.arange(70_000)[::-1]
    assert counted(columns, np.arange(70_001), 70_000).indices.tolist() == columns.tolist()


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


def test_a_segment_that_just_counts_as_a_copy_seeds_no_set_and_keeps_no_other_from_it():
    def sets(*cosines):
        rows = Csr(np.array([[cosine, math.sqrt(1 - cosine**2)] for cosine in cosines], np.float32))
        return cluster_within(rows, np.array([0, len(cosines)]), np.array([2]), rules.nearest, 100)[0].shape[0]

    with patch("segspark.kmeans.within._SAME", 0.75):
        assert (sets(0.75, 1, 1, 1), sets(1, 1, 1, 1, 1, 0.75, 0.5)) == (1, 2)


def test_a_cut_between_equal_sentences_has_a_price():
    assert scatter_penalty(np.ones((4, 4))) == pytest.approx(0.001 * math.log(4) / 2)
    assert word_penalty(Csr((4, 4))) == math.log(2)


def test_a_passage_that_is_just_familiar_enough_has_its_topic():
    totals, ones = np.array([20, 20 - 2**-13, 20 - 2**-12]), np.ones(3)
    assert on_a_subject(totals, 10 * ones, 2 * ones, np.arange(3)).tolist() == [True, True, False]


def test_a_lucky_passage_must_make_up_for_a_hundred_words_of_its_documents_mean():
    totals, words = np.array([100.0, -1100, 99, -1099]), np.array([10.0, 990, 10, 990])
    assert on_a_subject(totals, words, np.zeros(4), np.array([0, 0, 1, 1])).tolist() == [True, False, False, False]


def test_a_guided_topic_needs_words_and_a_score_above_zero():
    guide = Guide(SimpleNamespace(of=lambda *_: None), lambda _: np.array([[1], [0], [1]]), None, None)
    assert guide.accepts(Csr(np.array([[1], [1], [0]])), None).ravel().tolist() == [True, False, False]


def test_a_degree_at_the_threshold_is_a_claim():
    out = STORED / "format-2" / "guided"
    model, documents = segspark.load(out / "model"), documents_of(out)

    def passages(threshold):
        # The likest passage of a member has a degree of exactly 1.
        with patch("segspark.pipeline.topics.CLAIMED", threshold):
            return model.assign(documents, engine="local").passages

    assert passages(1.0).equals(passages(1 - 1e-15))


def test_a_topic_that_just_claims_a_passage_goes_before_a_liker_one_that_does_not():
    out = STORED / "format-2" / "guided"

    def claims(_, guide, passages, space):
        count = len(passages.segment)
        degrees = Csr(np.tile([CLAIMED / 2, CLAIMED, 0, 0], (count, 1)))
        return Claims(degrees, np.tile([1.0, 0], count), np.zeros(2 * count))

    with patch("segspark.pipeline.topics.TopicsPart._claims", claims):
        passages = segspark.load(out / "model").assign(documents_of(out)[:3], engine="local").passages
    assert set(passages["topic"].dropna()) == {1}


def test_an_edited_topic_has_a_path_if_it_stands_in_the_tree():
    def path(sources, *others):
        step = EditStep(tuple(topic.id for topic in sources), (Topic(9, "1"),))
        return Edits((step,)).shown([*sources, *others])[-1].path

    assert path([Topic(0, "0")], Topic(1, "1")) == "01"
    assert path([Topic(0, "")]) == "1"
    assert path([Topic(0, "")], Topic(1, "")) == path([Topic(0, "0"), Topic(1, guided=True)]) == ""


def test_a_name_goes_before_a_label():
    assert (Topic(0, label="label", name="name").title, Topic(0, label="label").title) == ("name", "label")


def block(*texts):
    table = pa.Table.from_pylist([{"doc_id": str(n), "text": text} for n, text in enumerate(texts)], DOCUMENTS)
    return Documents(table, REJECTED.empty_table())


def test_a_paragraph_without_words_joins_the_next():
    parsed = parse(block("Cats purr.\n\n* * *\n\nDogs bark."), Segmenting(segmenter="paragraphs"), 2)
    assert parsed.pieces.starts.tolist() == [0, 12]


def test_only_a_document_with_headings_has_its_shared_topics_cut_again():
    out = STORED / "format-2" / "subjects"
    text = documents_of(out)["text"][0]
    with patch("segspark.pipeline.segments.by_topics", wraps=by_topics) as cut_again:
        segspark.load(out / "model").assign([text, f"# Opening\n{text}"], engine="local")
    assert cut_again.call_count == 1


def test_a_method_without_lsa_has_no_space_of_its_own():
    text = documents_of(STORED / "format-2" / "c99")["text"][0]
    with patch("segspark.pipeline.segments.own_space") as own_space:
        assert len(segspark.segment([text], method="c99", lsa_scope="document", engine="local").segments) > 1
    own_space.assert_not_called()


def test_a_gain_at_the_threshold_is_not_unusually_high():
    with patch.multiple("segspark.segmenters.divisive", _DEVIATIONS=0, _SMOOTHING=np.ones(3)):
        assert gradient(np.array([0.0, 3, 5, 6])) == 1


def test_texttiling_keeps_cuts_three_sentences_apart():
    assert _apart(np.array([5, 7, 3, 8, 2])).tolist() == [5, 8, 2]


def test_as_many_segments_as_sentences_or_more_make_each_its_own():
    counts = Csr(np.eye(4, dtype=np.int32))
    for method in ("even", "random", "c99", "texttiling", "bayesian"):
        assert [boundaries(counts, Segmenting(segmenter=method), n).tolist() for n in (4, 9)] == [[1, 2, 3]] * 2


def test_text_is_rarer_if_under_half_as_many_documents_repeat_it_and_at_first_if_none_did():
    def is_boilerplate(version, repeats):
        pieces = SimpleNamespace(bounds=np.array([0, 2]), words=np.array([10, 10]))
        return TermsPart._boilerplate(SimpleNamespace(version=version, documents=1000), pieces, np.array(repeats))[0]

    assert [is_boilerplate(1, [9, other]) for other in (1, 2)] == [True, False]
    assert [is_boilerplate(2, [9, other]) for other in (4, 5)] == [True, False]


def test_a_cut_inside_a_paragraph_that_fits_is_unappealing_and_the_first_models_have_no_such_rule():
    documents = block("Cats purr. Cats nap.\n\nDogs bark. Dogs dig.")
    settings = Segmenting(segmenter="bayesian", max_words=20)
    assert parse(documents, settings, 2).constraints.appeal[1:].tolist() == [-1, 0.5, -1]
    assert parse(documents, Segmenting(), 1).constraints is None
    assert parse(documents, Segmenting(segmenter="paragraphs", max_words=20), 1).constraints is None


def test_a_model_asks_for_its_number_of_segments_or_for_none():
    pieces = parse(block("Cats purr. Dogs dig."), Segmenting(), 2).pieces
    assert [pieces.counts_asked(Segmenting(segments=count)).tolist() for count in (3, None)] == [[3], [0]]


def test_text_is_trimmed_and_one_that_is_all_markup_is_one_piece():
    assert Splitter(" a ", []).whole() == [(1, 2)]
    for blank in (Splitter("<p>", []), FirstSplitter("   ")):
        assert blank.whole() == blank.paragraphs() == blank.sentences(0, 3) == [(0, 3)]


def test_a_blank_line_ends_a_sentence_and_a_line_break_does_not():
    breaks = {"\n": 1, "\r": 1, "\r\n": 1, "\n\n": 2, "\r\r": 2, "\r\n\r\n": 2, "\u2029": 2, "\n\u2029": 2}
    assert {mark: len(sentence_spans(f"One two{mark}three four")) for mark in breaks} == breaks
    assert len(sentence_spans("One two\u2029three four", lines=True)) == 2


def test_an_ordinal_has_decimal_digits_right_before_its_full_stop():
    assert [len(sentence_spans(f"Er kam am {day}. Tag")) for day in ("3", "3\n", "²")] == [1, 2, 2]


def test_a_closing_heading_stays_with_the_last_words_that_fit():
    text = "one two three four\n\n# Five"
    assert Splitter(text, markdown_headings(text), most=3).sentences(0, len(text)) == [(0, 13), (14, len(text))]


def test_the_last_character_of_a_link_is_masked():
    assert masked("www.a.b./ www.a.b?= www.a.b.#") == "///////// ///////// /////////"


def test_combining_marks_are_sorted_in_runs_of_128():
    for mark in "\u0301\uff9e\uff9f":
        assert [normalized(mark * run + "\u0334").index("\u0334") for run in (127, 128)] == [0, 128]


def test_a_space_keeps_directions_down_to_a_billionth_of_the_strongest():
    kept = [len(fit_lsa(Csr(np.diag([1, math.sqrt(square)])), 2, 0)[1]) for square in (1.05e-9, 0.95e-9)]
    assert kept == [2, 1]
    with patch("numpy.linalg.eigh", return_value=(np.array([1e-9, 1]), np.eye(2))):
        assert len(fit_lsa(Csr(np.eye(2)), 2, 0)[1]) == 1


def test_opening_scores_hold_to_the_last_bit():
    counts = Csr(np.arange(600).reshape(60, 10) ** 2 % 23 < 4, dtype=np.float32)
    assert np.abs(opening_scores(counts)).sum() * 2**20 == 54_426_615  # from release 23c2805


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
    assert sentences(1, words=3, evenness=1).priced(np.zeros((2, 2)), 1)[0, 1] == -round(math.log(3) * 2**16) / 2**16


def test_a_heading_weighs_more_over_a_chapter_and_among_large_segments():
    assert heading_appeal(np.array([1, 2, 3])).tolist() == [3, 2, 1.5]
    assert sentences(80, headings=[1]).sensible(2).appeal[1] == 4


def test_a_cut_moves_by_three_sentences_to_a_heading_and_no_further():
    moved = [sentences(12, headings=[5]).attracted(np.array([cut]))[0] for cut in (1, 2, 8, 9)]
    assert moved == [1, 5, 5, 9]


def test_an_opening_weighs_a_sixteenth_against_the_topics():
    def cuts(lead):
        scores = np.array([[20, 0], [0, lead], [0, 20]], np.float32)
        with patch("segspark.segmenters.methods.opening_scores", return_value=np.array([0, 0, 1])):
            return by_topics(Csr((3, 1)), scores, sentences(3)).tolist()

    assert (cuts(0.061), cuts(0.064)) == ([2], [1])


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


def test_a_cut_that_two_windows_find_counts_once_and_the_last_window_ends_the_search():
    assert windows(10, [4, 6])[0] == [4, 6, 8]
    assert [call[0] for call in windows(10, [3, 6], least=10)[1]] == [0, 6]


def test_only_a_full_window_drops_a_minimum_of_over_a_quarter_of_it():
    assert [call[3] for call in windows(10, [6], least=20)[1]] == [20, 20]
    assert [call[3] for call in windows(10, [6], least=21)[1]] == [0, 21]


def test_a_count_starts_from_the_middle_if_no_window_was_cut():
    assert windows(20, [], count=2) == ([7], [*windows(20, [])[1], (6, 8, 2, 0), (0, 2, 2, 0)])


def test_cuts_are_thinned_to_every_second_if_over_half_the_sentences_have_one():
    assert windows(10, [1, 3, 4], count=3)[0] == [1, 3]  # of 1, 3, 4, 5 and 6
    assert windows(10, [1, 2, 3, 4], count=3)[0] == [1, 3]  # of 1 to 6
