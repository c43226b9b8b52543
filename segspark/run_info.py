"""What a run did: the contents of run.json."""

import json
import sys
import uuid
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, replace
from datetime import datetime, timezone
from importlib import metadata
from typing import Any

from segspark.engine.base import BaseEngine
from segspark.files.layout import FORMAT
from segspark.jobs import JobOutput
from segspark.model import FittedModel
from segspark.settings.method import Segmenting
from segspark.settings.reading import Reading
from segspark.version import VERSION

RunInfo = dict[str, Any]


def model_info(model: FittedModel) -> RunInfo:
    meanings = {str(topic): meaning for topic, meaning in model.meanings().items()}
    return {"checksum": model.checksum, "family": model.family, "meanings": meanings}


def run_info(
    command: str,
    made: JobOutput,
    method: Segmenting,
    reading: Reading,
    inputs: list[str],
    engine: BaseEngine,
    input_warnings: Sequence[str] = (),
) -> RunInfo:
    """`input_warnings` are those that the records do not tell: of the metadata, or of the run that an edit follows."""
    records, facts = made.records, made.diagnosis.facts
    counts = {name: getattr(records, name) for name in ("documents", "rejected", "text_bytes")}
    libraries = {name: metadata.version(name) for name in ("numpy", "scipy", "pyarrow", "nltk", "PyStemmer")}
    info = {
        "format": FORMAT,
        "segspark": VERSION,
        "id": uuid.uuid4().hex,
        "command": command,
        "created": datetime.now(timezone.utc).isoformat(timespec="seconds"),
        "inputs": inputs[:100],
        "engine": {"name": engine.name, "partitions": engine.partitions},
        "versions": {"python": sys.version.split()[0]} | libraries | engine.versions(),
        "settings": asdict(method) | asdict(reading),
        **({"model": model_info(made.model)} if made.model else {}),
        **facts,
        "counts": {"records": records.total} | counts | facts["counts"],
        "rejected_reasons": dict(records.commonest()),
        "input_warnings": [*replace(records, reasons=Counter()).warnings(), *input_warnings],
        "warnings": [*records.warnings(), *input_warnings, *made.diagnosis.warnings],
        "stages": engine.stages,
    }
    return json.loads(json.dumps(info))  # a copy, of the types that it has when it is opened again
