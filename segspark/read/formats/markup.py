"""Documents that are stored as text: plain, Markdown, HTML and XML."""

import re
import warnings
from collections.abc import Iterator
from functools import cache
from itertools import pairwise
from typing import Any

from lxml import etree

from segspark.read import limits
from segspark.read.encodings import decode
from segspark.read.formats.elements import Display, Element, one_line, paragraphs, parse_html, parse_xml
from segspark.read.marks import Paragraph, article_of
from segspark.read.records import Article, Refused
from segspark.read.streams import File
from segspark.settings.reading import Reading

_FRONT_MATTER = re.compile(r"\s*(---|\+\+\+)[ \t]*\n([\w-]+ *[:=].*?\n)(?:\1|\.\.\.)[ \t]*(?:\n|$)", re.DOTALL)
_TITLE = re.compile(r"^title *[:=](.*)", re.MULTILINE | re.IGNORECASE)
_HTML = {
    **dict.fromkeys(["p", "h1", "h2", "h3", "h4", "h5", "h6", "li", "dt", "dd", "tr", "caption", "hr"], Display.BLOCK),
    **dict.fromkeys(["div", "main", "article", "section", "aside", "header", "blockquote", "center"], Display.BLOCK),
    **dict.fromkeys(["ul", "ol", "dl", "table", "address", "summary", "figcaption"], Display.BLOCK),
    **dict.fromkeys(["td", "th"], Display.SPACED),
    **dict.fromkeys(["head", "script", "style", "svg", "noscript", "template"], Display.SKIPPED),
    **dict.fromkeys(["nav", "footer", "button", "select"], Display.SKIPPED),
    "br": Display.BREAK,
    "pre": Display.PREFORMATTED,
}
# The tags of the tree that trafilatura gives.
_EXTRACTED = {
    **dict.fromkeys(["p", "head", "list", "item", "quote", "table", "row", "div"], Display.BLOCK),
    "cell": Display.SPACED,
    "lb": Display.BREAK,
}
_JATS = {
    **dict.fromkeys(
        ["p", "title", "sec", "list-item", "def-item", "disp-quote", "speech", "verse-group"], Display.BLOCK
    ),
    **dict.fromkeys(["break", "term", "speaker", "verse-line", "attrib"], Display.SPACED),
    **dict.fromkeys(["fig", "fig-group", "table-wrap", "table-wrap-group", "array", "media"], Display.SKIPPED),
    **dict.fromkeys(["supplementary-material", "disp-formula", "tex-math", "annotation"], Display.SKIPPED),
    **dict.fromkeys(["label", "object-id", "ref-list", "fn", "graphic"], Display.SKIPPED),
}
_INLINE = {"a", "b", "i", "u", "em", "strong", "span", "sub", "sup", "hi", "emphasis", "italic", "bold", "ref", "link"}


def read_text(file: File, reading: Reading) -> Article:
    return Article(decode(file.whole(), reading.encoding))


def read_markdown(file: File, reading: Reading) -> Article:
    text, title = decode(file.whole(), reading.encoding), None
    if front := _FRONT_MATTER.match(text):
        text = text[front.end() :]
        if named := _TITLE.search(front[2]):
            title = named[1].strip().strip("\"'")
    tokens = _markdown_parser().parse(text)
    if any(token.level >= limits.MARKDOWN_DEPTH - 1 for token in tokens):  # the parser drops what lies deeper
        raise Refused(f"nested too deeply: {limits.MARKDOWN_DEPTH} levels of Markdown quotes or lists")
    headings = (_inline_text(inner) for outer, inner in pairwise(tokens) if outer.tag == "h1")
    return article_of(_markdown_blocks(tokens), title or next(headings, None))


@cache
def _markdown_parser() -> Any:
    from markdown_it import MarkdownIt

    return MarkdownIt("commonmark", {"maxNesting": limits.MARKDOWN_DEPTH}).enable(["table", "strikethrough"])


def _markdown_blocks(tokens: list[Any]) -> Iterator[Paragraph]:
    """A table's row is one paragraph."""
    cells = []
    for token in tokens:
        if token.type == "inline":
            cells.append(_inline_text(token))
        elif token.type in ("paragraph_close", "heading_close", "tr_close"):
            yield Paragraph(
                " ".join(" ".join(cells).split()), int(token.tag[1]) if token.type == "heading_close" else 0
            )
            cells = []
        elif token.type in ("fence", "code_block"):
            yield Paragraph(token.content.strip())
        elif token.type == "html_block":
            yield Paragraph(_all_text(parse_html(token.content)))


def _inline_text(inline: Any) -> str:
    def text(token: Any) -> str:
        if token.type in ("text", "code_inline"):
            return token.content
        return " " if token.type.endswith("break") or token.content.lower().startswith("<br") else ""

    return "".join(map(text, inline.children or ())).replace("\xad", "")


def read_html(file: File, reading: Reading) -> Article:
    return _web_page(decode(file.whole(), reading.encoding))


def _web_page(markup: str) -> Article:
    page = parse_html(markup)
    title = one_line(page.find("head/title")) or one_line(page.find(".//h1"))
    if (body := page.find("body")) is not None and not body.xpath(".//main | .//article"):
        # trafilatura keeps headings and lists only inside what is marked as content.
        body.tag = "main"
        etree.SubElement(page, "body").append(body)
    found: Any = _trafilatura().bare_extraction(page, fast=True, include_comments=False)
    text = paragraphs([found.body], _extracted_role) if found else ""
    # It gives a short or very plain page as one lump.
    return Article(text if "\n\n" in text else _all_text(page), title)


@cache
def _trafilatura() -> Any:
    with warnings.catch_warnings(record=True):  # of proxies, though nothing is fetched
        import trafilatura
    return trafilatura


def _extracted_role(element: Element) -> Display | None:
    if element.get("rend") == "pre" or (element.tag == "code" and element.getparent().tag in ("body", "quote")):
        return Display.PREFORMATTED
    return _EXTRACTED.get(element.tag)


def _all_text(page: Element) -> str:
    return paragraphs([page], lambda element: Display.SKIPPED if "hidden" in element.attrib else _HTML.get(element.tag))


def read_xml(file: File, reading: Reading) -> Article:
    text = decode(file.whole(), reading.encoding)
    if not text.strip():
        return Article("")
    root = parse_xml(text)
    if root.tag == "html":
        return _web_page(text)
    found = [element for element in root.iter("article") if element.find("front") is not None]
    if len(found) > 1:
        raise Refused(f"several articles: the file holds {len(found)}; save each in a file of its own")
    return _jats(found[0]) if found else _generic(root)


def _jats(root: Element) -> Article:
    parts = [*root.iterfind("front/article-meta/abstract"), *root.iterfind("body")]
    text = paragraphs(parts, lambda element: _JATS.get(element.tag))
    return Article(text, one_line(root.find("front/article-meta/title-group/article-title")))


def _generic(root: Element) -> Article:
    """Without a schema, an element is a paragraph unless it stands in running text."""
    inline = {
        child
        for parent in root.iter()
        if any(text and not text.isspace() for text in (parent.text, *(child.tail for child in parent)))
        for child in parent
    }

    def role(element: Element) -> Display | None:
        if element.tag in ("br", "lb"):
            return Display.BREAK
        running = element.tag in _INLINE or (element in inline and element.tag not in ("p", "para"))
        return None if running else Display.BLOCK

    return Article(paragraphs([root], role), one_line(root.find(".//title")))
