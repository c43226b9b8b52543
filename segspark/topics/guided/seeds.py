"""From the names, words and examples that the user gave to the seeds that are counted in sentences."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from segspark.blocks.arrays import Array, Csr, offsets, owners
from segspark.blocks.matrices import canonical, one_hot, with_values
from segspark.settings.files import SeedWords
from segspark.space.encoder import Thesaurus
from segspark.text.vocabulary import STOPPED, Vocabulary
from segspark.text.words import words
from segspark.topics.guided.phrases import WILDCARD, folded, parts_of, pattern_of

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
# A translation weighs this power of its cosine to the seed.
_NEARNESS_POWER = 3


class Seed(NamedTuple):
    """A sentence has it if it has a term of each of the `slots`, and, if there are `forms`, those in their order.

    kind: what the seed is of its `entry`. It is the "word" or phrase itself, a word of an "example", the topic's
    "name", a "part" of that or a "relative" of a part, or an "exclusion".
    source: for a seed of the terms that an encoder finds near another seed, in one language, the number of that one.
    is_name: whether it is the topic's name, which may also be listed as a word.
    """

    topic: int
    entry: str
    kind: str
    slots: tuple[tuple[int, ...], ...]
    forms: tuple[tuple[str, ...], ...] = ()
    weight: float = 1
    source: int | None = None
    is_name: bool = False

    @classmethod
    def restored(cls, stored: dict[str, Any]) -> "Seed":
        seed = cls(**stored)
        return seed._replace(slots=tuple(map(tuple, seed.slots)), forms=tuple(map(tuple, seed.forms)))


@dataclass(frozen=True)
class Seeds:
    """The seeds of so many `topics`."""

    each: tuple[Seed, ...]
    topics: int

    @classmethod
    def of(cls, topics: Mapping[str, SeedWords], vocabulary: Vocabulary, thesaurus: Thesaurus | None = None) -> "Seeds":
        names = [set(_terms(name, vocabulary)) for name, given in topics.items() if given.named]
        uses = Counter(term for terms in names for term in terms)
        each: dict[tuple, Seed] = {}
        for topic, (name, given) in enumerate(topics.items()):
            seeds = [_phrase(topic, entry, "exclusion", vocabulary) for entry in given.exclusions]
            seeds += [seed for entry in given.entries for seed in _of_entry(topic, entry, vocabulary)]
            seeds += _of_name(topic, name, uses, vocabulary) if given.named else ()
            for seed in seeds:  # one that is given twice counts once, with its greater weight
                key = topic, (seed.slots, seed.forms) if all(seed.slots) else (seed.entry, seed.kind)
                if key not in each or each[key].weight < seed.weight:
                    each[key] = seed
                if seed.kind == "name":
                    each[key] = each[key]._replace(is_name=True)
        seeds = list(each.values())
        if len(vocabulary.languages) > 1:
            seeds = [seed._replace(slots=tuple(map(vocabulary.spelt_alike, seed.slots))) for seed in seeds]
        return cls((*seeds, *(_translations(seeds, vocabulary, thesaurus) if thesaurus else ())), len(topics))

    def __len__(self) -> int:
        return len(self.each)

    def terms(self) -> Array:
        """Every term of every slot."""
        return np.array([term for seed in self.each for slot in seed.slots for term in slot], np.int64)

    @cached_property
    def weights(self) -> Csr:
        """(seeds, topics). An exclusion has none."""
        return self._by_topic([seed.weight * (seed.kind != "exclusion") for seed in self.each])

    @cached_property
    def sources(self) -> Array:
        """(seeds,): the number of the seed that each translates, or its own."""
        return np.array([j if seed.source is None else seed.source for j, seed in enumerate(self.each)], np.int64)

    @cached_property
    def translated(self) -> Array:
        """(seeds,) booleans."""
        return self.sources != np.arange(len(self))

    @cached_property
    def names(self) -> Array:
        """(seeds,) booleans: which are a topic's whole name, as it was typed."""
        return np.array([seed.is_name for seed in self.each], bool) & ~self.translated

    def hits(self, counts: Csr, texts: pa.Array) -> Csr:
        """(sentences, seeds): how often each sentence has each seed, from its (sentences, terms) counts and its text.

        A sentence with one of a topic's exclusions has none of its other seeds.
        """
        hits = self.with_all_slots(counts).tocsc()
        columns = [_in_order(seed, hits[:, [j]], texts) if seed.forms else None for j, seed in enumerate(self.each)]
        found = _with_columns(hits, columns)
        topic = np.array([seed.topic for seed in self.each], np.int64)[found.indices]
        counted = np.array([seed.kind == "exclusion" for seed in self.each], bool)[found.indices]
        counted |= ~self.excluded(found)[owners(found.indptr), topic]
        found = with_values(found, found.data * counted)
        found.eliminate_zeros()
        return found

    def excluded(self, hits: Csr) -> Array:
        """(sentences, topics) booleans: where a sentence has one of a topic's exclusions."""
        return (hits @ self._by_topic([seed.kind == "exclusion" for seed in self.each]) > 0).toarray()

    def _by_topic(self, values: list[Any]) -> Csr:
        pattern = one_hot(np.array([seed.topic for seed in self.each], np.int64), self.topics)
        return with_values(pattern, np.array(values, np.float64))

    def with_all_slots(self, counts: Csr) -> Csr:
        """(sentences, seeds): the uses of a seed's terms, in the sentences that have a term of each of its slots."""
        slots, sizes = [slot for seed in self.each for slot in seed.slots], [len(seed.slots) for seed in self.each]
        terms = self.terms()
        in_slot = Csr((np.ones(len(terms)), terms, offsets(list(map(len, slots)))), (len(slots), counts.shape[1]))
        by_slot, to_seeds = counts @ in_slot.T.tocsr(), one_hot(owners(offsets(sizes)), len(self))
        uses, filled = canonical(by_slot @ to_seeds), canonical(by_slot.sign() @ to_seeds)
        found = with_values(uses, uses.data * (filled.data == np.take(sizes, filled.indices)))
        found.eliminate_zeros()
        return found


# For a model that reads sentences only for the sake of verdicts.
NO_SEEDS = Seeds((), 0)


def seed_phrases(topics: Mapping[str, SeedWords]) -> list[list[str]]:
    """The words of each entry that is not an example. One that ends in WILDCARD is a prefix."""
    entries = (entry for name, given in topics.items() for entry in (*[name] * given.named, *given.entries))
    parts = (parts_of(entry) for entry in entries if not _is_example(entry))
    return [[word for part in each for word in ([part] if part.endswith(WILDCARD) else words(part))] for each in parts]


def _in_order(seed: Seed, candidates: Any, texts: pa.Array) -> tuple[Array, Array]:
    """The sentences whose text has the seed's forms, and how often. Only those with its terms need to be read."""
    rows = candidates.indices
    if not seed.slots:  # as for C++, which has no term
        longest = max((forms[0].removesuffix(WILDCARD) for forms in seed.forms), key=len)
        rows = np.flatnonzero(pc.match_substring(texts, longest, ignore_case=True).to_numpy(zero_copy_only=False))
    pattern = pattern_of(seed.forms)
    return rows, np.array([len(pattern.findall(folded(text))) for text in texts.take(rows).to_pylist()], np.float64)


def _with_columns(hits: Any, columns: list[tuple[Array, Array] | None]) -> Csr:
    """The CSC matrix, with the rows and values of these columns in place of its own."""
    own = (slice(*hits.indptr[j : j + 2]) for j in range(hits.shape[1]))
    cells = [new or (hits.indices[span], hits.data[span]) for new, span in zip(columns, own, strict=True)]
    rows, values = (np.concatenate([np.zeros(0, np.int64), *(cell[part] for cell in cells)]) for part in (0, 1))
    return Csr((values, rows, offsets([len(cell[0]) for cell in cells])), hits.shape[::-1]).T.tocsr()


def _is_example(entry: str) -> bool:
    return len(entry.split()) > _PHRASE_WORDS or len(words(entry)) > _PHRASE_GRAMS


def _terms(text: str, vocabulary: Vocabulary, language: int | None = None) -> list[int]:
    """In the `language` of this number, or else in the one that its words suggest."""
    terms = vocabulary.lookup_in_all(pa.array(words(text), pa.string()))
    own = terms[:, vocabulary.language_of(terms) if language is None else language]
    return own[own != STOPPED].tolist()


def _phrase(topic: int, entry: str, kind: str, vocabulary: Vocabulary) -> Seed:
    """A word stands for every form with its stem. Anything else, such as "B" or "C++", stands for itself."""
    parts, slots, forms = parts_of(entry), list[tuple[int, ...]](), list[tuple[str, ...]]()
    language = vocabulary.language_of(vocabulary.lookup_in_all(pa.array(words(entry), pa.string())))
    for part in parts:
        own = [term for term in _terms(part, vocabulary, language) if term >= 0]
        if part.endswith(WILDCARD):
            slots.append(vocabulary.terms_starting(part.removesuffix(WILDCARD)))
        else:
            slots += [(term,) for term in own]
        forms.append(vocabulary.forms_of(own[0]) if own and words(part) == [part] else (part,))
    # The counts of terms are enough to find a single word or wildcard.
    single = len(parts) == len(slots) == 1 and (parts[0].endswith(WILDCARD) or words(parts[0]) == parts)
    return Seed(topic, entry, kind, tuple(dict.fromkeys(slots)) if parts else ((),), () if single else tuple(forms))


def _of_entry(topic: int, entry: str, vocabulary: Vocabulary) -> Iterator[Seed]:
    terms, counts = np.unique([term for term in _terms(entry, vocabulary) if term >= 0], return_counts=True)
    if not (_is_example(entry) and len(terms)):
        yield _phrase(topic, entry, "word", vocabulary)
        return
    # Terms are numbered from the commonest on, so the logarithm of a term's number measures its rarity.
    frequency, rarity = 1 + np.log(counts), np.log(2 + terms)
    discount = np.where(vocabulary.general_terms()[terms], 0.5, 1)
    weights = frequency * rarity * discount
    best = np.argsort(-weights, kind="stable")[:_EXAMPLE_TERMS]
    weights = _EXAMPLE_WEIGHT * weights / np.linalg.norm(weights[best])
    yield from (Seed(topic, entry, "example", ((int(terms[i]),),), weight=float(weights[i])) for i in best)


def _of_name(topic: int, name: str, uses: Counter, vocabulary: Vocabulary) -> Iterator[Seed]:
    """A word that several names have, such as "biology", says little about any."""
    yield _phrase(topic, name, "name", vocabulary)
    stems = vocabulary.stems[:_RELATIVE_TERMS]
    for term in dict.fromkeys(term for term in _terms(name, vocabulary) if term >= 0):
        part = Seed(topic, name, "part", ((term,),), weight=_PART_WEIGHT / uses[term])
        yield part
        if term < len(stems) and len(stem := stems[term].as_py()) >= _RELATIVE_LETTERS:
            shorter = pa.array([stem[:letters] for letters in range(_RELATIVE_LETTERS, len(stem))], pa.string())
            near = pc.indices_nonzero(pc.or_(pc.starts_with(stems, stem), pc.is_in(stems, shorter)))
            if relatives := tuple(j for j in near.to_pylist() if j != term):
                yield part._replace(kind="relative", slots=(relatives,))


def _translations(seeds: list[Seed], vocabulary: Vocabulary, thesaurus: Thesaurus) -> Iterator[Seed]:
    """For each seed and language, one of the terms that mean about the same. Exclusions stay as they were typed."""
    if not (sources := [j for j, seed in enumerate(seeds) if seed.kind not in ("exclusion", "relative")]):
        return
    terms = [[term for slot in seeds[j].slots for term in slot] for j in sources]
    texts = [
        seeds[j].entry.replace(WILDCARD, "") if seeds[j].kind in ("word", "name") else vocabulary.readable(own[:1])[0]
        for j, own in zip(sources, terms, strict=True)
    ]
    for j, by_language in zip(sources, thesaurus.of_texts(texts, terms), strict=True):
        for near, cosine in by_language:
            weight = seeds[j].weight * cosine**_NEARNESS_POWER
            yield seeds[j]._replace(slots=(tuple(near.tolist()),), forms=(), weight=weight, source=j)
