"""XML parsed safely, and any tree of elements as paragraphs."""

from collections.abc import Callable, Iterable
from enum import Enum, auto
from html.entities import html5
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from segspark.read import limits
from segspark.read.records import Refused

_ENTITY_LENGTH = 1000


class Role(Enum):
    INLINE = auto()
    BLOCK = auto()  # a paragraph of its own
    SPACED = auto()  # set off by blanks, as a table's cell is
    BREAK = auto()  # one is a blank, and two in a row end the paragraph
    PREFORMATTED = auto()
    SKIPPED = auto()


def paragraphs(elements: Iterable[Element], role_of: Callable[[Element], Role]) -> str:
    """The text, with single blanks inside paragraphs and a blank line between them."""
    found: list[str] = []
    pieces: list[str] = []
    after_break = False

    def add(text: str | None) -> None:
        nonlocal after_break
        if text:
            pieces.append(text)
            after_break = after_break and text.isspace()

    def close() -> None:
        found.append(" ".join("".join(pieces).replace("\xad", "").split()))
        pieces.clear()

    def visit(element: Element) -> None:
        nonlocal after_break
        role = role_of(element)
        if role is Role.BREAK:
            close() if after_break else add(" ")
            after_break = True
        elif role is Role.PREFORMATTED:
            close()
            found.append("".join(element.itertext()).strip())
        elif role is not Role.SKIPPED:
            edge = " " if role is Role.SPACED else None
            close() if role is Role.BLOCK else add(edge)
            add(element.text)
            for child in element:
                visit(child)
                add(child.tail)
            close() if role is Role.BLOCK else add(edge)

    for element in elements:
        visit(element)
        close()
    return "\n\n".join(filter(None, found))


def one_line(element: Element | None) -> str | None:
    return None if element is None else " ".join("".join(element.itertext()).split()) or None


def parse_xml(content: str | bytes) -> Element:
    """Tags lose their prefixes. Nothing is fetched, and entities are expanded only if they are short and flat."""
    builder, parser = TreeBuilder(), expat.ParserCreate()
    depth = size = 0

    def start(tag: str, attributes: dict[str, str]) -> None:
        nonlocal depth
        depth += 1
        if depth > limits.MARKUP_DEPTH:
            raise Refused(f"nested too deeply: over {limits.MARKUP_DEPTH} levels of XML")
        count(sum(map(len, attributes.values())))
        builder.start(tag.rpartition(":")[2], attributes)

    def end(tag: str) -> None:
        nonlocal depth
        depth -= 1
        builder.end(tag.rpartition(":")[2])

    def count(length: int) -> None:
        nonlocal size
        size += length
        if size > len(content) + limits.MB:
            raise Refused("unsafe XML: its entities expand to far more than the file; remove them")

    def data(text: str) -> None:
        count(len(text))
        builder.data(text)

    parser.StartElementHandler, parser.EndElementHandler, parser.CharacterDataHandler = start, end, data
    parser.EntityDeclHandler = _check_entity
    # Publishers' DTDs, which are never loaded, define the same names as HTML.
    parser.SkippedEntityHandler = lambda name, _: data(html5.get(f"{name};", f"&{name};"))
    parser.UseForeignDTD(True)
    parser.buffer_text = True
    try:
        parser.Parse(content.lstrip(), True)
    except expat.ExpatError as error:
        raise Refused(f"invalid XML: {error}") from None
    return builder.close()


def _check_entity(name: str, is_parameter: bool, value: str | None, *_: object) -> None:
    if value is not None and not is_parameter and (len(value) > _ENTITY_LENGTH or "&" in value):
        raise Refused(f"unsafe XML: the entity '{name}' is long or holds other entities; remove it")
