"""After the fit: how well `find --like` ranks passages beside BM25, how long it takes, and what a split gains."""

import argparse
import io
import re
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import redirect_stdout
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

import segspark
from common import LABELLED, found_topics, load, measure, table, true_classes
from segspark.cli import run
from segspark.evaluation.overlap import Overlap, all_scores
from segspark.settings.files import read_topics
from segspark.text.language import stemmer, stop_words

ROUNDS = 7
TOP = 10
DEPTH = 400
QUERIES = 40
REMEMBERED_WORDS = 4
KINDS = ("A subject's name", "A passage", "Four words of a passage")
Ranker = Callable[[str], list[int]]


@dataclass(frozen=True)
class Collection:
    """The passages of a fit: the `texts`, and the row of each one's `document` among the true `classes`."""

    result: segspark.Result
    number: dict[tuple[str, int], int]
    texts: list[str]
    document: np.ndarray
    classes: np.ndarray
    names: list[str]

    @classmethod
    def of(cls, folder: Path, name: str) -> "Collection":
        corpus = load(folder, name)
        result, row = segspark.cluster(corpus, engine="local"), {each["id"]: i for i, each in enumerate(corpus)}
        spans = list(result.passages[["doc_id", "start", "end"]].itertuples(index=False))
        return cls(
            result,
            {(doc_id, start): i for i, (doc_id, start, _) in enumerate(spans)},
            [corpus[row[doc_id]]["text"][start:end] for doc_id, start, end in spans],
            np.array([row[doc_id] for doc_id, _, _ in spans]),
            true_classes(corpus),
            list(read_topics(folder / f"{name}.topics.toml")),
        )

    def ours(self, text: str) -> list[int]:
        found = self.result.find(like=text, limit=DEPTH)
        return [self.number[place] for place in zip(found["doc_id"], found["start"], strict=True)]

    def bm25(self) -> Ranker:
        import bm25s

        stem = cache(stemmer("en"))
        options = {"stopwords": "en", "stemmer": lambda words: list(map(stem, words)), "show_progress": False}
        index = bm25s.BM25()
        index.index(bm25s.tokenize(self.texts, **options), show_progress=False)

        def ranked(text: str) -> list[int]:
            rows, scores = index.retrieve(bm25s.tokenize([text], **options), k=DEPTH, show_progress=False)
            return rows[0][scores[0] > 0].tolist()

        return ranked

    def documents(self, ranked: list[int], without: int = -1) -> list[int]:
        return [row for row in dict.fromkeys(self.document[ranked].tolist()) if row != without][:TOP]

    def scores(self, rank: Ranker) -> Iterator[float]:
        """Precision among the first documents; their overlap in labels with the passage's; reciprocal rank."""
        yield np.mean([self.classes[self.documents(rank(name)), j].sum() / TOP for j, name in enumerate(self.names)])
        random, overlaps, ranks = np.random.default_rng(0), [], []
        for passage in random.choice([i for i, text in enumerate(self.texts) if len(text) > 200], QUERIES, False):
            own = self.classes[self.document[passage]]
            others = self.classes[self.documents(rank(self.texts[passage]), self.document[passage])]
            overlaps.append(((others & own).sum(axis=1) / (others | own).sum(axis=1)).sum() / TOP)
            words = sorted(set(re.findall("[a-z]{3,}", self.texts[passage].lower())) - stop_words("en"))
            ranked = rank(" ".join(random.permutation(words)[:REMEMBERED_WORDS]))
            ranks.append(1 / (ranked.index(passage) + 1) if passage in ranked else 0)
        yield from (np.mean(overlaps), np.mean(ranks))


def like(folder: Path) -> None:
    collections = [Collection.of(folder, name) for name in LABELLED]
    scores = {
        "segspark": np.array([list(each.scores(each.ours)) for each in collections]),
        "BM25": np.array([list(each.scores(each.bm25())) for each in collections]),
    }
    rows = (
        [kind, who, *(f"{x:.3f}" for x in (*found[:, j], found[:, j].mean()))]
        for j, kind in enumerate(KINDS)
        for who, found in scores.items()
    )
    table("Similarity", ["Query", "Ranked by", *LABELLED, "Mean"], rows)


def speed(folder: Path) -> None:
    """The commands take turns, after a round that warms the caches."""
    passage = load(folder, "elife")[0]["text"].split("\n\n")[1]

    def seconds(*command: object) -> tuple[float, float]:
        arguments, start = [*map(str, command), "--engine", "local", "--quiet"], time.perf_counter()
        with redirect_stdout(io.StringIO()):
            run(arguments)
        return time.perf_counter() - start, measure(sys.executable, "-m", "segspark", *arguments).seconds

    with tempfile.TemporaryDirectory() as work:
        commands = {
            "cluster": ["cluster", folder / "elife.jsonl.gz", "-o", f"{work}/out", "--overwrite"],
            "find --topic": ["find", f"{work}/out", "--topic", 0],
            "find --like, a phrase": ["find", f"{work}/out", "--like", "circadian rhythms in flies"],
            "find --like, a passage": ["find", f"{work}/out", "--like", passage],
            "find --like, with a word that the model lacks": ["find", f"{work}/out", "--like", "quokkas sleeping"],
        }
        rounds = [[seconds(*command) for command in commands.values()] for _ in range(1 + ROUNDS)]
    medians = np.median(rounds[1:], axis=0)
    rows = (
        [name, *(f"{took:.1f} ({took / fit:.2f})" for took, fit in zip(row, medians[0], strict=True))]
        for name, row in zip(commands, medians, strict=True)
    )
    table("Seconds on elife, and their part of the fit's", ["Command", "In a running Python", "As a process"], rows)


def split(folder: Path) -> None:
    def mcc(corpus: list, result: segspark.Result) -> float:
        return all_scores(Overlap.of(true_classes(corpus), found_topics(corpus, result.memberships)))["mcc"]

    rows = []
    for name in LABELLED:
        corpus = load(folder, name)
        half = true_classes(corpus).shape[1] // 2
        coarse, fine = (segspark.cluster(corpus, k, engine="local") for k in (half, 2 * half))
        results = coarse, coarse.edit(split=dict.fromkeys(coarse.model.labels, 2)), fine
        rows.append([name, half, *(f"{mcc(corpus, result):.3f}" for result in results)])
    table("Splitting", ["Corpus", "k", "mcc", "Each topic split in two", "A fit with twice the k"], rows)


if __name__ == "__main__":
    parts = {"like": like, "speed": speed, "split": split}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of the labelled corpora")
    parser.add_argument("--part", choices=parts)
    arguments = parser.parse_args()
    for part in [arguments.part] if arguments.part else parts:
        parts[part](arguments.data)
