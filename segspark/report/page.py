"""The report: two jobs gather its data, which is packed into one page with its style and scripts."""

import json
import zlib
from base64 import b64encode
from hashlib import sha256
from html import escape
from importlib.resources import files
from string import Template

import numpy as np
import pyarrow as pa

from segspark.blocks.protocol import Blocks
from segspark.blocks.schemas import Tables
from segspark.report.display import bounded_json, topic_rows
from segspark.report.excerpts import Choice, fetch_texts, select, shortlist_for
from segspark.report.notebook import topic_table_html
from segspark.report.overview import overview_of

_STYLES = ("base", "frame", "topics", "card", "documents", "reader", "charts", "run")
_SCRIPTS = (
    *("dom", "format", "store", "strip"),
    *("time", "topics", "card", "documents", "text", "reader", "related", "run", "main"),
)
_MOST_PACKED = 9_400_000
_TOPICS_WITHOUT_SCRIPT = 50


def render_report(inputs: Blocks[Tables], results: Blocks[Tables], topics: pa.Table, run: dict) -> str:
    """The whole page, under 10 MB, and the same for any partitioning of the tables."""
    data = _gather(inputs, results, topic_rows(topics), run)
    script = "\n".join(['"use strict";', *(_asset(f"{name}.js") for name in _SCRIPTS)])
    return Template(_asset("page.html")).substitute(
        title=escape(f"{topics.num_rows:,} topic{'s' * (topics.num_rows != 1)} · segspark report"),
        style="\n".join(_asset(f"{name}.css") for name in _STYLES),
        script=script,
        script_hash=b64encode(sha256(script.encode()).digest()).decode(),
        table=topic_table_html(topics.sort_by([("share", "descending")]).slice(0, _TOPICS_WITHOUT_SCRIPT)),
        data=_packed(data),
    )


def _gather(inputs: Blocks[Tables], results: Blocks[Tables], topics: list[dict], run: dict) -> dict:
    ids = np.array([topic["topic"] for topic in topics], np.int64)
    found = overview_of(results, shortlist_for(topics, run.get("counts") or {}), ids)
    chosen = select(found, topics)
    texts = fetch_texts(inputs, {choice.doc_id: excerpts for choice, excerpts in chosen})
    return {
        "run": bounded_json(run),
        "topics": [topic | {"partners": partners} for topic, partners in zip(topics, found.partners(ids), strict=True)],
        "timeline": found.timeline.chart(),
        "rejected": bounded_json(texts.rejected.to_pylist()),
        "documents": [
            texts.documents[choice.doc_id] | _marks(choice) for choice, _ in chosen if choice.doc_id in texts.documents
        ],
    }


def _marks(choice: Choice) -> dict:
    return {
        "order": choice.order,
        "sampled": choice.sampled,
        "memberships": choice.memberships,
        "starts": choice.starts.tolist(),
        "ends": choice.ends.tolist(),
        "topics": choice.topics.tolist(),
        "scores": np.rint(choice.scores * 100).astype(int).tolist(),
    }


def _packed(data: dict) -> str:
    """Deflated JSON in base64, which no text can break out of. If it is too big, the last documents go."""
    while True:
        raw = json.dumps(data, ensure_ascii=False, separators=(",", ":")).encode(errors="replace")
        packed = b64encode(zlib.compress(raw, 1)).decode()
        if len(packed) <= _MOST_PACKED or not data["documents"]:
            return packed
        kept = int(0.95 * len(data["documents"]) * _MOST_PACKED / len(packed))
        data = data | {"documents": data["documents"][:kept]}


def _asset(name: str) -> str:
    return (files(__package__) / "assets" / name).read_text(encoding="utf-8")
