"""SubRip and WebVTT: a line of text for each cue, with the second at which it starts."""

import re
from html import unescape
from itertools import accumulate
from typing import Any

from segspark.blocks.rejections import Cause, Rejection
from segspark.read.encodings import decode
from segspark.read.records import Article, Refused
from segspark.read.streams import File
from segspark.settings.reading import Reading

_NUMBERED = re.compile(r"\d+[ \t]*\n\s*\d+:\d+:\d+[,.]\d+\s*-->")
_COMMA = re.compile(r"(?m)^[ \t]*[\d:]+,\d+ *--> *[\d:]+,\d+")
# A line of times, however damaged, with words under it.
_SPOKEN = re.compile(r"(?m)^[^\n\w]*\d[^\n]{0,30}?-+>.*\n(?:[ \t]+\n)?(?!(?:\d+[ \t]*\n)?.*-->)[ \t]*\S")
_NOT_SAID = re.compile(r"\{\\[^{}]*\}|<rt>[^<]*")
_LINES_SHOWN = 8


def read_vtt(file: File, reading: Reading) -> Article:
    """The content tells the two formats apart, because converters often change only the name."""
    text = decode(file.whole(), reading.encoding).strip()
    captions = sorted(_captions(text), key=lambda caption: caption.start_time.in_milliseconds())
    if text and not captions:
        raise Refused("invalid subtitles", "no cue has both its times and text; check --format")
    said = [" ".join(lines) for lines in _without_rolled(list(map(_lines, captions)))]
    cues = [
        (line, caption.start_time.in_milliseconds() / 1000)
        for line, caption in zip(said, captions, strict=True)
        if line
    ]
    starts = accumulate((len(line) + 1 for line, _ in cues), initial=0)
    damaged = len(_SPOKEN.findall(text)) - len(captions)
    lost = Rejection("damaged cues", f"{damaged:,} could not be read; mend their numbers and times", Cause.DAMAGED)
    return Article(
        "\n".join(line for line, _ in cues),
        cues=[(start, seconds) for start, (_, seconds) in zip(starts, cues, strict=False)],
        losses=[lost] if damaged > 0 else [],
    )


read_srt = read_vtt


def _captions(text: str) -> list[Any]:
    import webvtt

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
    caption.lines = [_NOT_SAID.sub("", line) for line in caption.lines]
    return list(filter(None, (" ".join(unescape(line).split()) for line in caption.text.split("\n"))))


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
