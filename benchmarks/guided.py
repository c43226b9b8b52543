"""Guided topics beside their peers: from names, words and labels, and for a rare subject."""

import argparse
import re
import time
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np

import peers
import segspark
from common import LABELLED, Records, load, table, true_classes
from rare_subjects import RARE
from segspark.evaluation.overlap import Overlap
from segspark.settings.files import read_topics

DRAWS = (0, 1, 2)
THIN_SHARE, THIN_LEAST = 0.02, 8
# Each has words that are common in another sense.
ABSENT = {
    "Astronomy": ["star", "telescope", "galaxy", "planet"],
    "Ballet": ["dancer", "choreography", "performance", "company"],
    "Chess": ["board", "pawn", "bishop", "move"],
    "Knitting": ["yarn", "needle", "stitch", "pattern"],
    "Opera": ["soprano", "aria", "score", "stage"],
    "Poetry": ["sonnet", "rhyme", "verse", "line"],
    "Poker": ["bluff", "card", "hand", "deal"],
    "Tennis": ["racket", "serve", "court", "set"],
}
ABSENT_FROM = {"cuad": "spans", "opp115": "spans", "reuters": "topics", "elife": "topics"}
FROM_WORDS = {
    "The words' tf-idf": peers.by_words,
    "Seeded LDA": peers.seeded_lda,
    "Anchored CorEx": peers.anchored_corex,
}
cluster = partial(segspark.cluster, engine="local")


@dataclass(frozen=True)
class Case:
    """The i-th sorted class of the corpus is the i-th of the topics."""

    corpus: Records
    topics: dict[str, list[str]]
    truth: np.ndarray

    def ours(self, rows: Any = None, labelled: Any = (), **settings: Any) -> np.ndarray:
        """Boolean (documents, topics), of a fit on the `rows`."""
        rows = range(len(self.corpus)) if rows is None else rows
        labels = {i: [name for name, has in zip(self.topics, self.truth[i], strict=True) if has] for i in labelled}
        documents = [{"id": j, "text": self.corpus[i]["text"], "known": labels.get(i)} for j, i in enumerate(rows)]
        with cluster(documents, labels_col="known" if labels else None, **settings) as result:
            guided = result.topics.query("guided").set_index("topic")["label"].map(list(self.topics).index)
            members = result.memberships[result.memberships["topic"].isin(guided.index)]
        found = np.zeros((len(documents), len(self.topics)), bool)
        found[members["doc_id"].to_numpy(int), members["topic"].map(guided).to_numpy(int)] = True
        return found

    def stemmed(self, topics: dict[str, list[str]]) -> tuple[Any, list[list[int]]]:
        return peers.stemmed([document["text"] for document in self.corpus], topics)


@cache
def case_of(data: Path, name: str) -> Case:
    corpus = load(data / "topics", name)
    return Case(corpus, read_topics(data / "topics" / f"{name}.topics.toml"), true_classes(corpus))


def mcc(truth: np.ndarray, found: np.ndarray) -> float:
    """Each class against the topic that was asked for it."""
    return float(Overlap.of(truth, found).mcc().diagonal().mean())


def from_words(case: Case, with_peers: bool, names_only: bool = False) -> dict[str, float]:
    topics = {name: [] if names_only else words for name, words in case.topics.items()}
    scores = {"segspark": mcc(case.truth, case.ours(topics=topics))}
    counted = case.stemmed(topics) if with_peers else ()
    return scores | {name: mcc(case.truth, peer(*counted)) for name, peer in FROM_WORDS.items() if with_peers}


def thinned(case: Case, with_peers: bool) -> dict[str, float]:
    counts, seeds = case.stemmed(case.topics) if with_peers else (None, [])
    scores, random = list[dict[str, float]](), np.random.default_rng(0)
    for j, (name, words) in enumerate(case.topics.items()):
        own, others = np.flatnonzero(case.truth[:, j]), np.flatnonzero(~case.truth[:, j])
        size = max(THIN_LEAST, round(len(others) * THIN_SHARE / (1 - THIN_SHARE)))
        rows = np.sort(np.append(others, random.permutation(own)[:size]))
        found = {"segspark": case.ours(rows, topics={name: words})[:, [j]]}
        if with_peers:  # the best one alone, since the others would take hours over these many fits
            found["The words' tf-idf"] = peers.by_words(counts[rows], [seeds[j]])
        scores.append({name: mcc(case.truth[rows][:, [j]], each) for name, each in found.items()})
    return _means(scores)


def from_labels(case: Case, with_peers: bool, size: int, with_words: bool) -> dict[str, float]:
    counts, scores = case.stemmed({})[0] if with_peers else None, []
    for draw in DRAWS:
        labelled, others = np.split(np.random.default_rng(draw).permutation(len(case.corpus)), [size])
        found = {"segspark": case.ours(None, labelled, topics=case.topics if with_words else None)}
        if with_peers:
            found["tf-idf ridge regression"] = peers.tf_idf_ridge(counts, labelled, case.truth[labelled])
        scores.append({name: mcc(case.truth[others], each[others]) for name, each in found.items()})
    return _means(scores)


def _means(scores: list[dict[str, float]]) -> dict[str, float]:
    return {name: float(np.mean([each[name] for each in scores])) for name in scores[0]}


GIVEN = {
    "names": ("Names only", partial(from_words, names_only=True)),
    "words": ("Names and words", from_words),
    "thinned": ("Names and words, each class in turn thinned to 2%", thinned),
    "few-labels": ("Words and 50 labelled documents", partial(from_labels, size=50, with_words=True)),
    "labels": ("200 labelled documents and no words", partial(from_labels, size=200, with_words=False)),
}


def quality(data: Path, part: str, with_peers: bool) -> None:
    title, score = GIVEN[part]
    scores = [score(case_of(data, name), with_peers) for name in LABELLED]
    rows = ([name, *(f"{each[name]:.3f}" for each in (*scores, _means(scores)))] for name in scores[0])
    table(f"mcc by name: {title}", ["Method", *LABELLED, "mean"], rows)


def speed(data: Path) -> None:
    def seconds(corpus: Records, **settings: Any) -> float:
        start = time.process_time()
        cluster(corpus, cores=1, **settings).close()
        return time.process_time() - start

    def ratio(case: Case) -> str:
        pairs = [(seconds(case.corpus, topics=case.topics), seconds(case.corpus)) for _ in DRAWS]
        return f"{np.divide(*np.min(pairs, axis=0)):.2f}"

    table(
        "CPU time of a guided fit over that of a plain one",
        LABELLED,
        [[ratio(case_of(data, name)) for name in LABELLED]],
    )


def absent(data: Path) -> None:
    def row(name: str) -> list[str]:
        corpus = [{"id": each["id"], "text": each["text"]} for each in load(data / ABSENT_FROM[name], name)]
        with cluster(corpus, len(ABSENT), topics=ABSENT) as result:
            members, rows = result.topics["documents"] / len(corpus), result.passages
            lengths = (rows["end"] - rows["start"]).groupby(rows["topic"]).sum().reindex(members.index, fill_value=0)
            text = lengths / sum(len(each["text"]) for each in corpus)
            warned = sum("seems absent" in warning for warning in result.warnings)
        return [name, *(f"{each:.2%}" for each in (members.mean(), members.max(), text.mean(), text.max())), warned]

    header = ["Corpus", "Members, mean", "At most", "Text, mean", "At most", "Warnings"]
    table(f"What {len(ABSENT)} subjects take in that are not there", header, map(row, ABSENT_FROM))


def rare(data: Path) -> None:
    rows, scores, ratios, surplus = [], [], [], []
    for (folder, name), subjects in RARE.items():
        corpus = load(data / folder, name)
        titles = [document.get("title") or document["id"] for document in corpus]
        truth = np.array([[bool(re.search(f"(?i){each}", title)) for each, _ in subjects.values()] for title in titles])
        topics = {subject: words for subject, (_, words) in subjects.items()}
        found = Case(corpus, topics, truth).ours(topics=topics)
        own = Overlap.of(truth, found).mcc().diagonal()
        for subject, true, members, score in zip(subjects, truth.sum(axis=0), found.sum(axis=0), own, strict=True):
            rows.append([name, subject, true, members, f"{score:.2f}"])
            scores.append(score)
            ratios.append(members / true)
            surplus.append((members - true) / len(corpus))
    table("Rare subjects", ["Corpus", "Subject", "Titles", "Members", "mcc"], rows)
    summary = f"{np.mean(scores):.3f}", f"{np.median(ratios):.1f}", f"{max(surplus):.1%}"
    table("Over all of them", ["mcc", "Members for each title, median", "Largest surplus, of all documents"], [summary])


OTHERS = {"speed": speed, "absent": absent, "rare": rare}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="folder with topics/ and spans/")
    parser.add_argument("--part", choices=[*GIVEN, *OTHERS], nargs="+", default=[*GIVEN, *OTHERS])
    parser.add_argument("--peers", action=argparse.BooleanOptionalAction, default=True)
    arguments = parser.parse_args()
    for part in arguments.part:
        if part in OTHERS:
            OTHERS[part](arguments.data)
        else:
            quality(arguments.data, part, arguments.peers)
