"""From words to terms: the part of a model that holds the language, the vocabulary and the repeated paragraphs."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress

import numpy as np
import pyarrow as pa

from segspark.blocks.arrays import Array, Csr
from segspark.blocks.documents import Documents
from segspark.blocks.stored import StoredForm
from segspark.blocks.strings import places_in
from segspark.blocks.tally import Tallies
from segspark.settings.method import Segmenting
from segspark.text import language as languages
from segspark.text.boilerplate import Repeats
from segspark.text.parse import Parsed, parse
from segspark.text.vocabulary import UNKNOWN, Vocabulary
from segspark.text.words import words


@dataclass(frozen=True)
class TermCounts:
    """A block's pieces, with the terms of their words.

    term_ids: (lexicon,), each word's place in `stems`, or STOPPED or UNKNOWN.
    general: (lexicon,), whether each word is on the long stop list.
    copies, boilerplate: (pieces,), how many documents hold each piece, and whether it is set apart for that.
    """

    parsed: Parsed
    stems: pa.Array
    term_ids: Array
    general: Array
    copies: Array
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
class Terms:
    """`other_languages` has the share of the text in each language besides the main one."""

    language: str
    other_languages: dict[str, float]
    vocabulary: Vocabulary
    repeats: Repeats

    @classmethod
    def fit(
        cls,
        tallies: Tallies,
        documents: int,
        settings: Segmenting,
        stop_list: str,
        seed_phrases: Sequence[Sequence[str]],
    ) -> "Terms":
        """From the tallies of a `Corpus`. Only the driver stems, and each word once.

        The words of the `seed_phrases` become terms, however rare they are and whatever stop list has them.
        """
        common, language = tallies["words"], languages.language_code(settings.language)
        if language == "auto":
            language = languages.detect(common.top(languages.COMMON_WORDS).to_dict())
        function_words, long_list = languages.function_words(language), languages.stop_words(language)
        # "Of" in a phrase need not be a term, but "IT" alone must.
        seeds = {word for phrase in seed_phrases for word in set(phrase) - function_words or phrase}
        added, spared = (set(words(" ".join(listed))) for listed in (settings.stop_words, settings.keep_words))
        stopped = ((long_list if stop_list == "long" else function_words) | added) - spared - seeds
        stem = stemmer_of(language, settings)
        known = common.keys.to_pylist() + _rare_forms(seeds, tallies, stem)
        vocabulary = Vocabulary.of(known, stopped, (stopped | long_list) - spared - seeds, stem)
        others = languages.other_languages(common.top(languages.MINORITY_WORDS).to_dict(), language)
        return cls(language, others, vocabulary, Repeats.fit(tallies["fingerprints"], documents))

    def read(self, documents: Documents, settings: Segmenting, with_sentences: bool = False) -> TermCounts:
        return self.apply(parse(documents, settings, self.repeats.min_hash, with_sentences))

    def apply(self, parsed: Parsed) -> TermCounts:
        vocabulary, lexicon, pieces = self.vocabulary, parsed.tokens.lexicon, parsed.pieces
        term_ids, general = vocabulary.lookup(lexicon), vocabulary.are_general(lexicon)
        copies = self.repeats.copies(parsed.fingerprints)
        boilerplate = self.repeats.are_boilerplate(copies, pieces.words, pieces.bounds)
        return TermCounts(parsed, vocabulary.stems, term_ids, general, copies, boilerplate)

    def stored(self) -> StoredForm:
        vocabulary, repeats = self.vocabulary, self.repeats
        facts = {"language": self.language, "other_languages": self.other_languages}
        arrays = {"words.word": vocabulary.words, "words.term": vocabulary.term_ids, "terms.stem": vocabulary.stems}
        arrays |= {"words.general": vocabulary.general}
        arrays |= {"repeats.key": repeats.keys.view(np.int64), "repeats.documents": repeats.counts}
        return StoredForm(facts | {"documents": repeats.documents, "fingerprints": repeats.scheme}, arrays)

    @classmethod
    def restored(cls, form: StoredForm) -> "Terms":
        facts, arrays = form.facts, form.arrays
        term_ids, general = form.vector("words.term"), form.vector("words.general")
        vocabulary = Vocabulary(arrays["words.word"], term_ids, general, arrays["terms.stem"])
        keys, counts = form.vector("repeats.key").view(np.uint64), form.vector("repeats.documents")
        repeats = Repeats(keys, counts, facts["documents"], facts["fingerprints"])
        return cls(facts["language"], facts["other_languages"], vocabulary, repeats)


def stemmer_of(language: str, settings: Segmenting) -> Callable[[str], str]:
    return languages.stemmer(languages.NONE if settings.stemmer == "none" else language, settings.stemmer == "porter")


def _rare_forms(seeds: set[str], tallies: Tallies, stem: Callable[[str], str]) -> list[str]:
    """The forms of the seed words that the vocabulary's bound has left out, then those seeds that no text has."""
    prefixes, whole = (
        tuple(seed[:-1] for seed in seeds if seed.endswith("*")),
        {s for s in seeds if not s.endswith("*")},
    )
    alike, stems = [*tallies["like seeds"].keys.to_pylist(), *sorted(whole)], set(map(stem, whole))
    missing = places_in(pa.array(alike, pa.string()), tallies["words"].keys) < 0 if alike else ()
    return list(
        dict.fromkeys(word for word in compress(alike, missing) if stem(word) in stems or word.startswith(prefixes))
    )
