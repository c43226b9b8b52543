"""Part 4 of the model: the topics, each a centroid in the space, and how near a passage is to each."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
import pyarrow as pa

from segspark.blocks.arrays import Array, Csr, offsets
from segspark.blocks.matrices import Matrix, one_hot, row_slices, sparse, stack, transposed, unit
from segspark.blocks.protocol import Blocks
from segspark.errors import InputError
from segspark.kmeans.choose import choose_k
from segspark.kmeans.grow import Growth, paths_over
from segspark.kmeans.passes import bisecting, refine
from segspark.kmeans.points import Points, Sums, strongest
from segspark.kmeans.tree import Router, Tree
from segspark.pipeline import refit
from segspark.pipeline.mapping import TopicMapping
from segspark.pipeline.space import Passages, SpacePart
from segspark.pipeline.stored import StoredForm
from segspark.settings.groups import Clustering


@dataclass(frozen=True)
class Topic:
    """`path` is its place in the tree, and `name` is the user's."""

    id: int
    path: str = ""
    label: str = ""
    terms: tuple[str, ...] = ()
    name: str | None = None

    @property
    def title(self) -> str:
        return self.name or self.label


@dataclass(frozen=True)
class Scores:
    """Passage i is about the topic in place `best[i]`, with the cosine `score[i]`. `degrees` is (passages, topics)."""

    best: Array
    score: Array
    degrees: Csr


@dataclass(frozen=True)
class TopicsPart:
    """The points of `topics[i]` add up to row i of `sums`. No id below `next_id` may be given to a new topic."""

    KINDS: ClassVar = ("centroids",)
    VERSION: ClassVar = 1

    topics: tuple[Topic, ...]
    sums: Sums
    next_id: int
    version: int = VERSION
    facts: dict[str, Any] = field(default_factory=dict)

    @property
    def kind(self) -> str:
        return "centroids"

    def __len__(self) -> int:
        return len(self.topics)

    def __iter__(self) -> Iterator[Topic]:
        return iter(self.topics)

    @classmethod
    def fit(cls, points: Blocks[Points], settings: Clustering, previous: "TopicsPart | None") -> "TopicsPart":
        """The `previous` topics, moved to the space of the points, keep their ids and names if they continue."""
        sample = Points.sample_of(points)
        if len(sample) == 0:
            raise InputError("the documents all use the same words, so there are no topics to find; add different ones")
        growth = Growth(settings.trials, settings.seed)
        growth = growth.preferring_distinct(sample) if settings.split == "distinct" else growth
        k, mapping = settings.given_k, TopicMapping.of(settings)
        if previous is None:
            return cls._bisected(points, sample, k, growth, mapping)
        return previous._continued(points, sample, k, growth, mapping)

    @classmethod
    def _bisected(
        cls, points: Blocks[Points], sample: Points, k: int | None, growth: Growth, mapping: TopicMapping
    ) -> "TopicsPart":
        k, curve = (k, None) if k else choose_k(sample, growth)
        tree = bisecting(points, sample, k, growth)
        if mapping.refined:
            tree = Tree.of(tree.paths, refine(tree.sums, points, sample, mapping.rule))
        tree = tree.keep(np.argsort(-tree.sums.weights, kind="stable"))
        topics = tuple(Topic(number, path) for number, path in enumerate(tree.paths))
        return cls(topics, tree.sums, len(topics), facts={} if curve is None else {"k_curve": curve})

    def _continued(
        self, points: Blocks[Points], sample: Points, k: int | None, growth: Growth, mapping: TopicMapping
    ) -> "TopicsPart":
        kept, starts = refit.starts(self.sums.vectors, sample, k, growth, mapping.rule)
        # A continuing topic ends up halfway between where it was and where its points pull it.
        anchors = stack([starts[: len(kept)], 0 * starts[len(kept) :]])
        sums = refine(Sums(starts, np.ones(starts.shape[0])), points, sample, mapping.rule, anchors)
        alive = np.flatnonzero(sums.weights)
        continued = [self.topics[kept[row]] for row in alive if row < len(kept)]
        added = [Topic(self.next_id + i) for i in range(len(alive) - len(continued))]
        changes = {
            "continued": [topic.id for topic in continued],
            "new": [topic.id for topic in added],
            "ended": [{"topic": topic.id, "label": topic.title} for topic in self if topic not in continued],
        }
        sums = sums.take(alive)
        placed = zip((*continued, *added), paths_over(unit(sums.vectors), growth), strict=True)
        topics = tuple(replace(topic, path=path) for topic, path in placed)
        return TopicsPart(topics, sums, self.next_id + len(added), facts={"previous": changes})

    def apply(self, passages: Passages, mapping: TopicMapping) -> Scores:
        of_set = self._of_sets(passages.set_vectors, mapping)[passages.group] if mapping.by_set else None
        best, scores, degrees = [], [], []
        for rows in row_slices(passages.vectors.shape[0], len(self)):
            cosines = passages.vectors[rows] @ self._columns
            best.append(cosines.argmax(axis=1) if of_set is None else of_set[rows])
            scores.append(cosines[np.arange(len(cosines)), best[-1]])
            degrees.append(sparse(mapping.rule(cosines)) if of_set is None else one_hot(best[-1], len(self)))
        return Scores(stack(best), stack(scores).astype(np.float64).clip(-1, 1).round(4), stack(degrees))

    def _of_sets(self, vectors: Matrix, mapping: TopicMapping) -> Array:
        """Each set's topic, by the rule that the topics were fitted with."""
        if not mapping.refined:
            return self._router.route(vectors)
        return stack(
            [(vectors[rows] @ self._columns).argmax(axis=1) for rows in row_slices(vectors.shape[0], len(self))]
        )

    @cached_property
    def _columns(self) -> Array:
        return transposed(self.sums.centroids())

    @cached_property
    def _router(self) -> Router:
        return Tree(tuple(topic.path for topic in self), self.sums).router()

    def stored(self) -> StoredForm:
        rows = Csr(strongest(self.sums.vectors))
        arrays = {
            "centroids.weight": self.sums.weights,
            "centroids.dimensions": pa.ListArray.from_arrays(rows.indptr, rows.indices),
            "centroids.sums": pa.ListArray.from_arrays(rows.indptr, rows.data),
        }
        return StoredForm({"next_topic": self.next_id, "topics": [asdict(topic) for topic in self]}, arrays)

    @classmethod
    def restored(cls, form: StoredForm, version: int, space: SpacePart) -> "TopicsPart":
        values, columns = form.arrays["centroids.sums"], form.arrays["centroids.dimensions"]
        cells = np.array(values.flatten()), np.array(columns.flatten()), offsets(values.value_lengths().to_numpy())
        rows = Csr(cells, (len(values), space.dimensions))
        topics = tuple(
            Topic(int(entry["id"]), entry["path"], entry["label"], tuple(entry["terms"]), entry["name"])
            for entry in form.facts["topics"]
        )
        if not len({topic.id for topic in topics}) == len(topics) == len(values):
            raise ValueError("it does not list one topic for each centroid")
        if any(topic.id >= form.facts["next_topic"] for topic in topics):
            raise ValueError("its next_topic is an id that is in use")
        sums = Sums(rows if space.basis is None else rows.toarray(), form.vector("centroids.weight"))
        return cls(topics, sums, form.facts["next_topic"], version)
