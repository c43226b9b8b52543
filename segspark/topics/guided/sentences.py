"""The sentences of a block, in which guided topics are located."""

from dataclasses import dataclass

import numpy as np

from segspark.blocks.arrays import Array, Csr, places
from segspark.blocks.matrices import WithCounts, scale_rows
from segspark.blocks.neighbours import links_between
from segspark.segmentation.segments import Segments
from segspark.text.sections import positions
from segspark.text.terms import TermCounts
from segspark.topics.guided.seeds import Seeds


@dataclass(frozen=True)
class Sentences(WithCounts):
    """Document d has the sentences `bounds[d]:bounds[d + 1]`.

    segment: (sentences,), the segment in which each one starts. starts, ends, words: (sentences,) too.
    links: (sentences,), how closely each is tied to the one before it.
    counts: (sentences, terms). hits: (sentences, seeds). In both, boilerplate has empty rows.
    text_keys: (documents,), by which verdicts know them.
    """

    bounds: Array
    segment: Array
    starts: Array
    ends: Array
    words: Array
    links: Array
    counts: Csr
    hits: Csr
    text_keys: Array

    @classmethod
    def of(cls, block: TermCounts, segments: Segments, seeds: Seeds) -> "Sentences":
        assert block.parsed.sentences is not None
        pieces, tokens, texts, opens_paragraph, text_keys = block.parsed.sentences
        at = positions(pieces.documents(), pieces.starts)
        segment, piece = (
            np.searchsorted(each.positions(), at, "right") - 1 for each in (segments.pieces, block.parsed.pieces)
        )
        # A long paragraph that was opened adds words to the end of the lexicon, and moves none.
        counts = tokens.counts_as(block.term_ids[: len(tokens.lexicon)], len(block.stems))
        counts, hits = (_only(rows, ~block.boilerplate[piece]) for rows in (counts, seeds.hits(counts, texts)))
        links = links_between(places(pieces.bounds) == 0, opens_paragraph)
        return cls(pieces.bounds, segment, pieces.starts, pieces.ends, pieces.words, links, counts, hits, text_keys)

    def __len__(self) -> int:
        return len(self.segment)


def _only(rows: Csr, kept: Array) -> Csr:
    if kept.all():
        return rows
    rows = scale_rows(rows, kept)
    rows.eliminate_zeros()
    return rows
