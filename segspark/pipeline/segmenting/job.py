"""The stages of the job in order: the language, the LSA space if the method needs one, then a map."""

import re
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np
import pyarrow as pa

from segspark.blocks.arrays import mix
from segspark.blocks.documents import REJECTED, Documents
from segspark.blocks.protocol import Blocks, Shared
from segspark.blocks.sample import Sample
from segspark.blocks.strings import hash_strings
from segspark.errors import InputError
from segspark.pipeline.segmenting.sentences import split_sentences
from segspark.pipeline.segmenting.space import Space, fit_space
from segspark.segmenters import NEEDS_LSA, boundaries
from segspark.settings.segmenting import Segmenting
from segspark.text.language import NONE, detect, language_code
from segspark.text.words import tokenize

SEGMENTS = pa.schema([("doc_id", pa.string()), ("start", pa.int64()), ("end", pa.int64())])

# The language is judged by the first _HEAD characters of as many documents as fit _HEADS.
_HEAD = 10_000
_HEADS = 1_000_000
# Spreadsheets and data frames turn 10 into 10.0.
_COUNT = re.compile(r"\s*0*([1-9][0-9]{0,17})(?:\.0*)?\s*")


@dataclass(frozen=True)
class Segmented:
    """A block of documents, and at least one row of SEGMENTS for each."""

    documents: Documents
    segments: pa.Table


def segment_documents(
    documents: Blocks[Documents], settings: Segmenting, lsa_documents: Blocks[Documents] | None = None
) -> tuple[Blocks[Segmented], dict[str, Any]]:
    """The lazy segments of `documents`, and facts about the run. LSA is fitted on `lsa_documents`, if given."""
    engine, language = documents.engine, language_code(settings.language)
    if language == "auto":
        with engine.stage("detecting the language"):
            language = _language(documents)
    settings = replace(settings, language=language)
    facts: dict[str, Any] = {"language": language}
    shared = None
    if settings.method in NEEDS_LSA:
        with engine.stage("fitting the segmenter's LSA space"):
            space = fit_space(documents if lsa_documents is None else lsa_documents, settings)
        if lsa_documents is not None and space.basis.size == 0:
            raise InputError("the LSA corpus has too few words to fit a space on; give one with many paragraphs")
        facts["lsa"] = {"texts": space.texts, "terms": len(space.terms), "dimensions": space.basis.shape[1]}
        shared = engine.share(space)
    return documents.map(partial(segment_block, settings=settings, space=shared)), facts


def _language(documents: Blocks[Documents]) -> str:
    sample = documents.map(_sample_heads).fold(Sample.merge)
    if sample is None:
        return NONE
    tokens = tokenize(sample.columns[0].to_pylist())
    return detect(dict(zip(tokens.lexicon.to_pylist(), np.bincount(tokens.ids).tolist(), strict=True)))


def _sample_heads(documents: Documents) -> Sample:
    texts = [text[:_HEAD] for text in documents.texts()]
    heads = pa.array(texts, pa.string())
    return Sample.of(mix(hash_strings(heads)), np.array([len(text) + 1 for text in texts], np.int64), _HEADS, heads)


def segment_block(documents: Documents, settings: Segmenting, space: Shared[Space] | None) -> Segmented:
    """The segments of one block, in `settings.language`, which must no longer be `auto`."""
    documents, wanted = _with_counts(documents, settings.segments_col)
    texts = documents.texts()
    sentences = split_sentences(texts, settings)
    counts, basis = sentences.counts, None
    if space is not None:
        counts, basis = space.value.recount(counts, sentences.terms), space.value.basis
    starts, ends, owner = [], [], []
    for row, (first, stop) in enumerate(pairwise(sentences.document_bounds.tolist())):
        spans = sentences.spans[first:stop] if stop > first else np.array([[0, len(texts[row])]])
        cuts = boundaries(counts[first:stop], settings, wanted[row], basis).tolist()
        starts += spans[[0, *cuts], 0].tolist()
        ends += spans[[cut - 1 for cut in (*cuts, len(spans))], 1].tolist()
        owner += [row] * (len(cuts) + 1)
    ids = documents.table["doc_id"].take(pa.array(owner, pa.int64()))
    return Segmented(documents, pa.table([ids, starts, ends], schema=SEGMENTS))


def _with_counts(documents: Documents, column: str | None) -> tuple[Documents, list[int | None]]:
    """Each document's number of segments, if a column gives them. Documents without a valid one are rejected."""
    if column is None:
        return documents, [None] * len(documents)
    matches = [_COUNT.fullmatch(value or "") for value in documents.table[column].to_pylist()]
    valid = np.array([match is not None for match in matches], bool)
    bad = documents.table.filter(~valid)
    reasons = [
        f"column '{column}' must hold a number of segments of at least 1, not {(value or '')[:40]!r}"
        for value in bad[column].to_pylist()
    ]
    rejected = pa.table([bad["source"], bad["line"], bad["doc_id"], reasons], schema=REJECTED)
    kept = Documents(documents.table.filter(valid), pa.concat_tables([documents.rejected, rejected]))
    return kept, [int(match[1]) for match in matches if match]
