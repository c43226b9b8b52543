"""Views for notebooks. They use inline styles and no script, and take their text colour from the page."""

from html import escape
from itertools import groupby
from operator import itemgetter

import pyarrow as pa

from segspark.blocks.schemas import PASSAGES
from segspark.report.display import topic_rows
from segspark.report.rows import stretches
from segspark.report.shortlist import LONGEST

_TERMS = 8
_BOX = "max-height:640px;overflow:auto"
_CELL = "padding:5px 10px;border-bottom:1px solid #8883"
_QUIET = "opacity:.75;font-size:12px"
_NO_TOPIC = "#999999"
# Keeps Jupyter's MathJax from reading "$5 or $6" as a formula.
_NO_MATHS = "tex2jax_ignore mathjax_ignore"


def topic_table_html(topics: pa.Table) -> str:
    """A row for each topic, largest first."""
    rows = topic_rows(topics)
    largest = max((row["share"] for row in rows), default=0) or 1
    head = _row("th", "Topic", "Share of text", "Documents", "Distinctive words")
    body = "".join(
        _row(
            "td",
            _name(row),
            f'<span style="display:inline-block;width:3.6em">{row["share"]:.1%}</span>'
            f'<span style="display:inline-block;height:8px;width:{70 * row["share"] / largest:.0f}px;'
            f'background:{row["colour"]}"></span>',
            f"{row['documents']:,}",
            escape(", ".join(row["terms"][:_TERMS])),
        )
        for row in rows
    )
    table = f'<table style="border-collapse:collapse"><thead>{head}</thead><tbody>{body}</tbody></table>'
    return f'<div style="{_BOX}">{table}</div>'


def document_html(document: dict, passages: list[dict], topics: pa.Table) -> str:
    """A document's strip, then its text with each passage marked and labelled. Overlapping ones share their text."""
    text, known = document["text"], {row["topic"]: row for row in topic_rows(topics)}
    table = pa.Table.from_pylist([passage | {"doc_id": ""} for passage in passages], PASSAGES)
    shown, strip, parts, reached = text[:LONGEST], [], [], 0
    for (start, end), rows in groupby(stretches(table).to_pylist(), itemgetter("start", "end")):
        found = [(known[row["topic"]], row["score"]) for row in rows if row["topic"] in known]
        colours = [topic["colour"] for topic, _ in found] or [_NO_TOPIC]
        label = escape("; ".join(topic["label"] for topic, _ in found)) or "No topic"
        heading = " &ensp; ".join(f"{_name(topic)} · score {score:.2f}" for topic, score in found) or label
        strip.append(f'<span title="{label}" style="flex:{end - start};background:{_bands(colours, "bottom")}"></span>')
        parts.append(_text(shown[reached:start]))
        if shown[start:end].strip():
            parts.append(_passage(heading, shown[start:end], colours))
        reached = end
    parts.append(_text(shown[reached:]))
    if len(shown) < len(text):
        parts.append(f'<p style="{_QUIET}">Cut short: the first {len(shown):,} of {len(text):,} characters.</p>')
    title = escape(str(document.get("title") or document.get("doc_id", "")))
    return (
        f'<div style="max-width:52em;line-height:1.5"><div dir="auto" style="font-weight:600">{title}</div>'
        f'<div style="display:flex;height:16px;margin:6px 0 10px">{"".join(strip)}</div>'
        f'<div style="{_BOX}">{"".join(parts)}</div></div>'
    )


def framed(page: str) -> str:
    """The report in a frame whose scripts cannot reach the notebook."""
    style = "width:100%;height:760px;border:1px solid #8885;border-radius:8px"
    return f'<iframe title="segspark report" sandbox="allow-scripts" style="{style}" srcdoc="{escape(page)}"></iframe>'


def _row(tag: str, *cells: str) -> str:
    styles = ("left", "left;white-space:nowrap", "right", "left")
    pairs = zip(cells, styles, strict=True)
    return "<tr>" + "".join(f'<{tag} style="{_CELL};text-align:{to}">{cell}</{tag}>' for cell, to in pairs) + "</tr>"


def _name(topic: dict) -> str:
    style = f"padding:1px 6px;border-radius:4px;color:#14171c;background:{topic['colour']}"
    mark = f' <span style="{_QUIET}">(guided)</span>' if topic.get("guided") else ""
    return f'<b style="{style}">{topic["topic"]}</b> <bdi class="{_NO_MATHS}">{escape(topic["label"])}</bdi>{mark}'


def _bands(colours: list[str], towards: str) -> str:
    stops = (f"{colour} 0 {(i + 1) / len(colours):.0%}" for i, colour in enumerate(colours))
    return f"linear-gradient(to {towards},{','.join(stops)})"


def _passage(heading: str, text: str, colours: list[str]) -> str:
    edge = f"{_bands(colours, 'right')} 0/{min(4 * len(colours), 12)}px no-repeat"
    style = f"margin:6px 0;padding:6px 12px 6px 16px;background:{edge} {colours[0]}1f"
    return f'<div style="{style}"><div style="font-size:12px">{heading}</div>{_text(text)}</div>'


def _text(text: str) -> str:
    attributes = f'dir="auto" class="{_NO_MATHS}" style="white-space:pre-wrap;overflow-wrap:anywhere"'
    return f"<div {attributes}>{escape(text)}</div>" if text.strip() else ""
