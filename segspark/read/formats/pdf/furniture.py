"""What is on a page but is no part of its text: running headers, page and line numbers, watermarks and stamps."""

import re
from collections import Counter
from itertools import chain, pairwise

from segspark.read.formats.pdf.reflow import Line

_EDGE_LINES = 3
_NUMBER = re.compile(r"\d+")
_PAGE_NUMBER = re.compile(r"[-–—\s]*(page )?(#|[ivx]{1,6})( ?(/|of) ?#)?[-–—\s]*")
_MOST_STAMPS = 3


def without_furniture(pages: list[list[Line]]) -> list[list[Line]]:
    pages = _without_line_numbers([_without_watermarks(_without_sideways_stamps(page)) for page in pages])
    return _without_repeated_stamps(_without_running_lines(pages))


def main_turns(page: list[Line]) -> int:
    """The direction of most of a page's text."""
    return max(range(4), key=lambda turns: sum(len(line.text) for line in page if line.turns == turns))


def _without_sideways_stamps(page: list[Line]) -> list[Line]:
    """Those in a side margin, as on a preprint. Sideways lines among the text, as in a table's header, stay."""
    if len({line.turns for line in page}) < 2:
        return page
    turns = main_turns(page)
    upright = [line for line in page if line.turns == turns]
    left, right = min(line.left for line in upright), max(line.right for line in upright)

    def in_margin(line: Line) -> bool:
        across = (line.bottom + line.height / 2) * {1: -1, 3: 1}.get((line.turns - turns) % 4, 0)
        return (line.turns - turns) % 2 == 1 and not left <= across <= right

    stamps = list(filter(in_margin, page))
    return [line for line in page if line not in stamps] if len(stamps) <= _MOST_STAMPS else page


def _without_watermarks(page: list[Line]) -> list[Line]:
    """Words that are printed large across lines of text."""
    if not page:
        return page
    usual = sorted(line.height for line in page)[(len(page) - 1) // 2]

    def covers(large: Line, line: Line) -> bool:
        shared = min(large.right, line.right) - max(large.left, line.left)
        within = large.bottom < line.bottom and line.bottom + line.height < large.bottom + large.height
        return within and line.turns == large.turns and shared > 2 * large.height

    large = [line for line in page if line.height > 2 * usual and line.text[:3].isalpha()][:_MOST_STAMPS]
    marks = [line for line in large if sum(covers(line, other) for other in page) > 1]
    return [line for line in page if line not in marks] if marks else page


def _without_repeated_stamps(pages: list[list[Line]]) -> list[list[Line]]:
    """The same words at the same place on most pages, unless they line up with others, as a table's header does."""

    def key(line: Line) -> tuple[str, int, int]:
        return line.text, round(line.left), round(line.bottom)

    def apart(page: list[Line]) -> set[tuple[str, int, int]]:
        lefts = Counter(round(line.left) for line in page)
        return {key(line) for line in page if lefts[round(line.left)] == 1}

    counts = Counter(chain.from_iterable(map(apart, pages)))
    stamps = {found for found, count in counts.items() if count > max(1, len(pages) / 2)}
    if not stamps or len(stamps) > _MOST_STAMPS:  # so many are the fields of a form
        return pages
    return [[line for line in page if key(line) not in stamps] for page in pages]


def _without_line_numbers(pages: list[list[Line]]) -> list[list[Line]]:
    """They stand in a margin, and count every line, or every fifth or tenth, of the pages that have them."""
    found = list(map(_margin_numbers, pages))
    steps = Counter(b - a for page in found for a, b in pairwise(sorted(number for number, _ in page.values())))
    step, times = steps.most_common(1)[0] if steps else (0, 0)
    numbers = sum(map(len, found))
    lines = sum(len(page) for page, some in zip(pages, found, strict=True) if some)
    if step not in (1, 5, 10) or 3 * times < 2 * steps.total() or numbers < 3 or 3 * step * numbers < lines:
        return pages
    rests = (
        [some[line][1] if line in some else line for line in page] for page, some in zip(pages, found, strict=True)
    )
    return [list(filter(None, page)) for page in rests]


def _margin_numbers(page: list[Line]) -> dict[Line, tuple[int, Line | None]]:
    """The lines with a number to the left or right of nearly all text, each as that number and the rest."""
    texts = [[rest for _, rest in line.numbered if rest] or [line] for line in page if not line.text.isdecimal()]
    if not texts or not any(line.numbered for line in page):
        return {}
    # A running header may reach into the margin.
    spare = (len(texts) + 5) // 10
    left = sorted(max(text.left for text in ways) for ways in texts)[spare]
    right = sorted(min(text.right for text in ways) for ways in texts)[-1 - spare]
    return {
        line: (int(number.text), rest)
        for line in page
        for number, rest in line.numbered
        if number.right < left - number.height / 4 or number.left > right + number.height / 4
    }


def _without_running_lines(pages: list[list[Line]]) -> list[list[Line]]:
    """A running line is at the top or bottom, and on many pages at the same height, its numbers apart."""

    def key(line: Line) -> tuple[str, int]:
        return _NUMBER.sub("#", line.text.lower()), round(line.bottom / 4)

    edges = [_edges(page) for page in pages]
    counts = Counter(found for lines in edges for found in set(map(key, lines)))
    # Three pages are enough in a long book, whose headers change with the chapter.
    often = 2 if len(pages) < 6 else 3

    def running(line: Line) -> bool:
        return counts[key(line)] >= often or _PAGE_NUMBER.fullmatch(key(line)[0]) is not None

    dropped = [set(filter(running, lines)) for lines in edges]
    return [[line for line in page if line not in lines] for page, lines in zip(pages, dropped, strict=True)]


def _edges(page: list[Line]) -> list[Line]:
    """The few lines at the top and at the bottom that a gap sets off from the rest."""
    ordered = sorted(page, key=lambda line: line.bottom)
    if len(ordered) == 1:
        return ordered
    edges: list[Line] = []
    for lines in (ordered, ordered[::-1]):
        pairs = enumerate(pairwise(lines[: _EDGE_LINES + 1]), 1)
        gaps = [n for n, (outer, inner) in pairs if abs(outer.bottom - inner.bottom) > 1.6 * inner.height]
        edges += lines[: max(gaps, default=0)]
    return edges
