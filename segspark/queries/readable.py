"""The tables as people read them: with titles, labels and text beside the ids."""

from collections import defaultdict
from collections.abc import Mapping
from functools import partial

import pyarrow as pa
import pyarrow.compute as pc

from segspark.blocks.excerpts import excerpts
from segspark.blocks.join import PLACE, by_document
from segspark.blocks.protocol import Blocks
from segspark.blocks.schemas import Tables, conformed

# With a blank, as a user's own column may be called "topics".
_TOPICS = "its topics"


def with_texts(
    documents: Blocks[pa.Table], rows: Blocks[pa.Table], schema: pa.Schema
) -> tuple[Blocks[pa.Table], pa.Schema]:
    """A table of segments, with the `text` of each."""
    schema = schema.append(pa.field("text", pa.string()))
    return by_document(documents=documents, rows=rows).map(partial(_beside, "rows", schema, {})), schema


def readable_tables(
    tables: Mapping[str, tuple[Blocks[pa.Table], pa.Schema]], labels: Mapping[int, str]
) -> tuple[Blocks[Tables], dict[str, pa.Schema]]:
    """Of the documents, which come first, and of any tables of their passages. The documents lose their text."""
    schemas = {name: _readable(name, schema, bool(labels)) for name, (_, schema) in tables.items()}

    def rows(block: Tables) -> Tables:
        made = {name: _beside(name, schema, labels, block) for name, schema in schemas.items() if name != "documents"}
        return made | {"documents": _listed(block, schemas["documents"], labels)}

    return by_document(**{name: blocks for name, (blocks, _) in tables.items()}).map(rows), schemas


def readable_topics(topics: pa.Table) -> pa.Table:
    best = [examples[0]["text"] if examples else None for examples in topics["examples"].to_pylist()]
    return topics.drop_columns(["examples", "path"]).append_column("example", pa.array(best, pa.string()))


def _readable(name: str, schema: pa.Schema, has_topics: bool) -> pa.Schema:
    def text(name: str) -> pa.Field:
        return pa.field(name, pa.string())

    if name == "documents":
        fields = [field for field in schema if field.name != "text" and not pa.types.is_nested(field.type)]
        return pa.schema(fields + [text(_TOPICS)] * has_topics)
    after = {"doc_id": _document_title(schema), "topic": "label"}
    fields = [
        each for field in schema for each in ([field, text(after[field.name])] if field.name in after else [field])
    ]
    return pa.schema([*fields, text("text")])


def _document_title(schema: pa.Schema) -> str:
    """Segments have titles of their own."""
    return "document" if "title" in schema.names else "title"


def _beside(name: str, schema: pa.Schema, labels: Mapping[int, str], block: Tables) -> pa.Table:
    if name not in block:
        return schema.empty_table()
    rows, documents = block[name].sort_by(PLACE), block["documents"]
    rows = rows.append_column(_document_title(rows.schema), documents["title"].take(rows[PLACE]))
    if "topic" in rows.column_names:
        rows = rows.append_column("label", pa.array(map(labels.get, rows["topic"].to_pylist()), pa.string()))
    # The memberships of an earlier release name no passage.
    texts = pa.array(excerpts(rows, documents), pa.string())
    return conformed(rows.append_column("text", pc.if_else(pc.is_valid(rows["start"]), texts, None)), schema)


def _listed(block: Tables, schema: pa.Schema, labels: Mapping[int, str]) -> pa.Table:
    """The documents, each with its topics, the largest first."""
    told, documents = defaultdict(list), block["documents"]
    if "memberships" in block:
        members = block["memberships"].sort_by([("share", "descending"), ("topic", "ascending")])
        for place, topic, share in zip(*members.select([PLACE, "topic", "share"]).to_pydict().values(), strict=True):
            told[place].append(f"{labels.get(topic, topic)} ({share:.0%})")
    listed = pa.array(["; ".join(told[place]) for place in range(len(documents))], pa.string())
    return conformed(documents.append_column(_TOPICS, listed), schema)
