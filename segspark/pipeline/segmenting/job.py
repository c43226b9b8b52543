"""The stages of the job in order: the language, the LSA space if the method needs one, then a map."""

from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np
import pyarrow as pa

from segspark.blocks.arrays import mix
from segspark.blocks.documents import Documents
from segspark.blocks.protocol import Blocks
from segspark.blocks.sample import Sample
from segspark.blocks.schemas import SEGMENTS, Tables
from segspark.blocks.strings import hash_strings
from segspark.errors import InputError
from segspark.pipeline.counted import counts_in
from segspark.pipeline.intake import Intake
from segspark.pipeline.outcome import Outcome
from segspark.pipeline.segmenting.sentences import split_sentences
from segspark.pipeline.segmenting.space import Space, fit_space
from segspark.segmenters import NEEDS_LSA, boundaries
from segspark.settings.segmenting import Segmenting
from segspark.text.language import NONE, detect, language_code
from segspark.text.words import tokenize

# The language is judged by the first _HEAD characters of as many documents as fit _HEADS.
_HEAD = 10_000
_HEADS = 1_000_000


def segment_documents(
    documents: Blocks[Documents],
    settings: Segmenting,
    lsa_documents: Blocks[Documents] | None = None,
    max_rejected: float = 1,
) -> Outcome:
    engine = documents.engine
    with engine.stage("reading the documents"):
        intake = documents.keep().map(Intake.of).fold(Intake.__add__) or Intake()
        intake.check(max_rejected)
    settings, space = prepare(documents, settings, lsa_documents)
    with engine.stage("segmenting"):
        results = documents.map_with(segment_block, settings, space).keep()
        count = results.map(lambda block: len(block["segments"])).total()
    facts: dict[str, Any] = {"language": settings.language, "counts": {"segments": count}}
    if space is not None:
        facts["lsa"] = {"texts": space.texts, "terms": len(space.terms), "dimensions": space.basis.shape[1]}
    return Outcome(documents, results, {"segments": SEGMENTS}, intake, facts)


def prepare(
    documents: Blocks[Documents], settings: Segmenting, lsa_documents: Blocks[Documents] | None
) -> tuple[Segmenting, Space | None]:
    """What `segment_block` needs from the collection. LSA is fitted on `lsa_documents`, if given."""
    engine, language = documents.engine, language_code(settings.language)
    if language == "auto":
        with engine.stage("detecting the language"):
            language = _language(documents)
    settings = replace(settings, language=language)
    if settings.method not in NEEDS_LSA:
        return settings, None
    with engine.stage("fitting the segmenter's LSA space"):
        space = fit_space(documents if lsa_documents is None else lsa_documents, settings)
    if lsa_documents is not None and space.basis.size == 0:
        raise InputError("the LSA corpus has too few words to fit a space on; give one with many paragraphs")
    return settings, space


def _language(documents: Blocks[Documents]) -> str:
    sample = documents.map(_sample_heads).fold(Sample.__add__)
    if sample is None:
        return NONE
    tokens = tokenize(sample.columns[0].to_pylist())
    return detect(dict(zip(tokens.lexicon.to_pylist(), np.bincount(tokens.ids).tolist(), strict=True)))


def _sample_heads(documents: Documents) -> Sample:
    texts = [text[:_HEAD] for text in documents.texts()]
    heads = pa.array(texts, pa.string())
    return Sample.of(mix(hash_strings(heads)), np.array([len(text) + 1 for text in texts], np.int64), _HEADS, heads)


def segment_block(documents: Documents, settings: Segmenting, space: Space | None) -> Tables:
    """At least one segment for each document, in `settings.language`, which must no longer be `auto`."""
    texts, wanted = documents.texts(), counts_in(documents, settings.segments_col)
    sentences = split_sentences(texts, settings)
    counts, basis = sentences.counts, None
    if space is not None:
        counts, basis = space.recount(counts, sentences.terms), space.basis
    starts, ends, owner = [], [], []
    for row, (first, stop) in enumerate(pairwise(sentences.document_bounds.tolist())):
        spans = sentences.spans[first:stop] if stop > first else np.array([[0, len(texts[row])]])
        cuts = boundaries(counts[first:stop], settings, wanted[row], basis).tolist()
        starts += spans[[0, *cuts], 0].tolist()
        ends += spans[[cut - 1 for cut in (*cuts, len(spans))], 1].tolist()
        owner += [row] * (len(cuts) + 1)
    ids = documents.table["doc_id"].take(pa.array(owner, pa.int64()))
    return {"segments": pa.table([ids, starts, ends], schema=SEGMENTS)}
