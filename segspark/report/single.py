"""The report as one file to pass on, with as many documents as fit."""

import pyarrow as pa

from segspark.blocks.protocol import Blocks
from segspark.blocks.schemas import Tables
from segspark.report.display import topic_rows
from segspark.report.outline import outline_of
from segspark.report.packs import packed, text_packs
from segspark.report.page import page_with
from segspark.report.shortlist import leaders_a_topic, shortlisted

# Of the 10 MB, the rest is for the page itself.
_MOST_PACKED = 9_700_000


def render_report(inputs: Blocks[Tables], results: Blocks[Tables], topics: pa.Table, run: dict) -> str:
    """The whole page, under 10 MB, and the same for any partitioning of the tables."""
    rows = topic_rows(topics)
    outline, overview = outline_of(inputs, results, rows, run, leaders_a_topic(len(rows)))
    packs, lists = {"outline": packed(outline)}, 0
    size = len(packs["outline"])
    for name, texts, lines in text_packs(shortlisted(inputs.union(results), overview, rows, run), "text"):
        listed = packed(lines)
        if (size := size + len(texts) + len(listed)) > _MOST_PACKED:
            break
        packs |= {name: texts, f"list-{lists}": listed}
        lists += 1
    return page_with(topics, packs, lists)
