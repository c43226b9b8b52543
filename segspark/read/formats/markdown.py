"""Markdown, by way of the HTML that it stands for."""

import re

from markdown_it import MarkdownIt

from segspark.read import limits
from segspark.read.encodings import decode
from segspark.read.formats import html
from segspark.read.records import Article, Refused
from segspark.read.streams import File
from segspark.settings.reading import Reading

_MARKDOWN = MarkdownIt("commonmark", {"maxNesting": limits.MARKDOWN_DEPTH}).enable(["table", "strikethrough"])
_FRONT_MATTER = re.compile(r"\s*(---|\+\+\+)[ \t]*\n([\w-]+ *[:=].*?\n)(?:\1|\.\.\.)[ \t]*(?:\n|$)", re.DOTALL)
_TITLE = re.compile(r"^title *[:=](.*)", re.MULTILINE | re.IGNORECASE)


def article(file: File, reading: Reading) -> Article:
    text, title = decode(file.whole(), reading.encoding), None
    if front := _FRONT_MATTER.match(text):
        text = text[front.end() :]
        if named := _TITLE.search(front[2]):
            title = named[1].strip().strip("\"'")
    tokens = _MARKDOWN.parse(text)
    if any(token.level >= limits.MARKDOWN_DEPTH - 1 for token in tokens):  # the parser drops what lies deeper
        raise Refused(f"nested too deeply: {limits.MARKDOWN_DEPTH} levels of Markdown quotes or lists")
    page = html.parse(_MARKDOWN.renderer.render(tokens, _MARKDOWN.options, {}))
    return Article(page.text, title or page.title)
