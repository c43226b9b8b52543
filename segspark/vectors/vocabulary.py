"""The bounded vocabulary: which words count, and as which term."""

from collections.abc import Callable, Container, Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa

from segspark.blocks.arrays import Array, look_up
from segspark.blocks.strings import hash_strings

STOPPED = -1
UNKNOWN = -2


@dataclass(frozen=True)
class Vocabulary:
    """`words[i]` is term `term_ids[i]`, or STOPPED. Words come commonest first, and so do the `stems`."""

    words: pa.Array
    term_ids: Array
    stems: pa.Array

    @classmethod
    def of(cls, words: Iterable[str], stopped: Container[str], stem: Callable[[str], str]) -> "Vocabulary":
        words, terms = list(words), dict[str, int]()
        ids = [STOPPED if word in stopped else terms.setdefault(stem(word), len(terms)) for word in words]
        return cls(pa.array(words, pa.string()), np.array(ids, np.int32), pa.array(list(terms), pa.string()))

    def __len__(self) -> int:
        return len(self.stems)

    def readable(self) -> list[str]:
        """Each term's commonest word."""
        ids, first = np.unique(self.term_ids, return_index=True)
        return self.words.take(first[ids >= 0]).to_pylist()

    @cached_property
    def _index(self) -> tuple[Array, Array]:
        hashes = hash_strings(self.words)
        order = np.argsort(hashes)
        return hashes[order], self.term_ids[order]

    def lookup(self, words: pa.Array) -> Array:
        """The term of each word, or STOPPED or UNKNOWN."""
        (known, ids), hashes = self._index, hash_strings(words)
        return look_up(known, ids, hashes, UNKNOWN).astype(np.int32)
