"""XML and HTML parsed safely, and any tree of elements as paragraphs."""

import re
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from enum import Enum, auto
from html import escape
from html.entities import html5

from lxml import etree, html
from lxml.etree import _Element as Element

from segspark.read.marks import Paragraph
from segspark.read.records import Article, Damaged, Refused, brief

_ENTITY = re.compile(r"&(?!(?:amp|lt|gt|quot|apos);)(\w+;)")
_PAGE_END = re.compile(r"</(body|html)\s*>", re.IGNORECASE)
_LITTLE_TEXT = 1000
_OPTIONS = {"encoding": "utf-8", "no_network": True, "recover": True, "remove_comments": True, "remove_pis": True}


class Display(Enum):
    BLOCK = auto()  # a paragraph of its own
    SPACED = auto()  # set off by blanks
    NOTE = auto()  # follows the paragraph that it interrupts
    BREAK = auto()  # one is a blank, and two in a row end the paragraph
    PREFORMATTED = auto()
    SKIPPED = auto()


def parse_xml(markup: str) -> Element:
    """Tags lose their namespaces. Nothing is fetched, and no entity is expanded inside another."""
    # Publishers' DTDs, which are never loaded, define the same entities as HTML.
    markup = _ENTITY.sub(lambda name: escape(html5[name[1]]) if name[1] in html5 else name[0], markup)
    root = _parse(markup.lstrip(), etree.XMLParser(resolve_entities=False, **_OPTIONS), "XML")
    dtd = root.getroottree().docinfo.internalDTD
    declared = {entity.name: entity.content for entity in dtd.entities()} if dtd else {}
    for entity in root.iter(etree.Entity):
        entity.tail = (declared.get(entity.name) or entity.text) + (entity.tail or "")
    etree.strip_elements(root, etree.Entity, with_tail=False)
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2].rpartition(":")[2]
    return root


def parse_html(markup: str) -> Element:
    """libxml2 drops what follows the end of the page, which browsers show."""
    return _parse(_PAGE_END.sub("", markup), html.HTMLParser(huge_tree=True, **_OPTIONS), "HTML")


def serialized(markup: str) -> str:
    """HTML with every tag closed."""
    return "".join(html.tostring(body, encoding="unicode") for body in parse_html(markup).iter("body"))


def _parse(markup: str, parser: etree.XMLParser, kind: str) -> Element:
    """Slips such as an undeclared prefix pass. After a fatal error text would be missing, so the file is refused."""
    root = None
    with suppress(etree.XMLSyntaxError):  # it is in the log too
        root = etree.fromstring(markup.encode() or b" ", parser)
    for error in parser.error_log.filter_from_fatals():
        if "Excessive depth" in error.message:
            raise Refused("nested too deeply", f"the {kind} at line {error.line}; close its tags")
        if "amplification" in error.message:
            raise Refused("unsafe XML", "its entities expand to far more than the file; remove them")
        refusal = Damaged if kind == "XML" else Refused  # a page of HTML may be one part of a message
        raise refusal(f"invalid {kind}", f"{brief(error.message, 120)} at line {error.line}, column {error.column}")
    return html.Element("html") if root is None else root


def paragraphs(
    elements: Iterable[Element],
    role_of: Callable[[Element], Display | None],
    level_of: Callable[[Element], int] = lambda _: 0,
    embedded: Mapping[Element, list[Paragraph]] | None = None,
) -> list[Paragraph]:
    """No role means inline. A block with a level is a heading. An `embedded` element stands for its paragraphs."""
    found: list[Paragraph] = []
    pieces: list[str] = []
    notes: list[Element] = []
    after_break = False

    def add(text: str | None) -> None:
        nonlocal after_break
        if text:
            pieces.append(text)
            after_break = after_break and text.isspace()

    def close(level: int) -> None:
        if pieces:
            found.append(Paragraph(" ".join("".join(pieces).replace("\xad", "").split()), level))
            pieces.clear()
        if notes:
            found.extend(paragraphs(notes, lambda each: None if each in notes else role_of(each)))
            notes.clear()

    def visit(element: Element, level: int) -> None:
        nonlocal after_break
        role = role_of(element)
        if role is Display.SKIPPED:
            return
        if embedded and element in embedded:
            close(level)
            found.extend(embedded[element])
        elif role is Display.BREAK:
            close(level) if after_break else add(" ")
            after_break = True
        elif role is Display.PREFORMATTED:
            close(level)
            code = "".join(each if isinstance(each, str) else "\n" for each in element.xpath(".//text() | .//br"))
            found.append(Paragraph(code.lstrip("\n").rstrip(), listing=element))
        elif role is Display.NOTE:
            notes.append(element)
        else:
            edge = " " if role is Display.SPACED else None
            close(level) if role is Display.BLOCK else add(edge)
            level = level_of(element) if role is Display.BLOCK else level
            add(element.text)
            for child in element:
                visit(child, level)
                add(child.tail)
            close(level) if role is Display.BLOCK else add(edge)

    for element in elements:
        visit(element, 0)
        close(0)
    return [paragraph for paragraph in found if paragraph.text]


def move_notes(
    references: Iterable[tuple[Element, str]],
    notes: Mapping[str, Element],
    role_of: Callable[[Element], Display | None],
) -> None:
    """Puts each note at the end of the first paragraph that shows a reference to its key, and takes that mark out."""
    waiting, own, moves = dict(notes), set(notes.values()), []
    for reference, key in references:
        around = list(reference.iterancestors()) if key in waiting else []
        blocks = [each for each in around if role_of(each) is Display.BLOCK]
        if blocks and own.isdisjoint(around) and Display.SKIPPED not in map(role_of, around):
            moves.append((reference, blocks[0], waiting.pop(key)))
    for reference, paragraph, note in moves:
        reference.clear(keep_tail=True)
        paragraph.append(note)


def with_little_text(article: Article, root: Element, apart: Iterable[str], advice: str) -> Article:
    """With a loss, if its text is short and its file has far more outside the tags set `apart`, which this removes."""
    if (kept := len(article.text)) >= _LITTLE_TEXT:
        return article
    etree.strip_elements(root, *apart, with_tail=False)
    if (present := len(one_line(root) or "")) < 2 * kept + _LITTLE_TEXT // 5:
        return article
    reason = Refused("little text", f"{kept:,} of about {present:,} characters were found; {advice}")
    if not kept:
        raise reason
    return article._replace(losses=[reason.rejection])


def one_line(element: Element | None) -> str | None:
    return None if element is None else " ".join("".join(element.itertext()).split()) or None
