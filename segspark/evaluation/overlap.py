"""How well overlapping clusters match overlapping classes, from counts of documents."""

from dataclasses import dataclass

import numpy as np

from segspark.blocks.arrays import Array


@dataclass(frozen=True)
class Overlap:
    """Of `n` documents, `classes[i]` are in class i, `clusters[j]` in cluster j, and `both[i, j]` in both."""

    n: int
    classes: Array
    clusters: Array
    both: Array

    @classmethod
    def of(cls, truth: Array, found: Array) -> "Overlap":
        """From boolean (documents, classes) and (documents, clusters) matrices."""
        return cls(len(truth), truth.sum(axis=0), found.sum(axis=0), truth.T.astype(float) @ found)

    def pair_scores(self) -> dict[str, Array]:
        """Each a table of (classes, clusters)."""
        precision, recall = self.both / np.maximum(self.clusters, 1), self.both / self.classes[:, None]
        return {"mcc": self.mcc(), "f1": self.f1(), "precision": precision, "recall": recall}

    def f1(self) -> Array:
        return 2 * self.both / np.maximum(self.classes[:, None] + self.clusters, 1)

    def mcc(self) -> Array:
        classes, clusters = self.classes[:, None].astype(float), self.clusters.astype(float)
        spread = np.sqrt(classes * clusters * (self.n - classes) * (self.n - clusters))
        return (self.n * self.both - classes * clusters) / np.maximum(spread, 1e-9)


def paper_scores(overlap: Overlap) -> dict[str, float]:
    """Precision and recall each take a class's best cluster, so macro F is easy to game."""
    best = {name: table.max(axis=1, initial=0) for name, table in overlap.pair_scores().items()}
    precision, recall = best["precision"].mean(), best["recall"].mean()
    # The paper divides by the number of documents, which passes 1 when classes overlap.
    micro = overlap.classes @ best["f1"] / overlap.classes.sum()
    macro = 2 * precision * recall / max(precision + recall, 1e-30)
    return {"precision": precision, "recall": recall, "macro_f": macro, "micro_f": micro}


def matched_scores(overlap: Overlap) -> dict[str, float]:
    """Classes and clusters paired one to one, then the mean over classes. An unpaired class scores 0."""
    from scipy.optimize import linear_sum_assignment

    tables = {"mcc": overlap.mcc(), "f1": overlap.f1()}
    return {name: table[linear_sum_assignment(-table)].sum() / len(table) for name, table in tables.items()}


def all_scores(overlap: Overlap) -> dict[str, float]:
    return matched_scores(overlap) | paper_scores(overlap)


def trivial(overlap: Overlap) -> Overlap:
    """As many clusters, knowing nothing of the text: one of everything, and single documents of the classes."""
    h = len(overlap.classes)
    singles = np.eye(h)[:, np.argsort(-overlap.classes, kind="stable")[: max(len(overlap.clusters) - 1, 0)]]
    clusters = np.append(overlap.n, np.ones(singles.shape[1]))
    return Overlap(overlap.n, overlap.classes, clusters, np.column_stack([overlap.classes, singles]))


def super_clusters(truth: Array, found: Array) -> Array:
    """The paper's Figure 3: group more clusters than classes into one for each class, as (documents, classes).

    Line 9 is read as the gain in a class's F if the cluster joined those that the class has so far. Line 11 is read
    as the text describes it: the first h searches take different classes, and from then on any class may take more.
    """
    gains, merged = Overlap.of(truth, found).f1(), np.zeros_like(truth)
    h, k = gains.shape
    free_classes, free_clusters = np.ones(h, bool), np.ones(k, bool)
    for search in range(k):
        free_classes |= search >= h
        i, j = np.unravel_index(np.where(np.outer(free_classes, free_clusters), gains, -np.inf).argmax(), (h, k))
        merged[:, i] |= found[:, j]
        joined = found | merged[:, [i]]
        members = truth[:, i]
        scores = Overlap(len(truth), members.sum(keepdims=True), joined.sum(axis=0), joined[members].sum(axis=0)[None])
        gains[i] = scores.f1()[0] - scores.f1()[0, j]
        free_classes[i] = free_clusters[j] = False
    return merged
