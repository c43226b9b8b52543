"""How similar each passage is to a phrase or a passage: by the words that they share, and by their subject."""

from dataclasses import dataclass
from itertools import compress

import numpy as np
import pyarrow as pa

from segspark.blocks.arrays import Array, Csr, offsets, owners
from segspark.blocks.matrices import dense, sum_rows, with_values
from segspark.blocks.strings import places_in
from segspark.errors import SettingsError
from segspark.model import FittedModel
from segspark.space.vectors import Space
from segspark.space.weights import bm25_idf, bm25_tf
from segspark.text.language import function_words, numbers_in
from segspark.text.terms import stemmer_of
from segspark.text.vocabulary import UNKNOWN, Vocabulary
from segspark.text.words import tokenize

# With more, passages on the subject crowd out the one whose words the user remembers.
_SUBJECT_WEIGHT = 0.2


@dataclass(frozen=True)
class Matches:
    """Some passages' `counts` of a probe's keys, their lengths in `words`, and their `cosines` to it."""

    counts: Csr
    words: Array
    cosines: Array

    def totals(self) -> Array:
        """The passages, their words, and how many of them have each key. These add up across blocks."""
        df = np.bincount(self.counts.indices, minlength=self.counts.shape[1])
        return np.concatenate([[len(self.words), self.words.sum()], df])


@dataclass(frozen=True)
class Probe:
    """The text to look for. Its keys are its distinct terms, and then the `literals`: its words that the model lacks.

    key_of: (terms,), the key that each term of any language stands for, or -1.
    It uses each key so many `times`, and has a `vector` in the space.
    """

    vocabulary: Vocabulary
    space: Space
    key_of: Array
    literals: pa.Array
    times: Array
    vector: Array

    @classmethod
    def of(cls, text: str, model: FittedModel) -> "Probe":
        tokens, vocabulary = tokenize([text]), model.terms.vocabulary
        in_all = _terms_of(tokens.lexicon, model)
        language = vocabulary.language_of(in_all)
        stopped, ids = function_words(vocabulary.languages[language]), in_all[:, language]
        literal = np.array(
            [term < 0 and word not in stopped for word, term in zip(tokens.lexicon.to_pylist(), ids, strict=True)], bool
        )
        known = tokens.counts_as(ids, len(vocabulary))
        if not (known.nnz or literal.any()):
            raise SettingsError(f"{text[:60]!r} has no word to search by, only numbers, letters or function words")
        key_of = _keys_of_translations(known.indices, model)
        # A name is spelt alike in other languages.
        word, other = np.nonzero((in_all >= 0) & (ids >= 0)[:, None])
        key_of[in_all[word, other]] = np.searchsorted(known.indices, ids[word])
        times = np.append(known.data, dense(tokens.counts())[0][literal])
        vector = dense(model.space.embed(known))[0]
        return cls(vocabulary, model.space, key_of, tokens.lexicon.filter(pa.array(literal)), times, vector)

    def matches(self, texts: list[str], document: Array, detected: pa.Array) -> Matches:
        """A passage's subject is half its own, and half that of its `document`. The `texts` are sorted by that.

        `detected` has the language of each text.
        """
        tokens, languages = tokenize(texts), self.vocabulary.languages
        ids = self.vocabulary.lookup_in_all(tokens.lexicon).ravel()
        if len(languages) > 1:
            tokens = tokens.in_languages(numbers_in(languages, detected), len(languages))
        # The two places after those of the terms are for the words that are stopped or unknown.
        key, literal = np.append(self.key_of, [-1, -1]), places_in(tokens.lexicon, self.literals)
        keys = np.where(literal >= 0, len(self.times) - len(self.literals) + literal, key[ids])
        terms = tokens.counts_as(ids, len(self.vocabulary))
        whole = sum_rows(terms, offsets(np.bincount(document)))
        own, around = (self.space.embed(each) @ self.vector for each in (terms, whole))
        return Matches(tokens.counts_as(keys, len(self.times)), np.diff(tokens.bounds), (own + around[document]) / 2)

    def similarity(self, matches: Matches, totals: Array) -> Array:
        """At most 1: a weighted mean of the cosine, and of BM25 as a part of the most that it could be."""
        (passages, words), df, counts = totals[:2], totals[2:], matches.counts
        weights = bm25_idf(df, passages) * (1 + np.log(self.times)) * (df > 0)
        lengths = matches.words[owners(counts.indptr)] * passages / max(words, 1)
        by_words = with_values(counts, bm25_tf(counts.data, lengths)) @ weights / max(weights.sum(), 1e-30)
        return ((1 - _SUBJECT_WEIGHT) * by_words + _SUBJECT_WEIGHT * matches.cosines).round(4)


def _keys_of_translations(terms: Array, model: FittedModel) -> Array:
    """(terms of the model,): which of these `terms` each one translates, or -1. That takes an encoder's vectors."""
    vocabulary = model.terms.vocabulary
    keys, language = np.full(len(vocabulary), -1), vocabulary.term_languages
    if thesaurus := model.space.thesaurus(vocabulary, model.segment_idf > 0):
        found = [(near, key) for key, term in enumerate(terms) for near in thesaurus.of_term(term)]
        for near, key in sorted(found, key=lambda each: each[0].cosine):  # the nearest has the last word
            if language[near.terms[0]] != language[terms[key]]:
                keys[near.terms] = key
    return keys


def _terms_of(words: pa.Array, model: FittedModel) -> Array:
    """(words, languages). A form that the fit never saw counts as its stem."""
    vocabulary = model.terms.vocabulary
    ids = vocabulary.lookup_in_all(words)
    for number, language in enumerate(vocabulary.languages):
        unknown, stem = ids[:, number] == UNKNOWN, stemmer_of(language, model.settings)
        stems = pa.array(map(stem, compress(words.to_pylist(), unknown)), pa.string())
        found = vocabulary.terms_with(stems, number)
        ids[unknown, number] = np.where(found < 0, UNKNOWN, found)
    return ids
