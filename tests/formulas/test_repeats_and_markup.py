import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from segspark.text.boilerplate import min_hashes
from segspark.text.masking import masked
from segspark.text.paragraphs import paragraph_spans
from segspark.text.words import words


def matching_bands(text, other):
    keys = min_hashes(np.concatenate([text, other]), np.array([0, len(text), len(text) + len(other)]))
    return (keys[0] == keys[1]).sum()


@pytest.mark.parametrize("seed", range(20))
def test_an_edited_copy_shares_its_fingerprints_and_a_shared_opening_does_not(seed):
    text, other = np.random.default_rng(seed).integers(2**32, size=(2, 100), dtype=np.uint32)
    place = np.arange(100)
    assert matching_bands(text, np.where(place == 30, other, text)) >= 3
    assert matching_bands(text, np.where(place < 50, text, other)) == 0
    assert matching_bands(text, np.where(place < 70, text, other)) < 3


@given(st.lists(st.integers(0, 30), min_size=1, max_size=6))
def test_fingerprints_depend_on_the_text_alone(sizes):
    bounds = np.cumsum([0, *sizes])
    hashes = np.random.default_rng(0).integers(2**32, size=bounds[-1], dtype=np.uint32)
    for keys, start, size in zip(min_hashes(hashes, bounds), bounds, sizes, strict=False):
        assert keys.tolist() == min_hashes(hashes[start : start + size], np.array([0, size]))[0].tolist()
        assert keys.all() == (size >= 3)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('<P style="color: red"><span\nlang=en>Tides</span>&nbsp;<o:p></o:p>turn<br/></P>', "tides turn"),
        ("<style>p { color: red }</style><!-- a <b> note -->Tides<script>if (a<b) go()</script>", "tides"),
        ("caf&eacute; &amp; cr&#232;me &lt;div class=&quot;menu&quot;&gt;", "café crème"),
        (
            "Read https://example.org/a?utm_source=feed, www.example.org/tides or [this](notes/tides.md).",
            "read or this",
        ),
        ("Ask info@example.org now", "ask info now"),
        ("if low<high and high>top, R&D; costs <5 or >10", "if low high and high top costs or"),
    ],
)
def test_markup_and_links_are_not_words(text, expected):
    assert len(masked(text)) == len(text)
    assert " ".join(words(masked(text))) == expected


def test_block_tags_part_paragraphs():
    text = "<div><p>One <b>tide</b> turns.</p><p>Two<br>lines.<br><br>Three.</p></div>"
    found = [text[start:end] for start, end in paragraph_spans(masked(text))]
    assert found == ["One <b>tide</b> turns.", "Two<br>lines.", "Three."]


@pytest.mark.parametrize(
    "filler", ["<", "<a ", "<a b=", "<!--", "<style>", "&", "www.", "http://", "@a", "](", " ", "?"]
)
def test_unclosed_markup_is_masked_without_backtracking(filler):
    for opening in ("", "<a ", "http://"):
        text = opening + filler * 50_000
        assert len(masked(text)) == len(text)
