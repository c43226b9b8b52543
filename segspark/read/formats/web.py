"""HTML. A filing, a manual or a fragment is read whole, and only a page of news has its article found."""

import re
import warnings
from itertools import count, product

from segspark.errors import InputError
from segspark.read.encodings import decode
from segspark.read.formats.elements import Display, Element, one_line, paragraphs, parse_html, with_little_text
from segspark.read.marks import Paragraph, article_of
from segspark.read.records import Article
from segspark.read.streams import File
from segspark.settings.reading import Reading

_UNSEEN = ("head", "script", "style", "svg", "noscript", "template", "select", "ix:header")
LEFT_OUT = (*_UNSEEN, "nav", "footer")
_LEVELS = {f"h{level}": level for level in range(1, 7)}
_ROLES = {
    **dict.fromkeys([*_LEVELS, "p", "li", "dt", "dd", "tr", "td", "th", "caption", "hr"], Display.BLOCK),
    **dict.fromkeys(["div", "main", "article", "section", "aside", "header", "blockquote", "center"], Display.BLOCK),
    **dict.fromkeys(["ul", "ol", "dl", "table", "address", "summary", "figcaption", "legend"], Display.BLOCK),
    **dict.fromkeys(LEFT_OUT, Display.SKIPPED),
    **dict.fromkeys(["button", "label"], Display.SPACED),
    "br": Display.BREAK,
    "pre": Display.PREFORMATTED,
}
_DISPLAY = re.compile(r"(?<![\w-])display\s*:\s*([\w-]+)", re.IGNORECASE)
_DISPLAYS = {"none": Display.SKIPPED, "inline": None, "inline-block": None, "inline-flex": None, "block": Display.BLOCK}
_ARTICLES_OF_A_SITE = "/*[.//nav and 2 * count(.//article//p) >= count(.//p)]//article"
_PUBLISHED = "//meta[starts-with(@property, 'og:')] | //script[contains(., 'datePublished')]"
_MANUAL_MAKERS = re.compile(r"doc|sphinx|book|starlight|vitepress|vuepress|antora", re.IGNORECASE)
_ITEM = re.compile(r"(part [IV]+|item \d\d?(?:\.\d\d|[A-D])?)\b(?![,(]|.*[ .]\d{1,3}$).{0,200}", re.IGNORECASE)
_BOLD = re.compile(r"font(?:-weight)?\s*:[^;]*\b(?:bold|[6-9]00\b)", re.IGNORECASE)
_NOTES = re.compile(r"(?:foot|end)notes", re.IGNORECASE)
_SHORT = 200
_WIDEST_SPAN = 30


def read_html(file: File, reading: Reading) -> Article:
    return web_page(decode(file.whole(), reading.encoding))


def web_page(markup: str) -> Article:
    page = parse_html(markup)
    title = one_line(page.find("head/title")) or one_line(page.find(".//h1"))
    _mark_items(page)
    found = _news_article(page) if _is_news(page) else []
    # A site says where its own part of the page ends, and the document begins.
    parts = page.xpath("//main | //*[@role='main']") or page.xpath(_ARTICLES_OF_A_SITE)
    outermost = [part for part in parts if not set(part.iterancestors()).intersection(parts)]
    article = article_of(found or shown_paragraphs(page, outermost), title)
    return with_little_text(article, page, (*_UNSEEN, "a"), "save the article alone, or as text")


def html_paragraphs(markup: str) -> list[Paragraph]:
    return shown_paragraphs(parse_html(markup))


def shown_paragraphs(page: Element, parts: list[Element] | None = None) -> list[Paragraph]:
    """What a browser shows of the page, or of these parts of it, without the site's navigation."""
    ready: dict[Element, list[Paragraph]] = {}

    def read(elements: list[Element]) -> list[Paragraph]:
        return paragraphs(elements, html_role, lambda element: _LEVELS.get(element.tag, 0), ready)

    for whole in reversed(list(page.iter("table", "ol"))):  # inner ones first
        if whole.tag == "ol":
            for label, item in _numbered(whole):
                own = read([item])
                ready[item] = [own[0]._replace(text=f"{label}. {own[0].text}"), *own[1:]] if own else []
        else:
            cells = {row: [read([cell]) for cell in row] for row in whole.xpath("tr | */tr") if _is_row(row)}
            ready |= _rows({row: own for row, own in cells.items() if all(map(_is_short, own))}, whole)
    return read(parts or [page])


def html_role(element: Element) -> Display | None:
    role, purpose = _ROLES.get(element.tag), element.get("role")
    on_request = purpose == "tabpanel" or element.get("hidden") == "until-found" or element.tag == "body"
    if on_request or (element.tag == "footer" and _is_own_footer(element)):
        return Display.BLOCK
    is_anchor = element.tag == "a" and "#" in element.get("href", "") and one_line(element) in ("#", "¶", "§", "🔗")
    if is_anchor or "hidden" in element.attrib or purpose in ("navigation", "search", "contentinfo"):
        return Display.SKIPPED
    if element.tag not in (*_LEVELS, *LEFT_OUT, "pre") and (display := _DISPLAY.search(element.get("style", ""))):
        return _DISPLAYS.get(display[1].lower(), role)
    return role


def _is_own_footer(footer: Element) -> bool:
    """Whether it is the document's, as the source of a quotation or the footnotes are, and not the site's."""
    holds_notes = _NOTES.search(f"{footer.get('class')} {footer.get('role')}")
    return bool(holds_notes) or footer.getparent().tag in ("blockquote", "figure", "section")


def _number(element: Element, name: str, default: int) -> int:
    return int(given) if re.fullmatch(r"-?\d{1,9}", given := element.get(name, "").strip()) else default


def _numbered(ordered: Element) -> list[tuple[str, Element]]:
    items, step, found = ordered.findall("li"), -1 if "reversed" in ordered.attrib else 1, []
    number, kind = _number(ordered, "start", 1 if step > 0 else len(items)) - step, ordered.get("type")
    for item in items:
        number = _number(item, "value", number + step)
        found.append((chr(ord(kind) + number - 1) if kind in ("a", "A") and 0 < number < 27 else str(number), item))
    return found


def _is_row(row: Element) -> bool:
    return not "".join(row.xpath("text()")).strip() and all(cell.tag in ("td", "th") for cell in row)


def _is_short(cell: list[Paragraph]) -> bool:
    """False for a cell that lays out a part of the page."""
    plain = not any(each.level or each.listing is not None for each in cell)
    return plain and (len(cell) == 1 or sum(len(each.text) for each in cell) < _SHORT)


def _rows(cells: dict[Element, list[list[Paragraph]]], table: Element) -> dict[Element, list[Paragraph]]:
    """Each row as one paragraph, with | between its cells. Columns that only make space are left out."""
    grid: dict[tuple[int, int], str] = {}
    for y, (row, own) in enumerate(cells.items()):
        free = (x for x in count() if (y, x) not in grid)
        for cell, found, x in zip(row, own, free, strict=False):
            height, width = (min(_number(cell, span, 1), _WIDEST_SPAN) for span in ("rowspan", "colspan"))
            grid |= dict.fromkeys(product(range(y, y + height), range(x, x + width)), "")
            grid[y, x] = " ".join(each.text for each in found)
    columns, rows = sorted({x for (_, x), text in grid.items() if text}), {}
    for y, row in enumerate(cells):
        texts = [grid[y, x] for x in columns if (y, x) in grid]
        line = " ".join(" | ".join(texts).split()) if any(texts) else ""
        rows[row] = [Paragraph(line, listing=table if len(columns) > 1 else None)]
    return rows


def _mark_items(page: Element) -> None:
    """A filing's parts and items are headings only by their bold type. In its contents they have links or pages."""
    blocks: list[Element] = []
    for opening in (each for each in page.iter() if (each.text or "").lstrip()[:4].lower() in ("item", "part")):
        around = [opening, *opening.iterancestors()]
        if any(each.tag in ("b", "strong") or _BOLD.search(each.get("style", "")) for each in around):
            row = next((each for each in around if each.tag == "tr"), None)
            short = row is not None and len(row.text_content()) < _SHORT
            blocks.append(row if short else next((each for each in around if html_role(each) is Display.BLOCK), page))
    for block in dict.fromkeys(blocks):
        line = " ".join(each.text for each in paragraphs([block], html_role))
        if _ITEM.fullmatch(line) and block.tag not in _LEVELS and not block.xpath(".//a[@href]"):
            block.tag = "h2" if line[0] in "pP" else "h3"
            for inner in block.iterdescendants("td", "th", "p", "div"):
                inner.tag = "label"  # in line, between blanks


def _is_news(page: Element) -> bool:
    """Whether the page is published for sharing, and has neither a manual's code nor one's generator."""
    maker = " ".join(page.xpath("//meta[@name='generator']/@content"))
    return bool(page.xpath(_PUBLISHED)) and not _MANUAL_MAKERS.search(maker) and page.find(".//pre") is None


def _news_article(page: Element) -> list[Paragraph]:
    """trafilatura says where the article is. It drops text in the middle of one, so we do the reading."""
    try:
        with warnings.catch_warnings(record=True):  # of proxies, though nothing is fetched
            import trafilatura
    except ImportError:
        raise InputError("reading pages of news needs trafilatura; run: pip install 'segspark[web]'") from None
    shown = shown_paragraphs(page)
    extracted = _letters(trafilatura.extract(page, fast=True, include_comments=False) or "")
    gains = [len(own) if own in extracted else -len(own) for own in (_letters(each.text) for each in shown)]
    best, most, start, score = range(0), 0, 0, 0
    for at, gain in enumerate(gains):  # Kadane's search for the run with the largest sum
        score += gain
        if score <= 0:
            start, score = at + 1, 0
        elif score > most:
            best, most = range(start, at + 1), score
    return [each for at, each in enumerate(shown) if at in best or gains[at] > _SHORT]


def _letters(text: str) -> str:
    return re.sub(r"[\W\d_]+", "", text)
