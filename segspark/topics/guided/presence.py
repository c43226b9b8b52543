"""Whether a guided topic is in the collection at all.

The words of a subject that is there keep the same company. Those of an absent one are missing, or are each used in
another sense, and so in different company.
"""

import numpy as np

from segspark.blocks.arrays import Array, Csr
from segspark.blocks.matrices import dense, unit
from segspark.topics.guided.seeds import SeedCounter

# The least mean cosine between the texts around two of a topic's seeds. So many missing seeds count, with cosines of 0.
_AGREEMENT = 0.125
_MOST_MISSING = 3
# Many of an example's words are not about its subject.
_EXAMPLES_AGREEMENT = 0.1


def is_present(topic: int, seeds: SeedCounter, contexts: Csr, rows: Csr, centre: Array) -> bool:
    """`contexts` is (seeds, units): how densely each unit uses each seed. `rows` are the units' vectors."""
    mass = np.asarray(contexts.sum(axis=1)).ravel()
    own = {i: seed for i, seed in enumerate(seeds.each) if seed.topic == topic}
    # A name is often no word of the text, so beside other seeds it has a say only if it is found.
    name = [i for i, seed in own.items() if not (seed.listed or seed.derived) and mass[i] > 0]
    listed = [i for i, seed in own.items() if seed.listed]
    if not listed:  # the words of a name are too few to tell senses by, so it is enough that most are found
        return bool(2 * np.count_nonzero(mass[list(own)]) > max(len(seed.slots) for seed in own.values()))
    asked = listed + name
    found = [i for i in asked if mass[i] > 0]
    if not found or len(asked) == 1 or (name and len(asked) == 2):
        return bool(found)
    vectors = unit(dense(contexts[found] @ rows) / mass[found, None] - centre)
    slots = [set(own[i].slots) for i in found]
    # A phrase and one of its words agree by themselves.
    nested = np.array([[a <= b or b <= a for b in slots] for a in slots])
    missing = min(len(asked) - len(found), _MOST_MISSING)
    pairs = (len(found) + missing) ** 2 - nested.sum() - missing
    least = np.mean([_EXAMPLES_AGREEMENT if own[i].derived else _AGREEMENT for i in found])
    return bool((vectors @ vectors.T)[~nested].sum() >= least * pairs)


def not_found(topic: int, seeds: SeedCounter, df: Array) -> list[str]:
    """The entries, and the name, of which no text has anything."""
    own = [(seed.entry, count > 0) for seed, count in zip(seeds.each, df, strict=True) if seed.topic == topic]
    return [entry for entry in dict(own) if (entry, True) not in own]
