"""The tables of a result, whether a job has just made them or they lie in a folder."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce
from operator import itemgetter

import pyarrow as pa

from segspark.blocks.documents import MADE_ID, Documents
from segspark.blocks.intake import RecordCounts
from segspark.blocks.join import PLACE, by_document, ids_in_batch, with_ids
from segspark.blocks.protocol import Blocks
from segspark.blocks.schemas import Tables
from segspark.errors import InputError, SettingsError
from segspark.queries import compare
from segspark.queries.columns import Column, crossed
from segspark.queries.where import Where, documents_where

# Blocks, each with a part of every table in the schemas beside them.
TableGroup = tuple[Blocks[Tables], dict[str, pa.Schema]]


@dataclass(frozen=True)
class ResultTables:
    """The tables in `groups` grow with the corpus. They are lazy, and last until their engine is closed.

    `documents` has the tables `documents` and `rejected` as a job takes them, and `records` counts them. Among batches,
    `topics` is the last one's, and `all_topics` has the rows of each. `in_memory` tells if the input was.
    """

    groups: list[TableGroup]
    documents: Blocks[Documents]
    records: RecordCounts
    topics: pa.Table | None
    all_topics: pa.Table | None
    in_memory: bool = False

    @property
    def schemas(self) -> dict[str, pa.Schema]:
        return {name: schema for _, schemas in self.groups for name, schema in schemas.items()}

    @property
    def batched(self) -> bool:
        """Whether the rows have a `batch`, which is then part of what tells a document."""
        return "batch" in self.schemas["rejected"].names

    def __getitem__(self, name: str) -> Blocks[pa.Table]:
        for blocks, schemas in self.groups:
            if name in schemas:
                return blocks.map(itemgetter(name))
        raise AttributeError(f"this result has no {name} table")

    def of(self, *names: str) -> Blocks[Tables]:
        """Blocks that hold these tables among them, and no others."""
        wanted = (blocks for blocks, schemas in self.groups if schemas.keys() & names)
        joined = reduce(lambda a, b: a.union(b), wanted)
        return joined.map(lambda block: {name: table for name, table in block.items() if name in names})

    def in_batch(self, batch: str) -> "ResultTables":
        """With the ids that we made up, such as posts.csv:17, as BATCH/ID. Tomorrow's file may have the same name."""
        if not self.records.made_ids:
            return self
        (_, inputs), (_, schemas) = self.groups

        def new_ids(table: pa.Table) -> pa.ChunkedArray:
            return ids_in_batch(table["doc_id"], batch, table[MADE_ID])

        def input_tables(block: Documents) -> Tables:
            documents = with_ids(block.table, new_ids(block.table))
            return {"documents": documents.select(inputs["documents"].names), "rejected": block.rejected}

        def results(block: Tables) -> Tables:
            ids, found = new_ids(block["ids"]), {name: schema.empty_table() for name, schema in schemas.items()}
            for name in schemas.keys() & block.keys():
                found[name] = with_ids(block[name], ids.take(block[name][PLACE])).drop_columns(PLACE)
            return found

        ids = self.documents.map(lambda block: block.table.select(["doc_id", MADE_ID]))
        renamed = by_document(ids=ids, **{name: self[name] for name in schemas}).map(results)
        return replace(self, groups=[(self.documents.map(input_tables), inputs), (renamed, schemas)])

    def for_report(self) -> tuple[Blocks[Tables], Blocks[Tables], pa.Table]:
        topics = self.required_topics()
        return self.of("documents", "rejected"), self.of("memberships", "shares", "passages"), topics

    def required_topics(self) -> pa.Table:
        if self.topics is None:
            raise InputError("segment finds no topics; use cluster")
        return self.topics

    def labels(self) -> dict[int, str]:
        """A later batch's label for a topic comes before an earlier one's."""
        topics = self.all_topics or self.required_topics()
        return dict(zip(topics["topic"].to_pylist(), topics["label"].to_pylist(), strict=True))

    def documents_where(self, where: Where) -> Blocks[pa.Table]:
        """The rows of the table `documents` that a question is narrowed to. `of_documents` narrows another to them."""
        return documents_where(self["documents"], self.schemas["documents"], where)

    def column(self, wanted: str) -> str:
        """The stored column of the documents that has this name, in any letter case."""
        column = Column.named(wanted, self.schemas["documents"])
        if column.name != column.stored:
            raise SettingsError(f"only by compares by '{wanted}'; give --group-col time for years, or a kept column")
        return column.stored

    def by(self, wanted: str | Sequence[str], where: Where = None, topics: Sequence[int] = ()) -> pa.Table:
        """The table `groups`, with the groups in columns of the same names, unless those are taken."""
        labels, columns = self.labels(), crossed(wanted, self.schemas["documents"])
        with self.documents.engine.stage("comparing groups"):
            rows = {name: self[name] for name in ("shares", "memberships")}
            table = compare.by(columns, self.documents_where(where), topics, **rows)
        titles = pa.array(map(labels.get, table["topic"].to_pylist()), pa.string())
        names = (table := table.add_column(len(columns) + 1, "label", titles)).column_names
        own = [key if each.name.lower() in names else each.name for key, each in zip(names, columns, strict=False)]
        return table.rename_columns([*own, *names[len(own) :]])
