import textwrap
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from segspark.text.paragraphs import paragraph_spans
from segspark.text.sentences import MAX_WORDS, WINDOW_WORDS, sentence_spans

PARAGRAPHS = [
    "The mill stood by the river for two hundred years. Nobody now remembers who built it, or why it faces north.",
    "Barges brought grain from the farms upstream. They went back with flour, salt and the news of the town. "
    "In a dry summer they did not come at all.",
    "When the railway arrived the trade moved east. The wheel was sold for scrap, and the roof fell in soon after.",
]
PIECES = ["word", "Word", "Dr", "U.S", "3", ".", ".", "?", '"', ")", "»", "。", "字", "[1]", " ", " ", "\t", "\xa0"]
messy = st.text() | st.lists(st.sampled_from([*PIECES, "\n", "\n", "\r\n", "\r", "\u2029", "la " * 70])).map("".join)


def pieces(split, text, **options):
    return [text[start:end] for start, end in split(text, **options)]


def wrapped(paragraph, **options):
    return textwrap.fill(paragraph, 50, **options)


@pytest.mark.parametrize(
    "sentences",
    [
        ["Dr. Lee met Mrs. Okafor at noon.", "They talked."],
        ["J. R. Ellis paid $3.50 for it.", "It was worth 2.25."],
        ["She moved to the U.S.", "The U.S. Senate did not notice."],
        ['"Is it late?" he asked.', '"It is."', "(Nobody left.)", "Why not?!"],
        ["See Fig. 2 and Wu et al. (2019), e.g. Table 1.", "The answer was no.", "Then it rained."],
        ["We grew E. coli at 37 degrees.", "mRNA was extracted.", "p53 was not."],
        ["1. Open example.org/a.html in a browser.", "2. Wait... and wait."],
        ["It is old.[1][2]", "It is big."],
        ["we saw dr. lee today.", "she was well."],
        ["It was tokenised .", "so Case does not count ."],
        ["« Il pleut. »", "Nous restons."],
        ["Der Hafenrat tagte am 3. Oktober im Rathaus.", "Die Mole stammt aus dem 19. Jahrhundert."],
        ["Zu seinem 80. Geburtstag kam der 1. FC Köln.", "Im 2. und 3. Stock wurde gefeiert."],
        ["Berlin, 3. April 2020.", "Vom 1. bis 5. Mai ist zu.", "Er kam auf Platz 3.", "Danach ging er."],
        ["Das war 1990.", "Oktober ist kalt.", "Sie nahm die 7.", "Der Bus war voll."],
        ["I am 30.", "Nobody believes it.", "Sales rose by 3.", "April was better."],
        ["Он ушёл.", "Она осталась."],
        ["यह घर है।", "वह पेड़ है।"],
    ],
)
def test_sentences_of_running_text(sentences):
    assert pieces(sentence_spans, " ".join(sentences)) == sentences


def test_unspaced_marks_need_no_space_after_them():
    sentences = ["「雨が降る。」", "本当？", "値は３．５だ。"]
    assert pieces(sentence_spans, "".join(sentences)) == sentences


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r", "\u2028"])
def test_a_blank_line_ends_a_sentence_and_a_line_end_does_not(end):
    assert pieces(sentence_spans, f"Title{end} {end}One{end}line.") == ["Title", f"One{end}line."]


def test_the_paragraph_separator_parts_as_a_blank_line_does():
    for split in (paragraph_spans, sentence_spans):
        assert pieces(split, "The mill\u2029by the\nriver \u2029 is old") == ["The mill", "by the\nriver", "is old"]


def test_each_line_can_be_a_sentence():
    assert pieces(sentence_spans, " One. Two.\r\n\r\nthree \n", lines=True) == ["One. Two.", "three"]


@pytest.mark.parametrize(("word", "size"), [("word ", 5), ("word\n", 5), ("漢字", 2)])
def test_text_without_marks_becomes_windows(word, size):
    assert [start for start, _ in sentence_spans(word * 10 * WINDOW_WORDS)] == [
        i * WINDOW_WORDS * size for i in range(10)
    ]


def test_captions_without_marks_keep_their_lines():
    lines = ["and so we come to the next thing"] * MAX_WORDS
    assert pieces(sentence_spans, "\n".join(lines)) == lines


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r", "\x85", "\u2028"])
@pytest.mark.parametrize(
    "text",
    [
        "\n\n".join(PARAGRAPHS),
        "\n" + "\n\xa0\u3000\n\n".join(PARAGRAPHS) + "\n\n",
        "\n".join(PARAGRAPHS),
        "\n\n".join(map(wrapped, PARAGRAPHS)),
        "\n\n".join(paragraph.replace(". ", ".\n") for paragraph in PARAGRAPHS),
        "\n\n".join(wrapped(paragraph, subsequent_indent="  ") for paragraph in PARAGRAPHS),
        "\n".join(wrapped(paragraph, initial_indent="\t") for paragraph in PARAGRAPHS),
        "\n".join(wrapped(paragraph, initial_indent=" " * 6, subsequent_indent="  ") for paragraph in PARAGRAPHS),
    ],
    ids=["blank", "spaces", "a line each", "wrapped", "sentence lines", "hanging", "indented", "margin"],
)
def test_every_layout_gives_the_same_paragraphs(text, end):
    assert [" ".join(piece.split()) for piece in pieces(paragraph_spans, text.replace("\n", end))] == PARAGRAPHS


def test_a_blank_line_under_the_title_does_not_hide_the_other_paragraphs():
    assert pieces(paragraph_spans, "The mill\n\n" + "\n".join(PARAGRAPHS)) == ["The mill", *PARAGRAPHS]


@pytest.mark.parametrize("layout", [str, wrapped, lambda text: text.replace(". ", ".\n")])
def test_text_without_paragraph_marks_is_one_paragraph(layout):
    text = layout(" ".join(PARAGRAPHS))
    assert paragraph_spans(text) == [(0, len(text))]


@pytest.mark.parametrize("split", [paragraph_spans, sentence_spans, lambda text: sentence_spans(text, lines=True)])
@settings(max_examples=150, deadline=None)
@given(text=messy)
def test_spans_are_trimmed_in_order_and_lose_nothing(split, text):
    spans = split(text)
    assert all(a[1] <= b[0] for a, b in pairwise(spans))
    assert all(piece and piece == piece.strip() for piece in pieces(split, text))
    assert "".join("".join(pieces(split, text)).split()) == "".join(text.split())


@settings(deadline=None)
@given(messy, messy, messy)
def test_a_part_is_split_as_if_it_stood_alone(before, text, after):
    shift = len(before)
    found = sentence_spans(before + text + after, shift, shift + len(text))
    assert found == [(start + shift, end + shift) for start, end in sentence_spans(text)]


@settings(deadline=None)
@given(st.lists(st.sampled_from([*PIECES, "\n", "\n"])).map("".join), st.sampled_from(["\r\n", "\r", "\u2028"]))
def test_line_ends_do_not_change_the_paragraphs(text, end):
    found = pieces(paragraph_spans, text.replace("\n", end))
    assert [piece.replace(end, "\n") for piece in found] == pieces(paragraph_spans, text)


@pytest.mark.parametrize("filler", [" ", "\n", ".", " \n", ". ", "x", '."', "a\n\n"])
def test_long_runs_are_split_without_backtracking(filler):
    text = f"A.{filler * 100_000}B"
    for split in (paragraph_spans, sentence_spans):
        spans = split(text)
        assert (spans[0][0], spans[-1][1]) == (0, len(text))
