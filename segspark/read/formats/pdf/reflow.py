"""From lines placed on pages to paragraphs. Words broken at line ends are joined."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import chain, pairwise
from statistics import median
from typing import NamedTuple

_WORD = re.compile(r"\w+(?:-\w+)*")
_SENTENCE_END = re.compile(r"[.!?:。！？][\"'”’)\]]*$")
_UNSPACED = re.compile("[\u0e00-\u0e7f\u3000-\u30ff\u3400-\u9fff\uff00-\uffef]")


class Line(NamedTuple):
    """In points, on the page as it is held for the line to be upright, which takes `turns` quarter turns.

    `numbered` has the line as a number and the rest, for each of its ends that is a number.
    """

    text: str
    left: float
    right: float
    bottom: float
    height: float
    turns: int = 0
    numbered: "tuple[tuple[Line, Line | None], ...]" = ()


def reflow(pages: list[list[Line]]) -> str:
    steps = [
        (above.bottom - below.bottom) / below.height
        for page in pages
        for above, below in pairwise(page)
        if above.bottom - below.bottom > below.height / 2 > 0
    ]
    # The lower quartile, because in a text of short paragraphs most steps cross a paragraph's end.
    spacing = sorted(steps)[len(steps) // 4] if steps else 1.0
    words = Counter(word for line in chain.from_iterable(pages) for word in _WORD.findall(line.text.lower()))
    return "\n\n".join(_join(lines, words) for lines in _paragraphs(pages, spacing))


def _paragraphs(pages: list[list[Line]], spacing: float) -> Iterator[list[str]]:
    placed = [(number, line) for number, page in enumerate(pages) for line in page]
    if not placed:
        return
    width = median(line.right - line.left for _, line in placed)
    paragraph = [placed[0][1].text]
    for (page, above), (next_page, below) in pairwise(placed):
        if _starts_paragraph(above, below, page != next_page, spacing, width):
            yield paragraph
            paragraph = []
        paragraph.append(below.text)
    yield paragraph


def _starts_paragraph(above: Line, below: Line, new_page: bool, spacing: float, width: float) -> bool:
    height, step = max(above.height, below.height), above.bottom - below.bottom
    if not new_page and abs(step) < height / 2:  # one line, cut at a superscript
        return False
    if min(above.height, below.height) < 0.8 * height:
        return True
    ended = _SENTENCE_END.search(above.text[-8:]) is not None and not below.text[0].islower()
    if new_page or step < 0:  # a new page or column
        return ended
    if step > 1.25 * spacing * height:
        return True
    indented = below.left - above.left > 0.7 * height
    return ended and (indented or above.right - above.left < 0.75 * width)


def _join(lines: list[str], words: Counter[str]) -> str:
    return "".join([*(_ended(above, below, words) for above, below in pairwise(lines)), lines[-1]]).replace("\xad", "")


def _ended(above: str, below: str, words: Counter[str]) -> str:
    """A line with what joins it to the next. A hyphen stays if the document has it in that word elsewhere."""
    if above.endswith("\xad") or (_UNSPACED.match(above[-1]) and _UNSPACED.match(below[0])):
        return above
    if not (above.endswith(("-", "‐")) and above[-2:-1].isalnum()):
        return above + " "
    head, tail = _WORD.findall(above[-80:].lower())[-1], _WORD.match(below.lower())
    if tail is None:
        return above + " "
    hyphenated = words[f"{head}-{tail[0]}"] > words[head + tail[0]]
    broken = above[-2].isalpha() and below[0].isalpha() and above[-2].islower() == below[0].islower()
    return above[:-1] if broken and not hyphenated else above
