"""The frame around every job: its settings, its engine, its input, and its release after an error."""

import json
import sys
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import asdict, dataclass, replace
from datetime import datetime, timezone
from functools import partial
from importlib import metadata
from typing import TYPE_CHECKING, Any

from segspark.blocks.documents import Documents
from segspark.blocks.protocol import Blocks
from segspark.engine import session
from segspark.engine.base import BaseEngine
from segspark.engine.local import LocalEngine
from segspark.pipeline.counted import reject_uncounted
from segspark.pipeline.outcome import Outcome
from segspark.read.sources import Source
from segspark.settings.fields import Settings
from segspark.settings.reading import Reading
from segspark.settings.running import Running
from segspark.settings.segmenting import Segmenting
from segspark.store.folders import is_remote
from segspark.store.layout import FORMAT
from segspark.version import VERSION

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

# The in-process engine holds about six times its input in memory.
LOCAL_BYTES = 1 << 30


@dataclass
class Job:
    command: str
    source: Source
    running: Running
    engine: BaseEngine
    spark: "SparkSession | None"

    @classmethod
    def start(cls, command: str, given: Any, values: Mapping[str, Any], *paths: str | None) -> "Job":
        """`paths` are the other places that the job will touch; a remote one calls for Spark."""
        source, running = Source(given, Reading.pick(values)), Running.pick(values)
        spark = given.sparkSession if session.is_frame(given) and running.engine != "local" else None
        catalog = source.uses_catalog or bool(values.get("tables"))
        needed = source.needs_spark or catalog or any(is_remote(str(path)) for path in paths if path)
        if spark is None and source.paths and not needed and not session.spark_is_at_hand():
            # Checked before a JVM starts.
            needed = source.plan.size > LOCAL_BYTES and session.spark_can_start()
        spark = spark or spark_for(running, needed, catalog)
        return cls(command, source, running, engine_for(spark, running), spark)

    def documents(self, count_column: str | None = None, spread: bool = True) -> Blocks[Documents]:
        """With `count_column` kept, and without the documents that have no count in it."""
        reading = self.source.reading
        if count_column is not None and count_column not in reading.keep:
            self.source = replace(self.source, reading=replace(reading, keep=(*reading.keep, count_column)))
        documents = self.source.blocks(self.engine, exact=self.running.partitions is not None, spread=spread)
        if count_column is None:
            return documents
        return documents.map(partial(reject_uncounted, column=count_column, strict=reading.strict))

    def lsa_corpus(self, settings: Segmenting) -> Blocks[Documents] | None:
        return None if settings.lsa_corpus is None else Source(settings.lsa_corpus, Reading()).blocks(self.engine)

    @contextmanager
    def closing_on_error(self) -> Iterator[None]:
        with ExitStack() as stack:
            stack.callback(self.engine.close)
            yield
            stack.pop_all()

    def record(self, outcome: Outcome, method: Settings) -> dict[str, Any]:
        """The contents of run.json."""
        intake, warnings = outcome.intake, list(outcome.warnings)
        if intake.rejected:
            kinds = ", ".join(f"{kind} ({count:,})" for kind, count in intake.commonest(3))
            warnings.insert(0, f"{intake.rejected:,} of {intake.records:,} records were rejected: {kinds}")
        counts = {name: getattr(intake, name) for name in ("records", "documents", "rejected", "text_bytes")}
        run = {
            "format": FORMAT,
            "segspark": VERSION,
            "command": self.command,
            "created": datetime.now(timezone.utc).isoformat(timespec="seconds"),
            "inputs": self.source.names[:100],
            "engine": {"name": self.engine.name, "partitions": self.engine.partitions},
            "versions": _versions(self.spark),
            "settings": asdict(method) | asdict(self.source.reading),
            **outcome.facts,
            "counts": counts | outcome.facts["counts"],
            "rejected_reasons": dict(intake.commonest()),
            "warnings": warnings,
        }
        return json.loads(json.dumps(run)) | {"stages": self.engine.stages}


def spark_for(running: Running, needed: bool, catalog: bool = False) -> "SparkSession | None":
    asked = running.engine == "spark" or running.master or running.remote
    if running.engine == "local" or not (asked or needed or session.spark_is_at_hand()):
        return None
    return session.session(running, catalog)


def engine_for(spark: "SparkSession | None", running: Running) -> BaseEngine:
    return LocalEngine(running.partitions or 1) if spark is None else session.engine_on(spark, running)


def _versions(spark: "SparkSession | None") -> dict[str, str]:
    versions = {"python": sys.version.split()[0]}
    versions |= {name: metadata.version(name) for name in ("numpy", "scipy", "pyarrow", "nltk")}
    return versions if spark is None else versions | {"spark": spark.version}
