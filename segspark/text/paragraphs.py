"""Paragraph spans. A blank line or U+2029 always parts paragraphs; what a line end means is decided per document."""

from collections import Counter
from itertools import accumulate, pairwise
from typing import NamedTuple

from segspark.text.sentences import Offsets, is_closed, sentence_spans

# Text is not wrapped wider than this.
_WIDEST_WRAP = 200
# About as many lines as this, spread over the document, show whether lines are paragraphs.
_SAMPLE_LINES = 200


class _FilledLine(NamedTuple):
    start: int
    end: int
    indent: int
    after_blank: bool


def paragraph_spans(text: str) -> list[Offsets]:
    """The paragraphs, as trimmed, half-open offsets. Text without paragraph marks is one paragraph."""
    raw = text.splitlines(keepends=True)
    starts = list(accumulate(map(len, raw), initial=0))[:-1]
    # Most text has each paragraph on a line between blank ones, and leaves nothing to decide.
    if all(map(str.isspace, raw[1::2])):
        return _trimmed(raw[::2], starts[::2])
    lines = _lines(raw, starts)
    if _one_a_line(text, lines):
        return [(line.start, line.end) for line in lines]
    indented = _indented(text, lines)
    firsts = [i for i, line in enumerate(lines) if line.after_blank or i in indented]
    return [(lines[first].start, lines[stop - 1].end) for first, stop in pairwise([*firsts, len(lines)])]


def _trimmed(raw: list[str], starts: list[int]) -> list[Offsets]:
    """The span of each line that is not blank, without the white space around it."""
    filled = zip(starts, map(str.rstrip, raw), strict=True)
    return [((end := start + len(line)) - len(line.lstrip()), end) for start, line in filled if line]


def _lines(raw: list[str], starts: list[int]) -> list[_FilledLine]:
    filled = [number for number, line in enumerate(raw) if not line.isspace()]
    return [
        _FilledLine(start, end, start - starts[n], n == 0 or raw[n - 1].isspace() or raw[n - 1][-1] == "\u2029")
        for n, (start, end) in zip(filled, _trimmed(raw, starts), strict=True)
    ]


def _one_a_line(text: str, lines: list[_FilledLine]) -> bool:
    """Whether lines that run on into another often hold several whole sentences, as no wrapped line does."""
    joined = [text[line.start : line.end] for line, below in pairwise(lines) if not below.after_blank]
    # A heading says nothing about the line under it, so the last line has a say too.
    joined += [text[line.start : line.end] for line in lines[-1:] if not line.after_blank]
    sample = joined[:: 1 + len(joined) // _SAMPLE_LINES]
    whole = (line for line in sample if len(line) > _WIDEST_WRAP or is_closed(line))
    several = (line for line in whole if len(sentence_spans(line)) > 1)
    total = sum(map(len, sample))
    return any(3 * so_far > total for so_far in accumulate(map(len, several)))


def _indented(text: str, lines: list[_FilledLine]) -> set[int]:
    """The lines that start a paragraph by their indent: none, unless most indents follow the end of a sentence."""
    indents = Counter(line.indent for line in lines)
    margin = min((indent for indent, count in indents.items() if 5 * count >= len(lines)), default=0)
    deeper = [i for i, line in enumerate(lines) if line.indent > margin and not line.after_blank]
    closed = {i for i in deeper if is_closed(text[lines[i - 1].start : lines[i - 1].end])}
    if 2 * len(closed) < len(deeper):
        return set()
    # The later lines of an indented quotation do not start paragraphs.
    return closed | {i for i in deeper if lines[i - 1].indent != lines[i].indent}
