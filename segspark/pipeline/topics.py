"""Points to topics."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from segspark.blocks.protocol import Blocks
from segspark.errors import InputError
from segspark.kmeans import rules
from segspark.kmeans.choose import choose_k
from segspark.kmeans.grow import Growth
from segspark.kmeans.passes import bisecting, refine
from segspark.kmeans.points import Points
from segspark.kmeans.tree import Tree
from segspark.model import Topic
from segspark.settings.clustering import Clustering


@dataclass(frozen=True)
class Found:
    """Leaf i of the tree is `topics[i]`, as yet without a label. `facts` go to run.json."""

    tree: Tree
    topics: tuple[Topic, ...]
    next_id: int
    facts: dict[str, Any] = field(default_factory=dict)


def sample_of(points: Blocks[Points]) -> Points:
    sample = Points.from_sample(points.map(Points.sample).total())
    if len(sample) == 0:
        raise InputError("the documents all use the same words, so there are no topics to find; add different ones")
    return sample


def find_topics(points: Blocks[Points], settings: Clustering) -> Found:
    sample = sample_of(points)
    growth = growth_of(settings, sample)
    k, curve = (settings.k, None) if isinstance(settings.k, int) else choose_k(sample, growth)
    tree = bisecting(points, sample, k, growth)
    if settings.refine or settings.unit == "document":
        tree = refine(tree, points, sample, refining_rule(settings))
    by_size = np.argsort(-tree.sums.weights, kind="stable")
    tree = tree.keep(by_size[tree.sums.weights[by_size] > 0])
    topics = tuple(Topic(number, "", ()) for number in range(len(tree)))
    return Found(tree, topics, len(topics), {} if curve is None else {"k_curve": curve})


def growth_of(settings: Clustering, sample: Points) -> Growth:
    growth = Growth(settings.trials, settings.seed)
    return growth.preferring_distinct(sample) if settings.split == "distinct" else growth


def refining_rule(settings: Clustering) -> rules.Rule:
    if settings.unit == "document":
        return rules.rule_of(settings.algorithm, settings.tolerance, settings.fuzzifier)
    return rules.graded if settings.mapping == "graded" else rules.nearest
