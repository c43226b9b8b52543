"""`--within`: take out of each point what its whole group shares, such as the voice of a document, a party or an era.

A collection may have millions of groups. So topics are then fitted on the bounded sample, and only the means of the
groups in that reach the driver. Each mean is still over all of its group's points.
"""

import numpy as np

from segspark.blocks.arrays import Array, Csr, look_up
from segspark.blocks.matrices import dense, inverse, norms, one_hot, sparse, unit
from segspark.blocks.protocol import Blocks
from segspark.clustering.points import Points, Sums

# What is left of a point that is all but its group's mean is only rounding.
_LEAST_LENGTH = 0.01


def centred_sample(points: Blocks[Points]) -> Points:
    """Each of the sample's points less its group's mean, as a unit vector. A group's only point is left out."""
    sample = Points.sample_of(points)
    groups, group = np.unique(sample.groups, return_inverse=True)
    sums = points.map_with(_sums_of, groups).total()
    rest = sample.vectors - (dense(sums.vectors) * inverse(sums.weights)[:, None])[group]
    vectors = unit(rest * (norms(rest) >= _LEAST_LENGTH)[:, None])
    return Points.of(vectors, sample.weights, sample.keys, sample.outlier_scores)


def _sums_of(points: Points, groups: Array) -> Sums:
    """A sparse row for each of the sorted `groups`, since a block has few of them."""
    place = look_up(groups, np.arange(len(groups)), points.groups, -1)
    present, own = np.unique(place[place >= 0], return_inverse=True)
    sums = points.take(np.flatnonzero(place >= 0)).sums(one_hot(own, len(present)))
    scatter: Csr = one_hot(present, len(groups)).T.tocsr()
    return Sums(scatter @ sparse(sums.vectors), scatter @ sums.weights)
