"""Word documents: the body with its notes, tables, boxes and embedded documents, as it reads with changes accepted."""

import io
import posixpath
import re
import zipfile
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from urllib.parse import unquote

from lxml import etree

from segspark.blocks.rejections import Rejection
from segspark.read import limits
from segspark.read.encodings import decode
from segspark.read.formats import archive
from segspark.read.formats.elements import Display, Element, move_notes, one_line, paragraphs, parse_xml
from segspark.read.formats.messages import page_in
from segspark.read.formats.web import html_paragraphs
from segspark.read.marks import Paragraph, article_of
from segspark.read.records import Article, Damaged, Refused, brief
from segspark.read.streams import PIECE_BYTES, File, join
from segspark.settings.reading import Reading

_ROLES = {
    "p": Display.BLOCK,
    **dict.fromkeys(["tab", "ptab"], Display.SPACED),
    **dict.fromkeys(["br", "cr"], Display.BREAK),
    # A text box is stored twice, once as a fallback for old programs.
    **dict.fromkeys(["del", "moveFrom", "Fallback", "rt", "pPr", "rPr"], Display.SKIPPED),
}
_HEADING = re.compile(r"heading ?([1-9])", re.IGNORECASE)
_OFF = ("0", "false", "off")
_WORD = (".docx", ".docm", ".dotx", ".dotm")


def read_docx(file: File, reading: Reading) -> Article:
    losses: list[Rejection] = []
    found, title = _document(file, losses)
    return article_of(found, title)._replace(losses=losses[:1])


def _document(file: File, losses: list[Rejection], depth: int = 0) -> tuple[list[Paragraph], str | None]:
    package = archive.open_zip(file, "docx")
    parts = _links(package, "")
    path = parts.get("officeDocument", "word/document.xml")
    document, links = _text_part(package, path), _links(package, path)
    if document.find("body") is None:
        raise Damaged("damaged docx file", "it has no body, or is of another format")
    styles = Styles(_part(package, links.get("styles", "word/styles.xml")))
    _join_drop_caps(document)
    embedded = dict(_embedded_parts(file, package, document, links, losses, depth))
    for marks, notes_path in _cited_notes(document, links):
        notes = _text_part(package, notes_path)
        embedded.update(_embedded_parts(file, package, notes, _links(package, notes_path), losses, depth))
        move_notes(marks, {_attribute(note, "id"): note for note in notes}, styles.role)
    _move_smartart(package, document, links, styles)
    for table in document.iter("tbl"):
        cells = paragraphs([table], styles.role, styles.level, embedded)
        embedded[table] = [each._replace(listing=table) for each in cells]
    # The title among the properties is often left over from a template.
    styled = paragraphs(filter(styles.is_title, document.iter("p")), styles.role)
    title = styled[0].text if styled else one_line(_part(package, parts.get("core-properties", "")).find("title"))
    return paragraphs([document], styles.role, styles.level, embedded), title


def _cited_notes(document: Element, links: dict[str, str]) -> Iterator[tuple[list[tuple[Element, str]], str]]:
    """For footnotes and then endnotes, if there are any: their marks with the ids, and the path of their part."""
    for kind in ("footnote", "endnote"):
        if marks := [(mark, _attribute(mark, "id")) for mark in document.iter(f"{kind}Reference")]:
            yield marks, links.get(f"{kind}s", f"word/{kind}s.xml")


def _move_smartart(package: zipfile.ZipFile, document: Element, links: dict[str, str], styles: "Styles") -> None:
    """A diagram keeps its words in a part of its own, and they follow its paragraph like a note."""
    marks = [(mark, links.get(_attribute(mark, "dm"), "")) for mark in document.iter("relIds")]
    move_notes(marks, {path: _text_part(package, path) for path in {path for _, path in marks}}, styles.role)


def _text_part(package: zipfile.ZipFile, path: str) -> Element:
    """With only the words as its text. Field codes and the positions of drawings are stored as text too."""
    part = _part(package, path)
    for element in part.iter():
        element.tail = None
        if element.tag != "t":
            element.text = "-" if element.tag == "noBreakHyphen" else None
    return part


def _embedded_parts(
    file: File, package: zipfile.ZipFile, part: Element, links: dict[str, str], losses: list[Rejection], depth: int
) -> Iterator[tuple[Element, list[Paragraph]]]:
    """The elements that stand for other documents, with their text. Other objects are formulas, sheets and such."""
    for element in part.iter("altChunk", "OLEObject"):
        name = links.get(_attribute(element, "id"), "")
        if element.tag == "altChunk" or name.lower().endswith(_WORD):
            try:
                yield element, _embedded(file, name, _bytes(package, name), losses, depth)
            except Refused as reason:
                detail = f"{brief(name)} ({reason}); save the file again in Word"
                losses.append(Rejection("embedded part not read", detail))


def _embedded(file: File, name: str, data: bytes, losses: list[Rejection], depth: int) -> list[Paragraph]:
    suffix = posixpath.splitext(name)[1].lower()
    if data.startswith(b"PK"):
        if depth == limits.ARCHIVE_DEPTH:
            raise Refused("nested too deeply")
        return _document(replace(file, stream=io.BytesIO(data)), losses, depth + 1)[0]
    if suffix in (".mht", ".mhtml"):
        return html_paragraphs(page_in(data))
    text = decode(data, "auto")
    if suffix == ".txt" and text:
        return [Paragraph(" ".join(line.split())) for line in text.splitlines()]
    if suffix == ".xml" or not text or text.startswith("{\\rtf"):
        raise Refused("it is not HTML, text or docx" if text else "it is missing")
    return html_paragraphs(text)


class Styles:
    """What paragraphs and runs say of themselves, or else take from their styles and those styles' bases."""

    def __init__(self, part: Element) -> None:
        self._styles = {_attribute(style, "styleId"): style for style in part.iter("style")}
        self._inherited = cache(self._inherited)  # type: ignore[method-assign]
        self._names = cache(self._names)  # type: ignore[method-assign]

    def role(self, element: Element) -> Display | None:
        return Display.SKIPPED if element.tag == "r" and self._hide(element) else _ROLES.get(element.tag)

    def _hide(self, run: Element) -> bool:
        if (own := _value(run, "rPr/vanish")) is None:
            own = self._inherited(_value(run, "rPr/rStyle"), "rPr/vanish")
        if own is None and (paragraph := next(run.iterancestors("p"), None)) is not None:
            own = self._inherited(_value(paragraph, "pPr/pStyle"), "rPr/vanish")
        return own is not None and own not in _OFF

    def level(self, paragraph: Element) -> int:
        style = _value(paragraph, "pPr/pStyle")
        outline = _value(paragraph, "pPr/outlineLvl") or self._inherited(style, "pPr/outlineLvl")
        if outline:
            return int(outline) + 1 if outline in set("012345678") else 0
        return next((int(found[1]) for found in map(_HEADING.fullmatch, self._names(style)) if found), 0)

    def is_title(self, paragraph: Element) -> bool:
        return "title" in self._names(_value(paragraph, "pPr/pStyle"))

    def _names(self, style: str | None) -> tuple[str, ...]:
        """The id is in the user's language, and the name in English."""
        return tuple(name.lower() for name in (style, self._inherited(style, "name")) if name)

    def _inherited(self, style: str | None, path: str) -> str | None:
        return next((value for each in self._bases(style) if (value := _value(each, path)) is not None), None)

    def _bases(self, style: str | None) -> Iterator[Element]:
        seen = {None}
        while style in self._styles and style not in seen:
            seen.add(style)  # type: ignore[arg-type]
            yield self._styles[style]
            style = _value(self._styles[style], "basedOn")


def _join_drop_caps(document: Element) -> None:
    """A large first letter is stored as a paragraph of its own."""
    for frame in document.findall(".//p/pPr/framePr"):
        letter = frame.getparent().getparent()
        rest = next(letter.itersiblings("p"), None)
        if _attribute(frame, "dropCap") in ("drop", "margin") and rest is not None:
            rest[:0] = [child for child in letter if child.tag != "pPr"]


def _value(element: Element, path: str) -> str | None:
    """None if there is no such property, and empty if it has no value."""
    for tag in path.split("/"):
        if (element := next(element.iterchildren(tag), None)) is None:
            return None
    return _attribute(element, "val")


def _attribute(element: Element, name: str) -> str:
    return next((value for key, value in element.items() if key.endswith((f"}}{name}", f":{name}"))), "")


def _links(package: zipfile.ZipFile, path: str) -> dict[str, str]:
    """The paths of the parts that a part refers to, by their ids and by their types."""
    folder, name = posixpath.split(path)
    return {
        key: posixpath.normpath(posixpath.join(folder, unquote(link.get("Target", "")))).lstrip("/")
        for link in _part(package, posixpath.join(folder, "_rels", f"{name}.rels"))
        for key in (link.get("Id", ""), link.get("Type", "").rpartition("/")[2])
    }


def _part(package: zipfile.ZipFile, path: str) -> Element:
    """An empty element for a part that is not there."""
    data = _bytes(package, path)
    return parse_xml(decode(data, "auto")) if data else etree.Element("missing")


def _bytes(package: zipfile.ZipFile, path: str) -> bytes:
    try:
        with package.open(path) as stream:
            return join(iter(lambda: stream.read(PIECE_BYTES), b""))
    except KeyError:
        return b""
