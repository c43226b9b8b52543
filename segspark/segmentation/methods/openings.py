"""How much each sentence looks like the opening of a segment, from the way that its terms recur.

Span costs treat a segment as a bag of words, and so place a cut only roughly. An opening names the things that the
document is about and does not echo the sentences before it; the sentence that closes a segment leads nowhere.
"""

import numpy as np

from segspark.blocks.arrays import Array, Csr, owners, snap

# How many sentences on either side count as near.
REACH = 5
# Where sentences are all alike, the few at the ends are outliers, which must not pay for a cut by themselves.
_LIMIT = 3
_BITS = 20


def opening_scores(counts: Csr) -> Array:
    """A standard score for a cut before each sentence; 0 before the first."""
    n, by_term = counts.shape[0], counts.tocsc()
    term, sentence = owners(by_term.indptr), by_term.indices
    places, entries = term * (n + REACH) + sentence, np.arange(len(term))
    root_length = np.sqrt(np.maximum(np.diff(counts.indptr), 1))

    def recurrence(others: Array) -> Array:
        """For each sentence, how strongly its terms recur, given how many `others` hold each."""
        return np.bincount(sentence, snap(np.log1p(others), _BITS), n) / root_length

    anywhere = recurrence(np.diff(by_term.indptr)[term] - 1)
    behind = recurrence(entries - np.searchsorted(places, places - REACH))
    ahead = recurrence(np.searchsorted(places, places + REACH, "right") - entries - 1)
    scores = anywhere[1:] - behind[1:] - ahead[:-1]
    standard = (scores - scores.mean()) / (scores.std() + 1e-6)
    return np.append(0, snap(standard.clip(-_LIMIT, _LIMIT), _BITS))
