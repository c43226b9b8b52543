"""The text of passages, which the tables give only as offsets into their documents."""

import numpy as np
import pyarrow as pa

from segspark.blocks.join import PLACE, narrowed, places_among
from segspark.blocks.protocol import Blocks


def excerpts(rows: pa.Table, documents: pa.Table) -> list[str]:
    """The text of rows that have a start, an end, and the PLACE of their document."""
    used, place = np.unique(rows[PLACE].to_numpy(), return_inverse=True)
    texts = documents["text"].take(used).to_pylist()
    spans = zip(place.tolist(), rows["start"].to_pylist(), rows["end"].to_pylist(), strict=True)
    return [texts[document][start:end] for document, start, end in spans]


def with_text(passages: pa.Table, documents: Blocks[pa.Table]) -> pa.Table:
    """A bounded table of passages, with the `title` of each one's document, and its own `text`."""
    found = documents.map_with(_fetch, narrowed(passages, "start", "end")).total(dict.__or__)
    titles, texts = ([found[row][column] for row in range(len(passages))] for column in (0, 1))
    return passages.append_column("title", pa.array(titles, pa.string())).append_column(
        "text", pa.array(texts, pa.string())
    )


def _fetch(table: pa.Table, wanted: pa.Table) -> dict[int, tuple[str | None, str]]:
    place = places_among(wanted, table)
    here = np.flatnonzero(place >= 0)
    rows = wanted.take(here).append_column(PLACE, pa.array(place[here]))
    found = zip(table["title"].take(rows[PLACE]).to_pylist(), excerpts(rows, table), strict=True)
    return dict(zip(here.tolist(), found, strict=True))
