"""XML: articles in JATS, feeds, and any other."""

import re
from collections.abc import Iterator

from segspark.read.encodings import decode
from segspark.read.formats.elements import (
    Display,
    Element,
    move_notes,
    one_line,
    paragraphs,
    parse_xml,
    with_little_text,
)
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
    **dict.fromkeys(["label", "object-id", "ref-list", "graphic"], Display.SKIPPED),
    "fn": Display.NOTE,
}
_PROSE = "front/article-meta/abstract | body | back//app | floats-group/boxed-text"
_SECTIONS = ("sec", "abstract", "app")
_INLINE = {"a", "b", "i", "u", "em", "strong", "span", "sub", "sup", "hi", "emphasis", "italic", "bold", "ref", "link"}
_LISTINGS = {"code", "codeblock", "eg", "literal", "literallayout", "pre", "programlisting", "screen"}
_PARAGRAPHS = {"p", "para", "l", "item", "head", "li"}
_NOTES = {"note", "footnote", "authorialNote", "fn", "rdg"}
# Of these, TEI gives several versions of a word in one place. The first set has those that were replaced.
_REPLACED, _VERSIONS = {"sic", "abbr", "orig"}, {"choice", "subst", "app"}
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
    parts = root.xpath(_PROSE)
    raised = set(_raised_citations(root))
    for citation in root.iter("xref"):
        before = citation.getprevious()
        if ((citation.getparent().text if before is None else before.tail) or "")[-1:].isalnum():
            citation.text = " " + (citation.text or "")
    marks = ((mark, key) for part in parts for mark in part.iter("xref") for key in mark.get("rid", "").split())
    notes = {note.get("id"): note for note in root.iterfind(".//fn-group/fn")}
    move_notes(marks, notes, lambda element: _JATS.get(element.tag))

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


def _role(element: Element, beside_text: bool, in_line: bool) -> Display | None:
    tag, parent = element.tag, element.getparent().tag
    if tag in ("style", "script") and "{" in (element.text or ""):  # other schemas have these names for prose
        return Display.SKIPPED
    if tag == "meta" and element.getroottree().getroot().tag == "akomaNtoso":
        return Display.SKIPPED
    if (tag == "del" and (beside_text or in_line)) or (tag in _REPLACED and parent == "choice"):
        return Display.SKIPPED
    if tag in ("br", "lb"):
        return Display.BREAK
    if tag in _PARAGRAPHS or not (beside_text or in_line or tag in _INLINE):
        return Display.BLOCK
    if tag in _NOTES:
        return Display.NOTE
    joined = (beside_text and tag not in ("pb", "cb")) or tag in _INLINE or parent in _VERSIONS
    return None if joined else Display.SPACED


def _generic(root: Element) -> Article:
    """Without a schema, an element is a paragraph unless it stands in running text."""
    roles: dict[Element, Display | None] = {root: Display.BLOCK}
    for parent in root.iter():
        mixed = any(text and not text.isspace() for text in (parent.text, *(child.tail for child in parent)))
        roles |= {child: _role(child, mixed, roles[parent] is not Display.BLOCK) for child in parent}
    for joint in root.xpath(".//*[@break='no']"):  # a line ends inside a word
        before = joint.getprevious()
        owner, place = (joint.getparent(), "text") if before is None else (before, "tail")
        setattr(owner, place, (getattr(owner, place) or "").rstrip())
        joint.tail, roles[joint] = (joint.tail or "").lstrip(), None

    def holds_html(element: Element) -> bool:
        if not element.text or len(element) or roles[element] is None or element.tag in _LISTINGS:
            return False
        if element.get("type") in ("html", "text") and root.tag in _FEEDS:
            return element.get("type") == "html"
        return bool(_HTML.search(element.text) or (root.tag in _FEEDS and _REFERENCE.search(element.text)))

    escaped: dict[Element, list[Paragraph]] = {e: html_paragraphs(e.text) for e in root.iter() if holds_html(e)}
    title = root.find(".//title")
    named = " ".join(each.text for each in escaped[title]) if title in escaped else one_line(title)
    return article_of(paragraphs([root], roles.get, embedded=escaped), named)
