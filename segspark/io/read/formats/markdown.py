"""Markdown, by way of the HTML that it stands for."""

import re

from markdown_it import MarkdownIt

from segspark.io.read.encodings import decode
from segspark.io.read.files import File
from segspark.io.read.formats import html
from segspark.io.read.records import Article
from segspark.settings.reading import Reading

_MARKDOWN = MarkdownIt("commonmark", {"maxNesting": 100}).enable(["table", "strikethrough"])
_FRONT_MATTER = re.compile(r"\s*(---|\+\+\+)[ \t]*\n([\w-]+ *[:=].*?\n)(?:\1|\.\.\.)[ \t]*(?:\n|$)", re.DOTALL)
_TITLE = re.compile(r"^title *[:=](.*)", re.MULTILINE | re.IGNORECASE)


def article(file: File, reading: Reading) -> Article:
    text, title = decode(file.whole(), reading.encoding), None
    if front := _FRONT_MATTER.match(text):
        text = text[front.end() :]
        if named := _TITLE.search(front[2]):
            title = named[1].strip().strip("\"'")
    page = html.parse(_MARKDOWN.render(text))
    return Article(page.text, title or page.title)
