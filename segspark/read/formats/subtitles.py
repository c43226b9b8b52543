"""SubRip and WebVTT: a line of text for each cue, with the second at which it starts."""

import re
from html import unescape
from typing import Any

from segspark.blocks.rejections import Cause, Rejection
from segspark.read.encodings import decode
from segspark.read.marks import transcript
from segspark.read.records import Article, Refused
from segspark.read.streams import File
from segspark.settings.reading import Reading

_NUMBERED = re.compile(r"\d+[ \t]*\n\s*\d+:\d+:\d+[,.]\d+\s*-->")
_COMMA = re.compile(r"(?m)^[ \t]*[\d:]+,\d+ *--> *[\d:]+,\d+")
# A line of times, however damaged, with words under it.
_SPOKEN = re.compile(r"(?m)^[^\n\w]*\d[^\n]{0,30}?-+>.*\n(?:[ \t]+\n)?(?!(?:\d+[ \t]*\n)?.*-->)[ \t]*\S")
# A block after a blank line goes on with the cue before it, unless it starts as one of these.
_BLOCK = re.compile(r"(?:NOTE|STYLE|REGION)\b|(?:.*\n)?[^\n\w]*\d[^\n]{0,30}?-+>")
_VOICE = re.compile(r"<v(?:\.[\w.-]+)?[ \t]+([^<>\n]+)>\s*")
_NOT_SAID = re.compile(
    r"\{\\[^{}]*\}|<rt>[^<]*|</?(?:[ibuscv]|ruby|rt|lang|font|span|em|strong)(?:\.[\w.-]+)?>|<(?:\d+:)+\d+\.\d+>"
    r"|<lang [\w-]+>|<(?:font|span) [^<>=]+=[^<>]*>",
    re.IGNORECASE,
)
_LINES_SHOWN = 8


def read_vtt(file: File, reading: Reading) -> Article:
    """The content tells the two formats apart, because converters often change only the name."""
    text = decode(file.whole(), reading.encoding).strip()
    captions = sorted(_captions(text), key=lambda caption: caption.start_time.in_milliseconds())
    if text and not captions:
        raise Refused("invalid subtitles", "no cue has both its times and text; check --format")
    said = [" ".join(lines) for lines in _without_rolled(list(map(_lines, captions)))]
    times = [caption.start_time.in_milliseconds() / 1000 for caption in captions]
    damaged = len(_SPOKEN.findall(text)) - len(captions)
    lost = Rejection("damaged cues", f"{damaged:,} could not be read; mend their numbers and times", Cause.DAMAGED)
    return transcript(zip(said, times, strict=True))._replace(losses=[lost] if damaged > 0 else [])


read_srt = read_vtt


def _captions(text: str) -> list[Any]:
    import webvtt

    text = "".join(("\n\n" if _BLOCK.match(block) else "\n") + block for block in re.split(r"\n\s*\n", text)).lstrip()
    if numbered := _NUMBERED.match(text):
        lines = [line.strip() for line in text.split("\n")]
    elif text.startswith("WEBVTT"):
        lines = text.split("\n")
    else:
        lines = ["WEBVTT", "", *_COMMA.sub(lambda times: times[0].replace(",", "."), text).split("\n")]
    try:
        return [
            each
            for each in webvtt.WebVTT.from_buffer(lines, "srt" if numbered else "vtt").captions
            if each.raw_text.strip()
        ]
    except webvtt.errors.MalformedFileError:
        return []


def _lines(caption: Any) -> list[str]:
    """A speaker's name opens the line, as it does where a program writes no tags."""
    text = _NOT_SAID.sub("", _VOICE.sub(r" \1: ", re.sub(r"(?i)<br ?/?>", "\n", caption.raw_text)))
    return list(filter(None, (" ".join(unescape(line).split()) for line in text.split("\n"))))


def _without_rolled(cues: list[list[str]]) -> list[list[str]]:
    """Rolling captions show the last lines again with each new one. Elsewhere a repeated line was said twice."""
    shown: list[str] = []
    fresh, rolled = [], 0
    for lines in cues:
        text = " ".join(lines) + " "
        tails = (" ".join(shown[first:]) + " " for first in range(len(shown)))
        rest = text.removeprefix(next(filter(text.startswith, tails), "")).strip()
        rolled += 0 < len(rest) < len(text) - 1
        fresh.append([rest])
        shown = lines[-_LINES_SHOWN:] or shown
    return fresh if 5 * rolled >= len(cues) else cues
