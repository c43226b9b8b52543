"""Parsed text to segments with term counts."""

from dataclasses import replace

import numpy as np

from segspark.blocks.arrays import Array, Csr, owners, reduce_runs, sum_rows
from segspark.blocks.documents import Documents
from segspark.blocks.protocol import Blocks
from segspark.blocks.segments import Parsed, Segments
from segspark.model import Cutter
from segspark.pipeline.segmenting.space import Space, fit_space
from segspark.segmenters import NEEDS_LSA, boundaries
from segspark.segmenters.topical import label_sentences, run_bounds
from segspark.settings.clustering import Clustering
from segspark.settings.segmenting import Segmenting
from segspark.vectors.unit import scale_rows
from segspark.vectors.vocabulary import UNKNOWN

# Repeated paragraphs are boilerplate in a document with this share of text of its own. One with less is a copy.
_OWN_SHARE = 0.2


def cut(parsed: Parsed, cutter: Cutter) -> Segments:
    term_ids = cutter.vocabulary.lookup(parsed.lexicon)
    counts = cutter.vocabulary.term_counts(parsed.counts, term_ids)
    unknown = int(parsed.counts.data[term_ids[parsed.counts.indices] == UNKNOWN].sum())
    if cutter.word_scores is None:
        runs, labels = segment_bounds(parsed, counts, cutter), None
    else:
        labels = label_sentences(counts, parsed.spans.bounds, cutter.word_scores)
        runs = run_bounds(labels, parsed.paragraphs)
        labels = labels[runs[:-1]]
    spans = parsed.spans.joined(runs)
    if len(runs) <= counts.shape[0]:
        counts = sum_rows(counts, runs)
    repeats = cutter.repeats.of(parsed.prints)[owners(parsed.paragraphs)[runs[:-1]]]
    own, whole = (reduce_runs(np.add, words, spans.bounds) for words in (spans.words * (repeats == 1), spans.words))
    boilerplate = (repeats > 1) & (own >= _OWN_SHARE * whole)[owners(spans.bounds)]
    if boilerplate.any():
        counts = scale_rows(counts, ~boilerplate)
        counts.eliminate_zeros()
    return Segments(spans, counts, repeats, unknown, labels)


def segment_bounds(parsed: Parsed, counts: Csr, cutter: Cutter) -> Array:
    """The paragraphs' bounds, and the cuts within those that were parsed into sentences."""
    basis, settings = cutter.lsa_basis, _segmenting(cutter.settings, cutter.language)
    if basis is not None:
        counts = Space(cutter.lsa_words, basis, 0).recount(parsed.counts, parsed.lexicon)
    opened = np.flatnonzero(np.diff(parsed.paragraphs) > 1)
    firsts, stops = parsed.paragraphs[opened], parsed.paragraphs[opened + 1]
    cuts = [a + boundaries(counts[a:b], settings, basis=basis) for a, b in zip(firsts, stops, strict=True)]
    return np.sort(np.concatenate([parsed.paragraphs, *cuts]))


def with_lsa(cutter: Cutter, documents: Blocks[Documents]) -> Cutter:
    """Fit the segmenter's own LSA space, if it needs one."""
    if cutter.settings.segmenter not in NEEDS_LSA:
        return cutter
    space = fit_space(documents, _segmenting(cutter.settings, cutter.language))
    return replace(cutter, lsa_words=space.terms, lsa_basis=space.basis)


def _segmenting(settings: Clustering, language: str) -> Segmenting:
    method = "auto" if settings.segmenter == "paragraphs" else settings.segmenter
    return Segmenting(language=language, sentences=settings.sentences, seed=settings.seed, method=method)
