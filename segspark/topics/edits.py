"""A user's corrections: a map from the fitted topics to those that are shown, which leaves every centroid in place."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np

from segspark.blocks.arrays import Array, Csr, owners
from segspark.blocks.matrices import Matrix, dense, stack, transposed
from segspark.blocks.stored import StoredForm, sparse_columns
from segspark.clustering.points import nearest_rows
from segspark.space.vectors import Space
from segspark.topics.assignment import Assignment, Passages, as_score
from segspark.topics.centroids import Topic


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

    def apply(self, passages: Passages, assignment: Assignment) -> Assignment:
        """This edit as a step of assignment. A dropped topic keeps its passages, and is only not shown."""
        if not self.results:
            return assignment
        everyone, score = np.arange(len(passages)), assignment.score.copy()
        best = self._routed(assignment.best, everyone, passages.vectors)
        if self.centroids is not None:  # the parts of a split have centroids of their own
            for place, topic in enumerate(self.results):
                rows = np.flatnonzero(best == topic.id)
                score[rows] = as_score(passages.vectors[rows] @ dense(self.centroids[[place]])[0])
        evidence = {topic: each for topic, each in assignment.evidence.items() if topic not in self.sources}
        edited = replace(assignment, best=best, score=score, evidence=evidence)
        edited = replace(edited, degrees=self._moved(assignment.degrees, everyone, passages.vectors, np.add))
        if not assignment.located.nnz:
            return edited
        # A sentence goes where the first passage of its segment goes.
        passage = np.searchsorted(passages.segment, passages.sentences.segment).clip(max=len(passages) - 1)
        located, binding = (
            self._moved(each, passage, passages.vectors, np.maximum)
            for each in (assignment.located, assignment.binding)
        )
        return replace(edited, located=located, binding=binding)

    def _routed(self, ids: Array, rows: Array, vectors: Matrix) -> Array:
        """What the topic `ids[i]` becomes in the passage `rows[i]`: in a split, the part that is nearest."""
        ids, at, parts = ids.copy(), np.flatnonzero(np.isin(ids, self.sources)), [topic.id for topic in self.results]
        if self.centroids is None or not len(at) or not vectors.shape[0]:
            ids[at] = parts[0]
        else:
            ids[at] = np.take(parts, nearest_rows(vectors[rows[at]], transposed(self.centroids)))
        return ids

    def _moved(self, values: Csr, passage: Array, vectors: Matrix, combine: np.ufunc) -> Csr:
        """(texts, ids), where text i lies in `passage[i]`. The values of merged topics are combined."""
        text = owners(values.indptr)
        cells, cell = np.unique(
            text * values.shape[1] + self._routed(values.indices, passage[text], vectors), return_inverse=True
        )
        combined = np.zeros(len(cells))
        combine.at(combined, cell, values.data)
        return Csr((combined, np.divmod(cells, values.shape[1])), values.shape)


@dataclass(frozen=True)
class Edits:
    """Steps in the order in which they were made. Each may work on the results of those before it."""

    steps: tuple[EditStep, ...] = ()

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

    def stored(self) -> StoredForm:
        steps = [
            {"fate": step.fate, "sources": list(step.sources), "results": list(map(asdict, step.results))}
            for step in self.steps
        ]
        centroids = [step.centroids for step in self.steps if step.centroids is not None]
        return StoredForm({"edits": steps}, sparse_columns("splits", stack(centroids)) if centroids else {})

    @classmethod
    def restored(cls, form: StoredForm, space: Space) -> "Edits":
        def steps() -> Iterator[EditStep]:
            first = 0
            for step in form.facts["edits"]:
                results, centroids = tuple(map(Topic.restored, step["results"])), None
                if step["fate"] == "split":
                    centroids = space.restored_vectors(form, "splits")[first : (first := first + len(results))]
                    if centroids.shape[0] != len(results):
                        raise ValueError("it does not have a centroid for each part of a split")
                yield EditStep(tuple(step["sources"]), results, centroids)

        return cls(tuple(steps()))
