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
from segspark.text.language import function_words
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
    """The text to look for. Its keys are its `terms`, and then the `literals`: its words that the model lacks.

    It uses each key so many `times`, and has a `vector` in the space.
    """

    vocabulary: Vocabulary
    space: Space
    terms: Array
    literals: pa.Array
    times: Array
    vector: Array

    @classmethod
    def of(cls, text: str, model: FittedModel) -> "Probe":
        tokens, vocabulary = tokenize([text]), model.terms.vocabulary
        stopped, ids = function_words(model.terms.language), _terms_of(tokens.lexicon, model)
        literal = np.array(
            [term < 0 and word not in stopped for word, term in zip(tokens.lexicon.to_pylist(), ids, strict=True)], bool
        )
        known = tokens.counts_as(ids, len(vocabulary))
        if not (known.nnz or literal.any()):
            raise SettingsError(f"{text[:60]!r} has no word to search by, only numbers, letters or function words")
        times = np.append(known.data, dense(tokens.counts())[0][literal])
        vector = dense(model.space.embed(known))[0]
        return cls(vocabulary, model.space, known.indices, tokens.lexicon.filter(literal), times, vector)

    def matches(self, texts: list[str], document: Array) -> Matches:
        """A passage's subject is half its own, and half that of its `document`. The `texts` are sorted by that."""
        tokens = tokenize(texts)
        ids = self.vocabulary.lookup(tokens.lexicon)
        # The two places after those of the terms are for the words that are stopped or unknown.
        key = np.full(len(self.vocabulary) + 2, -1)
        key[self.terms] = np.arange(len(self.terms))
        literal = places_in(tokens.lexicon, self.literals)
        keys = np.where(literal >= 0, len(self.terms) + literal, key[ids])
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


def _terms_of(words: pa.Array, model: FittedModel) -> Array:
    """A form that the fit never saw counts as its stem."""
    vocabulary = model.terms.vocabulary
    ids = vocabulary.lookup(words)
    if (unknown := ids == UNKNOWN).any():
        stem = stemmer_of(model.terms.language, model.settings)
        stems = pa.array(map(stem, compress(words.to_pylist(), unknown)), pa.string())
        ids[unknown] = places_in(stems, vocabulary.stems)
    return ids
