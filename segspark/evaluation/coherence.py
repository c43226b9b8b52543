"""Measures of topics that need no labels."""

from collections.abc import Sequence

import numpy as np

from segspark.blocks.arrays import Array


def npmi(together: Array, texts: int) -> float:
    """The mean normalised pointwise mutual information over pairs of one topic's words, from -1 to 1.

    Of `texts`, `together[a, b]` hold both words, and `together[a, a]` hold word a.
    """
    a, b = np.triu_indices(len(together), 1)
    if len(a) == 0:
        return 0.0
    p = np.maximum(together / max(texts, 1), 1e-300)
    with np.errstate(invalid="ignore", divide="ignore"):
        values = (np.log(p[a, b]) - np.log(p[a, a]) - np.log(p[b, b])) / -np.log(p[a, b])
    return float(np.where(together[a, b] == 0, -1, np.where(together[a, b] == texts, 1, values)).mean())


def diversity(topics: Sequence[Sequence[str]]) -> float:
    """The share of the topics' words that are different."""
    listed = [word for topic in topics for word in topic]
    return len(set(listed)) / max(len(listed), 1)
