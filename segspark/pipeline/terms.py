"""Part 1 of the model: the language, which words count as which terms, and which paragraphs are repeated."""

import math
from dataclasses import dataclass, field
from operator import add, itemgetter
from typing import Any, ClassVar

import numpy as np
import pyarrow as pa

from segspark.blocks.arrays import Array, Csr, owners
from segspark.blocks.documents import Documents
from segspark.blocks.matrices import rename_columns
from segspark.blocks.protocol import Blocks
from segspark.blocks.tally import Tallies, Tally, top_by_key
from segspark.errors import InputError
from segspark.pipeline.intake import RecordCounts, without_duplicate_ids
from segspark.pipeline.parse import Parsed, parse
from segspark.pipeline.stored import StoredForm
from segspark.settings.groups import Segmenting
from segspark.text.language import (
    COMMON_WORDS,
    MINORITY_WORDS,
    NONE,
    detect,
    language_code,
    other_languages,
    stemmer,
    stop_words,
)
from segspark.text.repeats import Repeats
from segspark.text.words import words
from segspark.vectors.vocabulary import UNKNOWN, Vocabulary

# A paragraph is a repeat if this many documents hold it, and this share of them.
_REPEAT_DOCUMENTS = 5
_REPEAT_SHARE = 0.002
_MOST_REPEATS = 200_000


@dataclass(frozen=True)
class Corpus:
    """A collection after the first pass over it. `parsed` is cached, and `tallies` has the top of each sum by key."""

    documents: Blocks[Documents]
    parsed: Blocks[Parsed]
    cache: Blocks[Any]
    records: RecordCounts
    tallies: Tallies

    @classmethod
    def read(cls, documents: Blocks[Documents], settings: Segmenting) -> "Corpus":
        cache = documents.map(lambda block: (parse(block, settings, TermsPart.VERSION), RecordCounts.of(block))).keep()
        bounds = {"words": (settings.vocabulary, 1), "fingerprints": (_MOST_REPEATS, _REPEAT_DOCUMENTS)}
        bounds |= {"ids": (1, 2), "layout": (2, 0)}
        tallies, records = top_by_key(cache.map(lambda pair: (_tallies(pair[0]), pair[1])), bounds, add)
        return cls(documents, cache.map(itemgetter(0)), cache, records or RecordCounts(), tallies)

    def with_distinct_ids(self, settings: Segmenting, strict: bool) -> "Corpus":
        """Ids seldom repeat, so the first pass only looks out for one that does. If so, it is made again."""
        if not self.tallies or not (twice := self.tallies["ids"].keys.to_pylist()):
            return self
        if strict:
            raise InputError(
                f"the id '{twice[0]}' occurs more than once; mend it, or name another column with --id-col"
            )
        self.cache.release()
        distinct = Corpus.read(without_duplicate_ids(self.documents, self.records.text_bytes).keep(), settings)
        self.documents.release()
        return distinct

    @property
    def lacks_paragraphs(self) -> bool:
        """Whether most words are in text that the segmenter has to cut."""
        words = self.tallies["layout"].to_dict()
        return words["unbroken"] > words["paragraphs"]


@dataclass(frozen=True)
class TermCounts:
    """The (pieces, terms) `counts` of the `stems`, and how many documents repeat each piece.

    `term_ids` has the term of each word in the block's lexicon, or STOPPED or UNKNOWN.
    """

    parsed: Parsed
    counts: Csr
    stems: pa.Array
    term_ids: Array
    repeats: Array

    def unknown_words(self) -> int:
        words = self.parsed.counts
        return int(words.data[self.term_ids[words.indices] == UNKNOWN].sum())


@dataclass(frozen=True)
class TermsPart:
    """The `version` also says how documents are parsed."""

    KINDS: ClassVar = ("words",)
    VERSION: ClassVar = 2

    language: str
    vocabulary: Vocabulary
    repeats: Repeats
    version: int = VERSION
    other_languages: dict[str, float] = field(default_factory=dict)

    @property
    def kind(self) -> str:
        return "words"

    @classmethod
    def fit(cls, corpus: Corpus, settings: Segmenting) -> "TermsPart":
        """Only the driver stems, and each word once."""
        common, language = corpus.tallies["words"], language_code(settings.language)
        if language == "auto":
            language = detect(common.top(COMMON_WORDS).to_dict())
        added, spared = (set(words(" ".join(listed))) for listed in (settings.stop_words, settings.keep_words))
        stem = stemmer(NONE if settings.stemmer == "none" else language, porter=settings.stemmer == "porter")
        vocabulary = Vocabulary.of(common.keys.to_pylist(), (stop_words(language) | added) - spared, stem)
        least = math.ceil(_REPEAT_SHARE * corpus.records.documents)
        repeated = corpus.tallies["fingerprints"].top(_MOST_REPEATS, least)
        keys = repeated.keys.to_numpy()
        others = other_languages(common.top(MINORITY_WORDS).to_dict(), language)
        return cls(
            language, vocabulary, Repeats(np.sort(keys), repeated.counts[np.argsort(keys)]), other_languages=others
        )

    def check(self) -> None:
        """Text can be segmented without terms, but not clustered."""
        if len(self.vocabulary) == 0:
            raise InputError(
                "no document has a usable word, only numbers, single letters and stop words; "
                "check --text-col, or try --language none"
            )

    def apply(self, parsed: Parsed) -> TermCounts:
        term_ids = self.vocabulary.lookup(parsed.lexicon)
        counts = rename_columns(parsed.counts, term_ids, len(self.vocabulary))
        return TermCounts(parsed, counts, self.vocabulary.stems, term_ids, self.repeats.of(parsed.fingerprints))

    def stored(self) -> StoredForm:
        vocabulary, repeats = self.vocabulary, self.repeats
        arrays = {"words.word": vocabulary.words, "words.term": vocabulary.term_ids, "terms.stem": vocabulary.stems}
        arrays |= {"repeats.key": repeats.keys.view(np.int64), "repeats.documents": repeats.counts}
        return StoredForm({"language": self.language}, arrays)

    @classmethod
    def restored(cls, form: StoredForm, version: int) -> "TermsPart":
        vocabulary = Vocabulary(form.arrays["words.word"], form.vector("words.term"), form.arrays["terms.stem"])
        repeats = Repeats(form.vector("repeats.key").view(np.uint64), form.vector("repeats.documents"))
        return cls(form.facts["language"], vocabulary, repeats, version)


def _tallies(parsed: Parsed) -> Tallies:
    pieces, counts = parsed.pieces, parsed.counts
    # A fingerprint counts once in each document.
    order = np.argsort(parsed.fingerprints.ravel(), kind="stable")
    keys, document = parsed.fingerprints.ravel()[order], owners(pieces.bounds)[order // parsed.fingerprints.shape[1]]
    keys = keys[(keys != 0) & ((keys != np.roll(keys, 1)) | (np.diff(document, prepend=-1) != 0))]
    unbroken = (np.diff(parsed.stretches) > 1)[owners(parsed.stretches)]
    return {
        "words": Tally(parsed.lexicon, np.bincount(counts.indices, counts.data, counts.shape[1]).astype(np.int64)),
        "fingerprints": Tally(pa.array(keys), np.ones(len(keys), np.int64)),
        "layout": Tally(pa.array(["paragraphs", "unbroken"]), np.bincount(unbroken, pieces.words, 2).astype(np.int64)),
        "ids": Tally(pieces.ids, np.ones(len(pieces.ids), np.int64)),
    }
