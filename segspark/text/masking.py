"""Text without the markup, links and speakers that it may hold, at the same length, so that offsets still hold."""

import html
import re
from collections import Counter

_ENTITY = re.compile(r"&#?\w{1,32};")
# Each alternative stops at the next opening of its kind, which keeps the search linear when one is never closed.
_MARKUP = re.compile(
    r"<(?:(style|script)\b[^<>]*>(?:[^<]|<(?!/?\1))*</\1\s*>|!--(?:[^<]|<(?!!--))*?-->|[!?][a-z][^<>]*>"
    r"|/?([a-z][\w:-]*)(?:\s[^<>=]*=[^<>]*|\s*/?)>)",
    re.IGNORECASE,
)
_BLOCK = re.compile(r"p|div|h[1-6]|li|[ou]l|d[dlt]|tr|table|blockquote|pre|hr|section|article", re.IGNORECASE)
_ADDRESS = r"[!#-&(-;=?-~]*[\w/=#]"
# A search for each is many times faster than one for any, and one for a single character faster still.
# The last is the target of a link in Markdown.
_LINKS = {
    "/": re.compile(rf"https?://{_ADDRESS}", re.ASCII),
    "w": re.compile(rf"www\.{_ADDRESS}", re.ASCII),
    "@": re.compile(r"@[\w-]+(?:\.[\w-]+)+", re.ASCII),
    "]": re.compile(r"\]\([^\s()\]]+\)", re.ASCII),
}
# `words` drops this character, and joins what stands around it.
_JOINER = "\u2060"
_SPEAKER = re.compile(r"^(?:- |>> )?([^\W\d_][^:\n]{0,59}):(?= )", re.MULTILINE)


def masked(text: str) -> str:
    """Tags become white space, those of blocks a blank line; links become slashes; entities become what they mean."""
    if "&" in text:
        text = _ENTITY.sub(_character, text)
    if "<" in text:
        text = _MARKUP.sub(_blank, text)
    for sign, link in _LINKS.items():
        if sign in text:
            text = link.sub(lambda found: "/" * len(found[0]), text)
    return text


def speakers_of(transcript: str) -> set[str]:
    """The labels before a colon that open lines. One that does so only once must be written as a name is."""
    labels = Counter(_SPEAKER.findall(transcript))
    return {label for label, lines in labels.items() if lines > 1 or all(w[0].isupper() for w in label.split())}


def without_speakers(transcript: str) -> str:
    names = speakers_of(transcript)
    return _SPEAKER.sub(lambda label: "/" * len(label[0]) if label[1] in names else label[0], transcript)


def _character(entity: re.Match[str]) -> str:
    character = html.unescape(entity[0])
    return character.rjust(len(entity[0]), _JOINER if character.isalpha() else " ")


def _blank(markup: re.Match[str]) -> str:
    name = markup[2] or ""
    return ("\n\n" if _BLOCK.fullmatch(name) else "\n" if name.lower() == "br" else "").rjust(len(markup[0]))
