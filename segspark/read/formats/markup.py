"""Plain text, and Markdown with what the generators of sites add to it."""

import re
from contextlib import suppress
from functools import cache
from html import escape
from itertools import pairwise
from typing import Any

import regex

from segspark.read import limits
from segspark.read.encodings import decode
from segspark.read.formats.elements import move_notes, parse_html, serialized
from segspark.read.formats.web import LEFT_OUT, html_role, shown_paragraphs
from segspark.read.marks import article_of
from segspark.read.records import Article, Refused
from segspark.read.streams import File
from segspark.settings.reading import Reading
from segspark.text.headings import ATTRIBUTES

_FRONT_MATTER = re.compile(r"\s*(---|\+\+\+)[ \t]*\n(.*?\n)??(?:\1|\.\.\.)[ \t]*(?:\n|$)", re.DOTALL)
_KEY = re.compile(r"""^["']?[\w -]+["']? *[:=]""", re.MULTILINE)
# A line that YAML has no use for: it is not indented, and is no key, item, comment or bracket.
_PROSE = re.compile(r"^(?![^\n:]{1,60}:(?:\s|$))[^\s#\]}-]", re.MULTILINE)
_TITLE = re.compile(r"""^["']?title["']? *[:=](.*(?:\n+[ \t].*)*)""", re.MULTILINE | re.IGNORECASE)
_CODE = r"(?P<code>^[ \t>]*(?:[-*+] +|\d+\. +)?(`{3,}+(?!.*`)|~{3,}+)(?s:.*?)(?:\n[ \t>]*\2|\Z)|(`++).+?\3)"
# What a generator takes out or rewrites before Markdown is parsed. The groups are for `_rewritten`.
_GENERATED = (
    r"\{\{[<%](?!/\*)(?s:(?!\{\{).)*?[>%]\}\}",  # Hugo's shortcodes
    r"^[ \t]*(?:\{%[^%\n]*%\}|\{:[ .#][^}\n]*\})[ \t]*$",  # Jekyll's tags and attributes
    r"""^import [\w{}*,\s]{1,500} from ["']\S+["'];? *$""",
    r"^(?P<indent>[ \t]*):{3,}+ *(?:\{.*\}|[\w-]*)(?:\[(?P<title>.*)\]|(?P<title>.*))",
    r"""(?<=^[ \t]*)(?P<tab>===[!+]{0,2})(?= +")""",
    r"""(?<=^[ \t]*)(?P<exclaimed>)(?=[!?]{3}[^"\n]*$(?!\s*\n[ \t]))""",  # with no body, it is no admonition
    # Markdown would take all that follows for HTML, if a line only speaks of a tag and never closes it.
    rf"(?<=^ {{0,3}})(?P<unclosed><)(?=(?i:(?P<tag>{'|'.join(LEFT_OUT)}|pre|textarea|title)\b"
    r"(?!(?s:(?!<(?P=tag)).)*?</(?P=tag)))|!--(?!(?s:(?!<!--).)*?-->)|\?(?!(?s:(?!<\?).)*?\?>)"
    r"|!\[CDATA\[(?!(?s:(?!<!\[).)*?\]\]>))",
)
_MDX = (
    r"""^(?:import ["']|export (?:const|default|function|let|\{)).*(?:\n.+)*|\{/\*(?s:(?!\{/\*).)*?\*/\}""",
    r"""</?[A-Z][\w.]*+(?:[^<>{}"]++|"[^"]*+"|\{(?:[^{}]++|\{(?:[^{}]++|\{[^{}]*+\})*+\})*+\})*+>""",
)
_BARE_TAG = re.compile(r"<(/?)([\w-]+)\s*>")
_NEVER_CLOSED = {"br", "hr", "wbr", "p", "li"}
_FOOTNOTE_TAGS = {
    "footnote_ref": '<span data-cites="{}"></span>',
    "footnote_reference_open": '<div data-note="{}">',
    "footnote_reference_close": "</div>",
}


def read_text(file: File, reading: Reading) -> Article:
    return Article(decode(file.whole(), reading.encoding))


def read_markdown(file: File, reading: Reading) -> Article:
    text, title = decode(file.whole(), reading.encoding), None
    front = _FRONT_MATTER.match(text)
    # Without the check, all the text between two rules could pass for front matter.
    if front and _KEY.search(front[2] or "") and (front[1] == "+++" or not _PROSE.search(front[2])):
        text, title = text[front.end() :], _title(front[2])
    parser, generated = _parser(".mdx" in file.source.rpartition("/")[2].lower())
    tokens = parser.parse(generated.sub(_rewritten, text))
    if any(token.level >= limits.MARKDOWN_DEPTH - 1 for token in tokens):  # the parser drops what lies deeper
        raise Refused("nested too deeply", f"{limits.MARKDOWN_DEPTH} levels of Markdown quotes or lists")
    page = parse_html(parser.renderer.render(tokens, parser.options, {}))
    marks = ((mark, mark.get("data-cites")) for mark in page.iterfind(".//span[@data-cites]"))
    move_notes(marks, {note.get("data-note"): note for note in page.iterfind(".//div[@data-note]")}, html_role)
    found = shown_paragraphs(page)
    return article_of(found, title or next((each.text for each in found if each.level == 1), None))


def _title(front_matter: str) -> str | None:
    """Only this value is parsed, so that a slip elsewhere does not cost it. TOML's strings are also YAML's."""
    import yaml

    if not (named := _TITLE.search(front_matter)):
        return None
    with suppress(yaml.YAMLError, RecursionError):
        if isinstance(title := yaml.load(named[1], yaml.BaseLoader), str):
            return title
    return named[1].strip().partition("\n")[0].strip("\"'")


def _rewritten(found: regex.Match[str]) -> str:
    if found["title"] is not None:
        return f"\n{found['indent']}{found['title'].strip()}\n"
    if found["exclaimed"] is not None:
        return "\\"
    return found["code"] or ("!!! tab" if found["tab"] else "&lt;" if found["unclosed"] else "")


@cache
def _parser(mdx: bool) -> tuple[Any, regex.Pattern[str]]:
    """In MDX, an indent makes no code."""
    from markdown_it import MarkdownIt
    from mdit_py_plugins.admon import admon_plugin
    from mdit_py_plugins.attrs import attrs_plugin
    from mdit_py_plugins.footnote import footnote_plugin

    parser = MarkdownIt("commonmark", {"maxNesting": limits.MARKDOWN_DEPTH}).enable(["table", "strikethrough"])
    parser.use(admon_plugin).use(attrs_plugin).disable(["code"] if mdx else [])
    parser.use(footnote_plugin, inline=False, move_to_end=False)  # moving would drop the notes that nothing cites
    for name in _FOOTNOTE_TAGS:
        parser.add_render_rule(name, _footnote_tag)
    parser.core.ruler.push("own_text", _own_text)
    return parser, regex.compile("|".join([_CODE, *_GENERATED, *(_MDX if mdx else ())]), regex.MULTILINE)


def _footnote_tag(_renderer: Any, tokens: list[Any], at: int, *_: Any) -> str:
    return _FOOTNOTE_TAGS[tokens[at].type].format(escape(tokens[at].meta.get("label", "")))


def _own_text(state: Any) -> None:
    """No tag may hide text beyond its own block. A bare one that is never closed, as in List<Object>, is text."""
    for block in state.tokens:
        if block.type == "html_block":
            block.content = f"<div>{serialized(block.content)}</div>"
        closed = _NEVER_CLOSED | {name.lower() for slash, name in _BARE_TAG.findall(block.content) if slash}
        for tag in (token for token in block.children or () if token.type == "html_inline"):
            if (bare := _BARE_TAG.fullmatch(tag.content)) and bare[2].lower() not in closed:
                tag.content = escape(tag.content)
            else:
                tag.content = " " if tag.content.lower().startswith(("<br", "<li", "<p>")) else ""
    for outer, inner in pairwise(state.tokens):
        if outer.type == "heading_open" and inner.children and (last := inner.children[-1]).type == "text":
            last.content = ATTRIBUTES.sub("", last.content)
