"""How sure a group's mean share is, with the document as the unit, and whether it stands out by more than chance."""

import numpy as np
from scipy.special import betaincinv, ndtri

from segspark.blocks.arrays import Array

ERROR = 0.05


def interval(documents: Array, sums: Array, squares: Array, ceiling: Array) -> tuple[Array, Array]:
    """The 95% interval of each mean, from its number of documents, and the sums of their shares and squared shares.

    Most documents have none of a topic and a few have much. A small group often lacks those few, and Student's
    interval is then far too narrow. So half a document at 0 and half at the `ceiling` join the group, and a beta
    distribution is fitted to the mean. If every share is 0 or 1, this is Jeffreys' interval for a proportion.
    """
    mean = (sums / ceiling + 0.5) / (documents + 1)
    variance = ((squares / ceiling**2 + 0.5) / (documents + 1) - mean**2) / (documents + 2)
    size = mean * (1 - mean) / variance - 1
    low, high = (ceiling * betaincinv(mean * size, (1 - mean) * size, tail) for tail in (ERROR / 2, 1 - ERROR / 2))
    return np.minimum(low, sums / documents), np.maximum(high, sums / documents)


def ceiling_of(largest: Array, documents: int) -> Array:
    """The most of a topic that a document may have: its `largest` share, and more if there are few documents."""
    return largest + (1 - largest) / (documents + 1)


def z_scores(share: Array, low: Array, high: Array, overall: Array, part: Array) -> Array:
    """By how many standard errors each share exceeds the `overall` one, which includes its group, a `part` of all.

    The error is read from the side of the interval that faces the overall share. Without an interval the score is 0.
    """
    error = np.where(share > overall, share - low, high - share) / ndtri(1 - ERROR / 2) * np.sqrt(1 - part)
    return np.divide(share - overall, error, out=np.zeros(len(share)), where=error > 0)


def beyond_chance(comparisons: int) -> float:
    """The z score that any of so many passes by chance at most one time in twenty, by Bonferroni's correction."""
    return float(ndtri(1 - ERROR / comparisons))
