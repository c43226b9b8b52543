"""The report as one file to pass on, with as many documents as fit."""

import pyarrow as pa

from segspark.blocks.protocol import Blocks
from segspark.blocks.schemas import Tables
from segspark.report.display import topic_rows
from segspark.report.entries import PageEntry
from segspark.report.outline import outline_of
from segspark.report.packs import packed, text_packs
from segspark.report.page import page_with
from segspark.report.shortlist import leaders_a_topic, shortlists

# Of the 10 MB, the rest is for the page itself.
_MOST_PACKED = 9_700_000


def render_report(inputs: Blocks[Tables], results: Blocks[Tables], topics: pa.Table, run: dict) -> str:
    """The whole page, under 10 MB, and the same for any partitioning of the tables."""
    rows = topic_rows(topics)
    outline, overview = outline_of(inputs, results, rows, run, leaders_a_topic(len(rows)))
    packs = {"outline": packed(outline)}
    for entries in shortlists(inputs.union(results), overview, rows, run):
        documents, left_out = _packs_within(entries, _MOST_PACKED - len(packs["outline"]))
        # A topic's best passages lead to their documents, so those must be there.
        if not any(entry.listing["picked"] for entry in left_out):
            break
    return page_with(topics, packs | documents, lists=len(documents) // 2)


def _packs_within(entries: list[PageEntry], room: int) -> tuple[dict[str, str], list[PageEntry]]:
    """Pairs of a text pack and its list, while they fit in so many characters, and the entries that are left."""
    packs, held = dict[str, str](), 0
    for number, (name, texts, lines) in enumerate(text_packs(entries, "text")):
        listed = packed(lines)
        if (room := room - len(texts) - len(listed)) < 0:
            break
        packs |= {name: texts, f"list-{number}": listed}
        held += len(lines)
    return packs, entries[held:]
