"""What a run did: as the contents of run.json, and in plain text for a terminal or a log."""

import json
import shutil
import sys
from dataclasses import asdict
from datetime import datetime, timezone
from importlib import metadata
from typing import Any

import pyarrow as pa

from segspark.engine.base import BaseEngine
from segspark.errors import printable
from segspark.files.layout import FORMAT
from segspark.jobs import JobOutput
from segspark.read.sources import Source
from segspark.settings.method import Segmenting
from segspark.version import VERSION

_ROWS = 60
_GUIDANCE = {"learned": "learned", "not_found": "did not find"}


def run_record(command: str, source: Source, engine: BaseEngine, made: JobOutput, method: Segmenting) -> dict[str, Any]:
    records, facts = made.records, made.diagnosis.facts
    counts = {"records": records.total} | {
        name: getattr(records, name) for name in ("documents", "rejected", "text_bytes")
    }
    libraries = {name: metadata.version(name) for name in ("numpy", "scipy", "pyarrow", "nltk")}
    record = {
        "format": FORMAT,
        "segspark": VERSION,
        "command": command,
        "created": datetime.now(timezone.utc).isoformat(timespec="seconds"),
        "inputs": source.names[:100],
        "engine": {"name": engine.name, "partitions": engine.partitions},
        "versions": {"python": sys.version.split()[0]} | libraries | engine.versions(),
        "settings": asdict(method) | asdict(source.reading),
        **({"model": {"checksum": made.model.checksum, "family": made.model.family}} if made.model else {}),
        **facts,
        "counts": counts | facts["counts"],
        "rejected_reasons": dict(records.commonest()),
        "warnings": [*records.warnings(), *made.diagnosis.warnings],
    }
    # The engine's own list, so that the stages of saving join it.
    return json.loads(json.dumps(record)) | {"stages": engine.stages}


def summary(run: dict[str, Any], topics: pa.Table | None) -> str:
    counts = run["counts"]
    read = f"{counts['records']:,} records: {counts['documents']:,} documents, {counts['rejected']:,} rejected"
    made = f"{counts.get('segments', 0):,} segments"
    if topics is None:
        return f"{read}; {made}"
    each = counts.get("memberships", 0) / max(counts["documents"], 1)
    lines = [*_table(topics), "", f"{read}; {made}; {len(topics)} topics, {each:.1f} a document"]
    for topic in run.get("guided", ())[:_ROWS]:
        told = [f"{what} {', '.join(topic[key])}" for key, what in _GUIDANCE.items() if topic[key]]
        lines.append(f"guided topic {topic['topic']} ({topic['name']}): {'; '.join(told) or 'absent'}")
    if previous := run.get("previous"):
        ended = ", ".join(f"{topic['topic']} ({topic['label']})" for topic in previous["ended"])
        new = ", ".join(map(str, previous["new"]))
        lines.append(f"{len(previous['continued'])} topics continue; new: {new or 'none'}; ended: {ended or 'none'}")
    return "\n".join(map(printable, lines))


def _table(topics: pa.Table) -> list[str]:
    rows = sorted(topics.to_pylist(), key=lambda row: -row["share"])[:_ROWS]
    width = min(max(len(row["label"]) for row in rows), 48)
    columns = shutil.get_terminal_size((110, 24)).columns
    lines = [f"topic  share  documents  {'label':{width}}  more terms"]
    for row in rows:
        line = f"{row['topic']:5}  {row['share']:5.1%}  {row['documents']:9,}  {row['label']:{width}}  "
        more = [term for term in row["terms"] if term not in row["label"].split(", ")]
        while len(line) + len(", ".join(more)) > columns and more:
            more.pop()
        lines.append((line + ", ".join(more)).rstrip())
    return lines + ([f"and {len(topics) - _ROWS} smaller topics"] if len(topics) > _ROWS else [])
