"""Plain text and Markdown."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import pairwise
from typing import Any

from segspark.read import limits
from segspark.read.encodings import decode
from segspark.read.formats.web import LEFT_OUT, html_paragraphs
from segspark.read.marks import Paragraph, article_of
from segspark.read.records import Article, Refused
from segspark.read.streams import File
from segspark.settings.reading import Reading

_FRONT_MATTER = re.compile(r"\s*(---|\+\+\+)[ \t]*\n([\w-]+ *[:=].*?\n)(?:\1|\.\.\.)[ \t]*(?:\n|$)", re.DOTALL)
# A line that YAML has no use for: it is not indented, and is no key, item, comment or bracket.
_PROSE = re.compile(r"^(?![^\n:]{1,60}:(?:\s|$))[^\s#\]}-]", re.MULTILINE)
_TITLE = re.compile(r"^title *[:=](.*)", re.MULTILINE | re.IGNORECASE)
# What hides all that follows it, until it is closed.
_OPENER = re.compile(rf"<({'|'.join(LEFT_OUT)}|pre|textarea|title)\b|<!--|<\?|<!\[CDATA\[", re.IGNORECASE)
_CLOSERS = {"<!--": "-->", "<?": "?>", "<![cdata[": "]]>"}
_BARE_TAG = re.compile(r"<(/?)([\w-]+)\s*>")
_NEVER_CLOSED = {"br", "hr", "wbr", "p", "li"}


def read_text(file: File, reading: Reading) -> Article:
    return Article(decode(file.whole(), reading.encoding))


def read_markdown(file: File, reading: Reading) -> Article:
    text, title = decode(file.whole(), reading.encoding), None
    # Without the check, all the text between two rules could pass for front matter.
    if (front := _FRONT_MATTER.match(text)) and (front[1] == "+++" or not _PROSE.search(front[2])):
        text = text[front.end() :]
        if named := _TITLE.search(front[2]):
            title = named[1].strip().strip("\"'")
    tokens = _parser().parse(text)
    if any(token.level >= limits.MARKDOWN_DEPTH - 1 for token in tokens):  # the parser drops what lies deeper
        raise Refused("nested too deeply", f"{limits.MARKDOWN_DEPTH} levels of Markdown quotes or lists")
    headings = (_inline_text(inner) for outer, inner in pairwise(tokens) if outer.tag == "h1")
    return article_of(_blocks(tokens), title or next(headings, None))


@cache
def _parser() -> Any:
    from markdown_it import MarkdownIt
    from markdown_it.rules_block import html_block

    def closed_html_block(state: Any, line: int, *rest: Any) -> bool:
        return not _is_unclosed(state.src, state.bMarks[line] + state.tShift[line]) and html_block(state, line, *rest)

    parser = MarkdownIt("commonmark", {"maxNesting": limits.MARKDOWN_DEPTH}).enable(["table", "strikethrough"])
    parser.block.ruler.at("html_block", closed_html_block, {"alt": ["paragraph", "reference", "blockquote"]})
    return parser


def _is_unclosed(text: str, position: int) -> bool:
    """Whether a line only speaks of a tag such as <script>: it is not closed before it is opened again."""
    if not (opener := _OPENER.match(text, position)):
        return False
    closer = _CLOSERS.get(opener[0].lower()) or f"</{opener[1]}"
    again = re.compile(f"({re.escape(closer)})|{re.escape(opener[0])}", re.IGNORECASE).search(text, opener.end())
    return not (again and again[1])


def _blocks(tokens: list[Any]) -> Iterator[Paragraph]:
    """A table's row is one paragraph."""
    cells = []
    for token in tokens:
        if token.type == "inline":
            cells.append(_inline_text(token))
        elif token.type in ("paragraph_close", "heading_close", "tr_close"):
            yield Paragraph(" ".join(" ".join(cells).split()), int(token.tag[1]) if token.tag[0] == "h" else 0)
            cells = []
        elif token.type in ("fence", "code_block"):
            yield Paragraph(token.content.strip())
        elif token.type == "html_block":
            yield from html_paragraphs(token.content)


def _inline_text(inline: Any) -> str:
    """A bare tag that is never closed, as in List<Object>, is text."""
    closed = _NEVER_CLOSED | {name.lower() for slash, name in _BARE_TAG.findall(inline.content) if slash}

    def text(token: Any) -> str:
        bare = token.type == "html_inline" and _BARE_TAG.fullmatch(token.content)
        if token.type in ("text", "code_inline") or (bare and bare[2].lower() not in closed):
            return token.content
        return " " if token.type.endswith("break") or token.content.lower().startswith("<br") else ""

    return "".join(map(text, inline.children or ())).replace("\xad", "")
