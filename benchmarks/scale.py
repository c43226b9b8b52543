"""Time and memory on Spark at ten times `plos-large`, for a million short documents, and for 1,000 topics."""

import argparse
import gzip
import json
import shlex
import sys
import tempfile
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path

import numpy as np

from common import ROOT, Measured, load, measure, run_of, side_by_side, submit, table

ROUNDS = 3
_LETTERS = str.maketrans("0123456789", "bcdfghklmn")


def recombined(articles: list[list[str]], documents: int, paragraphs: range | None) -> Iterator[str]:
    """Paragraphs drawn from three articles, or a few from one. Each gains a word, which is often a new one."""
    random = np.random.default_rng(0)
    for number in range(documents):
        pool = [text for i in random.integers(len(articles), size=1 if paragraphs else 3) for text in articles[i]]
        size = random.integers(paragraphs.start, paragraphs.stop) if paragraphs else len(pool) // 3 + 1
        coined = (f"zq{word}".translate(_LETTERS) for word in random.integers(40 * (number + 1), size=size))
        chosen = random.permutation(len(pool))[:size]
        yield "\n\n".join(f"{pool[i]} {word}" for i, word in zip(chosen, coined, strict=False))


def write(path: Path, texts: Iterable[str]) -> Path:
    with gzip.open(path, "wt", compresslevel=1) as file:
        file.writelines(json.dumps({"id": str(number), "text": text}) + "\n" for number, text in enumerate(texts))
    return path


def in_sparks_cache(source: Path, out: Path, *options: object) -> Measured:
    """As on a cluster. A program's Spark caches the blocks itself, where a command's would leave that to files."""
    properties = f"PYSPARK_SUBMIT_ARGS=--properties-file {shlex.quote(str(ROOT / 'conf/spark.conf'))} pyspark-shell"
    program = sys.executable, "-c", "import sys, segspark.cli; sys.exit(segspark.cli.main())"
    return measure(
        "env", properties, *program, "cluster", source, "-o", out, "--overwrite", "--master", "local[2]", *options
    )


def compare(base: Path, tenfold: Path, work: Path, other: Path) -> None:
    """The two checkouts take turns, after a round on the base that warms the caches."""
    rounds = [
        [[submit(source, work / f"out-{n}", "-k", 20, checkout=each).seconds] for n, each in enumerate((ROOT, other))]
        for source in (base, *[tenfold] * ROUNDS)
    ]
    side_by_side("On Spark", ["Ten times the input"], other, rounds[1:])


def main(data: Path, work: Path, cases: list[str], beside: Path | None) -> None:
    base = data / "plos-large.jsonl.gz"
    articles = [document["text"].split("\n\n") for document in load(data, "plos-large")]
    tenfold = cache(lambda: (write(work / "ten.jsonl.gz", recombined(articles, 10 * len(articles), None)), 20))
    if beside:
        compare(base, tenfold()[0], work, beside)
        return
    makers = {
        "base": lambda: (base, 20),
        "k-1000": lambda: (base, 1000),
        "tenfold": tenfold,
        "tenfold-cached": tenfold,
        "million": lambda: (write(work / "in.jsonl.gz", recombined(articles, 1_000_000, range(1, 3))), 20),
    }

    def rows() -> Iterator[list[object]]:
        first = None
        for case in ["base", *cases]:
            source, k = makers[case]()
            start = in_sparks_cache if case == "tenfold-cached" else submit
            ran, run = start(source, work / "out", "-k", k), run_of(work / "out")
            first, counts, stages = first or ran.seconds, run["counts"], run["stages"]
            sizes = counts["text_bytes"] // 10**6, f"{counts['documents']:,}", f"{counts['segment_sets']:,}", k
            times = (
                f"{ran.seconds:.0f}",
                f"{ran.seconds / first:.1f}",
                f"{sum(s['driver_seconds'] for s in stages):.0f}",
            )
            jobs = sum(stage["jobs"] for stage in stages)
            yield [case, *sizes, *times, jobs, ran.driver, ran.worker]

    header = "Case|MB|Documents|Segment-sets|k|Seconds|× base|The driver alone|Jobs|Driver MB|Worker MB"
    table("Scale", header.split("|"), rows())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="folder with plos-large.jsonl.gz")
    parser.add_argument("--cases", nargs="+", default=["k-1000", "tenfold", "tenfold-cached", "million"])
    parser.add_argument("--beside", type=Path, help="instead, compare the tenfold case with this checkout of segspark")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        main(arguments.data.resolve(), Path(folder), arguments.cases, arguments.beside and arguments.beside.resolve())
