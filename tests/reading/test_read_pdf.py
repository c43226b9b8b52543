"""PDF files, drawn here as the programs that make them do."""

import io
from textwrap import wrap

import pytest

from reading_tools import article, from_bytes

pytest.importorskip("pypdfium2")
Canvas = pytest.importorskip("reportlab.pdfgen.canvas").Canvas


def pdf(pages, **options):
    """Each page is its lines from the top; an empty line is a gap."""
    canvas = Canvas(buffer := io.BytesIO(), **options)
    canvas.setTitle("Rivers")
    for number, lines in enumerate(pages, 1):
        canvas.drawString(72, 800, f"Water Review, page {number}")
        for row, line in enumerate(lines):
            canvas.drawString(72 + 20 * line.startswith("\t"), 740 - 14 * row, line.strip())
        canvas.drawString(290, 30, str(number))
        canvas.showPage()
    canvas.save()
    return buffer.getvalue()


def test_pdf_is_reflowed_without_headers_and_hyphens():
    first = [
        "A well-known river carries its sedi-",
        "ment to the sea, as is very well-",
        "known to all who live there.",
    ]
    first += ["", "The second paragraph runs on and", "on until it reaches the end of the"]
    second = ["page, and goes on to the next one.", "\tAn indented line starts a third."]
    assert article("a.pdf", pdf([first, second])) == (
        "Rivers",
        [
            "A well-known river carries its sediment to the sea, as is very well-known to all who live there.",
            "The second paragraph runs on and on until it reaches the end of the page, and goes on to the next one.",
            "An indented line starts a third.",
        ],
    )


def test_pdfs_without_readable_text_say_why():
    files = [pdf([[], []]), pdf([["Words"]], encrypt="password"), b"%PDF-1.4 and no more"]
    assert [from_bytes("a.pdf", data).kinds for data in files] == [
        ["scanned PDF"],
        ["encrypted PDF"],
        ["damaged PDF file"],
    ]


def prose(page):
    return [
        f"The {name} of sheet {page} carries its sediment down to the sea, as is well known to all who live beside "
        f"the {name}, and fish in it, and who have counted {page}2 boats there on a day in the spring of year {page}."
        for name in ("Rhine", "Danube", "Nile")
    ]


def drawn(*pages):
    canvas = Canvas(buffer := io.BytesIO())
    for number, draw in enumerate(pages, 1):
        draw(canvas, number)
        canvas.showPage()
    canvas.save()
    return buffer.getvalue()


def body(canvas, page, beside=lambda row, y: None):
    """Gives the height of each line."""
    heights = []
    for number, paragraph in enumerate(prose(page)):
        for line in wrap(paragraph, 60):
            heights.append(520 - 14 * (len(heights) + number))
            beside(len(heights), heights[-1])
            canvas.drawString(100, heights[-1], line)
    return heights


def turned(degrees, rotation):
    def draw(canvas, page):
        canvas.setPageRotation(rotation)
        canvas.translate(297, 297)
        canvas.rotate(degrees)
        canvas.translate(-297, -297)
        body(canvas, page)

    return draw


def stamped(text, x, y, degrees=0, size=12, first=False):
    def draw(canvas, page):
        if not first:
            body(canvas, page)
        canvas.saveState()
        canvas.translate(x, y)
        canvas.rotate(degrees)
        canvas.setFontSize(size)
        canvas.drawString(0, 0, text)
        canvas.restoreState()
        if first:
            body(canvas, page)

    return draw


def numbered(x, step=1, apart=False):
    def draw(canvas, page):
        def beside(row, y):
            if row % step == 0:
                canvas.drawRightString(x, y, str(row + 15 * (page - 1)))

        heights = body(canvas, page) if apart else body(canvas, page, beside)
        for row, y in enumerate(heights if apart else (), 1):
            beside(row, y)

    return draw


def in_italics(canvas, page):
    canvas.skew(0, 15)
    body(canvas, page)


PAGES = {
    **{f"turned {a} in a page at {b}": [turned(a, b)] for a, b in [(90, 90), (270, 270), (180, 180), (0, 90), (2, 0)]},
    "one page on its side": [body, turned(90, 0), body],
    "in italics": [in_italics],
    "slanted watermark": [stamped("DRAFT COPY", 150, 350, 45, 50)],
    "slanted watermark under the text": [stamped("DRAFT COPY", 150, 520, -30, 50, first=True)],
    "upright watermark": [stamped("CONFIDENTIAL", 100, 440, 0, 50)],
    "stamp in the left margin": [stamped("Preprint 2401.00001 of 3 May", 30, 300, 90)],
    "stamp in the right margin": [stamped("Downloaded on 3 May", 570, 520, 270)],
    "stamp on every page": [stamped("For review only", 460, 450)] * 3,
    "line numbers": [numbered(70)] * 2,
    "line numbers drawn last": [numbered(70, apart=True)],
    "line numbers on the right": [numbered(540)],
    "every fifth line numbered": [numbered(70, 5)] * 2,
}


@pytest.mark.parametrize("name", PAGES)
def test_only_the_text_of_a_page_is_read(name):
    expected = [paragraph for page in range(len(PAGES[name])) for paragraph in prose(page + 1)]
    assert article("a.pdf", drawn(*PAGES[name]))[1] == expected


def test_the_numbers_of_a_list_and_a_sideways_label_stay():
    def draw(canvas, page):
        stamped("Depth", 200, 200, 90)(canvas, page)
        for row in range(1, 13):
            canvas.drawString(100, 190 - 14 * row, f"{row} boat")

    text = " ".join(article("a.pdf", drawn(draw))[1])
    assert "Depth" in text and "1 boat 2 boat 3 boat" in text


@pytest.mark.parametrize("accent_first", [True, False])
def test_an_accent_joins_the_letter_under_it(accent_first):
    accents = {"É": "E´", "é": "e´", "è": "e`", "ü": "u¨", "ç": "c¸", "ê": "eˆ", "ñ": "n˜"}
    text = "École: élèves déçus, Müller, forêt, señor, été but `a` x^2 ~b"

    def draw(canvas, page):
        x = 100
        body(canvas, page)  # on a nearly empty page, PDFium takes a raised accent for a sign of vertical writing
        for character in text:
            letter, accent = accents.get(character, (character, ""))
            width = canvas.stringWidth(letter)
            over = x + (width - canvas.stringWidth(accent)) / 2, 100 + 3 * letter.isupper(), accent
            for placed in [over, (x, 100, letter)][:: 1 if accent_first else -1]:
                if placed[2]:
                    canvas.drawString(*placed)
            x += width

    assert article("a.pdf", drawn(draw))[1][-1] == text


def picture(height, words=""):
    def draw(canvas, page):
        canvas.drawInlineImage(pytest.importorskip("PIL.Image").new("L", (8, 8)), 0, 30, 595, height)
        canvas.drawString(60, 10, words)

    return draw


def test_scanned_pages_are_reported():
    assert from_bytes("a.pdf", drawn(picture(800, "Scanned with a phone"))).lost == ["scanned pages"]
    assert from_bytes("a.pdf", drawn(*[picture(800, "Scanned with a phone")] * 2)).kinds == ["scanned PDF"]

    def with_its_text(canvas, page):
        picture(800)(canvas, page)
        body(canvas, page)

    found = from_bytes("a.pdf", drawn(body, picture(800), lambda *_: None, with_its_text, picture(40), picture(400)))
    assert "2 of 6 (2, 6)" in found.losses[0].reason.detail
