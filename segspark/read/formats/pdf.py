"""PDF: from lines placed on pages to paragraphs. Running headers go, and words broken at line ends are joined."""

import re
import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from itertools import chain, pairwise
from statistics import median
from typing import Any, NamedTuple

from segspark.read import limits
from segspark.read.records import Article, Refused, brief
from segspark.read.streams import File
from segspark.settings.reading import Reading

_LOCK = threading.Lock()  # PDFium is not thread-safe
# PDFium marks a hyphen at a line's end with U+FFFE or U+0002, and gives no line end after it.
_LINE = re.compile(r"[^\s\ufffe\x02][^\r\n\ufffe\x02]*[\ufffe\x02]?")
_LIGATURES = {"ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl", "ﬅ": "st", "ﬆ": "st"}
_SPELLING = str.maketrans({**dict.fromkeys(map(chr, range(32)), " "), **_LIGATURES, "\ufffe": "-", "\x02": "-"})
_NO_TITLE = re.compile(r"\(?(untitled|anonymous|unknown)\)?|Microsoft Word - .*|.*\.(docx?|dvi|pdf|tex|indd)", re.I)
_EDGE_LINES = 3
_NUMBER = re.compile(r"\d+")
_PAGE_NUMBER = re.compile(r"[-–—\s]*(page )?(#|[ivx]{1,6})( ?(/|of) ?#)?[-–—\s]*")
_WORD = re.compile(r"\w+(?:-\w+)*")
_SENTENCE_END = re.compile(r"[.!?:。！？][\"'”’)\]]*$")
_UNSPACED = re.compile("[\u0e00-\u0e7f\u3000-\u30ff\u3400-\u9fff\uff00-\uffef]")


class Line(NamedTuple):
    """In points, from the page's lower left corner."""

    text: str
    left: float
    right: float
    bottom: float
    height: float


def read_pdf(file: File, reading: Reading) -> Article:
    import pypdfium2 as pdfium

    data = file.whole()
    try:
        with _LOCK, closing(pdfium.PdfDocument(data)) as document:
            pages = list(_pages(document))
            title = document.get_metadata_value("Title").strip()
    except pdfium.PdfiumError as error:
        if re.search("password|security", str(error), re.IGNORECASE):
            raise Refused("encrypted PDF: save a copy without the password") from None
        raise Refused(f"damaged PDF file: {brief(error, 120)}") from None
    text = _reflow(pages)
    if not any(map(str.isalpha, text)):
        raise Refused("scanned PDF: its pages hold no text; run OCR on it first")
    return Article(text, title if title and not _NO_TITLE.fullmatch(title) else None)


def _pages(document: Any) -> Iterator[list[Line]]:
    size = 0
    for page in document:
        with closing(page), closing(page.get_textpage()) as characters:
            size += characters.count_chars()
            if size > limits.DOCUMENT_BYTES:
                raise limits.too_large("the text", limits.DOCUMENT_BYTES)
            yield list(_lines(characters))


def _lines(characters: Any) -> Iterator[Line]:
    for match in _LINE.finditer(_text(characters)):
        text = match[0].rstrip()
        first, last = match.start(), match.start() + len(text) - 1
        boxes = [characters.get_charbox(index, loose=True) for index in (first, (first + last) // 2, last)]
        # The median, since a line may start or end with a footnote's mark.
        bottom = sorted(box[1] for box in boxes)[1]
        height = sorted(box[3] - box[1] for box in boxes)[1]
        text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace").translate(_SPELLING)
        if words := text.split():
            yield Line(" ".join(words), min(box[0] for box in boxes), max(box[2] for box in boxes), bottom, height)


def _text(characters: Any) -> str:
    """One code for each of PDFium's characters, so that a position in the text finds its box."""
    from pypdfium2 import raw

    count = characters.count_chars()
    text = characters.get_text_range(0, count)
    if len(text) == count:
        return text
    return "".join(chr(min(raw.FPDFText_GetUnicode(characters, i), 0x10FFFF) or 32) for i in range(count))


def _reflow(pages: list[list[Line]]) -> str:
    pages = _without_running_lines(pages)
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
