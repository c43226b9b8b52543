"""PDF: the lines of text on each page, and where they stand."""

import re
import threading
from collections.abc import Iterator
from contextlib import closing
from typing import Any

import pypdfium2 as pdfium

from segspark.read import limits
from segspark.read.formats.layout import Line, reflow
from segspark.read.records import Article, Refused, brief
from segspark.read.streams import File
from segspark.settings.reading import Reading

_LOCK = threading.Lock()  # PDFium is not thread-safe
# PDFium marks a hyphen at a line's end with U+FFFE or U+0002, and gives no line end after it.
_LINE = re.compile(r"[^\s\ufffe\x02][^\r\n\ufffe\x02]*[\ufffe\x02]?")
_LIGATURES = {"ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl", "ﬅ": "st", "ﬆ": "st"}
_SPELLING = str.maketrans({**dict.fromkeys(map(chr, range(32)), " "), **_LIGATURES, "\ufffe": "-", "\x02": "-"})
_NO_TITLE = re.compile(r"\(?(untitled|anonymous|unknown)\)?|Microsoft Word - .*|.*\.(docx?|dvi|pdf|tex|indd)", re.I)


def article(file: File, reading: Reading) -> Article:
    data = file.whole()
    try:
        with _LOCK, closing(pdfium.PdfDocument(data)) as document:
            pages = list(_pages(document))
            title = document.get_metadata_value("Title").strip()
    except pdfium.PdfiumError as error:
        if re.search("password|security", str(error), re.IGNORECASE):
            raise Refused("encrypted PDF: save a copy without the password") from None
        raise Refused(f"damaged PDF file: {brief(error, 120)}") from None
    text = reflow(pages)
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
    count = characters.count_chars()
    text = characters.get_text_range(0, count)
    if len(text) == count:
        return text
    return "".join(chr(min(pdfium.raw.FPDFText_GetUnicode(characters, i), 0x10FFFF) or 32) for i in range(count))
