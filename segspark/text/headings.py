"""Headings: those of Markdown that stands in a text as it was typed, and the path of sections that headings make."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any, NamedTuple

# A path is repeated in every row under it, so a paragraph that is marked as a heading must not come whole.
_LONGEST_NAME = 200
_BETWEEN = " > "
_FRONT_MATTER = re.compile(r"---[ \t]*\r?\n[\w-]+:.*?\n(?:---|\.\.\.)[ \t]*\r?$", re.DOTALL | re.MULTILINE)
# The lines that matter. Every text is searched for them, which a parser of all Markdown is too slow for.
_LINE = re.compile(
    r"\n(?: {0,3}(?:(?P<hashes>#{1,6})[ \t]|(?P<rule>={3,}|-{3,})[ \t]*\r?$|(?P<comment><!--))"
    r"|[ \t]*(?:[-*+] +|\d+[.)] +)?(?P<fence>`{3,}(?![^`\n]*`)|~{3,}))",
    re.MULTILINE,
)
_PLAIN_LINE = re.compile(r" {0,3}(?![-*+] |\d+[.)] |[#>|<]|---|===|```|~~~)\S")
_INLINE_MARKUP = re.compile(r"[\\`*_\[<&]")


class SectionHeading(NamedTuple):
    """`text[start:end]` is the heading with any marks that make it one, and `name` is what a reader sees."""

    start: int
    end: int
    level: int
    name: str


def marked_heading(text: str, start: int, end: int, level: int) -> SectionHeading:
    """A heading whose offsets are known, without the white space around it."""
    start, end = end - len(text[start:end].lstrip()), start + len(text[start:end].rstrip())
    return SectionHeading(start, end, level, _one_line(text[start:end]))


def markdown_headings(text: str) -> list[SectionHeading]:
    """Lines that start with hashes, and single lines that are underlined; none in fenced code or in a comment."""
    return [heading for heading in _found(text) if heading.name]


def _found(text: str) -> Iterator[SectionHeading]:
    # With a line end before it, a match starts at the offset that its line has in `text`.
    lines, front = f"\n{text}\n", _FRONT_MATTER.match(text)
    at = front.end() if front else 0
    while line := _LINE.search(lines, at):
        start, at = line.start(), lines.index("\n", line.end())
        if fence := line["fence"]:
            closing = re.compile(rf"\n[ \t]*{fence[0]}{{{len(fence)},}}[ \t]*\r?$", re.MULTILINE).search(lines, at)
            at = closing.end() if closing else len(lines)
        elif line["comment"]:
            at = lines.find("-->", start) % len(lines)
        elif line["hashes"]:
            name = lines[line.end() : at].strip()
            bare = name.rstrip("#")
            name = name if bare[-1:].strip() else bare
            yield marked_heading(text, start, at - 1, len(line["hashes"]))._replace(name=_rendered(name))
        elif start:
            above = lines.rindex("\n", 0, start)
            alone = not lines[lines.rfind("\n", 0, above) + 1 : above].strip()
            if alone and start - above <= _LONGEST_NAME and _PLAIN_LINE.match(text, above, start):
                level = 1 if line["rule"][0] == "=" else 2
                yield marked_heading(text, above, at - 1, level)._replace(name=_rendered(text[above:start]))


def _rendered(inline: str) -> str:
    """Without the marks of emphasis, code and links."""
    if _INLINE_MARKUP.search(inline):
        tokens = _inline_parser().parseInline(inline[: 10 * _LONGEST_NAME])[0].children
        inline = "".join(token.content for token in tokens if token.type in ("text", "code_inline"))
    return _one_line(inline)


@cache
def _inline_parser() -> Any:
    from markdown_it import MarkdownIt  # most runs need none

    return MarkdownIt("commonmark")


def _one_line(name: str) -> str:
    name = " ".join(name.split())
    return name if len(name) <= _LONGEST_NAME else name[: _LONGEST_NAME - 1] + "…"


def section_paths(headings: Sequence[SectionHeading]) -> Iterator[tuple[str, int]]:
    """For each heading, the names of those above it and its own, as "Manual > Install"; and their number."""
    path: list[SectionHeading] = []
    for heading in headings:
        path = [*(above for above in path if above.level < heading.level), heading]
        yield _BETWEEN.join(each.name for each in path), len(path)
