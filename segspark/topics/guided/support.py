"""How far a topic's seeds bear one another out.

The words of a subject that is there keep the same company. A word that is too broad, or is used in another sense,
stands in other company. So the support of a seed is the part of its sentences that read like those of the topic's other
seeds. It weighs the seed, and it bounds how much text the topic may take.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from segspark.blocks.arrays import Array, Csr
from segspark.blocks.matrices import Matrix, dense, inverse, one_hot, scale_rows, unit
from segspark.topics.guided.samples import SampledSentences, Texts
from segspark.topics.guided.seeds import Seed, Seeds
from segspark.topics.guided.thresholds import quantile

# A sentence reads like some others if it is among this part of all sentences that are nearest to those. A
# large subject needs more room: twice the part of the sentences that have its seeds, up to the second number.
_NEAREST = (0.1, 0.6)
_QUANTILE_ROWS = 4000
# The support of a seed that no other can check, and the mean towards which that of one with few hits is drawn.
_UNCHECKED = 0.5
_PRIOR = 0.3
# A seed counts as half found if it has this part of the hits of its topic's commonest one.
_HALF_FOUND = 0.04
# A translation with this part of a seed's weight is as good as the seed.
_FAITHFUL = 0.6
# A topic may take so many sentences for each that has a seed, and so many members for each document that dwells on its
# seeds. Below this confidence, both numbers fall with its cube.
_SENTENCES_A_HIT = 10
_MEMBERS_A_DOCUMENT = 5
_CONFIDENT = 0.15
# A document dwells on the seeds if it has one in every so many words, where a hit counts as much as its support. A
# shorter text than the second number is taken to be that long.
_DWELLING_WORDS = 750
_SHORT_WORDS = 300
# A topic seems absent below this confidence; or if no more of its seeds are found than this, and it may take only this
# part of the documents.
_DOUBTFUL = 0.06
_HALF_COVERED = 0.55
_FEW_DOCUMENTS = 0.1
# It then takes at most this part of the documents, and of the sentences.
_NEXT_TO_NOTHING = 0.01


class Limits(NamedTuple):
    """How many members (topics,) and sentences (languages, topics) each topic may take, and whether it is `present`."""

    members: Array
    sentences: Array
    present: Array

    def lifted(self, topics: Array) -> "Limits":
        """With none for these (topics,) booleans."""
        members, sentences = (np.where(topics, np.inf, most) for most in (self.members, self.sentences))
        return Limits(members, sentences, self.present | topics)


@dataclass(frozen=True)
class Support:
    """of_seeds: (seeds,). coverage: (topics,), the part of each one's seeds that are found about as often as the rest.

    confidence: (topics,), the support of its seeds, less if the coverage is low.
    """

    seeds: Seeds
    of_seeds: Array
    coverage: Array
    confidence: Array

    def limits(self, documents: Texts, sentences: SampledSentences) -> Limits:
        """What the seeds' hits allow, kept between a floor for the topic's name and a ceiling if it seems absent."""
        trust, total = _trust(self.confidence), documents.weights.sum()
        members = trust * self._most_members(documents)
        text = _SENTENCES_A_HIT * trust * _sentences_with(self._counted, sentences)
        present = self._present(members, total)

        # Poor entries must not empty a subject that the documents call by its name.
        names = scale_rows(self.seeds.weights, self.seeds.names)
        named = _dwelling(_UNCHECKED * dense(documents.hits @ names), documents)
        few_members = max(_NEXT_TO_NOTHING * total, 1)
        by_language = sentences.languages @ sentences.weights
        few_sentences = np.maximum(_NEXT_TO_NOTHING * by_language, _SENTENCES_A_HIT)[:, None]
        return Limits(
            _bounded(members, np.maximum(named, self._credible), few_members, present),
            _bounded(text, _sentences_with(names, sentences), few_sentences, present),
            present,
        )

    def _present(self, members: Array, documents: float) -> Array:
        """(topics,): false for each that seems absent, if it may have so many `members` among the `documents`."""
        large = members > max(_FEW_DOCUMENTS * documents, 1)
        return self._credible & (large | (self.coverage >= _HALF_COVERED))

    @property
    def _credible(self) -> Array:
        return self.confidence >= _DOUBTFUL

    def _most_members(self, documents: Texts) -> Array:
        """(topics,), for topics that are fully trusted."""
        hits = dense(documents.hits @ scale_rows(self._counted, self.of_seeds))
        narrow = dense(documents.hits @ scale_rows(self._counted, self.of_seeds * ~self._broadest(documents)))
        # One broad word, as "motor" is for Parkinson's disease, must not multiply a subject's size.
        most = np.maximum(_MEMBERS_A_DOCUMENT * _dwelling(narrow, documents), _dwelling(hits, documents))
        # A name alone need not be dwelt on, as articles on oncology seldom say "oncology".
        return np.where(self._listed, most, _MEMBERS_A_DOCUMENT * (documents.weights @ (hits > 0)))

    def _broadest(self, documents: Texts) -> Array:
        """(seeds,) booleans: of each topic, the entry with the most supported hits, and its translations."""
        seeds = self.seeds
        entries = np.array([seed.kind == "word" and not seed.is_name for seed in seeds.each], bool)
        hits = np.bincount(seeds.sources, entries * self.of_seeds * (documents.weights @ documents.hits), len(seeds))
        by_topic = dense(scale_rows(seeds.weights, hits))
        return np.isin(seeds.sources, by_topic.argmax(axis=0)[by_topic.any(axis=0)] if len(seeds) else [])

    @property
    def _listed(self) -> Array:
        """(topics,): which have entries besides their name."""
        listed = [seed.topic for seed in self.seeds.each if seed.kind in ("word", "example")]
        return np.isin(np.arange(self.seeds.topics), listed)

    @property
    def _counted(self) -> Csr:
        """(seeds, topics). Beside entries, the single words of a name do not count: "opera" would find "operation"."""
        listed = self._listed
        counted = [seed.kind not in ("part", "relative") or not listed[seed.topic] for seed in self.seeds.each]
        return scale_rows(self.seeds.weights, np.array(counted, bool))


def _trust(confidence: Array) -> Array:
    return np.minimum(confidence / _CONFIDENT, 1) ** 3


def _sentences_with(seeds: Csr, sentences: SampledSentences) -> Array:
    """(languages, topics): how many have one of these (seeds, topics)."""
    return sentences.languages @ (sentences.weights[:, None] * (dense(sentences.hits @ seeds) > 0))


def _dwelling(hits: Array, documents: Texts) -> Array:
    """(topics,): how many documents dwell on these (documents, topics) hits.

    A passing mention counts for little, or any common word would be a subject.
    """
    density = hits * (_DWELLING_WORDS / np.maximum(documents.words, _SHORT_WORDS))[:, None]
    return documents.weights @ np.minimum(density, 1) ** 2


def _bounded(most: Array, sure: Array, few: Array | float, present: Array) -> Array:
    """At least what is `sure`, though that vouches only for a `few`. A topic that seems absent gets no more."""
    return np.clip(most, np.minimum(sure, few), np.where(present, np.inf, few))


def support_of(seeds: Seeds, sentences: SampledSentences, vectors: Matrix) -> Support:
    """vectors: (sentences, d)."""
    window, weights = sentences.around, sentences.weights
    by_seed, support = sentences.hits.sign().T.tocsr(), np.full(len(seeds), _UNCHECKED)
    coverage, confidence = np.zeros(seeds.topics), np.zeros(seeds.topics)
    # A seed judges, and counts as found, together with its translations.
    by_source = (one_hot(seeds.sources, len(seeds)).T.tocsr() @ by_seed).sign()
    faithful = _faithfulness(seeds, by_seed.getnnz(axis=1) > 0)
    found, centre = by_source @ weights, dense(Csr(weights / weights.sum()) @ vectors)
    for topic in range(seeds.topics):
        own = [j for j, seed in enumerate(seeds.each) if seed.topic == topic and seed.kind != "exclusion"]
        speakers = _judges([j for j in own if seeds.each[j].source is None], seeds.each, found)
        if not (judges := [j for j in speakers if found[j]]):
            continue
        around = by_source[judges].multiply(weights).tocsr() @ window
        contexts = unit(dense(around @ vectors) * inverse(found[judges])[:, None] - centre)
        nearness = window @ (vectors @ contexts.T)
        part = np.clip(2 * np.average(by_source[judges].getnnz(axis=0) > 0, weights=weights), *_NEAREST)
        for j in own:
            others = [i for i, k in enumerate(judges) if _can_check(seeds.each[k], seeds.each[seeds.sources[j]])]
            if others and by_seed[j].nnz:
                support[j] = _among_nearest(nearness[:, others].sum(axis=1), by_seed[j].indices, weights, part)
        asked, heard = found[speakers], [j for j in own if seeds.sources[j] in judges and by_seed[j].nnz]
        coverage[topic] = np.mean(faithful[speakers] * asked / (asked + _HALF_FOUND * asked.max()))
        confidence[topic] = coverage[topic] ** 2 * np.average(support[heard], weights=(by_seed[heard] @ weights) ** 0.5)
    # Where the seeds do not bear one another out, the name is the surest of them.
    support = np.maximum(support, seeds.names * (seeds.weights.sign() @ (1 - _trust(confidence))))
    return Support(seeds, support, coverage, confidence)


def _faithfulness(seeds: Seeds, has_hits: Array) -> Array:
    """(seeds,): how well each is found, itself or in translation. Even "wheat" has some nearest word in any text."""
    weights, best = np.array([seed.weight for seed in seeds.each]), np.zeros(len(seeds))
    np.maximum.at(best, seeds.sources, has_hits * weights / weights[seeds.sources])
    return np.minimum(best / _FAITHFUL, 1)


def _judges(own: list[int], seeds: tuple[Seed, ...], found: Array) -> list[int]:
    """The seeds that speak for a topic: its entries, and its name if that is found. A name alone has its words."""
    listed = [j for j in own if seeds[j].kind in ("word", "example")]
    name = [j for j in own if seeds[j].kind == "name" and found[j]]
    return (listed or [j for j in own if seeds[j].kind == "part"]) + name or own


def _can_check(judge: Seed, seed: Seed) -> bool:
    """A phrase and one of its words agree by themselves, and the words of a name, as of "Law and Trade", need not."""
    a, b = set(judge.slots), set(seed.slots)
    return judge != seed and judge.kind != "part" and not (a and b and (a <= b or b <= a))


def _among_nearest(nearness: Array, rows: Array, weights: Array, part: float) -> float:
    some = slice(None, None, 1 + len(weights) // _QUANTILE_ROWS)
    near = nearness[rows] > quantile(nearness[some], weights[some], 1 - part)
    return (len(rows) * np.average(near, weights=weights[rows]) + _PRIOR) / (len(rows) + 1)
