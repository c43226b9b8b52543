"""HTML: the main text of a page, without navigation, scripts and hidden parts."""

import re
from collections import Counter
from html.parser import HTMLParser
from xml.etree.ElementTree import Element, TreeBuilder

from segspark.read import limits
from segspark.read.encodings import decode
from segspark.read.formats.tree import Role, one_line, paragraphs
from segspark.read.records import Article
from segspark.read.streams import File
from segspark.settings.reading import Reading


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_DECLARED = re.compile(rb"(?:charset|encoding)\s*=\s*[\"']?([\w.-]+)", re.IGNORECASE)
_VOID = _words("area base br col embed hr img input link meta param source track wbr")
_BLOCKS = _words(
    "address article aside blockquote body caption center dd details div dl dt fieldset figcaption figure footer form "
    "h1 h2 h3 h4 h5 h6 header hr li main nav ol p pre section summary table tr ul"
)
_SKIPPED = _words(
    "title script style noscript template nav aside footer button select textarea svg iframe object dialog rt rp "
    "annotation"
)
_SKIPPED_ROLES = _words("navigation banner contentinfo complementary search dialog menu menubar")
_SKIPPED_NAMES = _words(
    "nav navbar navigation menu sidebar footer breadcrumb breadcrumbs cookie-banner skip-link headerlink mw-editsection"
)
_HIDDEN = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.IGNORECASE)
# A start tag ends these open elements, whose end tags are optional.
_ENDS = {
    **dict.fromkeys(_BLOCKS, _words("p")),
    "li": _words("p li"),
    **dict.fromkeys(["dt", "dd"], _words("p dt dd")),
    **dict.fromkeys(["td", "th"], _words("p td th")),
    "tr": _words("p td th tr"),
}


def article(file: File, reading: Reading) -> Article:
    data = file.whole()
    declared = _DECLARED.search(data[:4096])
    return parse(decode(data, reading.encoding, declared[1].decode() if declared else None))


def parse(markup: str) -> Article:
    root = _Parser().tree(markup)
    own = {
        header for tag in ("article", "main", "section") for part in root.iter(tag) for header in part.iter("header")
    }

    def role(element: Element) -> Role:
        # A header outside the content is the site's banner.
        return Role.SKIPPED if element.tag == "header" and element not in own else _role(element)

    main = next((part for part in root.iter() if _is_main(part) and role(part) is not Role.SKIPPED), root)
    text = paragraphs([main], role) or paragraphs([root], role)
    titles = (one_line(root.find(path)) for path in ("title", "head/title", "html/title", "html/head/title", ".//h1"))
    return Article(text, next(filter(None, titles), None))


def _is_main(element: Element) -> bool:
    return element.tag == "main" or element.get("role") == "main"


def _role(element: Element) -> Role:
    tag = element.tag
    if tag in _SKIPPED or (element.attrib and tag not in ("html", "body") and _is_furniture(element)):
        return Role.SKIPPED
    if tag == "pre":
        return Role.PREFORMATTED
    if tag == "br":
        return Role.BREAK
    return Role.BLOCK if tag in _BLOCKS else Role.SPACED if tag in ("td", "th") else Role.INLINE


def _is_furniture(element: Element) -> bool:
    return (
        "hidden" in element.attrib
        or element.get("aria-hidden") == "true"
        or element.get("role") in _SKIPPED_ROLES
        or _HIDDEN.search(element.get("style", "")) is not None
        or not _SKIPPED_NAMES.isdisjoint(f"{element.get('class', '')} {element.get('id', '')}".lower().split())
    )


class _Parser(HTMLParser):
    """Builds a tree from any markup. Past the depth limit, which unclosed tags can reach, elements become siblings."""

    def __init__(self) -> None:
        super().__init__()
        self._builder = TreeBuilder()
        self._open: list[str] = []
        self._counts: Counter[str] = Counter()

    def tree(self, markup: str) -> Element:
        self._builder.start("document", {})
        # The last tag flushes the text. close() would too, but takes quadratic time on unfinished tags.
        self.feed(markup.replace("<![", "<!-[") + "<wbr>")
        while self._open:
            self._pop()
        self._builder.end("document")
        return self._builder.close()

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        while self._open and (self._open[-1] in _ENDS.get(tag, ()) or len(self._open) >= limits.MARKUP_DEPTH):
            self._pop()
        self._builder.start(tag, {name: value or "" for name, value in attrs})
        self._open.append(tag)
        self._counts[tag] += 1
        if tag in _VOID:
            self._pop()

    def handle_endtag(self, tag: str) -> None:
        if self._counts[tag]:
            while self._pop() != tag:
                pass

    def handle_data(self, data: str) -> None:
        self._builder.data(data)

    def _pop(self) -> str:
        tag = self._open.pop()
        self._counts[tag] -= 1
        self._builder.end(tag)
        return tag
