"""Points to topics, where an earlier model's topics are to keep their ids and names."""

import numpy as np
import pyarrow.compute as pc
import scipy.sparse as sp

from segspark.blocks.arrays import Csr, offsets, snap
from segspark.blocks.protocol import Blocks
from segspark.kmeans.carry import choose_starts, paths_over
from segspark.kmeans.grow import grow, root
from segspark.kmeans.passes import refine
from segspark.kmeans.points import Points, Sums
from segspark.kmeans.tree import Tree
from segspark.model import ModelData, Topic
from segspark.pipeline.topics import Found, growth_of, refining_rule, sample_of
from segspark.settings.clustering import Clustering
from segspark.vectors.space import Space
from segspark.vectors.unit import DENSE_BITS, SPARSE_BITS, Matrix, dense, norms, stack, unit
from segspark.vectors.vocabulary import Vocabulary

# How strongly a continuing topic is held to where it was, against the pull of its points.
_HOLD = 1.0
_FRESH_FACTOR = 1.5


def continue_topics(
    points: Blocks[Points], settings: Clustering, previous: ModelData, vocabulary: Vocabulary, space: Space
) -> Found:
    sample = sample_of(points)
    growth, rule = growth_of(settings, sample), refining_rule(settings)
    k = settings.k if isinstance(settings.k, int) else None
    leaves = max(k or 0, int(_FRESH_FACTOR * len(previous.topics)) + 1)
    fresh = refine(grow(root(sample), sample, leaves, growth)[0], None, sample, rule).centroids()
    earlier = _carried(previous, vocabulary, space)
    kept, new = choose_starts(sample, earlier, fresh, k)

    starts = unit(stack([earlier[kept], fresh[new]]))
    anchors = stack([_HOLD * starts[: len(kept)], 0 * fresh[new]])
    tree = refine(Tree(("",) * starts.shape[0], Sums(starts, np.ones(starts.shape[0]))), points, sample, rule, anchors)
    alive = np.flatnonzero(tree.sums.weights)
    sums = tree.sums.take(alive)
    continued = [previous.topics[kept[leaf]] for leaf in alive if leaf < len(kept)]
    added = [Topic(previous.next_id + i, "", ()) for i in range(len(alive) - len(continued))]
    facts = {
        "continued": [topic.id for topic in continued],
        "new": [topic.id for topic in added],
        "ended": [{"topic": topic.id, "label": topic.title} for topic in previous.topics if topic not in continued],
    }
    tree = Tree(paths_over(unit(sums.vectors), growth), sums)
    return Found(tree, (*continued, *added), previous.next_id + len(added), {"previous": facts})


def _carried(previous: ModelData, vocabulary: Vocabulary, space: Space) -> Matrix:
    """The earlier centroids in today's space, by way of their terms."""
    old_stems, basis = previous.cutter.vocabulary.stems, previous.space.basis
    place = pc.index_in(old_stems, value_set=vocabulary.stems).fill_null(-1).to_numpy()
    rename = Csr((np.ones((place >= 0).sum()), place[place >= 0], offsets(place >= 0)), (len(place), len(vocabulary)))
    centroids = previous.tree.centroids()
    if space.basis is None:
        terms = centroids if basis is None else Csr(np.maximum(snap(centroids @ basis.T, SPARSE_BITS), 0))
        carried = unit(terms) @ rename
    else:
        carry = rename @ space.basis.astype(np.float64)
        carried = snap(dense(centroids @ (carry if basis is None else basis.T @ carry)), DENSE_BITS)
    # The basis of shared topics is not orthonormal, and lengthens them.
    return (sp.diags(1 / np.maximum(norms(carried), 1)) @ carried).astype(np.float32)
