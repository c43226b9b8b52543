"""A user's corrections: a map from the fitted topics to those that are shown, which leaves every centroid in place."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any, ClassVar

import numpy as np

from segspark.blocks.arrays import Array, Csr, owners
from segspark.blocks.matrices import Matrix, row_dots, stack, transposed
from segspark.blocks.stored import StoredForm, sparse_columns
from segspark.clustering.points import nearest_rows
from segspark.space.vectors import SpacePart
from segspark.topics.centroids import Scores, Topic, TopicsPart


@dataclass(frozen=True)
class EditStep:
    """The topics `sources` become the `results`: none if they are dropped, and one if they are merged.

    The results of a split have `centroids`, and paths that go on from that of their source.
    """

    sources: tuple[int, ...]
    results: tuple[Topic, ...] = ()
    centroids: Matrix | None = None

    @property
    def fate(self) -> str:
        return "split" if self.centroids is not None else "merged" if self.results else "dropped"


@dataclass(frozen=True)
class Edits:
    """Steps in the order in which they were made. Each may work on the results of those before it."""

    KINDS: ClassVar = ("steps",)
    VERSION: ClassVar = 1

    steps: tuple[EditStep, ...] = ()
    version: int = VERSION
    kind: ClassVar = "steps"

    def __bool__(self) -> bool:
        return bool(self.steps)

    def then(self, step: EditStep) -> "Edits":
        return replace(self, steps=(*self.steps, step))

    def shown(self, fitted: Sequence[Topic]) -> tuple[Topic, ...]:
        return self._replayed(fitted)[0]

    def former(self, fitted: Sequence[Topic]) -> list[dict[str, Any]]:
        """The topics that were merged away, dropped or split, with the ids that they went `into`."""
        return self._replayed(fitted)[1]

    def _replayed(self, fitted: Sequence[Topic]) -> tuple[tuple[Topic, ...], list[dict[str, Any]]]:
        """A refit may have ended some of a step's sources. The step holds for the rest."""
        live, former = {topic.id: topic for topic in fitted}, []
        for step in self.steps:
            if not (sources := [live.pop(source) for source in step.sources if source in live]):
                continue
            # Guided topics stand outside the tree.
            in_tree = not any(source.guided for source in sources) and (sources[0].path or not live)
            live |= {new.id: replace(new, path=sources[0].path + new.path if in_tree else "") for new in step.results}
            into = [new.id for new in step.results]
            gone = (source for source in sources if source.id not in into)
            former += [{"topic": old.id, "label": old.title, "fate": step.fate, "into": into} for old in gone]
        return tuple(live.values()), former

    def with_topics(self, changed: Mapping[int, Topic]) -> tuple["Edits", dict[int, Topic]]:
        """With these topics where a step made them. The rest, which are as they were fitted, are given back."""
        rest, steps = dict(changed), []
        for step in reversed(self.steps):
            steps.append(replace(step, results=tuple(replace(rest.pop(t.id, t), path=t.path) for t in step.results)))
        return replace(self, steps=tuple(reversed(steps))), rest

    def moved(self, move: Callable[[Matrix], Matrix]) -> "Edits":
        """With the centroids in another space."""
        steps = (s if s.centroids is None else replace(s, centroids=move(s.centroids)) for s in self.steps)
        return replace(self, steps=tuple(steps))

    def without(self, empty: Collection[int]) -> "Edits":
        """Without these parts of splits, unless a split would have none left."""

        def pruned(step: EditStep) -> EditStep:
            kept = [place for place, topic in enumerate(step.results) if topic.id not in empty]
            if step.centroids is None or not kept:
                return step
            return EditStep(step.sources, tuple(step.results[place] for place in kept), step.centroids[kept])

        return replace(self, steps=tuple(map(pruned, self.steps)))

    def apply(self, scores: Scores, vectors: Matrix, topics: TopicsPart) -> Scores:
        """`vectors` are those of all passages. A dropped topic keeps a column, after those of the shown ones."""
        if not self:
            return scores
        fitted, shown = np.array([topic.id for topic in topics]), [topic.id for topic in self.shown(topics.topics)]
        columns = [*shown, *np.setdiff1d(np.arange(topics.next_id), shown)]
        place, rows = np.argsort(columns), scores.rows[owners(scores.degrees.indptr)]
        best, score = self._routed(fitted[scores.best], scores.rows, vectors, scores.score)
        entries, _ = self._routed(fitted[scores.degrees.indices], rows, vectors, np.zeros(len(rows)))
        return replace(scores, best=place[best], score=score, edited=(place[entries], len(columns), len(shown)))

    def _routed(self, ids: Array, rows: Array, vectors: Matrix, cosines: Array) -> tuple[Array, Array]:
        """What topic `ids[i]` has become for the passage `rows[i]`. A split gives it a new cosine."""
        cosines = cosines.copy()
        for step in (step for step in self.steps if step.results):
            at, targets = np.flatnonzero(np.isin(ids, step.sources)), np.array([topic.id for topic in step.results])
            if step.centroids is None or not len(at):
                ids[at] = targets[0]
                continue
            nearest = nearest_rows(own := vectors[rows[at]], transposed(step.centroids))
            ids[at] = targets[nearest]
            cosines[at] = row_dots(own, step.centroids[nearest]).astype(np.float64).clip(-1, 1).round(4)
        return ids, cosines

    def stored(self) -> StoredForm:
        steps = [
            {"fate": step.fate, "sources": list(step.sources), "results": list(map(asdict, step.results))}
            for step in self.steps
        ]
        centroids = [step.centroids for step in self.steps if step.centroids is not None]
        return StoredForm({"edits": steps}, sparse_columns("splits", stack(centroids)) if centroids else {})

    @classmethod
    def restored(cls, form: StoredForm, version: int, space: SpacePart) -> "Edits":
        def steps() -> Iterator[EditStep]:
            first = 0
            for step in form.facts["edits"]:
                results, centroids = tuple(map(Topic.restored, step["results"])), None
                if step["fate"] == "split":
                    rows: Csr = form.rows("splits", space.dimensions)[first : (first := first + len(results))]
                    if rows.shape[0] != len(results):
                        raise ValueError("it does not have a centroid for each part of a split")
                    centroids = rows if space.basis is None else rows.toarray()
                yield EditStep(tuple(step["sources"]), results, centroids)

        return cls(tuple(steps()), version)
