"""Documents to paragraphs or sentences, with their counts of words. This needs nothing from the collection."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import chain
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from segspark.blocks.arrays import Array, Csr, mix, offsets, owners, places, ranges, reduce_runs
from segspark.blocks.documents import Documents
from segspark.blocks.matrices import stack
from segspark.blocks.strings import hash_strings
from segspark.pipeline.classes import labels_in
from segspark.pipeline.intake import counts_in
from segspark.settings.groups import BY_PARAGRAPH, Segmenting
from segspark.text.masking import masked
from segspark.text.paragraphs import paragraph_spans
from segspark.text.repeats import BANDS, min_hashes, whole_min_hashes
from segspark.text.sentences import Offsets, sentence_spans
from segspark.text.words import Tokens, tokenize

# The segmenter `long-paragraphs` cuts a paragraph of more words; and a document's only one from the second number.
OVERLONG_WORDS = 600
UNBROKEN_WORDS = 80
LEAST_SENTENCES = 10


@dataclass(frozen=True)
class Pieces:
    """Paragraphs, sentences or segments: document d has the pieces `bounds[d]:bounds[d + 1]`, at least one.

    For each document: its id, its time, its `labels`, a hash of its words (`keys`), and the counts `given` in its
    columns. For each piece: its offsets and its length in `words`.
    """

    ids: pa.Array
    times: pa.Array
    labels: pa.Array
    keys: Array
    given: dict[str, Array]
    bounds: Array
    starts: Array
    ends: Array
    words: Array

    def joined(self, runs: Array) -> "Pieces":
        """Each run of pieces `runs[i]:runs[i + 1]` as one. No run crosses documents."""
        return replace(
            self,
            bounds=np.searchsorted(runs, self.bounds),
            starts=self.starts[runs[:-1]],
            ends=self.ends[runs[1:] - 1],
            words=reduce_runs(np.add, self.words, runs),
        )

    def part_keys(self, bounds: Array) -> Array:
        """A hash for each of the documents' parts, where document d has the parts `bounds[d]:bounds[d + 1]`."""
        return mix(self.keys[owners(bounds)] + places(bounds).astype(np.uint64))


@dataclass(frozen=True)
class Parsed:
    """The pieces that segments are made of, with their `counts` of the `lexicon`'s words.

    `stretches` and `paragraphs` are bounds of runs of pieces. The segmenter is given one stretch at a time, so a
    stretch of one piece is a segment as it stands. Each piece has the `fingerprints` of its paragraph.
    """

    pieces: Pieces
    lexicon: pa.Array
    counts: Csr
    stretches: Array
    paragraphs: Array
    fingerprints: Array


class _Layout(NamedTuple):
    """As in Parsed. The runs of pieces that are `fingerprinted` are paragraphs with the fragments that join them."""

    pieces: Pieces
    tokens: Tokens
    stretches: Array
    paragraphs: Array
    fingerprinted: Array


def parse(documents: Documents, settings: Segmenting, version: int) -> Parsed:
    """`version` is that of the model's terms.

    Version 1 takes markup for words, sees no paragraphs in text that it reads by sentences, and has other fingerprints.
    """
    texts = documents.texts() if version == 1 else list(map(masked, documents.texts()))
    by_sentence = settings.cutting not in BY_PARAGRAPH and not settings.whole_documents
    find = _whole if settings.whole_documents or (by_sentence and version == 1) else paragraph_spans
    paragraphs = [find(text) or [(0, len(text))] for text in texts]
    layout = (_sentences if by_sentence else _paragraphs)(documents, texts, paragraphs, settings)
    parsed = _counted(layout, settings, whole_min_hashes if version == 1 else min_hashes)
    opening = settings.cutting == "long-paragraphs" and not settings.whole_documents
    return _with_long_paragraphs_opened(parsed, texts) if opening else parsed


def _whole(text: str) -> list[Offsets]:
    return [(len(text) - len(text.lstrip()), len(text.rstrip()))] if text.strip() else []


def _sentences(documents: Documents, texts: list[str], found: list[list[Offsets]], settings: Segmenting) -> _Layout:
    """Each sentence is a piece, and each document a stretch."""
    lines = settings.sentences == "lines"
    nested = [
        [sentence_spans(text, start, end, lines) or [(start, end)] for start, end in spans]
        for text, spans in zip(texts, found, strict=True)
    ]
    pieces, tokens = _tokenized(documents, texts, [list(chain(*document)) for document in nested], settings)
    paragraphs = offsets([len(paragraph) for document in nested for paragraph in document])
    runs = paragraphs[_join_fragments(pieces.joined(paragraphs), settings.min_words or 1)]
    return _Layout(pieces, tokens, pieces.bounds, paragraphs, runs)


def _paragraphs(documents: Documents, texts: list[str], found: list[list[Offsets]], settings: Segmenting) -> _Layout:
    """Each paragraph, with the fragments that join it, is a piece and a stretch."""
    pieces, tokens = _tokenized(documents, texts, found, settings)
    runs = _join_fragments(pieces, settings.min_words or 1)
    each = np.arange(len(runs))
    return _Layout(pieces.joined(runs), replace(tokens, bounds=tokens.bounds[runs]), each, each, each)


def _tokenized(
    documents: Documents, texts: list[str], found: list[list[Offsets]], settings: Segmenting
) -> tuple[Pieces, Tokens]:
    tokens = tokenize(text[start:end] for text, spans in zip(texts, found, strict=True) for start, end in spans)
    starts, ends = np.array(list(chain(*found)), np.int64).reshape(-1, 2).T
    ids, times = (documents.table[name].combine_chunks() for name in ("doc_id", "time"))
    given = {column: counts_in(documents, column) for column in settings.count_columns}
    bounds = offsets([len(spans) for spans in found])
    labels = labels_in(documents, settings.label_column)
    return Pieces(ids, times, labels, np.zeros(0), given, bounds, starts, ends, np.diff(tokens.bounds)), tokens


def _join_fragments(pieces: Pieces, least: int) -> Array:
    """Runs of paragraphs with `least` words. A heading joins what follows; a last fragment, what came before."""
    runs, words = [0], pieces.words.tolist()
    for first, stop in zip(pieces.bounds[:-1].tolist(), pieces.bounds[1:].tolist(), strict=True):
        held = 0
        for paragraph in range(first, stop):
            held += words[paragraph]
            if held >= least:
                runs.append(paragraph + 1)
                held = 0
        if runs[-1] > first:
            runs.pop()
        runs.append(stop)
    return np.array(runs)


def _counted(layout: _Layout, settings: Segmenting, fingerprint: Callable[[Array, Array], Array]) -> Parsed:
    pieces, tokens, stretches, paragraphs, fingerprinted = layout
    counts, hashes = tokens.counts(), hash_strings(tokens.lexicon)
    fingerprints = np.zeros((counts.shape[0], BANDS), np.uint64)
    if settings.boilerplate:
        fingerprints = fingerprint(hashes.astype(np.uint32)[tokens.ids], tokens.bounds[fingerprinted])[
            owners(fingerprinted)
        ]
    # Keys come from the words and their order, so that no way of saving a text changes what is sampled.
    bags = reduce_runs(np.add, hashes[counts.indices] * counts.data.astype(np.uint64), counts.indptr)
    keys = reduce_runs(np.add, mix(bags + places(pieces.bounds).astype(np.uint64)), pieces.bounds)
    keys = mix(keys + np.asarray(sum(pieces.given.values()), np.uint64), settings.seed)
    return Parsed(replace(pieces, keys=keys), tokens.lexicon, counts, stretches, paragraphs, fingerprints)


def _with_long_paragraphs_opened(parsed: Parsed, texts: list[str]) -> Parsed:
    """Each long paragraph that has enough sentences becomes a stretch of them."""
    pieces, document = parsed.pieces, owners(parsed.pieces.bounds)
    limit = np.where(np.diff(pieces.bounds) == 1, UNBROKEN_WORDS, OVERLONG_WORDS)[document]
    long = np.flatnonzero(pieces.words > limit).tolist()
    split = {i: sentence_spans(texts[document[i]], int(pieces.starts[i]), int(pieces.ends[i])) for i in long}
    split = {i: spans for i, spans in split.items() if len(spans) >= LEAST_SENTENCES}
    if not split:
        return parsed
    tokens = tokenize(texts[document[i]][start:end] for i, spans in split.items() for start, end in spans)
    starts, ends = np.array(list(chain(*split.values()))).T

    # The sentences are appended to the paragraphs; `rows` then picks from both in reading order.
    opened, sizes, first = list(split), np.ones(len(document), np.int64), np.arange(len(document))
    sizes[opened] = [len(spans) for spans in split.values()]
    first[opened] = len(document) + offsets(sizes[opened])[:-1]
    rows, stretches = ranges(first, sizes), offsets(sizes)
    tokens = tokens.extending(parsed.lexicon)
    parsed.counts.resize(len(document), len(tokens.lexicon))
    pieces = replace(
        pieces,
        bounds=stretches[pieces.bounds],
        starts=np.append(pieces.starts, starts)[rows],
        ends=np.append(pieces.ends, ends)[rows],
        words=np.append(pieces.words, np.diff(tokens.bounds))[rows],
    )
    counts = stack([parsed.counts, tokens.counts()])[rows]
    return Parsed(pieces, tokens.lexicon, counts, stretches, stretches, parsed.fingerprints[owners(stretches)])
