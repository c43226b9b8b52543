"""How far a topic's seeds bear one another out.

The words of a subject that is there keep the same company. A word that is too broad, or is used in another sense,
stands in other company. So the support of a seed is the part of its sentences that read like those of the topic's other
seeds. It weighs the seed, and it bounds how much text the topic may take.
"""

import numpy as np

from segspark.blocks.arrays import Array, Csr
from segspark.blocks.matrices import Matrix, dense, inverse, scale_rows, unit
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
# A topic may take so many texts for each that has a seed. Below this confidence, the number falls with its cube.
SENTENCES_A_HIT = 10
DOCUMENTS_A_HIT = 3
_CONFIDENT = 0.15
# Below this confidence, a topic seems absent.
DOUBTFUL = 0.06


def support_of(seeds: Seeds, hits: Csr, vectors: Matrix, window: Csr, weights: Array) -> tuple[Array, Array]:
    """Each seed's support, and each topic's confidence: the support of its seeds, less if some are hardly found.

    hits: (sentences, seeds). vectors: (sentences, d). window: (sentences, sentences). weights: (sentences,).
    """
    by_seed, support, confidence = hits.sign().T.tocsr(), np.full(len(seeds), _UNCHECKED), np.zeros(seeds.topics)
    found, centre = by_seed @ weights, dense(Csr(weights / weights.sum()) @ vectors)
    for topic in range(seeds.topics):
        own = [j for j, seed in enumerate(seeds.each) if seed.topic == topic and seed.kind != "exclusion"]
        if not (judges := [j for j in _judges(own, seeds.each, found) if found[j]]):
            continue
        around = by_seed[judges].multiply(weights).tocsr() @ window
        contexts = unit(dense(around @ vectors) * inverse(found[judges])[:, None] - centre)
        nearness = window @ (vectors @ contexts.T)
        part = np.clip(2 * np.average(by_seed[judges].getnnz(axis=0) > 0, weights=weights), *_NEAREST)
        for j in own:
            if found[j] and (others := [i for i, k in enumerate(judges) if _can_check(seeds.each[k], seeds.each[j])]):
                support[j] = _among_nearest(nearness[:, others].sum(axis=1), by_seed[j].indices, weights, part)
        asked = found[_judges(own, seeds.each, found)]
        coverage = np.mean(asked / (asked + _HALF_FOUND * asked.max()))
        confidence[topic] = coverage**2 * np.average(support[judges], weights=found[judges] ** 0.5)
    return support, confidence


def most_texts(hits: Csr, weights: Array, seeds: Seeds, confidence: Array, a_hit: int) -> Array:
    """(topics,): how many sentences or documents each may take, by how many have one of its seeds.

    Beside entries, the single words of a name do not count: "opera" has the relative "operation".
    """
    listed = {seed.topic for seed in seeds.each if seed.kind in ("word", "example")}
    counted = np.array([seed.kind not in ("part", "relative") or seed.topic not in listed for seed in seeds.each], bool)
    return (
        a_hit
        * (weights @ (dense(hits @ scale_rows(seeds.weights, counted)) > 0))
        * np.minimum(confidence / _CONFIDENT, 1) ** 3
    )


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
