"""PDF: the lines that are placed on its pages, and the pages that are only pictures."""

import math
import re
import threading
import unicodedata
from collections.abc import Iterator
from contextlib import closing
from ctypes import c_float
from itertools import groupby
from typing import Any

from segspark.blocks.rejections import Rejection
from segspark.read import limits
from segspark.read.formats.pdf.furniture import main_turns, without_furniture
from segspark.read.formats.pdf.reflow import Line, reflow
from segspark.read.records import Article, Damaged, Refused, brief
from segspark.read.streams import File
from segspark.settings.reading import Reading

_LOCK = threading.Lock()  # PDFium is not thread-safe
_GONE = "\uffff"  # holds the place of a character that was taken out
# PDFium marks a hyphen at a line's end with U+FFFE or U+0002, and gives no line end after it.
_LINE = re.compile(r"[^\s\ufffe\x02][^\r\n\ufffe\x02]*[\ufffe\x02]?")
_LIGATURES = {"ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl", "ﬅ": "st", "ﬆ": "st"}
_SPELLING = str.maketrans({**dict.fromkeys(map(chr, range(32)), " "), **_LIGATURES, "\ufffe": "-", "\x02": "-"})
_NO_TITLE = re.compile(r"\(?(untitled|anonymous|unknown)\)?|Microsoft Word - .*|.*\.(docx?|dvi|pdf|tex|indd)", re.I)
_SPELLING[ord(_GONE)] = ""
_ACCENTS = {"`": "\u0300", "^": "\u0302", "ˆ": "\u0302", "~": "\u0303", "ˇ": "\u030c", "ˉ": "\u0304"}
_ACCENTS |= {accent: unicodedata.normalize("NFKD", accent)[1] for accent in "´¨¯¸˘˙˚˛˜˝"}
_ACCENT = re.compile(f"[{re.escape(''.join(_ACCENTS))}]")
_DOTTED = {"ı": "i", "ȷ": "j"}
_END_NUMBERS = (
    re.compile(r"(?P<number>\d{1,5})(?: +(?P<rest>\S.*))?"),
    re.compile(r"(?P<rest>.*\S) +(?P<number>\d{1,5})"),
)
_SKEW = 0.12  # of a quarter turn
# A picture of a whole page that has fewer characters than this beside it is a scan, with at most a stamp.
_STAMP_CHARACTERS = 400

Box = tuple[float, float, float, float]


def read_pdf(file: File, reading: Reading) -> Article:
    import pypdfium2 as pdfium

    data = file.whole()
    try:
        with _LOCK, closing(pdfium.PdfDocument(data)) as document:
            pages = without_furniture(list(_pages(document)))
            scans = [number for number, lines in enumerate(pages, 1) if _is_scan(document, number - 1, lines)]
            title = document.get_metadata_value("Title").strip()
    except pdfium.PdfiumError as error:
        if re.search("password|security", str(error), re.IGNORECASE):
            raise Refused("encrypted PDF", "save a copy without the password") from None
        raise Damaged("damaged PDF file", brief(error, 120)) from None
    text = reflow(pages)
    if not any(map(str.isalpha, text)):
        raise Refused("scanned PDF", "its pages hold no text; run OCR on it first")
    which = f"{len(scans):,} of {len(pages):,} ({brief(', '.join(map(str, scans)))})"
    lost = Rejection("scanned pages", f"{which} hold a picture and next to no text; run OCR on the file")
    return Article(text, title if title and not _NO_TITLE.fullmatch(title) else None, losses=[lost] if scans else [])


def _is_scan(document: Any, index: int, lines: list[Line]) -> bool:
    from pypdfium2 import raw

    if (characters := sum(len(line.text) for line in lines)) >= _STAMP_CHARACTERS:
        return False
    with closing(document[index]) as page:
        areas, outer = {}, None
        for each in page.get_objects():
            # The bounds of what lies inside a form are not the page's.
            outer = each if each.level == 0 else outer
            if each.type == raw.FPDF_PAGEOBJ_IMAGE and outer is not None:
                left, bottom, right, top = bounds = [c_float() for _ in range(4)]
                raw.FPDFPageObj_GetBounds(outer, *bounds)
                areas[outer] = (right.value - left.value) * (top.value - bottom.value)
        covered = min(1.0, sum(areas.values()) / max(1.0, math.prod(page.get_size())))
    return covered > 0.1 and characters < covered * _STAMP_CHARACTERS


def _pages(document: Any) -> Iterator[list[Line]]:
    size = 0
    for page in document:
        with closing(page):
            lines = _page_lines(page)
            # PDFium orders text as the page is shown, so a page that is shown on its side is turned and read again.
            if lines and (rotation := 90 * main_turns(lines)) != page.get_rotation():
                page.set_rotation(rotation)
                lines = _page_lines(page)
        size += sum(len(line.text) for line in lines)
        if size > limits.DOCUMENT_BYTES:
            raise limits.too_large("the text", limits.DOCUMENT_BYTES)
        yield lines


def _page_lines(page: Any) -> list[Line]:
    with closing(page.get_textpage()) as characters:
        if characters.count_chars() > limits.DOCUMENT_BYTES:
            raise limits.too_large("the text", limits.DOCUMENT_BYTES)
        return list(_lines(characters))


def _lines(characters: Any) -> Iterator[Line]:
    """Without those that run at a slant, as watermarks do."""
    text = _with_accents(_text(characters), characters)
    for match in _LINE.finditer(text):
        for turns, start, stop in _directions(characters, text, match.start(), match.start() + len(match[0].rstrip())):
            if turns is not None and (line := _line(characters, text, start, stop, turns)).text:
                ends = text[start].isdigit() or text[stop - 1].isdigit()
                yield line._replace(numbered=tuple(_numbered(characters, text, start, stop, turns))) if ends else line


def _numbered(characters: Any, text: str, start: int, stop: int, turns: int) -> Iterator[tuple[Line, Line | None]]:
    for end in filter(None, (pattern.fullmatch(text, start, stop) for pattern in _END_NUMBERS)):
        rest = _line(characters, text, end.start("rest"), end.end("rest"), turns) if end["rest"] else None
        yield (
            _line(characters, text, end.start("number"), end.end("number"), turns),
            rest if rest and rest.text else None,
        )


def _directions(characters: Any, text: str, start: int, stop: int) -> Iterator[tuple[int | None, int, int]]:
    """The runs of a line that have one direction. PDFium may join a stamp to a line that it crosses."""
    if (turns := _turns(characters, start)) == _turns(characters, stop - 1):
        yield turns, start, stop
        return
    drawn = (index for index in range(start, stop) if not text[index].isspace() and text[index] != _GONE)
    for turns, run in groupby(drawn, lambda index: _turns(characters, index)):
        indices = list(run)
        yield turns, indices[0], indices[-1] + 1


def _turns(characters: Any, index: int) -> int | None:
    """Quarter turns of a character's baseline, or None for a slant. PDFium's own angle takes italics for one."""
    from pypdfium2 import raw

    raw.FPDFText_GetMatrix(characters, index, matrix := raw.FS_MATRIX())
    turns = math.atan2(matrix.b, matrix.a) / (math.pi / 2)
    return round(turns) % 4 if abs(turns - round(turns)) < _SKEW else None


def _line(characters: Any, text: str, start: int, stop: int, turns: int) -> Line:
    middle = (start + stop - 1) // 2
    middle -= middle > start and text[middle] in (" ", _GONE)  # a blank that PDFium adds has no size
    boxes = [_box(characters, index, turns) for index in (start, middle, stop - 1)]
    # The median, since a line may start or end with a footnote's mark.
    bottom = sorted(box[1] for box in boxes)[1]
    height = sorted(box[3] - box[1] for box in boxes)[1]
    words = text[start:stop].encode("utf-16", "surrogatepass").decode("utf-16", "replace").translate(_SPELLING).split()
    spelled = unicodedata.normalize("NFC", " ".join(words))
    return Line(spelled, min(box[0] for box in boxes), max(box[2] for box in boxes), bottom, height, turns)


def _box(characters: Any, index: int, turns: int = 0) -> Box:
    left, bottom, right, top = characters.get_charbox(index, loose=True)
    for _ in range(turns):
        left, bottom, right, top = bottom, -right, top, -left
    return left, bottom, right, top


def _with_accents(text: str, characters: Any) -> str:
    """TeX draws an accent and its letter as two characters in one place. Positions in the text stay as they were."""
    if not _ACCENT.search(text):
        return text
    codes = list(text)
    for at in (found.start() for found in _ACCENT.finditer(text)):
        turns = _turns(characters, at) or 0
        left, bottom, right, top = _box(characters, at, turns)
        for step in (1, -1):
            letter = _neighbour(text, at, step)
            if letter is None or not codes[letter].isalpha() or codes[letter] in _ACCENTS:
                continue
            box = _box(characters, letter, turns)
            if box[0] < (left + right) / 2 < box[2] and box[1] < (bottom + top) / 2 < box[3]:
                first, last = sorted((at, letter))
                base = _DOTTED.get(codes[letter], codes[letter])
                codes[first : last + 1] = [base, *_GONE * (last - first - 1), _ACCENTS[text[at]]]
                # PDFium measures from the accent, and so may see a gap between letters that touch.
                if (other := _neighbour(text, at, -step)) is not None:
                    beside = _box(characters, other, turns)
                    if abs(box[0] - beside[2] if step == 1 else beside[0] - box[2]) < (top - bottom) / 10:
                        codes[min(at, other) + 1 : max(at, other)] = _GONE * (abs(at - other) - 1)
                break
    return "".join(codes)


def _neighbour(text: str, index: int, step: int) -> int | None:
    """The nearest character on one side, past a blank or a line end."""
    near = (index + step * distance for distance in (1, 2, 3))
    return next((other for other in near if 0 <= other < len(text) and not text[other].isspace()), None)


def _text(characters: Any) -> str:
    """One code for each of PDFium's characters, so that a position in the text finds its box."""
    from pypdfium2 import raw

    count = characters.count_chars()
    text = characters.get_text_range(0, count)
    if len(text) == count:
        return text
    return "".join(chr(min(raw.FPDFText_GetUnicode(characters, i), 0x10FFFF) or 32) for i in range(count))
