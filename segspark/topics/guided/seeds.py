"""From the names, words and examples that the user gave to the seeds that are counted in text."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from segspark.blocks.arrays import Array, Csr, offsets, owners
from segspark.blocks.matrices import canonical, one_hot, with_values
from segspark.text.vocabulary import STOPPED, Vocabulary
from segspark.text.words import words

# An entry of more words is an example. Scripts without spaces are measured in n-grams, by the second number.
_PHRASE_WORDS = 5
_PHRASE_GRAMS = 12
# An example stands for its heaviest terms, whose weights have this length.
_EXAMPLE_TERMS = 30
_EXAMPLE_WEIGHT = 2.0
# The weight of one word of a longer name, and of the relatives of a name's word: "immune" for "immunology".
_PART_WEIGHT = 0.5
_RELATIVE_LETTERS = 5
_RELATIVE_TERMS = 20_000


class Seed(NamedTuple):
    """A segment has it if it has a term of each of the `slots`.

    It comes from the `entry`, which is the name unless it is `listed`. A seed that is `derived` is only a part of that.
    """

    topic: int
    entry: str
    slots: tuple[tuple[int, ...], ...]
    weight: float = 1
    listed: bool = True
    derived: bool = False


@dataclass(frozen=True)
class SeedCounter:
    """`slots` is (terms, slots), and seed i has the slots `bounds[i]:bounds[i + 1]`."""

    each: tuple[Seed, ...]
    slots: Csr
    bounds: Array

    @classmethod
    def of(cls, topics: Mapping[str, Sequence[str]], vocabulary: Vocabulary, idf: Array) -> "SeedCounter":
        names = [_terms(name, vocabulary) for name in topics]
        uses = Counter(term for terms in names for term in terms)
        stems = vocabulary.stems[:_RELATIVE_TERMS].to_pylist()
        each: dict[tuple, Seed] = {}
        for topic, (name, entries) in enumerate(topics.items()):
            listed = (seed for entry in entries for seed in _of_entry(topic, entry, vocabulary, idf))
            for seed in (*listed, *_of_name(topic, name, names[topic], uses, stems)):
                key = topic, seed.slots if all(seed.slots) else seed.entry
                if key not in each or each[key].weight < seed.weight:
                    each[key] = seed
        slots = [slot for seed in each.values() for slot in seed.slots]
        terms = np.array([term for slot in slots for term in slot], np.int64)
        matrix = Csr((np.ones(len(terms)), terms, offsets(list(map(len, slots)))), (len(slots), len(vocabulary)))
        return cls(tuple(each.values()), matrix.T.tocsr(), offsets([len(seed.slots) for seed in each.values()]))

    def counts(self, counts: Csr) -> Csr:
        """(segments, seeds). A phrase counts as the geometric mean of its words, in a segment that has them all."""
        by_slot, sizes = canonical(counts @ self.slots), np.diff(self.bounds)
        to_seeds = one_hot(owners(self.bounds), len(sizes))
        logs, held = (
            canonical(with_values(by_slot, x) @ to_seeds) for x in (1 + np.log(by_slot.data), by_slot.data**0)
        )
        size = sizes[logs.indices]
        found = with_values(logs, np.exp(logs.data / size - 1) * (held.data == size))
        found.eliminate_zeros()
        return found

    def weights(self, topics: int) -> Csr:
        """(seeds, topics)."""
        pattern = one_hot(np.array([seed.topic for seed in self.each]), topics)
        return with_values(pattern, np.array([seed.weight for seed in self.each], np.float64))

    def rarity(self, df: Array) -> Array:
        """One over the most documents that can have each seed."""
        return 1 / np.maximum(np.minimum.reduceat(self.slots.T @ df, self.bounds[:-1]), 1)


def seed_phrases(topics: Mapping[str, Sequence[str]]) -> list[list[str]]:
    """The words of each name and of each entry that is not an example."""
    return [words(entry) for name, listed in topics.items() for entry in (name, *listed) if not _is_example(entry)]


def _is_example(entry: str) -> bool:
    return len(entry.split()) > _PHRASE_WORDS or len(words(entry)) > _PHRASE_GRAMS


def _terms(text: str, vocabulary: Vocabulary) -> list[int]:
    terms = vocabulary.lookup(pa.array(words(text), pa.string())).tolist()
    return [term for term in terms if term != STOPPED]


def _slots(terms: Iterable[int]) -> tuple[tuple[int, ...], ...]:
    return tuple((term,) if term >= 0 else () for term in dict.fromkeys(terms)) or ((),)


def _of_entry(topic: int, entry: str, vocabulary: Vocabulary, idf: Array) -> Iterator[Seed]:
    terms = _terms(entry, vocabulary)
    known, counts = np.unique(np.array([term for term in terms if term >= 0], np.int64), return_counts=True)
    weights = (1 + np.log(counts)) * idf[known]
    if not (_is_example(entry) and weights.any()):
        yield Seed(topic, entry, _slots(terms))
        return
    best = np.argsort(-weights, kind="stable")[:_EXAMPLE_TERMS]
    weights = _EXAMPLE_WEIGHT * weights / np.linalg.norm(weights[best])
    yield from (Seed(topic, entry, ((int(known[i]),),), float(weights[i]), derived=True) for i in best)


def _of_name(topic: int, name: str, terms: list[int], uses: Counter, stems: list[str]) -> Iterator[Seed]:
    """A word that several names have, such as "biology", says little about any."""
    yield Seed(topic, name, _slots(terms), listed=False)
    for term in dict.fromkeys(term for term in terms if term >= 0):
        part = Seed(topic, name, ((term,),), _PART_WEIGHT / uses[term], listed=False, derived=True)
        yield part
        if term < len(stems) and len(stem := stems[term]) >= _RELATIVE_LETTERS:
            near = (j for j, other in enumerate(stems) if other.startswith(stem) or stem.startswith(other))
            if relatives := tuple(j for j in near if j != term and len(stems[j]) >= _RELATIVE_LETTERS):
                yield part._replace(slots=(relatives,))
