"""A saved result, read again: a finished run whose tables come from its folder."""

from collections import Counter
from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import partial, reduce
from operator import itemgetter
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from segspark.api.run import FinishedRun, RunContext, TableGroup
from segspark.blocks.documents import DOCUMENTS, REJECTED, Documents
from segspark.blocks.intake import RecordCounts
from segspark.blocks.protocol import Blocks
from segspark.blocks.schemas import MEMBERSHIPS, PASSAGES, TOPICS, Tables, conformed
from segspark.diagnosis import Diagnosis
from segspark.engine.base import BaseEngine, log
from segspark.engine.choice import engine_for, suited_to
from segspark.errors import InputError, SettingsError
from segspark.files.folders import Folder, PathLike
from segspark.files.layout import MODEL, TABLES, batch_prefix, read_run
from segspark.jobs import JobOutput
from segspark.model import FittedModel
from segspark.read.sources import Source
from segspark.settings.reading import Reading
from segspark.settings.running import Running
from segspark.store.tables import read_table, stored_schemas, with_batch

# The columns of today, which the tables of earlier releases gain as nulls.
_TODAYS = {"memberships": MEMBERSHIPS, "shares": MEMBERSHIPS, "passages": PASSAGES}


@dataclass(frozen=True)
class StoredRun(FinishedRun):
    """`stored` has each table that is in the `folder`, with the schema of its files.

    If it holds batches, `of_batches` has the topics of all, and the record and the run's own topics are the last one's.
    """

    folder: Folder
    stored: dict[str, tuple[Blocks[Tables], pa.Schema]]
    of_batches: pa.Table | None

    @property
    def inputs(self) -> Blocks[Tables]:
        return self.stored["documents"][0].union(self.stored["rejected"][0])

    def table_groups(self) -> list[TableGroup]:
        return [(blocks, {name: schema}) for name, (blocks, schema) in self.stored.items()]

    def table(self, name: str) -> tuple[Blocks[pa.Table], pa.Schema]:
        if name not in self.stored:
            raise AttributeError(f"{self.run.command} makes no {name} table")
        blocks, schema = self.stored[name]
        return blocks.map(itemgetter(name)).union(self.run.engine.distribute([schema.empty_table()])), schema

    def todays(self, name: str) -> tuple[Blocks[pa.Table], pa.Schema]:
        """The first release's results lack the shares, and the passages that show memberships. A model gives them."""
        if "shares" in self.stored or name not in _TODAYS:
            return self.table(name)
        batch = [field for field in self.stored["passages"][1] if field.name == "batch"]
        schema = pa.schema([*_TODAYS[name], *batch])
        return self.made.results.map(lambda block: conformed(_part(name, schema, block), schema)), schema

    @property
    def has_shares(self) -> bool:
        return "shares" in self.stored or self.made.model is not None

    def topics(self) -> pa.Table:
        return super().topics() if self.of_batches is None else self.of_batches


def open_run(
    out: PathLike,
    running: Running,
    model: FittedModel | PathLike | None = None,
    *,
    last_batch: bool = False,
    elsewhere: str | None = None,
    catalog: bool = False,
) -> StoredRun:
    """All batches, if it has any, or only the last. `model` is for a result of `assign`, which holds none.

    A remote path `elsewhere` that the caller will touch, or a `catalog`, calls for Spark.
    """
    named = None if isinstance(model, FittedModel) else model
    engine = engine_for(running, out, named, elsewhere, catalog=catalog)
    record = read_run(engine.folder(out))
    engine = suited_to(engine, running, record["counts"]["text_bytes"])
    with ExitStack() as stack:
        stack.callback(engine.close)
        folder, last = engine.folder(out), batch_prefix(record.get("batch"))
        if record["command"] == "cluster":
            if model is not None:
                raise SettingsError(f"'{out}' holds its own model; leave the other one out")
            model = folder.child(MODEL).path
        loaded = model if model is None or isinstance(model, FittedModel) else engine.load_model(model)
        if loaded and record.get("model", {}).get("family", loaded.family) != loaded.family:
            log.warning("an unrelated model tagged '%s', so this one's ids mean other topics there", out)
        opened = _opened(engine, folder, record, loaded, last if last_batch else "")
        stack.pop_all()
        return opened


def relabelled(topics: pa.Table, model: FittedModel) -> pa.Table:
    """With the model's present names."""
    titles = {topic.id: topic.title for topic in model.shown}
    labels = map(titles.get, topics["topic"].to_pylist(), topics["label"].to_pylist())
    return topics.set_column(topics.schema.get_field_index("label"), "label", pa.array(labels, pa.string()))


def _opened(
    engine: BaseEngine, folder: Folder, record: dict[str, Any], model: FittedModel | None, prefix: str
) -> StoredRun:
    command, topics, of_batches = record["command"], None, None
    names = [name for name in (*TABLES[command], "shares") if name != "topics"]
    stored = {
        name: (engine.read_stored(folder, name, prefix).map(partial(_conforming, schema)), schema)
        for name, schema in stored_schemas(folder, names, prefix).items()
    }
    if missing := [name for name in names[:-1] if name not in stored]:
        raise InputError(f"'{folder.path}' has lost its {missing[0]} table; copy it again, or run again")
    if "batch" in record and not prefix:
        of_batches = read_table(folder, "topics")
        of_batches = of_batches.take(np.argsort(pc.equal(of_batches["batch"], record["batch"]), kind="stable"))
    if command != "segment":
        topics = conformed(read_table(folder, "topics", batch_prefix(record.get("batch"))), TOPICS)
        topics = topics.set_column(TOPICS.get_field_index("guided"), "guided", topics["guided"].fill_null(False))
        topics = relabelled(topics, model) if model and command == "cluster" else topics
    kept = tuple(name for name in stored["documents"][1].names if name not in DOCUMENTS.names)
    schema = pa.schema([*DOCUMENTS, *map(stored["documents"][1].field, kept)])
    documents = stored["documents"][0].union(stored["rejected"][0]).map(partial(_as_documents, schema))
    if model is not None:
        model = replace(model, settings=model.settings.without_columns(set(model.settings.count_columns) - set(kept)))

    found = {name: blocks for name, (blocks, _) in stored.items() if name not in ("documents", "rejected")}
    results = reduce(lambda a, b: a.union(b), found.values()).map(_with_todays_columns)
    if "shares" not in stored and topics is not None:
        results = results.map(_memberships_as_shares) if model is None else documents.map_with(_tables_of, model)
    source = Source(folder.path, Reading.pick(record["settings"] | {"keep": kept}))
    made = JobOutput(documents, _records(record), results, {}, Diagnosis({}, []), model, topics)
    return StoredRun(RunContext(command, source, engine), made, record, folder, stored, of_batches)


def _records(record: Mapping[str, Any]) -> RecordCounts:
    counts = record["counts"]
    return RecordCounts(
        counts["documents"], counts["rejected"], counts["text_bytes"], Counter(record["rejected_reasons"])
    )


def _conforming(schema: pa.Schema, block: Tables) -> Tables:
    return {name: conformed(table, schema) for name, table in block.items()}


def _with_todays_columns(block: Tables) -> Tables:
    def today(name: str, table: pa.Table) -> pa.Table:
        return conformed(table, pa.unify_schemas([table.schema, _TODAYS.get(name, table.schema)]))

    return {name: today(name, table) for name, table in block.items()}


def _tables_of(documents: Documents, model: FittedModel) -> Tables:
    """Each block comes from one file, and so from one batch."""
    batches = documents.table["batch"][:1].to_pylist() if "batch" in documents.table.column_names else []
    tables = model.tables_of(documents)
    return {name: with_batch(table, next(iter(batches), None)) for name, table in tables.items()}


def _memberships_as_shares(block: Tables) -> Tables:
    return block | ({"shares": block["memberships"]} if "memberships" in block else {})


def _part(name: str, schema: pa.Schema, block: Tables) -> pa.Table:
    return block[name] if name in block else schema.empty_table()


def _as_documents(schema: pa.Schema, block: Tables) -> Documents:
    documents, rejected = _part("documents", schema, block), _part("rejected", REJECTED, block)
    return Documents(conformed(documents, schema), conformed(rejected, REJECTED))
