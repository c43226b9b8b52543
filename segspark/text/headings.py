"""Headings and listings in Markdown or reStructuredText that stands in a text as it was typed; paths of sections."""

import re
from bisect import bisect
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any, NamedTuple

from segspark.text.sentences import Offsets

# A path is repeated in every row under it, so a paragraph that is marked as a heading must not come whole.
_LONGEST_NAME = 200
_BETWEEN = " > "
_FRONT_MATTER = re.compile(
    r"---[ \t]*\r?\n(?:(?:#[^\n]*|\r)?\n)*[\w-]+:.*?\n(?:---|\.\.\.)[ \t]*\r?$", re.DOTALL | re.MULTILINE
)
# The lines that matter. Every text is searched for them, which a parser of all Markdown is too slow for.
_LINE = re.compile(
    r"\n(?=[^A-Za-z\n])(?: {0,3}(?:(?P<hashes>#{1,6})[ \t]|(?P<comment><!--)"
    r"""|(?P<rule>(?P<mark>[-=~`^*+#"':._])(?P=mark){2,})[ \t]*\r?$)"""
    r"|[ \t]*(?:(?P<columns>(?:\| *)?:?-+:? *\|[-:| ]*\r?$)|(?:[-*+] +|\d+[.)] +)?(?P<fence>`{3,}(?![^`\n]*`)|~{3,})))",
    re.MULTILINE,
)
_ROWS = re.compile(r"(?:\n[^\n|]*\|[^\n]*)*")
# reStructuredText indents code under a line that ends in two colons, or under a directive.
_LITERAL = re.compile(r"^( *)(?:\.\. (?:source)?code(?:-block)?::.*|(?!\.\. )\S.*::)((?:\n+\1 +\S.*)+)", re.M)
_PLAIN_LINE = re.compile(r" {0,3}(?![-*+] |\d+[.)] |[#>|<]|---|===|```|~~~)\S")
_ATTRIBUTE = r"""(?:[#.][^\s{}]+|[\w-]+=(?:"[^"]*"|'[^']*'|[^\s{}"']+)|-)"""
# Such as {#id .class key="value"} after a heading.
ATTRIBUTES = re.compile(rf"\\?\{{:? *{_ATTRIBUTE}(?: +{_ATTRIBUTE})* *\}}$")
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


class Structure(NamedTuple):
    """A document's headings, and its listings: the blocks of code and the tables, which are best not cut."""

    headings: list[SectionHeading]
    listings: list[Offsets]


def typed_structure(text: str) -> Structure:
    """Headings start with hashes, or are single lines that are underlined. None is in fenced code or in a comment."""
    # With a line end before it, a match starts at the offset that its line has in `text`.
    lines, front = f"\n{text}\n", _FRONT_MATTER.match(text)
    at, styled, listings = front.end() if front else 0, [], []
    while line := _LINE.search(lines, at):
        start, at = line.start(), lines.index("\n", line.end())
        fence = line["rule"] if line["mark"] in ("`", "~") else line["fence"]
        if line["hashes"]:
            name = lines[line.end() : at].strip()
            bare = name.rstrip("#")
            name = _rendered(name if bare[-1:].strip() else bare)
            styled.append(("hashes", marked_heading(text, start, at - 1, len(line["hashes"]))._replace(name=name)))
        elif line["rule"] and (ruled := _overlined(lines, line) or _underlined(lines, line)):
            style, first, at, name = ruled
            level = 1 if style == "=" else 2
            styled.append((style, marked_heading(text, first, at - 1, level)._replace(name=_rendered(name))))
        elif fence and not _is_tilde_rule(lines, line):
            closing = re.compile(rf"\n[ \t]*{fence[0]}{{{len(fence)},}}[ \t]*\r?$", re.MULTILINE).search(lines, at)
            at = closing.end() if closing else len(lines)
            if closing and not fence.startswith("~~~~"):  # in plain text, longer ones may only part its stories
                listings.append((start, at - 1))
        elif line["comment"]:
            at = lines.find("-->", start) % len(lines)
        elif line["columns"] and (rows := _ROWS.match(lines, at)):
            at = rows.end()
            listings.append((max(lines.rfind("\n", 0, start), 0), at - 1))
    if "::\n" in text or ".. code" in text:
        listings += [literal.span(2) for literal in _LITERAL.finditer(text)]
    return Structure(outside(listings, [heading for heading in _levelled(styled) if heading.name]), listings)


def outside(listings: list[Offsets], headings: list[SectionHeading]) -> list[SectionHeading]:
    """In code, a line that starts with a hash is a comment."""
    starts, ends = sorted(start for start, _ in listings), sorted(end for _, end in listings)
    return [each for each in headings if bisect(starts, each.start) == bisect(ends, each.start)]


# The style of a heading's rules, its start, the end of its last rule in `lines`, and its name.
_Ruled = tuple[str, int, int, str]


def _is_tilde_rule(lines: str, line: re.Match[str]) -> bool:
    """Code does not start with a blank line."""
    return line["mark"] == "~" and len(line["rule"]) > 3 and lines.startswith(("\n\n", "\n\r\n"), line.end())


def _overlined(lines: str, line: re.Match[str]) -> _Ruled | None:
    rule = line["rule"]
    below = re.compile(rf"\n[ \t]*(\S.*)\n{re.escape(rule)}[ \t]*\r?$", re.MULTILINE).match(lines, line.end())
    if below and len(rule) > 3 and len(below[1].rstrip()) <= len(rule) and rule[0] not in "._":
        return 2 * rule[0], line.start(), below.end(), below[1]
    return None


def _underlined(lines: str, line: re.Match[str]) -> _Ruled | None:
    above = max(lines.rfind("\n", 0, line.start()), 0)
    name, rule = lines[above + 1 : line.start()].rstrip(), line["rule"]
    if not name or len(name) >= _LONGEST_NAME or lines[lines.rfind("\n", 0, above) + 1 : above].strip():
        return None
    if rule[0] in "=-":  # Markdown's, of any length
        fits = len(rule) == len(name) or bool(_PLAIN_LINE.match(name))
    elif rule[0] in "._`":  # more often a blank to fill in, or a fence
        fits = len(rule) == len(name) > 3
    else:
        fits = (len(rule) >= len(name) and not name.endswith(":")) or _is_tilde_rule(lines, line)
    return (rule[0], above, line.end(), name) if fits else None


def _levelled(styled: list[tuple[str, SectionHeading]]) -> list[SectionHeading]:
    """In Markdown a style has its level. reStructuredText has more styles, and ranks them as they first appear."""
    styles = list(dict.fromkeys(style for style, _ in styled if style != "hashes"))
    if set(styles) <= {"=", "-"}:
        return [heading for _, heading in styled]
    return [each._replace(level=styles.index(style) + 1) if style in styles else each for style, each in styled]


def _rendered(inline: str) -> str:
    """Without the marks of emphasis, code and links, and without attributes."""
    inline = ATTRIBUTES.sub("", inline[: 10 * _LONGEST_NAME].strip())
    if _INLINE_MARKUP.search(inline):
        tokens = _inline_parser().parseInline(inline)[0].children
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
