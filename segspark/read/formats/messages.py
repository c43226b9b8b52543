"""E-mail: what each message's own author wrote, without attachments and quoted replies."""

import codecs
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from email import message_from_bytes, policy
from email.message import Message
from email.utils import parsedate_to_datetime
from itertools import chain, pairwise
from typing import Any

from segspark.read import limits
from segspark.read.encodings import decode
from segspark.read.formats.elements import parse_html
from segspark.read.formats.web import shown_paragraphs
from segspark.read.marks import article_of
from segspark.read.records import Article, Refused, Run, Sheets
from segspark.read.replies import without_quoted
from segspark.read.streams import File, lines, unzeroed
from segspark.settings.reading import Reading

_HEADER = re.compile(rb"[\w-]+:")
_CLOCK = re.compile(rb"\d:\d\d")
_ESCAPED_FROM = re.compile(r"^>(>*From )", re.MULTILINE)
_FORWARD = re.compile(r"\W*(\[[^]]*\]\s*)?(fwd?|wg|tr|rv|enc)\s*:", re.IGNORECASE)
_QUOTES = (
    "//blockquote[@type='cite' or contains(@class, 'gmail_quote')] | //div[contains(@class, 'gmail_quote')]/blockquote"
    " | //div[contains(@class, 'yahoo_quoted')]"
)
# Plain text this short may only say that the message is in HTML.
_STUB = 300


def read_eml(file: File, reading: Reading) -> Article:
    return _message(file.whole(), reading)


def read_mbox(file: File, reading: Reading) -> Sheets:
    """`mailbox` reads only plain files on a disk, and these may be compressed, remote or in an archive."""

    def run(number: int, data: bytes) -> Run:
        try:
            if len(data) > limits.WHOLE_BYTES:
                raise limits.too_large("the message", limits.WHOLE_BYTES)
            yield number, _message(unzeroed(data), reading, boxed=True)
        except Refused as reason:
            yield number, reason

    yield file.source, (run(*numbered) for numbered in enumerate(_messages(lines(file.pieces())), 1))


def page_in(data: bytes) -> str:
    """The HTML of a web page that was saved as one MIME file."""
    pages = (part for part in message_from_bytes(data).walk() if part.get_content_type() == "text/html")
    if (page := next(pages, None)) is None:
        raise Refused("it holds no HTML")
    return _decoded(page, "auto")


def _messages(found: Iterable[bytes]) -> Iterator[bytes]:
    """Not every program escapes a line of the body that starts with From, so a header must follow too."""
    held, parted = bytearray(), True
    for line, following in pairwise(chain(found, [b""])):
        if not held:
            line = line.removeprefix(codecs.BOM_UTF8)
        if line.startswith(b"From ") and _HEADER.match(following) and (parted or _CLOCK.search(line)):
            if held.strip():
                yield bytes(held)
            held.clear()
        elif len(held) <= limits.WHOLE_BYTES:
            held += line
        parted = line.isspace()
    if held.strip():
        yield bytes(held)


def _message(data: bytes, reading: Reading, boxed: bool = False) -> Article:
    if data.startswith((codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):  # saved by an editor
        data, reading = decode(data, "auto").encode(), replace(reading, encoding="utf-8")
    try:
        message = message_from_bytes(data.lstrip())
    except RecursionError:
        raise Refused("nested too deeply", "the parts of the message") from None
    if message.get_content_type() in ("multipart/encrypted", "application/pkcs7-mime", "application/x-pkcs7-mime"):
        raise Refused("encrypted message", "save it decrypted")
    headers = {name.lower(): value for name, value in reversed(list(message.raw_items()))}
    subject = _subject(headers.get("subject", ""), reading.encoding)
    # What is forwarded is new to its reader, and is often all that the message says.
    forward = bool(_FORWARD.match(subject))
    text = "\n\n".join(_texts(message, reading.encoding, forward))
    text = _ESCAPED_FROM.sub(r"\1", text) if boxed else text
    return Article((text if forward else without_quoted(text)).strip(), subject, time=_time(headers.get("date")))


def _subject(raw: str, encoding: str) -> str:
    text = raw if raw.isascii() else decode(raw.encode(errors="surrogateescape"), encoding)
    return str(policy.default.header_factory("subject", " ".join(text.split())))


def _time(header: str | None) -> datetime | str | None:
    """What is not written as mail's own standard says is left to the reader of dates."""
    with suppress(TypeError, ValueError, OverflowError):
        return parsedate_to_datetime(header or "")
    return header


def _texts(part: Message, encoding: str, forward: bool) -> Iterator[str]:
    kind = part.get_content_type()
    if part.get_content_disposition() == "attachment" or part.get_filename() or kind.startswith("message/"):
        return
    if kind == "multipart/alternative" and part.is_multipart():
        best = ""
        for version in sorted(_parts(part), key=lambda each: each.get_content_type() != "text/plain"):
            if len(best) < _STUB and len(text := "\n\n".join(_texts(version, encoding, forward))) > 3 * len(best):
                best = text.strip()
        yield best
    elif part.is_multipart():
        inside = _parts(part)
        if kind == "multipart/digest":  # the messages in it are its text, and no attachments
            inside = [inner for each in inside for inner in (_parts(each) if each.is_multipart() else [each])]
        for inner in inside:
            yield from _texts(inner, encoding, forward)
    elif kind == "text/html":
        page = parse_html(_decoded(part, encoding))
        for quote in () if forward else page.xpath(_QUOTES):
            quote.clear(keep_tail=True)
            quote.text = ">"
        yield article_of(shown_paragraphs(page)).text
    elif kind == "text/plain" or kind.startswith("multipart/"):  # the latter has lost its boundaries
        text = _decoded(part, encoding)
        flowed = str(part.get_param("delsp")).lower() == "yes"  # lines are wrapped even inside words
        yield re.sub(r"(?m)^(?!>|-- $)(.*) \n(?!>)", r"\1", text) if flowed else text


def _parts(part: Message) -> list[Message]:
    return [inner for inner in part.get_payload() if isinstance(inner, Message)]


def _decoded(part: Message, encoding: str) -> str:
    """In the encoding that the part declares, unless that is unknown or does not fit it."""
    data: Any = part.get_payload(decode=True) or b""
    declared = part.get_content_charset("")
    with suppress(Refused, LookupError, ValueError):
        return decode(data, "cp1252" if declared == "iso-8859-1" else declared)
    return decode(data, encoding)
