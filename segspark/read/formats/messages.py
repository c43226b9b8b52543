"""E-mail: what each message's own author wrote, without attachments and quoted replies."""

import codecs
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from email import message_from_bytes
from email.errors import HeaderParseError
from email.header import decode_header
from email.message import Message
from email.utils import parseaddr, parsedate_to_datetime
from itertools import chain, pairwise
from typing import Any

from segspark.blocks.rejections import Rejection
from segspark.read import limits
from segspark.read.encodings import decode
from segspark.read.formats.elements import parse_html
from segspark.read.formats.web import shown_paragraphs
from segspark.read.marks import article_of
from segspark.read.records import Article, Refused, Run, Sheets
from segspark.read.replies import FORWARD_LINE, Kind, kind_of, without_quoted
from segspark.read.streams import File, lines, unzeroed
from segspark.settings.reading import Reading

# RFC 4155 has a sender and a time after "From". Some programs leave out the time.
_SEPARATOR = re.compile(
    rb"From (?:.{0,200}\b\w{3},? +(?:\w{3} +\d\d?|\d\d? \w{3} \d{4}) +\d\d?:\d\d[\w :+()-]*"
    rb"|\S+@\S+|-|MAILER-DAEMON)\s*[\r\n](?:>From |[\w-]+:)"
)
_ESCAPED_FROM = re.compile(r"^>(>*From )", re.MULTILINE)
_ENCODED_WORDS = re.compile(r"=\?[^?\s]+\?[bq]\?[^?]*\?=(?: ?=\?[^?\s]+\?[bq]\?[^?]*\?=)*", re.IGNORECASE)
# What mail programs mean by these names, as browsers do.
_CHARSETS = {"iso-8859-1": "cp1252", "windows-874": "cp874", "iso-8859-8-i": "iso-8859-8", "shift_jis": "cp932"}
_CHARSETS |= {"gb2312": "gb18030", "euc-kr": "cp949", "ks_c_5601-1987": "cp949"}
_LIST_NOTES = re.compile(
    r"^[ \t]*\[\[?(?:alternative \S+ version deleted|Non-text portions of this message have been removed)\]\]?"
    r"|^-{14} next part -{14}$|^An? .{1,50} was scrubbed\.\.\.(?:\n.+){0,9}?\n(?i:URL) ?:.*"
    r"|^_{20,}\n.+ mailing list.*(?:\n.*(?:@| at |/listinfo/).*){1,2}",
    re.MULTILINE,
)
_QUOTES = (
    "//blockquote[@type='cite' or contains(@class, 'gmail_quote')] | //div[contains(@class, 'gmail_quote')]/blockquote"
)
# Plain text this short may only say that the message is in HTML.
_STUB = 300
# The types of attachments that may be documents, unlike pictures, signatures, cards and invitations.
_DOCUMENT = re.compile(r"message/rfc822|(?:application|text)/(?!.*(?:signature|pgp|vcard|calendar|headers|\bics$))")
_UNREAD = Rejection("attachment not read", "save it as a file, and give that too")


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


def is_mailbox(head: bytes) -> bool:
    return bool(_SEPARATOR.match(head.removeprefix(codecs.BOM_UTF8).lstrip()))


def page_in(data: bytes) -> str:
    """The HTML of a web page that was saved as one MIME file."""
    pages = (part for part in message_from_bytes(data).walk() if part.get_content_type() == "text/html")
    if (page := next(pages, None)) is None:
        raise Refused("it holds no HTML")
    return _decoded(page, "auto")


def _messages(found: Iterable[bytes]) -> Iterator[bytes]:
    """Not every program escapes a line of the body that starts with From."""
    held = bytearray()
    for line, following in pairwise(chain(found, [b""])):
        if not held:
            line = line.removeprefix(codecs.BOM_UTF8)
        if line.startswith(b"From ") and _SEPARATOR.match(line.rstrip() + b"\n" + following):
            if held.strip():
                yield bytes(held)
            held.clear()
        elif len(held) <= limits.WHOLE_BYTES and (held or not line.startswith(b">From ")):
            held += line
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
    subject = _decoded_header(message, "subject", reading.encoding)
    body = _body(message, reading.encoding, boxed, forwarded=False)
    return body._replace(title=subject, time=_time(_header(message, "date")))


def _header(message: Message, name: str) -> str:
    """As it was sent, on one line. `get` would replace the bytes that are not ASCII."""
    return next((" ".join(value.split()) for key, value in message.raw_items() if key.lower() == name), "")


def _decoded_header(message: Message, name: str, encoding: str) -> str:
    def decoded(words: re.Match[str]) -> str:
        with suppress(HeaderParseError):
            return "".join(_in_charset(data, charset or "", encoding) for data, charset in decode_header(words[0]))
        return words[0]

    raw = _header(message, name)
    return _ENCODED_WORDS.sub(decoded, raw if raw.isascii() else decode(raw.encode(errors="surrogateescape"), encoding))


def _author(message: Message, encoding: str) -> str:
    """The sender's name. It is not stored, so one that cannot be read must not cost the message."""
    with suppress(Refused, RecursionError):
        return parseaddr(_decoded_header(message, "from", encoding))[0]
    return ""


def _time(header: str) -> datetime | str:
    """A form or a zone that mail's own standard lacks is left to the reader of dates."""
    with suppress(TypeError, ValueError, OverflowError):
        if (time := parsedate_to_datetime(header)).tzinfo:
            return time
    return header


def _body(message: Message, encoding: str, boxed: bool, forwarded: bool) -> Article:
    """Its own text, and then that of the messages inside it. All that is forwarded is new to its reader."""
    has_parent = "in-reply-to" in message or "references" in message
    kind = Kind.FORWARD if forwarded else kind_of(_decoded_header(message, "subject", encoding), has_parent)
    others: list[Message] = []
    text = _LIST_NOTES.sub("", "\n\n".join(_texts(message, encoding, kind, others)))
    text = _ESCAPED_FROM.sub(r"\1", text) if boxed else text
    found = [Article(without_quoted(text, kind, _author(message, encoding)).strip())]
    for part in others:
        if part.get_content_type() == "message/rfc822" and (kind is Kind.FORWARD or not _is_attached(part)):
            found += (_body(each, encoding, boxed, kind is Kind.FORWARD) for each in _parts(part))
        elif (_is_attached(part) or part.get_filename()) and _DOCUMENT.match(part.get_content_type()):
            found.append(Article("", losses=[_UNREAD]))
    losses = [loss for each in found for loss in each.losses]
    return Article("\n\n".join(each.text for each in found if each.text), losses=losses[:1])


def _is_attached(part: Message) -> bool:
    disposition = part.get_content_disposition()
    return disposition == "attachment" or (disposition != "inline" and bool(part.get_filename()))


def _texts(part: Message, encoding: str, kind: Kind, others: list[Message]) -> Iterator[str]:
    """The parts that are not its own text, such as attachments and messages, are added to `others`."""
    content = part.get_content_type()
    if _is_attached(part) or not (content in ("text/plain", "text/html") or content.startswith("multipart/")):
        others.append(part)
    elif content == "multipart/alternative" and part.is_multipart():
        best = ""
        for version in sorted(_parts(part), key=lambda each: each.get_content_type() != "text/plain"):
            if len(best) < _STUB and len(text := "\n\n".join(_texts(version, encoding, kind, others))) > 3 * len(best):
                best = text.strip()
        yield best
    elif part.is_multipart():
        for each in _parts(part):
            yield from _texts(each, encoding, kind, others)
    elif content == "text/html":
        page = parse_html(_decoded(part, encoding))
        text = article_of(shown_paragraphs(page)).text
        if kind is Kind.REPLY and not FORWARD_LINE.search(text):
            for quote in page.xpath(_QUOTES):
                quote.clear(keep_tail=True)
                quote.text = ">"
            text = article_of(shown_paragraphs(page)).text
        yield text
    else:  # plain text, or parts that have lost their boundaries
        text = _decoded(part, encoding)
        flowed = str(part.get_param("delsp")).lower() == "yes"  # lines are wrapped even inside words
        yield re.sub(r"(?m)^(?!>|-- $)(.*) \n(?!>)", r"\1", text) if flowed else text


def _parts(part: Message) -> list[Message]:
    return [inner for inner in part.get_payload() if isinstance(inner, Message)]


def _decoded(part: Message, encoding: str) -> str:
    if token := re.search(r"[\w-]+", _header(part, "content-transfer-encoding")):  # `email` allows no blank or comment
        part.replace_header("content-transfer-encoding", token[0])
    return _in_charset(part.get_payload(decode=True) or b"", part.get_content_charset(""), encoding)


def _in_charset(data: Any, declared: str, encoding: str) -> str:
    """In the encoding that is declared, unless that is unknown or does not fit."""
    with suppress(Refused, LookupError, ValueError):
        return decode(data, _CHARSETS.get(declared, declared))
    return decode(data, encoding)
