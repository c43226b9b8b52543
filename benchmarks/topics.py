"""The quality of the topics: the default beside its peers, its ablations, the automatic k, a refit, and trust."""

import argparse
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np

import peers
import segspark
from common import LABELLED, Records, found_topics, load, table, topics_of_lines, true_classes, true_sections
from segspark.evaluation.overlap import Overlap, matched_scores, trivial

SEEDS = (1, 2, 3)
THRESHOLDS = (0.05, 0.1, 0.15, 0.2, 0.25, 0.3)
ABLATIONS = {
    "`--weighting stf-issf`": {"weighting": "stf-issf"},
    "`--dimensions 0`": {"dimensions": 0},
    "`--no-refine`": {"refine": False},
    "`--mapping any`": {"mapping": "any"},
    "`--min-sets 1`": {"min_sets": 1},
    "`--sets 1`": {"sets": 1},
    "`--split largest`": {"split": "largest"},
    "`--no-boilerplate`": {"boilerplate": False},
    "`--stop-list long`": {"stop_list": "long"},
    "`--preset paper`": {"preset": "paper"},
}
HEADER = [*LABELLED, "mean"]
corpus_of = cache(load)
cluster = partial(segspark.cluster, engine="local")


def mcc(truth: np.ndarray, found: np.ndarray) -> float:
    return matched_scores(Overlap.of(truth, found))["mcc"]


def over_runs(data: Path, score: Callable[[Records, np.ndarray, int], Any]) -> np.ndarray:
    """(corpora, seeds, ...)"""
    corpora = [corpus_of(data, name) for name in LABELLED]
    return np.array([[score(corpus, true_classes(corpus), seed) for seed in SEEDS] for corpus in corpora])


def cells(scores: np.ndarray) -> list[str]:
    return [f"{value:.3f}" for value in (*scores.mean(axis=1), scores.mean())]


def ours(data: Path, **settings: Any) -> list[str]:
    def score(corpus: Records, truth: np.ndarray, seed: int) -> float:
        return mcc(truth, found_topics(corpus, cluster(corpus, truth.shape[1], seed=seed, **settings).memberships))

    return cells(over_runs(data, score))


def peer(data: Path, shares: Callable[[list[str], int, int], np.ndarray]) -> list[str]:
    """At the one threshold that suits it best. A document always belongs to its largest topic."""

    def score(corpus: Records, truth: np.ndarray, seed: int) -> list[float]:
        found = shares([document["text"] for document in corpus], truth.shape[1], seed)
        return [mcc(truth, found >= np.minimum(least, found.max(axis=1, keepdims=True))) for least in THRESHOLDS]

    scores = over_runs(data, score)
    best = scores.mean(axis=(0, 1)).argmax()
    return [*cells(scores[:, :, best]), f"{THRESHOLDS[best]:.0%}"]


def beside_peers(data: Path) -> None:
    def on_counts(shares: Callable[..., np.ndarray]) -> Callable[..., np.ndarray]:
        return lambda texts, k, seed: shares(peers.word_counts(texts), k, seed)

    def rows() -> Any:
        yield ["segspark", *ours(data), ""]
        yield ["scikit-learn NMF", *peer(data, peers.nmf_shares)]
        yield ["tomotopy LDA", *peer(data, on_counts(peers.tomotopy_shares))]
        yield ["MLlib LDA", *peer(data, on_counts(peers.mllib_lda_shares))]
        nothing = over_runs(data, lambda _, truth, __: matched_scores(trivial(Overlap.of(truth, truth)))["mcc"])
        yield ["A trivial answer", *cells(nothing), ""]

    table("mcc, with k the number of classes", ["Method", *HEADER, "Threshold"], rows())


def ablations(data: Path) -> None:
    rows = ([name, *ours(data, **settings)] for name, settings in ({"The default": {}} | ABLATIONS).items())
    table("mcc with one thing changed", ["Setting", *HEADER], rows)


def choosing_and_refitting(data: Path) -> None:
    chosen = over_runs(data, lambda corpus, _, seed: len(cluster(corpus, seed=seed).topics))
    table("The automatic k, by seed", LABELLED, [[", ".join(map(str, own)) for own in chosen]])
    corpus = corpus_of(data, "elife")
    old = [corpus[i] for i in np.random.default_rng(0).permutation(len(corpus))[: len(corpus) * 4 // 5]]
    first = cluster(old, 13, seed=1)

    def rows() -> Any:
        before = set(zip(first.memberships["doc_id"], first.memberships["topic"], strict=True))
        for name, more in (("25% more of elife", []), ("The same, and 60 of reuters", corpus_of(data, "reuters")[:60])):
            second = cluster(corpus + more, seed=2, previous=first.model)
            after = set(zip(second.memberships["doc_id"], second.memberships["topic"], strict=True))
            new = [second.model.labels[topic] for topic in second.run["previous"]["new"]]
            yield [name, f"{len(before & after) / len(before):.1%}", "; ".join(new) or "none"]

    table("A refit with another seed", ["Documents", "Old (document, topic) rows that remain", "New topics"], rows())


def twins(result: segspark.Result) -> int:
    """Topics whose shares of the documents correlate above 0.95 with those of an earlier one."""
    shares = result.memberships.pivot(index="doc_id", columns="topic", values="share").fillna(0)
    return int((np.triu(np.corrcoef(shares.T), 1) > 0.95).any(axis=0).sum())


def trust(data: Path) -> None:
    from sklearn.metrics import normalized_mutual_info_score

    def distinct(name: str, k: int) -> list[Any]:
        with cluster(corpus_of(data, name), k) as result:
            return [name, k, len(result.topics), twins(result), (result.topics["passages"] == 0).sum()]

    fits = [*((name, 40) for name in LABELLED), ("plos-large", 400)]
    table("Distinct topics", ["Corpus", "k", "Topics", "Twins", "Empty"], (distinct(*fit) for fit in fits))

    elife = corpus_of(data, "elife")
    model, batches = (
        cluster(elife[::2], 13).model,
        {"The other half": elife[1::2], "reuters": corpus_of(data, "reuters")},
    )
    found = (
        model.assign(batch, engine="local").memberships["doc_id"].nunique() / len(batch) for batch in batches.values()
    )
    table("Documents that get a topic from a model of half of elife", list(batches), [[f"{x:.1%}" for x in found]])

    cities = corpus_of(data.parent / "segments", "cities")
    lines = (topics_of_lines(cities, cluster(cities, 20, sentences="lines", seed=seed).passages) for seed in SEEDS)
    scores = [f"{normalized_mutual_info_score(true_sections(cities), each):.3f}" for each in lines]
    table("NMI of the sentences' topics to the sections of cities", [f"seed {seed}" for seed in SEEDS], [scores])


PARTS = {"peers": beside_peers, "ablations": ablations, "refit": choosing_and_refitting, "trust": trust}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="folder with reuters, elife and plos as .jsonl.gz, beside segments/")
    parser.add_argument("--part", choices=PARTS)
    arguments = parser.parse_args()
    for part in [arguments.part] if arguments.part else PARTS:
        PARTS[part](arguments.data)
