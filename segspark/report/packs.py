"""The page's data as named packs: gzipped JSON in base64, which no text can break out of.

`outline` has the topics and the run, `list-N` the lines of some documents, and `text-…` their content.
"""

import io
import json
from base64 import b64encode
from collections.abc import Iterable, Iterator
from operator import attrgetter
from typing import Any

from xopen import xopen

from segspark.blocks.arrays import batched
from segspark.report.entries import PageEntry

# Characters of text in a pack: little to load for one document, and few packs to search.
_PACK_TEXT = 500_000


def packed(value: Any) -> str:
    with xopen(buffer := io.BytesIO(), "wb", compresslevel=2, threads=0, format="gz") as file:
        file.write(json.dumps(value, ensure_ascii=False, separators=(",", ":")).encode(errors="replace"))
    return b64encode(buffer.getvalue()).decode()


def text_packs(entries: Iterable[PageEntry], prefix: str) -> Iterator[tuple[str, str, list[dict]]]:
    """The name of each pack, the pack, and the lines of its documents, which say where in it they are."""

    def pack(numbered: tuple[int, list[PageEntry]]) -> tuple[str, str, list[dict]]:
        name, batch = f"{prefix}-{numbered[0]}", numbered[1]
        lines = [entry.listing | {"held": entry.held, "pack": name, "slot": slot} for slot, entry in enumerate(batch)]
        return name, packed([entry.content | {"pieces": entry.pieces} for entry in batch]), lines

    return map(pack, enumerate(batched(entries, attrgetter("held"), _PACK_TEXT)))
