"""A new batch beside the earlier ones of its output: whether they agree, and how they stay one table."""

import json
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from segspark.blocks.documents import MARKS
from segspark.errors import InputError
from segspark.files.folders import Folder, in_parallel
from segspark.files.layout import COLUMNS, batch_record, other_batches
from segspark.store.output import Output
from segspark.store.tables import file_schema, with_batch


def check_no_worse(output: Output, documents: int, damage: str) -> None:
    """For a batch from damaged input, which may be added but must not cost a batch its documents."""
    earlier = _record(output.folder, batch_record(output.prefix))
    if earlier and (had := earlier["counts"]["documents"]) > documents:
        raise InputError(f"{damage}; batch {output.batch} keeps its {had:,} documents until you mend the input")


def join_batches(output: Output, family: str, schemas: Mapping[str, pa.Schema]) -> Iterator[str]:
    """Stage what makes all batches read as one table, and give the warnings. `family` is that of the batch's model."""
    folder = output.folder
    others = other_batches(folder.names(), output.prefix)
    records = in_parallel(lambda name: _record(folder, name), [name for name in others if name.startswith("runs/")])
    if unrelated := [run["batch"] for run in records if "model" in run and run["model"]["family"] != family]:
        yield (
            f"an unrelated model tagged {len(unrelated):,} of the other batches, such as {unrelated[-1]}, so a topic's "
            "id means something else there; join to topics on batch too, or give each model a folder of its own"
        )
    for name, schema in schemas.items():
        first = next((file for file in others if file.startswith(f"{name}/")), None)
        new = with_batch(schema.empty_table(), output.batch).schema
        earlier = new if first is None else file_schema(folder, first)
        if differing := sorted(set(earlier.names) ^ set(new.names)):
            with output.writing(f"{name}/{COLUMNS}") as file:
                union = pa.schema([*earlier, *(field for field in new if field.name not in earlier.names)])
                pq.write_table(union.empty_table(), file)
            if kept := [column for column in differing if union.field(column).type not in MARKS.values()]:
                yield f"only some batches of {name} have {', '.join(kept)}; the others read as null there"


def _record(folder: Folder, name: str) -> dict[str, Any]:
    with suppress(ValueError):
        return json.loads(folder.read(name) or b"")
    return {}
