"""Whether a guided topic is in the collection at all.

The words of a subject that is there keep the same company. Those of an absent one are missing, or are each used in
another sense, and so in different company.
"""

import numpy as np

from segspark.blocks.arrays import Array, Csr
from segspark.blocks.matrices import dense, inverse, unit
from segspark.pipeline.seeds import Seed, Seeds

# Two seeds agree if the mean vectors of the texts around them have this cosine.
_AGREEING = 0.3
# Two must agree, and at least this part of all.
_LEAST_PART = 0.3


def is_present(topic: int, seeds: Seeds, contexts: Csr, rows: Csr, centre: Array) -> bool:
    """`contexts` is (seeds, units): how densely each unit uses each seed. `rows` are the units' vectors."""
    mass = np.asarray(contexts.sum(axis=1)).ravel()
    own = [i for i, seed in enumerate(seeds.each) if seed.topic == topic]
    listed = [i for i in own if seeds.each[i].listed]
    # A name is often a word that the text does not use, so only one that is found has a say.
    named = [i for i in own if not seeds.each[i].listed and mass[i] > 0]
    found = [i for i in (*listed, *named) if mass[i] > 0]
    if not listed:
        (name,) = (seeds.each[i] for i in own if not seeds.each[i].derived)
        return bool(named) and 2 * sum(map(bool, name.slots)) > len(name.slots)
    if not found:
        return False
    vectors = unit(dense(contexts[found] @ rows) * inverse(mass[found])[:, None] - centre)
    voices = [_voice(seeds.each[i]) for i in found]
    support = max(len({voices[j] for j in np.flatnonzero(row)}) for row in vectors @ vectors.T >= _AGREEING)
    asked = len({_voice(seeds.each[i]) for i in (*listed, *named)})
    return asked <= 2 or support >= max(2, _LEAST_PART * asked)


def not_found(topic: int, seeds: Seeds, df: Array) -> list[str]:
    """The listed entries that no text has; or the name, if there are none and no text has any of its words."""
    own = [(seed, count > 0) for seed, count in zip(seeds.each, df, strict=True) if seed.topic == topic]
    entries = dict.fromkeys(seed.entry for seed, _ in own)
    return [entry for entry in entries if not any(found for seed, found in own if seed.entry == entry)]


def _voice(seed: Seed) -> object:
    """A name speaks once, whatever is derived from it. The words of an example speak each for itself."""
    return (seed.entry, seed.slots) if seed.listed else None
