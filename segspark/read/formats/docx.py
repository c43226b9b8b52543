"""Word documents: the body, with its tables and text boxes, as it reads with every tracked change accepted."""

import zipfile

from lxml import etree

from segspark.read.encodings import decode
from segspark.read.formats import archive
from segspark.read.formats.elements import Display, Element, one_line, paragraphs, parse_xml
from segspark.read.records import Article, Refused
from segspark.read.streams import PIECE_BYTES, File, join
from segspark.settings.reading import Reading

_ROLES = {
    "p": Display.BLOCK,
    **dict.fromkeys(["tab", "ptab"], Display.SPACED),
    **dict.fromkeys(["br", "cr"], Display.BREAK),
    # A text box is stored twice, once as a fallback for old programs.
    **dict.fromkeys(["del", "moveFrom", "Fallback", "rt"], Display.SKIPPED),
}


def read_docx(file: File, reading: Reading) -> Article:
    package = archive.open_zip(file, "docx")
    links = _part(package, "_rels/.rels")
    targets = {link.get("Type", "").rpartition("/")[2]: link.get("Target", "") for link in links}
    document = _part(package, targets.get("officeDocument", "word/document.xml"))
    if document.find("body") is None:
        raise Refused("damaged docx file: it has no body, or is of another format")
    for element in document.iter():
        element.tail = None
        if element.tag != "t":  # field codes and the positions of drawings are stored as text too
            element.text = "-" if element.tag == "noBreakHyphen" else None
    stated = _part(package, targets.get("core-properties", "")).find("title")
    return Article(_text(document), _styled_title(document) or one_line(stated))


def _part(package: zipfile.ZipFile, name: str) -> Element:
    """An empty element for a part that is not there."""
    if name.lstrip("/") not in package.namelist():
        return etree.Element("missing")
    with package.open(name.lstrip("/")) as stream:
        return parse_xml(decode(join(iter(lambda: stream.read(PIECE_BYTES), b"")), "auto"))


def _text(element: Element) -> str:
    return paragraphs([element], lambda child: _ROLES.get(child.tag))


def _styled_title(document: Element) -> str | None:
    """Preferred to the title among the properties, which is often left over from a template."""
    for paragraph in document.iter("p"):
        style = paragraph.find("pPr/pStyle")
        if style is not None and "Title" in style.attrib.values():
            return _text(paragraph)
    return None
