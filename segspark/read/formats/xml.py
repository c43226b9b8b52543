"""XML: the abstract and body of a JATS article, or all the text of anything else."""

import re
from xml.etree.ElementTree import Element

from segspark.read.encodings import decode
from segspark.read.formats import html
from segspark.read.formats.tree import Role, one_line, paragraphs, parse_xml
from segspark.read.records import Article, Refused
from segspark.read.streams import File
from segspark.settings.reading import Reading

_DECLARED = re.compile(rb"\s*<\?xml[^>]{0,100}encoding\s*=\s*[\"']([\w.-]+)")
_JATS = {
    **dict.fromkeys(["p", "title", "sec", "list-item", "def-item", "disp-quote", "speech", "verse-group"], Role.BLOCK),
    **dict.fromkeys(["break", "term", "speaker", "verse-line", "attrib"], Role.SPACED),
    **dict.fromkeys(["fig", "fig-group", "table-wrap", "table-wrap-group", "array", "media"], Role.SKIPPED),
    **dict.fromkeys(["supplementary-material", "disp-formula", "tex-math", "annotation"], Role.SKIPPED),
    **dict.fromkeys(["label", "object-id", "ref-list", "fn", "graphic"], Role.SKIPPED),
}
_INLINE = {"a", "b", "i", "u", "em", "strong", "span", "sub", "sup", "hi", "emphasis", "italic", "bold", "ref", "link"}


def article(file: File, reading: Reading) -> Article:
    data = file.whole()
    declared = _DECLARED.match(data)
    text = decode(data, reading.encoding, declared[1].decode() if declared else None)
    if not text.strip():
        return Article("")
    root = parse_xml(text)
    if root.tag == "html":
        return html.parse(text)
    found = [element for element in root.iter("article") if element.find("front") is not None]
    if len(found) > 1:
        raise Refused(f"several articles: the file holds {len(found)}; save each in a file of its own")
    return _jats(found[0]) if found else _generic(root)


def _jats(root: Element) -> Article:
    parts = [*root.iterfind("front/article-meta/abstract"), *root.iterfind("body")]
    text = paragraphs(parts, lambda element: _JATS.get(element.tag, Role.INLINE))
    return Article(text, one_line(root.find("front/article-meta/title-group/article-title")))


def _generic(root: Element) -> Article:
    """Without a schema, an element is a paragraph unless it stands in running text."""
    inline = {
        child
        for parent in root.iter()
        if any(text and not text.isspace() for text in (parent.text, *(child.tail for child in parent)))
        for child in parent
    }

    def role(element: Element) -> Role:
        if element.tag in ("br", "lb"):
            return Role.BREAK
        running = element.tag in _INLINE or (element in inline and element.tag not in ("p", "para"))
        return Role.INLINE if running else Role.BLOCK

    return Article(paragraphs([root], role), one_line(root.find(".//title")))
