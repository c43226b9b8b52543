"""Part 4 of the model: the topics, each a centroid in the space, and how near a passage is to each."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from itertools import compress, count
from typing import Any, ClassVar

import numpy as np
import scipy.sparse as sp

from segspark.blocks.arrays import Array, Csr, owners
from segspark.blocks.matrices import (
    Matrix,
    canonical,
    one_hot,
    row_slices,
    scale_rows,
    sparse,
    stack,
    transposed,
    unit,
    with_values,
)
from segspark.blocks.protocol import Blocks
from segspark.blocks.stored import StoredForm, sparse_columns
from segspark.clustering import warm_start as refit
from segspark.clustering.choose import choose_k
from segspark.clustering.grow import Growth, paths_over
from segspark.clustering.mapping import TopicMapping
from segspark.clustering.passes import FAN_OUT, best_start, bisecting, refine
from segspark.clustering.points import Points, Sums, nearest_rows, strongest
from segspark.clustering.tree import Router, Tree
from segspark.errors import InputError
from segspark.settings.method import Clustering
from segspark.space.vectors import Passages, SpacePart
from segspark.topics.guided.classifier import CLAIMED, Candidates, Claims, Guide
from segspark.topics.outliers import least_familiarity, on_a_subject


@dataclass(frozen=True)
class Topic:
    """`path` is its place in the tree, `name` is the user's, and `parent` is the topic that it was split from."""

    id: int
    path: str = ""
    label: str = ""
    terms: tuple[str, ...] = ()
    name: str | None = None
    parent: int | None = None
    guided: bool = False

    @property
    def title(self) -> str:
        return self.name or self.label

    @classmethod
    def restored(cls, entry: dict[str, Any]) -> "Topic":
        more = entry.get("parent"), entry.get("guided", False)
        return cls(int(entry["id"]), entry["path"], entry["label"], tuple(entry["terms"]), entry["name"], *more)


@dataclass(frozen=True)
class Scores:
    """Of the passages that are on a subject, the i-th is number `rows[i]`, and is about the topic in place `best[i]`.

    `score` is its cosine to that topic, and `degrees` is (those passages, topics). The first topics are `guided`.
    In an `edited` model, `degrees` still has the fitted topics. There follow the place that each of its entries goes
    to, the number of places, and how many of them are shown.
    """

    rows: Array
    best: Array
    score: Array
    degrees: Csr
    guided: int
    edited: tuple[Array, int, int] | None = None

    @property
    def shown(self) -> int:
        return self.degrees.shape[1] if self.edited is None else self.edited[2]

    def placed(self, values: Array) -> Csr:
        """(passages, places), from a value for each entry of `degrees`. Those that meet add up."""
        if self.edited is None:
            return with_values(self.degrees, values)
        return canonical(Csr((values, self.edited[0], self.degrees.indptr), (len(self.rows), self.edited[1])))


@dataclass(frozen=True)
class TopicsPart:
    """The points of `topics[i]` add up to row i of `sums`, and a passage of it has at least `familiarity[i]`.

    The first topics are those of the `guide`, if there is one. No id below `next_id` may be given to a new topic.
    """

    KINDS: ClassVar = ("centroids", "guided")
    VERSION: ClassVar = 1

    topics: tuple[Topic, ...]
    sums: Sums
    familiarity: Array
    next_id: int
    version: int = VERSION
    facts: dict[str, Any] = field(default_factory=dict)
    guide: Guide | None = None

    @property
    def kind(self) -> str:
        return "centroids" if self.guide is None else "guided"

    @property
    def guided(self) -> int:
        return len(self.guide or ())

    def taught(self) -> list[Topic]:
        """The topics that have learnt from labels."""
        return list(compress(self, self.guide.taught)) if self.guide else []

    def __len__(self) -> int:
        return len(self.topics)

    def __iter__(self) -> Iterator[Topic]:
        return iter(self.topics)

    @classmethod
    def fit(
        cls, points: Blocks[Points], settings: Clustering, previous: "TopicsPart | None", first: int
    ) -> "TopicsPart":
        """The `previous` topics, moved to the space of the points, keep their ids and names if they continue.

        New topics have the ids from `first` on.
        """
        sample = Points.sample_of(points)
        if len(sample) == 0:
            raise InputError("the documents all use the same words, so there are no topics to find; add different ones")
        growth = Growth(settings.trials, settings.seed)
        growth = growth.preferring_distinct(sample) if settings.split == "distinct" else growth
        k, mapping, facts = settings.given_k, TopicMapping.of(settings), {}
        earlier: list[Topic] = []
        if previous is None:
            if k is None:
                k, facts["k_curve"] = choose_k(sample, growth)
            tree = _bisected(points, sample, k, growth, mapping)
        else:
            earlier, tree = previous._continued(points, sample, k, growth, mapping)
        added = map(Topic, range(first, first + len(tree) - len(earlier)))
        topics = tuple(replace(topic, path=path) for topic, path in zip((*earlier, *added), tree.paths, strict=True))
        familiarity = least_familiarity(sample, sample.nearest(tree.sums.centroids()), len(tree))
        return cls(topics, tree.sums, familiarity, first + len(tree) - len(earlier), facts=facts)

    def _continued(
        self, points: Blocks[Points], sample: Points, k: int | None, growth: Growth, mapping: TopicMapping
    ) -> tuple[list[Topic], Tree]:
        """Those of these topics that go on, and a tree whose first leaves they are."""
        kept, starts = refit.starts(self.sums.vectors, sample, k, growth, mapping.rule)
        # A continuing topic ends up halfway between where it was and where its points pull it.
        anchors = stack([starts[: len(kept)], 0 * starts[len(kept) :]])
        sums = refine(Sums(starts, np.ones(starts.shape[0])), points, sample, mapping.rule, anchors)
        alive = np.flatnonzero(sums.weights)
        tree = Tree(paths_over(unit(sums.vectors[alive]), growth), sums.take(alive))
        return [self.topics[kept[row]] for row in alive if row < len(kept)], tree

    def merged(self, into: Array) -> "TopicsPart":
        """The topic in place i becomes part of that in place `into[i]`, or goes if that is -1.

        Topics without a label have never been shown, so their ids close up.
        """
        kept, parts = np.flatnonzero(into == np.arange(len(self))), np.flatnonzero(into >= 0)
        groups = one_hot(into[parts], len(self)).T.tocsr()
        sums = Sums(groups @ self.sums.vectors[parts], groups @ self.sums.weights[parts])
        tree = Tree(self._paths, sums).keep(kept)
        ids = count(self.next_id - sum(not topic.label for topic in self))
        placed = zip((self.topics[row] for row in kept), tree.paths, strict=True)
        topics = tuple(replace(topic, path=path, id=topic.id if topic.label else next(ids)) for topic, path in placed)
        return replace(self, topics=topics, sums=tree.sums, familiarity=self.familiarity[kept], next_id=next(ids))

    def apply(self, passages: Passages, mapping: TopicMapping, space: SpacePart) -> Scores:
        best, score, degrees = self._nearest(passages, mapping)
        has_topic = np.ones(len(best), bool)
        if self.guide is not None:
            claims = self._claims(self.guide, passages, space)
            guided, claimed = claims.degrees, claims.highest()
            least = CLAIMED if len(self) > self.guided else np.finfo(float).tiny
            # A passage's best guided topic is the likest of those that claim it.
            order = np.lexsort((-claims.likeness, guided.data < least, owners(guided.indptr)))
            rows = np.flatnonzero(claimed >= least)
            best[rows], score[rows] = (each[order[guided.indptr[rows]]] for each in (guided.indices, claims.cosine))
            degrees = sp.hstack([guided, scale_rows(degrees, 1 - claimed)], format="csr")
            degrees.eliminate_zeros()
            has_topic = (claimed >= least) | (len(self) > self.guided)
        document = owners(passages.sets.segments.pieces.bounds)[passages.segment]
        familiar = on_a_subject(passages.familiarity, passages.telling_words, self.familiarity[best], document)
        kept = np.flatnonzero((familiar & has_topic) | mapping.forced)
        return Scores(kept, best[kept], score[kept].clip(-1, 1).round(4), degrees[kept], self.guided)

    def _nearest(self, passages: Passages, mapping: TopicMapping) -> tuple[Array, Array, Csr]:
        """Each passage's best discovered topic, its cosine to that, and its degrees in all of them.

        If none were discovered, the best is the nearest guided one, in case that a topic is forced on the passage.
        """
        first = self.guided if len(self) > self.guided else 0
        by_set = mapping.by_set and len(self) > self.guided
        of_set = self._of_sets(passages.set_vectors, mapping)[passages.group] if by_set else None
        best, scores, degrees = [], [], []
        for rows in row_slices(passages.vectors.shape[0], len(self)):
            cosines = passages.vectors[rows] @ self._columns[:, first:]
            best.append(cosines.argmax(axis=1) if of_set is None else of_set[rows])
            scores.append(cosines[np.arange(len(cosines)), best[-1]])
            degrees.append(sparse(mapping.rule(cosines)) if of_set is None else one_hot(best[-1], cosines.shape[1]))
        discovered = stack(degrees) if first == self.guided else Csr((len(passages.group), 0))
        return first + stack(best), stack(scores).astype(np.float64), discovered

    def _claims(self, guide: Guide, passages: Passages, space: SpacePart) -> Claims:
        unit_of = guide.features.unit_of(passages.sets, passages.segment, passages.group)
        texts = Candidates(passages.sets.segments.counts[passages.segment], passages.vectors, unit_of)
        return guide.claims(guide.members(passages.sets, space), texts, self._columns[:, : self.guided])

    def _of_sets(self, vectors: Matrix, mapping: TopicMapping) -> Array:
        """Each set's topic, by the rule that the topics were fitted with."""
        return (
            nearest_rows(vectors, self._columns[:, self.guided :]) if mapping.refined else self._router.route(vectors)
        )

    @property
    def _paths(self) -> tuple[str, ...]:
        return tuple(topic.path for topic in self)

    @cached_property
    def _columns(self) -> Array:
        return transposed(self.sums.centroids())

    @cached_property
    def _router(self) -> Router:
        return Tree(self._paths, self.sums).keep(np.arange(self.guided, len(self))).router()

    def stored(self) -> StoredForm:
        arrays = {"centroids.weight": self.sums.weights, "centroids.familiarity": self.familiarity}
        arrays |= sparse_columns("centroids", strongest(self.sums.vectors))
        form = StoredForm({"next_topic": self.next_id, "topics": [asdict(topic) for topic in self]}, arrays)
        return form if self.guide is None else form | self.guide.stored()

    @classmethod
    def restored(cls, form: StoredForm, version: int, space: SpacePart) -> "TopicsPart":
        rows, topics = form.rows("centroids", space.dimensions), tuple(map(Topic.restored, form.facts["topics"]))
        if not len({topic.id for topic in topics}) == len(topics) == rows.shape[0]:
            raise ValueError("it does not list one topic for each centroid")
        if any(topic.id >= form.facts["next_topic"] for topic in topics):
            raise ValueError("its next_topic is an id that is in use")
        sums = Sums(rows if space.basis is None else rows.toarray(), form.vector("centroids.weight"))
        familiarity = form.vector("centroids.familiarity", np.zeros(len(topics)))
        guide = Guide.restored(form) if form.facts["parts"]["topics"].get("kind") == "guided" else None
        return cls(topics, sums, familiarity, form.facts["next_topic"], version, guide=guide)


def _bisected(points: Blocks[Points], sample: Points, k: int, growth: Growth, mapping: TopicMapping) -> Tree:
    """With the heaviest topic first."""
    if mapping.refined and k <= FAN_OUT:
        tree = best_start(points.engine, sample, k, growth, mapping.rule)
        tree = Tree.of(tree.paths, refine(tree.sums, points, None, mapping.rule))
    else:
        tree = bisecting(points, sample, k, growth)
        tree = Tree.of(tree.paths, refine(tree.sums, points, sample, mapping.rule)) if mapping.refined else tree
    return tree.keep(np.argsort(-tree.sums.weights, kind="stable"))
