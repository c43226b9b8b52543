"""XML: articles in JATS, feeds, and any other."""

import re
from collections.abc import Iterator

from segspark.read.encodings import decode
from segspark.read.formats.elements import Display, Element, one_line, paragraphs, parse_xml, with_little_text
from segspark.read.formats.web import html_paragraphs, web_page
from segspark.read.marks import Paragraph, article_of
from segspark.read.records import Article, Refused
from segspark.read.streams import File
from segspark.settings.reading import Reading

_JATS = {
    **dict.fromkeys(
        ["p", "title", "sec", "list-item", "def-item", "disp-quote", "speech", "verse-group"], Display.BLOCK
    ),
    **dict.fromkeys(["break", "term", "speaker", "verse-line", "attrib"], Display.SPACED),
    **dict.fromkeys(["fig", "fig-group", "table-wrap", "table-wrap-group", "array", "media"], Display.SKIPPED),
    **dict.fromkeys(["supplementary-material", "disp-formula", "tex-math", "annotation"], Display.SKIPPED),
    **dict.fromkeys(["label", "object-id", "ref-list", "fn", "graphic"], Display.SKIPPED),
}
_SECTIONS = ("sec", "abstract")
_INLINE = {"a", "b", "i", "u", "em", "strong", "span", "sub", "sup", "hi", "emphasis", "italic", "bold", "ref", "link"}
_LISTINGS = {"code", "codeblock", "eg", "literal", "literallayout", "pre", "programlisting", "screen"}
_HTML = re.compile(r"</(?:p|div|a|b|i|em|strong|span|li|td|h[1-6])>|<(?:p>|br\b|img\b)", re.IGNORECASE)
_REFERENCE = re.compile(r"&#?\w+;")
_FEEDS = ("rss", "feed", "RDF")


def read_xml(file: File, reading: Reading) -> Article:
    text = decode(file.whole(), reading.encoding)
    if not text.strip():
        return Article("")
    root = parse_xml(text)
    if root.tag == "html":
        return web_page(text)
    found = [element for element in root.iter("article") if element.find("front") is not None]
    if len(found) > 1:
        raise Refused("several articles", f"the file holds {len(found)}; save each in a file of its own")
    return _jats(found[0]) if found else _generic(root)


def _jats(root: Element) -> Article:
    parts = [*root.iterfind("front/article-meta/abstract"), *root.iterfind("body")]
    raised = set(_raised_citations(root))
    for citation in root.iter("xref"):
        before = citation.getprevious()
        if ((citation.getparent().text if before is None else before.tail) or "")[-1:].isalnum():
            citation.text = " " + (citation.text or "")

    def level(element: Element) -> int:
        heads = element.tag == "title" and element.getparent().tag in _SECTIONS
        return sum(section.find("title") is not None for section in element.iterancestors(_SECTIONS)) if heads else 0

    found = paragraphs(parts, lambda element: Display.SKIPPED if element in raised else _JATS.get(element.tag), level)
    article = article_of(found, one_line(root.find("front/article-meta/title-group/article-title")))
    return with_little_text(article, root, ("front", "ref-list"), "only the abstract and the body's prose are read")


def _raised_citations(root: Element) -> Iterator[Element]:
    """Marks such as ¹² and ³⁻⁵. A power, as in m², refers to nothing."""
    for raised in root.iter("sup"):
        between = getattr(raised.getprevious(), "tag", "") == "xref" and (raised.text or "").strip() in (",", "-", "–")
        if raised.getparent().tag == "xref" and not (raised.getparent().text or "").strip():
            yield raised.getparent()
        elif raised.find(".//xref") is not None or between:
            yield raised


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

    def holds_html(element: Element) -> bool:
        if not element.text or len(element) or role(element) is None or element.tag in _LISTINGS:
            return False
        if element.get("type") in ("html", "text") and root.tag in _FEEDS:
            return element.get("type") == "html"
        return bool(_HTML.search(element.text) or (root.tag in _FEEDS and _REFERENCE.search(element.text)))

    escaped: dict[Element, list[Paragraph]] = {e: html_paragraphs(e.text) for e in root.iter() if holds_html(e)}
    title = root.find(".//title")
    named = " ".join(text for text, _ in escaped[title]) if title in escaped else one_line(title)
    return article_of(paragraphs([root], role, embedded=escaped), named)
