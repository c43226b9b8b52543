"""HTML: the main text of a web page, and all the text of a fragment."""

import re
import warnings
from functools import cache
from typing import Any

from lxml import etree

from segspark.read.encodings import decode
from segspark.read.formats.elements import Display, Element, one_line, paragraphs, parse_html, with_little_text
from segspark.read.marks import Paragraph, article_of
from segspark.read.records import Article
from segspark.read.streams import File
from segspark.settings.reading import Reading

_UNSEEN = ("head", "script", "style", "svg", "noscript", "template", "select")
LEFT_OUT = (*_UNSEEN, "nav", "footer", "button")
_LEVELS = {f"h{level}": level for level in range(1, 7)}
_ROLES = {
    **dict.fromkeys([*_LEVELS, "p", "li", "dt", "dd", "tr", "caption", "hr"], Display.BLOCK),
    **dict.fromkeys(["div", "main", "article", "section", "aside", "header", "blockquote", "center"], Display.BLOCK),
    **dict.fromkeys(["ul", "ol", "dl", "table", "address", "summary", "figcaption"], Display.BLOCK),
    **dict.fromkeys(["td", "th"], Display.SPACED),
    **dict.fromkeys(LEFT_OUT, Display.SKIPPED),
    "br": Display.BREAK,
    "pre": Display.PREFORMATTED,
}
# The tags of the tree that trafilatura gives.
_EXTRACTED = {
    **dict.fromkeys(["p", "head", "list", "item", "quote", "table", "row", "div"], Display.BLOCK),
    "cell": Display.SPACED,
    "lb": Display.BREAK,
}
_NOT_LETTERS = re.compile(r"[\W\d_]+")


def read_html(file: File, reading: Reading) -> Article:
    return web_page(decode(file.whole(), reading.encoding))


def web_page(markup: str) -> Article:
    page = parse_html(markup)
    _plain_links(page)
    title = one_line(page.find("head/title")) or one_line(page.find(".//h1"))
    _plain_layout(page)
    found: Any = _trafilatura().bare_extraction(page, fast=True, include_comments=False)
    main = paragraphs([found.body], _extracted_role, lambda head: _LEVELS.get(head.get("rend"), 0)) if found else []
    # It gives a short or very plain page as one lump.
    article = article_of(main if len(main) > 1 else shown_paragraphs(page), title)
    return with_little_text(article, page, (*_UNSEEN, "a"), "save the article alone, or as text")


def html_paragraphs(markup: str) -> list[Paragraph]:
    return shown_paragraphs(parse_html(markup))


def shown_paragraphs(page: Element) -> list[Paragraph]:
    def role(element: Element) -> Display | None:
        return Display.SKIPPED if "hidden" in element.attrib else _ROLES.get(element.tag)

    return paragraphs([page], role, lambda element: _LEVELS.get(element.tag, 0))


@cache
def _trafilatura() -> Any:
    with warnings.catch_warnings(record=True):  # of proxies, though nothing is fetched
        import trafilatura
    return trafilatura


def _extracted_role(element: Element) -> Display | None:
    if element.get("rend") == "pre" or (element.tag == "code" and element.getparent().tag in ("body", "quote")):
        return Display.PREFORMATTED
    return _EXTRACTED.get(element.tag)


def _plain_links(page: Element) -> None:
    """trafilatura takes a short block with a link for a menu. Anchors and the links of a sentence are no such sign."""
    for link in page.iter("a"):
        target, parent = link.get("href"), link.getparent()
        if target and "#" in target and "".join(link.itertext()).strip() in ("#", "¶", "§", "🔗"):
            link.clear(keep_tail=True)
            link.tag = "span"
        elif target is None or (target.startswith("#") and parent.tag in _LEVELS):
            link.tag = "span"
    for paragraph in page.iter("p"):
        links = list(paragraph.iter("a", "time"))
        if links and 2 * sum(len(link.text_content()) for link in links) < len(paragraph.text_content()):
            for link in links:
                link.tag = "span"


def _plain_layout(page: Element) -> None:
    """Takes away the hints by which trafilatura would leave out text that a reader sees as the page's own."""
    prose = cache(lambda: _prose(page))
    mains = page.findall(".//main")
    for wrapper in page.xpath("//nav[.//main or .//article[p]]") + (mains if len(mains) > 1 else []):
        wrapper.tag = "div"  # a menu that is never closed, or one of several main parts
    for block in page.xpath("//*[@aria-hidden][.//p]"):  # a dialog hides the page from screen readers only
        del block.attrib["aria-hidden"]
    for wrapper in page.xpath("//*[contains(@class, 'sidebar') or contains(@id, 'sidebar')][.//p]"):
        if 2 * _prose(wrapper) > prose():  # it has a sidebar, and is none
            for name in ("class", "id"):
                wrapper.set(name, wrapper.get(name, "").replace("sidebar", ""))
    for heading in page.iter(*_LEVELS):  # in manuals, id="menus" names a section about menus
        section, words = heading.getparent(), _NOT_LETTERS.sub("", heading.text_content().lower())
        if words != "comments" and words == _NOT_LETTERS.sub("", section.get("id", "").lower()):
            section.attrib.pop("id", None)
    for wrapper in page.xpath("//div[details][count(*) = 1]"):  # folded text is the author's, whatever its class
        wrapper.attrib.pop("class", None)
    if (body := page.find("body")) is not None and not body.xpath(".//main | .//article"):
        # It keeps headings and lists only inside what is marked as content.
        body.tag = "main"
        etree.SubElement(page, "body").append(body)


def _prose(element: Element) -> int:
    return sum(len(paragraph.text_content()) for paragraph in element.iter("p"))
