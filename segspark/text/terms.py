"""Part 1 of the model: the language, which words count as which terms, and which paragraphs are repeated."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from itertools import compress
from operator import add, itemgetter
from typing import Any, ClassVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from segspark.blocks.arrays import Array, Csr, offsets, owners
from segspark.blocks.documents import Documents
from segspark.blocks.intake import RecordCounts, without_duplicate_ids
from segspark.blocks.protocol import Blocks
from segspark.blocks.stored import StoredForm
from segspark.blocks.strings import places_in
from segspark.blocks.tally import Tallies, Tally, top_by_key
from segspark.errors import InputError
from segspark.settings.files import MOST_GUIDED
from segspark.settings.method import Segmenting
from segspark.text.boilerplate import Repeats
from segspark.text.language import (
    COMMON_WORDS,
    MINORITY_WORDS,
    NONE,
    detect,
    function_words,
    language_code,
    other_languages,
    stemmer,
    stop_words,
)
from segspark.text.parse import Parsed, Pieces, parse
from segspark.text.vocabulary import STOPPED, UNKNOWN, Vocabulary
from segspark.text.words import words
from segspark.topics.guided.seeds import sought_words

# A paragraph is a repeat if this many documents hold it, and this share of them.
_REPEAT_DOCUMENTS = 5
_REPEAT_SHARE = 0.002
_MOST_REPEATS = 200_000
_MATCHING_BANDS = 3
# A repeated paragraph is boilerplate in a document that is mostly rarer text. In other documents it marks a copy or a
# version. One that is in this share of all documents is no version, and needs only so much rarer text around it.
_WIDESPREAD = 0.2
_LITTLE_TEXT = 0.2
_MOST_TEXT = 0.5
# Words that start like one of the user's are counted apart, as they may be its other forms.
_PREFIX = 4
_MOST_SOUGHT = 100_000


@dataclass(frozen=True)
class Corpus:
    """A collection after the first pass over it. `parsed` is cached, and `tallies` has the top of each sum by key."""

    documents: Blocks[Documents]
    parsed: Blocks[Parsed]
    cache: Blocks[Any]
    records: RecordCounts
    tallies: Tallies

    @classmethod
    def read(cls, documents: Blocks[Documents], settings: Segmenting, paired: bool = False) -> "Corpus":
        """If `paired`, each block's documents are cached beside it, for `with_documents`."""

        def read_block(block: Documents) -> tuple[Parsed, RecordCounts, Documents | None]:
            return parse(block, settings, TermsPart.VERSION), RecordCounts.of(block), block if paired else None

        cache = documents.map(read_block).keep()
        bounds = {"words": (settings.vocabulary, 1), "fingerprints": (_MOST_REPEATS, _REPEAT_DOCUMENTS)}
        bounds |= {"ids": (1, 2), "layout": (2, 0), "labels": (MOST_GUIDED + 1, 1), "sought": (_MOST_SOUGHT, 1)}
        prefixes = pa.array({word[:_PREFIX] for word in sought_words(settings.sought, set())}, pa.string())
        tallies, records = top_by_key(cache.map(lambda pair: (_tallies(pair[0], prefixes), pair[1])), bounds, add)
        return cls(documents, cache.map(itemgetter(0)), cache, records or RecordCounts(), tallies)

    def with_documents(self) -> Blocks[tuple[Parsed, Documents]]:
        return self.cache.map(itemgetter(0, 2))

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
    """Pieces with the terms of their words, which have the `stems`, and how many documents repeat each piece.

    `term_ids` has the term of each word in the block's lexicon, or STOPPED or UNKNOWN. `general` marks those words that
    are on the long stop list.
    """

    parsed: Parsed
    stems: pa.Array
    term_ids: Array
    general: Array
    repeats: Array
    boilerplate: Array

    @cached_property
    def counts(self) -> Csr:
        """(pieces, terms)"""
        return self.parsed.tokens.counts_as(self.term_ids, len(self.stems))

    def unknown_words(self) -> Array:
        """For each piece, how many of its words are not in the vocabulary."""
        tokens = self.parsed.tokens
        return np.diff(np.searchsorted(np.flatnonzero((self.term_ids == UNKNOWN).take(tokens.ids)), tokens.bounds))


@dataclass(frozen=True)
class TermsPart:
    """The `version` also says how documents are parsed."""

    KINDS: ClassVar = ("words",)
    VERSION: ClassVar = 2

    language: str
    vocabulary: Vocabulary
    repeats: Repeats
    documents: int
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
        sought = sought_words(settings.sought, function_words(language))
        spared |= sought
        known = common.keys.to_pylist() + _beyond(corpus.tallies, sought, stem)
        stopped = ((stop_words if settings.long_stop_list else function_words)(language) | added) - spared
        vocabulary = Vocabulary.of(known, stopped, (stopped | stop_words(language)) - spared, stem)
        least = math.ceil(_REPEAT_SHARE * corpus.records.documents)
        repeated = corpus.tallies["fingerprints"].top(_MOST_REPEATS, least)
        keys = repeated.keys.to_numpy()
        repeats = Repeats(np.sort(keys), repeated.counts[np.argsort(keys)])
        others = other_languages(common.top(MINORITY_WORDS).to_dict(), language)
        return cls(language, vocabulary, repeats, corpus.records.documents, other_languages=others)

    def check(self) -> None:
        """Text can be segmented without terms, but not clustered."""
        if len(self.vocabulary) == 0:
            raise InputError(
                "no document has a usable word, only numbers, single letters and stop words; "
                "check --text-col, or try --language none"
            )

    def apply(self, parsed: Parsed) -> TermCounts:
        vocabulary, lexicon = self.vocabulary, parsed.tokens.lexicon
        term_ids, general = vocabulary.lookup(lexicon), vocabulary.are_general(lexicon)
        repeats = self.repeats.of(parsed.fingerprints, 1 if self.version == 1 else _MATCHING_BANDS)
        return TermCounts(
            parsed, vocabulary.stems, term_ids, general, repeats, self._boilerplate(parsed.pieces, repeats)
        )

    def _boilerplate(self, pieces: Pieces, repeats: Array) -> Array:
        """Rarer text is that which under half as many documents repeat; in version 1, that which none does."""
        document, repeated = owners(pieces.bounds), repeats > 1
        if not repeated.any():
            return repeated
        # With each document's pieces in the order of their repeats, the rarer ones are those before some place.
        keys = document * (repeats.max() + 1) + repeats
        order, limit = np.argsort(keys), 2 if self.version == 1 else -(-repeats // 2)
        before = offsets(pieces.words[order])
        rarer = before[np.searchsorted(keys[order], keys - repeats + limit)] - before[pieces.bounds[document]]
        needed = np.where(repeats >= _WIDESPREAD * self.documents, _LITTLE_TEXT, _MOST_TEXT)
        return repeated & (rarer >= needed * np.diff(before[pieces.bounds])[document])

    def stored(self) -> StoredForm:
        vocabulary, repeats = self.vocabulary, self.repeats
        arrays = {"words.word": vocabulary.words, "words.term": vocabulary.term_ids, "terms.stem": vocabulary.stems}
        arrays |= {"words.general": vocabulary.general}
        arrays |= {"repeats.key": repeats.keys.view(np.int64), "repeats.documents": repeats.counts}
        return StoredForm({"language": self.language, "documents": self.documents}, arrays)

    @classmethod
    def restored(cls, form: StoredForm, version: int) -> "TermsPart":
        term_ids = form.vector("words.term")
        general = form.vector("words.general", term_ids == STOPPED)
        vocabulary = Vocabulary(form.arrays["words.word"], term_ids, general, form.arrays["terms.stem"])
        repeats = Repeats(form.vector("repeats.key").view(np.uint64), form.vector("repeats.documents"))
        return cls(form.facts["language"], vocabulary, repeats, form.facts.get("documents", 0), version)


def _beyond(tallies: Tallies, sought: set[str], stem: Callable[[str], str]) -> list[str]:
    """The forms of the user's words that the vocabulary's bound has left out, then those words that no text has."""
    alike, stems = [*tallies["sought"].keys.to_pylist(), *sorted(sought)], set(map(stem, sought))
    missing = places_in(pa.array(alike, pa.string()), tallies["words"].keys) < 0 if alike else ()
    return list(dict.fromkeys(word for word in compress(alike, missing) if stem(word) in stems))


def _tallies(parsed: Parsed, prefixes: pa.Array) -> Tallies:
    pieces, tokens = parsed.pieces, parsed.tokens
    # A fingerprint counts once in each document.
    order = np.argsort(parsed.fingerprints.ravel(), kind="stable")
    keys, document = parsed.fingerprints.ravel()[order], owners(pieces.bounds)[order // parsed.fingerprints.shape[1]]
    keys = keys[(keys != 0) & ((keys != np.roll(keys, 1)) | (np.diff(document, prepend=-1) != 0))]
    unbroken = (np.diff(parsed.stretches) > 1)[owners(parsed.stretches)]
    used = Tally(tokens.lexicon, tokens.uses())
    labels, starts = pieces.labels.flatten(), pc.utf8_slice_codeunits(tokens.lexicon, 0, _PREFIX)
    return {
        "words": used,
        "sought": used.take(np.flatnonzero(places_in(starts, prefixes) >= 0)),
        "labels": Tally(labels, np.ones(len(labels), np.int64)),
        "fingerprints": Tally(pa.array(keys), np.ones(len(keys), np.int64)),
        "layout": Tally(pa.array(["paragraphs", "unbroken"]), np.bincount(unbroken, pieces.words, 2).astype(np.int64)),
        "ids": Tally(pieces.ids, np.ones(len(pieces.ids), np.int64)),
    }
