"""Documents to paragraphs or sentences, with their words. This needs nothing from the collection."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from segspark.blocks.arrays import Array, look_up, mix, offsets, owners, places, ranges, reduce_runs
from segspark.blocks.documents import Documents
from segspark.blocks.intake import counts_in
from segspark.blocks.strings import hash_strings
from segspark.segmentation.constraints import INSIDE_APPEAL, PARAGRAPH_APPEAL, UNLIMITED, Constraints, heading_appeal
from segspark.settings.method import BY_PARAGRAPH, Segmenting
from segspark.text.boilerplate import BANDS, min_hashes, whole_min_hashes
from segspark.text.sections import Outline, headings_in, positions
from segspark.text.sentences import Offsets
from segspark.text.splitter import Splitter
from segspark.text.words import Tokens, tokenize
from segspark.topics.guided.classes import labels_in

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
    outline: Outline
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

    def positions(self) -> Array:
        return positions(owners(self.bounds), self.starts)

    def sections(self) -> pa.Array:
        """The path of headings under which each piece starts."""
        return self.outline.sections(self.positions())

    def counts_asked(self, settings: Segmenting) -> Array:
        """The number of segments that the user asked for in each document, or 0."""
        return self.given.get(settings.segments_col or "", np.full(len(self.keys), settings.segments or 0))

    def part_keys(self, bounds: Array) -> Array:
        """A hash for each of the documents' parts, where document d has the parts `bounds[d]:bounds[d + 1]`."""
        return mix(self.keys[owners(bounds)] + places(bounds).astype(np.uint64))


@dataclass(frozen=True)
class Parsed:
    """The pieces that segments are made of, with their words as `tokens`.

    `stretches` and `paragraphs` are bounds of runs of pieces. The segmenter is given one stretch at a time, so a
    stretch of one piece is a segment as it stands. Each piece has the `fingerprints` of its paragraph. There are
    `constraints` on the pieces if the user asked for sizes or a count, or a document has headings.
    """

    pieces: Pieces
    tokens: Tokens
    stretches: Array
    paragraphs: Array
    fingerprints: Array
    constraints: Constraints | None = None


class _Layout(NamedTuple):
    """As in Parsed. The runs of pieces that are `fingerprinted` are paragraphs with the fragments that join them."""

    pieces: Pieces
    tokens: Tokens
    stretches: Array
    paragraphs: Array
    fingerprinted: Array


def parse(documents: Documents, settings: Segmenting, version: int) -> Parsed:
    """`version` is that of the model's terms.

    Version 1 has its own splitter and fingerprints, sees no paragraphs in text that it reads by sentences, and gives
    the segmenter no constraints.
    """
    texts, least = documents.texts(), 0 if version == 1 else settings.least_words
    headings = headings_in(documents, texts)
    splitters = [Splitter(text, own, least, settings.max_words) for text, own in zip(texts, headings, strict=True)]
    by_sentence = settings.cutting not in BY_PARAGRAPH and not settings.whole_documents
    whole = settings.whole_documents or (by_sentence and version == 1)
    paragraphs = [each.whole() if whole else each.paragraphs() for each in splitters]
    lay_out = _sentences if by_sentence else _paragraphs
    layout = lay_out(documents, Outline.of(texts, headings), splitters, paragraphs, settings)
    parsed = _hashed(layout, settings, whole_min_hashes if version == 1 else min_hashes)
    if not by_sentence and not whole:
        parsed = _with_long_paragraphs_opened(parsed, splitters, settings)
    if version == 1 or whole:
        return parsed
    return replace(parsed, constraints=_constraints(parsed.pieces, splitters, paragraphs, settings))


_Spans = list[list[Offsets]]


def _sentences(
    documents: Documents, outline: Outline, splitters: list[Splitter], found: _Spans, settings: Segmenting
) -> _Layout:
    """Each sentence is a piece, and each document a stretch."""
    lines = settings.sentences == "lines"
    nested = [[each.sentences(*span, lines) for span in spans] for each, spans in zip(splitters, found, strict=True)]
    pieces, tokens = _tokenized(documents, outline, splitters, [list(chain(*each)) for each in nested], settings)
    paragraphs = offsets([len(paragraph) for document in nested for paragraph in document])
    runs = paragraphs[_join_fragments(pieces.joined(paragraphs), splitters, settings)]
    return _Layout(pieces, tokens, pieces.bounds, paragraphs, runs)


def _paragraphs(
    documents: Documents, outline: Outline, splitters: list[Splitter], found: _Spans, settings: Segmenting
) -> _Layout:
    """Each paragraph, with the fragments that join it, is a piece and a stretch."""
    pieces, tokens = _tokenized(documents, outline, splitters, found, settings)
    runs = _join_fragments(pieces, splitters, settings)
    each = np.arange(len(runs))
    return _Layout(pieces.joined(runs), tokens.joined(runs), each, each, each)


def _tokenized(
    documents: Documents, outline: Outline, splitters: list[Splitter], found: _Spans, settings: Segmenting
) -> tuple[Pieces, Tokens]:
    tokens = tokenize(each.text[a:b] for each, spans in zip(splitters, found, strict=True) for a, b in spans)
    starts, ends = np.array(list(chain(*found)), np.int64).reshape(-1, 2).T
    ids, times = (documents.table[name].combine_chunks() for name in ("doc_id", "time"))
    given = {column: counts_in(documents, column) for column in settings.count_columns}
    bounds = offsets([len(spans) for spans in found])
    labels, words = labels_in(documents, settings.label_column), np.diff(tokens.bounds)
    return Pieces(ids, times, labels, np.zeros(0), given, outline, bounds, starts, ends, words), tokens


def _join_fragments(pieces: Pieces, splitters: list[Splitter], settings: Segmenting) -> Array:
    """Runs of paragraphs with `min_words`. A fragment joins within its section, unless all of that is one."""
    least, words = settings.min_words or 1, pieces.words
    if any(each.least for each in splitters):
        words = np.diff(_user_words(pieces, splitters))[:, 0]
    if not any(each.headings for each in splitters):
        return _runs_of(words, pieces.bounds, least)
    sections = np.flatnonzero(np.isin(pieces.positions(), pieces.outline.starts))
    runs = _runs_of(words, np.union1d(pieces.bounds, sections), least)
    return runs[_runs_of(reduce_runs(np.add, words, runs), np.searchsorted(runs, pieces.bounds), least)]


def _runs_of(sizes: Array, bounds: Array, least: int) -> Array:
    """Runs with `least` words, within the `bounds`. A fragment joins what follows; a last one, what came before."""
    runs, words = [0], sizes.tolist()
    for first, stop in pairwise(bounds.tolist()):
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


def _user_words(pieces: Pieces, splitters: list[Splitter]) -> Array:
    """`Splitter.words` of every piece."""
    spans = np.split(np.column_stack([pieces.starts, pieces.ends]), pieces.bounds[1:-1])
    return np.concatenate([np.zeros((0, 2), np.int64), *map(Splitter.words, splitters, spans)])


def _constraints(
    pieces: Pieces, splitters: list[Splitter], paragraphs: _Spans, settings: Segmenting
) -> Constraints | None:
    limited, headed = bool(settings.least_words or settings.max_words), [bool(each.headings) for each in splitters]
    if not (limited or settings.counted or any(headed)):
        return None
    sized = limited or settings.counted
    opens, closes = _user_words(pieces, splitters).T if sized else np.zeros((2, len(pieces.words)), np.int64)
    at, outline, counts = pieces.positions(), pieces.outline, np.array(list(map(len, paragraphs)), np.int64)
    starts = np.array([start for spans in paragraphs for start, _ in spans], np.int64)
    opening = np.isin(at, positions(owners(offsets(counts)), starts))
    # Where only the words decide, paragraphs have no say either.
    appeal = PARAGRAPH_APPEAL * (opening & (limited | np.array(headed, bool))[owners(pieces.bounds)])
    if settings.max_words:
        runs = np.flatnonzero(np.append(opening | (places(pieces.bounds) == 0), True))
        fits = (closes[runs[1:] - 1] - opens[runs[:-1]] <= settings.max_words)[owners(runs)]
        appeal[fits & ~opening & (counts > 1)[owners(pieces.bounds)]] = INSIDE_APPEAL
    depth = look_up(outline.starts, outline.depths, at, 0)
    appeal = np.where(depth > 0, heading_appeal(depth), appeal)
    return Constraints(opens, closes, appeal, settings.least_words, settings.max_words or UNLIMITED)


def _hashed(layout: _Layout, settings: Segmenting, fingerprint: Callable[[Array, Array], Array]) -> Parsed:
    pieces, tokens, stretches, paragraphs, fingerprinted = layout
    hashes, fingerprints = (
        hash_strings(tokens.lexicon).take(tokens.ids),
        np.zeros((len(pieces.words), BANDS), np.uint64),
    )
    if settings.boilerplate:
        fingerprints = fingerprint(hashes.astype(np.uint32), tokens.bounds[fingerprinted])[owners(fingerprinted)]
    # Keys come from the words and their order, so that no way of saving a text changes what is sampled.
    bags = reduce_runs(np.add, hashes, tokens.bounds)
    keys = reduce_runs(np.add, mix(bags + places(pieces.bounds).astype(np.uint64)), pieces.bounds)
    keys = mix(keys + np.asarray(sum(pieces.given.values()), np.uint64), settings.seed)
    return Parsed(replace(pieces, keys=keys), tokens, stretches, paragraphs, fingerprints)


def _with_long_paragraphs_opened(parsed: Parsed, splitters: list[Splitter], settings: Segmenting) -> Parsed:
    """Each long paragraph that has enough sentences, and each that is over the maximum, becomes a stretch of them."""
    pieces, document = parsed.pieces, owners(parsed.pieces.bounds)
    limit = np.where(np.diff(pieces.bounds) == 1, UNBROKEN_WORDS, OVERLONG_WORDS)[document]
    long, over = (pieces.words > limit) & (settings.cutting == "long-paragraphs"), np.zeros(len(document), bool)
    if settings.max_words:
        over = np.diff(_user_words(pieces, splitters))[:, 0] > settings.max_words
    split = {
        i: splitters[document[i]].sentences(int(pieces.starts[i]), int(pieces.ends[i]))
        for i in np.flatnonzero(long | over).tolist()
    }
    split = {i: spans for i, spans in split.items() if len(spans) >= LEAST_SENTENCES or over[i]}
    if not split:
        return parsed
    tokens = tokenize(splitters[document[i]].text[start:end] for i, spans in split.items() for start, end in spans)
    starts, ends = np.array(list(chain(*split.values()))).T

    # The sentences are appended to the paragraphs; `rows` then picks from both in reading order.
    opened, sizes, first = list(split), np.ones(len(document), np.int64), np.arange(len(document))
    sizes[opened] = [len(spans) for spans in split.values()]
    first[opened] = len(document) + offsets(sizes[opened])[:-1]
    rows, stretches = ranges(first, sizes), offsets(sizes)
    pieces = replace(
        pieces,
        bounds=stretches[pieces.bounds],
        starts=np.append(pieces.starts, starts)[rows],
        ends=np.append(pieces.ends, ends)[rows],
        words=np.append(pieces.words, np.diff(tokens.bounds))[rows],
    )
    tokens = (parsed.tokens + tokens).take(rows)
    return Parsed(pieces, tokens, stretches, stretches, parsed.fingerprints[owners(stretches)])
