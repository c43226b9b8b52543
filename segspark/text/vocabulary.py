"""The bounded vocabulary: which words count, and as which term."""

from collections.abc import Callable, Set
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from segspark.blocks.arrays import Array, look_up
from segspark.blocks.strings import hash_strings, places_in

STOPPED = -1
UNKNOWN = -2


def stems_of(words: pa.Array, term_ids: Array, stems: pa.Array) -> pa.Array:
    """The stem of each word's term; a word that has none stands for itself."""
    return pc.coalesce(stems.take(pa.array(term_ids, mask=term_ids < 0)), words)


@dataclass(frozen=True)
class Vocabulary:
    """`words[i]` is term `term_ids[i]`, or STOPPED. Words come commonest first, and so do the `stems`.

    A `general` word, such as "said" or "state", may be part of a subject, but does not show where one ends.
    """

    words: pa.Array
    term_ids: Array
    general: Array
    stems: pa.Array

    @classmethod
    def of(cls, words: list[str], stopped: Set[str], general: Set[str], stem: Callable[[str], str]) -> "Vocabulary":
        terms: dict[str, int] = {}
        ids = [STOPPED if word in stopped else terms.setdefault(stem(word), len(terms)) for word in words]
        marks = np.array([word in general for word in words], bool)
        return cls(pa.array(words, pa.string()), np.array(ids, np.int32), marks, pa.array(list(terms), pa.string()))

    def __len__(self) -> int:
        return len(self.stems)

    def readable(self, terms: Array | slice = slice(None)) -> list[str]:
        """Each term's commonest word."""
        return self.words.take(self._commonest[terms]).to_pylist()

    def forms_of(self, term: int) -> tuple[str, ...]:
        """Every word that counts as this term."""
        return tuple(self.words.filter(self.term_ids == term).to_pylist())

    def terms_starting(self, prefix: str) -> tuple[int, ...]:
        """The terms of the words that start with the prefix."""
        terms = self.term_ids[pc.starts_with(self.words, prefix).to_numpy(zero_copy_only=False)]
        return tuple(np.unique(terms[terms >= 0]).tolist())

    def general_terms(self) -> Array:
        return self.general[self._commonest]

    @cached_property
    def _commonest(self) -> Array:
        ids, first = np.unique(self.term_ids, return_index=True)
        return first[ids >= 0]

    @cached_property
    def _index(self) -> tuple[Array, Array]:
        hashes = hash_strings(self.words)
        order = np.argsort(hashes)
        return hashes[order], self.term_ids[order]

    def lookup(self, words: pa.Array) -> Array:
        """The term of each word, or STOPPED or UNKNOWN."""
        (known, ids), hashes = self._index, hash_strings(words)
        # A search for sorted keys stays in the cache.
        order, found = np.argsort(hashes), np.empty(len(words), np.int32)
        found[order] = look_up(known, ids, hashes[order], UNKNOWN)
        return found

    def are_general(self, words: pa.Array) -> Array:
        return places_in(words, self.words.take(np.flatnonzero(self.general))) >= 0
