"""Part 2 of the model: where documents are cut."""

from collections import Counter
from dataclasses import asdict, dataclass, field, replace
from itertools import pairwise
from typing import Any, ClassVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from segspark.blocks.arrays import Array, Csr, offsets, owners, places, ranges, reduce_runs, run_bounds, snap
from segspark.blocks.documents import Documents
from segspark.blocks.matrices import WithCounts, inverse, scale_rows, sum_rows
from segspark.blocks.protocol import Blocks
from segspark.blocks.sample import Sample
from segspark.blocks.stored import StoredForm
from segspark.blocks.strings import places_in
from segspark.errors import InputError
from segspark.segmentation.cuts import boundaries, by_topics
from segspark.segmentation.shared_topics import damped, label_sentences, learn_shared_topics
from segspark.segmentation.shortfalls import shortfalls
from segspark.segmentation.word_vectors import WordVectors, own_space, sample_texts
from segspark.settings.method import LSA_METHODS, Segmenting
from segspark.space.weights import Frequency, have_own_subjects, quarters_of
from segspark.text.parse import Parsed, Pieces
from segspark.text.terms import Corpus, TermCounts, TermsPart
from segspark.text.vocabulary import STOPPED, stems_of
from segspark.text.words import Tokens

# Shared topics are learnt from a sample of whole documents with this many counts, of which each costs at least so many.
_SAMPLE_VALUES = 500_000
_LEAST_COST = 100
_SHARED_TOPICS = 20
MOST_SHARED_TOPICS = 50
_ORIGINALITY_BITS = 24


@dataclass(frozen=True)
class Segments(WithCounts):
    """Segments with their term `counts`, and the number of documents that `repeats` each one.

    Boilerplate has no counts. `labels` are the shared topics of the segments, if they were cut by those.
    `shortfalls` counts where they are not as the user asked.
    """

    pieces: Pieces
    counts: Csr
    repeats: Array
    unknown_words: Array
    labels: Array | None
    shortfalls: Counter[str]

    def originality(self, groups: Csr) -> Array:
        """For (groups, segments) of ones: what each group counts as, given that n copies of a text count as one."""
        words = self.pieces.words * (np.diff(self.counts.indptr) > 0)
        return snap((groups @ (words / self.repeats)) * inverse(groups @ words), _ORIGINALITY_BITS)

    def parts(self, most_words: int) -> Array:
        """The bounds of the documents, and within a longer one those of even parts of about so many words."""
        pieces = self.pieces
        if not most_words:
            return pieces.bounds
        before, document = offsets(pieces.words), owners(pieces.bounds)
        length = np.maximum(np.diff(before[pieces.bounds]), 1)[document]
        position = before[:-1] - before[pieces.bounds[document]]
        return run_bounds(np.minimum(position, length - 1) * -(-length // most_words) // length, pieces.bounds)

    def spans(self) -> pa.Table:
        pieces = self.pieces
        return pa.table({"doc_id": pieces.ids.take(owners(pieces.bounds)), "start": pieces.starts, "end": pieces.ends})


@dataclass(frozen=True)
class SegmentsPart:
    """Most segmenters need nothing from the collection. Those that use LSA have `word_vectors`.

    If the documents pass through shared topics, `word_scores` is (terms, topics), and they are cut by that.
    """

    KINDS: ClassVar = ("method", "lsa", "shared-topics")
    VERSION: ClassVar = 2

    word_vectors: WordVectors | None = None
    word_scores: Array | None = None
    version: int = VERSION
    facts: dict[str, Any] = field(default_factory=dict)

    @property
    def kind(self) -> str:
        return "shared-topics" if self.word_scores is not None else "method" if self.word_vectors is None else "lsa"

    @classmethod
    def fit(
        cls, corpus: Corpus, terms: TermsPart, settings: Segmenting, lsa_corpus: Blocks[Documents] | None, k: int | None
    ) -> "SegmentsPart":
        """`k` is the number of topics that the user asked for, if any."""
        if settings.whole_documents:
            return cls()
        if settings.method in LSA_METHODS and settings.lsa_scope == "collection":
            return cls._fit_lsa(corpus, terms, settings, lsa_corpus)
        if settings.may_share_topics and corpus.lacks_paragraphs:
            topics = min(k or _SHARED_TOPICS, MOST_SHARED_TOPICS)
            return cls(word_scores=_fit_shared_topics(corpus, terms, settings, topics))
        return cls()

    @classmethod
    def _fit_lsa(
        cls, corpus: Corpus, terms: TermsPart, settings: Segmenting, lsa_corpus: Blocks[Documents] | None
    ) -> "SegmentsPart":
        if lsa_corpus is not None:
            plain = replace(Segmenting.pick(asdict(settings)), language=terms.language, segments_col=None)
            corpus = Corpus.read(lsa_corpus, plain)
            corpus.records.check(max_rejected=1)
            terms = TermsPart.fit(corpus, plain)
        texts = corpus.parsed.map_with(_sample_texts, terms, settings).total().columns[0]
        vectors = WordVectors.fit(texts, settings.lsa_dimensions, settings.seed)
        if lsa_corpus is not None:
            corpus.cache.release()
            if vectors.basis.size == 0:
                raise InputError("the LSA corpus has too few words to fit a space on; give one with many paragraphs")
        sizes = {"texts": len(texts), "terms": len(vectors.terms), "dimensions": vectors.basis.shape[1]}
        return cls(vectors, facts={"lsa": sizes})

    def apply(self, block: TermCounts, settings: Segmenting) -> Segments:
        pieces, labels = block.parsed.pieces, None
        if self.word_scores is None:
            runs = self._runs(block, settings)
        else:
            runs, labels = _runs_of_topics(block, self.word_scores)
        runs = run_bounds(block.boilerplate, runs)
        counts = block.parsed.tokens.joined(runs).counts_as(block.term_ids, len(block.stems))
        if block.boilerplate.any():
            counts = scale_rows(counts, ~block.boilerplate[runs[:-1]])
            counts.eliminate_zeros()
        return Segments(
            pieces.joined(runs),
            counts,
            reduce_runs(np.minimum, block.repeats, runs),
            reduce_runs(np.add, block.unknown_words(), runs),
            None if labels is None else labels[runs[:-1]],
            shortfalls(block.parsed, runs, settings),
        )

    def _runs(self, block: TermCounts, settings: Segmenting) -> Array:
        """The bounds of the stretches, and the method's cuts within them."""
        parsed, vectors = block.parsed, self.word_vectors
        cuttable = np.flatnonzero(np.diff(parsed.stretches) > 1)
        if len(cuttable) == 0:
            return parsed.stretches
        firsts, sizes = parsed.stretches[cuttable], np.diff(parsed.stretches)[cuttable]
        counts, terms = self._counts(parsed.tokens.take(ranges(firsts, sizes)), block, settings)
        asked = parsed.pieces.counts_asked(settings)[owners(parsed.pieces.bounds)[firsts]]

        def cuts(first: int, own: Csr, count: int) -> Array:
            basis, stop = None if vectors is None else vectors.basis, first + own.shape[0]
            if settings.method in LSA_METHODS and settings.lsa_scope == "document":
                paragraphs = parsed.paragraphs[slice(*np.searchsorted(parsed.paragraphs, [first, stop + 1]))] - first
                own, basis = own_space(own, terms, paragraphs, settings)
            constraints = None if parsed.constraints is None else parsed.constraints.part(first, stop)
            return first + boundaries(own, settings, count, basis, constraints)

        stretches = (counts[start:stop] for start, stop in pairwise(offsets(sizes)))
        return np.sort(np.concatenate([parsed.stretches, *map(cuts, firsts, stretches, asked.tolist())]))

    def _counts(self, tokens: Tokens, block: TermCounts, settings: Segmenting) -> tuple[Csr, pa.Array]:
        """For some of the block's pieces, their counts of the terms that the method compares; and those."""
        if self.word_vectors is not None:
            terms = self.word_vectors.terms
            columns = places_in(tokens.lexicon if self.version == 1 else _compared(tokens, block, settings), terms)
        elif self.version == 1:  # it ignores words beyond the vocabulary
            columns, terms = block.term_ids, block.stems
        else:
            columns, terms = _numbered(_compared(tokens, block, settings))
        return tokens.counts_as(columns, len(terms)), terms

    def stored(self) -> StoredForm:
        arrays = {"terms.word_scores": self.word_scores}
        if self.word_vectors is not None:
            arrays |= {"segmenter.word": self.word_vectors.terms, "segmenter.vector": self.word_vectors.basis}
        return StoredForm({}, arrays)

    @classmethod
    def restored(cls, form: StoredForm, version: int) -> "SegmentsPart":
        basis = form.matrix("segmenter.vector")
        vectors = None if basis is None else WordVectors(form.arrays["segmenter.word"], basis)
        return cls(vectors, form.matrix("terms.word_scores"), version)


def _runs_of_topics(block: TermCounts, word_scores: Array) -> tuple[Array, Array]:
    """Runs of pieces that have one shared topic, and the topic of each piece."""
    parsed, constraints = block.parsed, block.parsed.constraints
    labels = label_sentences(block.counts, parsed.pieces.bounds, word_scores)
    opens = np.zeros(len(labels) + 1, bool)
    opens[run_bounds(labels, parsed.stretches)] = True
    if constraints is not None:
        scores = damped(block.counts, parsed.pieces.bounds) @ word_scores
        for first, stop in pairwise(parsed.stretches.tolist()):
            within = constraints.part(first, stop)
            if stop - first > 1 and (within.limited or within.appeal.any()):
                cuts = by_topics(block.counts[first:stop], scores[first:stop], within)
                opens[first + 1 : stop] = np.isin(np.arange(1, stop - first), cuts)
                runs = np.array([0, *cuts, stop - first])
                labels[first:stop] = reduce_runs(np.add, scores[first:stop], runs).argmax(axis=1)[owners(runs)]
    return np.flatnonzero(opens), labels


def _compared(tokens: Tokens, block: TermCounts, settings: Segmenting) -> pa.Array:
    """What the segmenter takes each word for: its stem, or else itself; null if it is general, or not in the tokens."""
    stemming = settings.method not in LSA_METHODS if settings.stem is None else settings.stem
    ignored = block.general | (tokens.uses() == 0)
    words = pc.if_else(ignored, None, tokens.lexicon)
    return stems_of(words, np.where(ignored, STOPPED, block.term_ids), block.stems) if stemming else words


def _numbered(strings: pa.Array) -> tuple[Array, pa.Array]:
    """Each string's place among the distinct ones, or -1 for null; and those."""
    coded = strings.dictionary_encode()
    return coded.indices.fill_null(-1).to_numpy(), coded.dictionary


def _sample_texts(parsed: Parsed, terms: TermsPart, settings: Segmenting) -> Sample:
    columns, names = _numbered(_compared(parsed.tokens, terms.apply(parsed), settings))
    paragraphs = parsed.paragraphs if settings.lsa_unit == "paragraphs" else None
    return sample_texts(parsed.tokens.counts_as(columns, len(names)), names, paragraphs, settings.seed)


def _fit_shared_topics(corpus: Corpus, terms: TermsPart, settings: Segmenting, topics: int) -> Array | None:
    """The word scores, if cutting by the collection's topics is better than by each document alone."""
    sample = corpus.parsed.map_with(_sample_documents, terms).total()
    sizes, opens, ids, values = (column.flatten().to_numpy(zero_copy_only=False) for column in sample.columns)
    counts = Csr((values.copy(), ids.copy(), offsets(sizes)), shape=(len(sizes), len(terms.vocabulary)))
    documents = offsets(sample.columns[0].value_lengths().to_numpy())
    # Documents with subjects of their own can share only kinds of section, which are not what a user is after.
    if have_own_subjects(*(Frequency.of(sum_rows(counts, runs)) for runs in (documents, quarters_of(documents)))):
        return None
    stretches = np.flatnonzero(np.append(opens, True))
    cuts = (start + boundaries(counts[start:stop], settings) for start, stop in pairwise(stretches))
    return learn_shared_topics(counts, documents, np.sort(np.concatenate([stretches, *cuts])), topics, settings.seed)


def _sample_documents(parsed: Parsed, terms: TermsPart) -> Sample:
    """Whole documents: for each piece its number of terms and whether it opens a stretch, then their counts."""
    block, pieces = terms.apply(parsed), parsed.pieces
    counts = parsed.tokens.counts_as(np.where(block.general, STOPPED, block.term_ids), len(block.stems))
    opens, cells = places(parsed.stretches) == 0, counts.indptr[pieces.bounds]

    def lists(bounds: Array, values: Array) -> pa.Array:
        return pa.ListArray.from_arrays(bounds.astype(np.int32), values)

    by_piece = lists(pieces.bounds, np.diff(counts.indptr).astype(np.int32)), lists(pieces.bounds, opens)
    by_term = lists(cells, counts.indices.astype(np.int32)), lists(cells, counts.data.astype(np.int32))
    return Sample.of(pieces.keys, np.maximum(np.diff(cells), _LEAST_COST), _SAMPLE_VALUES, *by_piece, *by_term)
