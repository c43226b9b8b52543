"""segspark beside MLlib and scikit-learn on `plos-large`, in one run. Run it on an idle machine."""

import argparse
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pyspark

import peers
from common import ROOT, Measured, cut, measure, run_of, side_by_side, submit, table
from segspark.blocks.arrays import mix
from segspark.blocks.matrices import one_hot, stack, unit
from segspark.clustering.grow import Growth
from segspark.clustering.passes import bisecting
from segspark.clustering.points import Points, coalesce
from segspark.engine.choice import engine_on
from segspark.settings.method import Clustering
from segspark.settings.running import Running
from segspark.space.weights import tf_idf

ROUNDS = 9
PEER = ROOT / "benchmarks" / "peers.py"
SPARK_SUBMIT = [Path(pyspark.__file__).parent / "bin" / "spark-submit", "--master", "local[2]", "--driver-memory", "4g"]


def whole_job(source: Path, work: Path) -> None:
    # Whichever job ran first would pay for reading Spark and the corpus from a cold disk.
    submit(source, work / "spark", "-k", 20)
    ours = submit(source, work / "spark", "-k", 20)
    rows = [["segspark", f"{ours.seconds:.1f}", ""]]
    for method, name in (("bisecting", "MLlib bisecting k-means on paragraphs"), ("lda", "MLlib LDA on documents")):
        peer = measure(*SPARK_SUBMIT, PEER, method, source, work / method, 20)
        rows.append([name, f"{peer.seconds:.1f}", f"{peer.seconds / ours.seconds:.1f}×"])
    table("The whole job on Spark, k = 20", ["Job", "Seconds", "segspark is faster by"], rows)
    stages = run_of(work / "spark")["stages"]
    rest = ours.seconds - sum(stage["seconds"] for stage in stages)
    rows = [[each["name"], f"{each['seconds']:.1f}", f"{each['driver_seconds']:.1f}", each["jobs"]] for each in stages]
    start = ["starting and stopping Spark", f"{rest:.1f}", f"{rest:.1f}", 0]
    table("Its stages", ["Stage", "Seconds", "The driver alone", "Spark jobs"], [start, *rows])


def in_process(source: Path, work: Path) -> None:
    def ours(command: str, out: str, *options: object) -> Measured:
        arguments = command, source, "-o", work / out, "--overwrite", "--engine", "local", *options
        return measure(sys.executable, "-m", "segspark", *arguments)

    ours("cluster", "fit", "-k", 20)
    runs = {
        "`cluster -k 20`": ours("cluster", "fit", "-k", 20),
        "The same with `--cores 1`": ours("cluster", "other", "-k", 20, "--cores", 1),
        "The same, guided": ours("cluster", "other", "-k", 20, "--topics", source.with_name("plos.topics.toml")),
        "`cluster -k 400`": ours("cluster", "other", "-k", 400),
        "`assign`": ours("assign", "tagged", "--model", work / "fit"),
        "scikit-learn's TfidfVectorizer and NMF": measure(sys.executable, PEER, "nmf", source, work / "nmf", 20),
    }
    first = next(iter(runs.values())).seconds
    rows = (
        [name, f"{r.seconds:.1f}", f"{r.seconds / first:.1f}", r.driver, r.worker or ""] for name, r in runs.items()
    )
    table("Without Spark", ["Job", "Seconds", "× the first", "Driver MB", "Worker MB"], rows)


# A fit without Spark that notes the seconds for which its jobs ran, in a release whose run.json does not say.
TIMED_JOBS = """
import pathlib, sys, time
from segspark.cli import run
from segspark.engine.local import LocalBlocks
plain, seconds = LocalBlocks.fold, []

def timed(*arguments):
    start = time.perf_counter()
    result = plain(*arguments)
    seconds.append(time.perf_counter() - start)
    return result

LocalBlocks.fold = timed
note = sys.argv.pop(1)
run()
pathlib.Path(note).write_text(str(sum(seconds)))
"""


def beside(source: Path, work: Path, other: Path) -> None:
    """The two checkouts take turns, after a round that warms the caches."""

    def seconds(checkout: Path) -> list[float]:
        out, note = work / checkout.name, work / "seconds"
        arguments = "cluster", source, "-k", 20, "-o", out, "--overwrite", "--engine", "local"
        if "driver_seconds" in (checkout / "segspark/engine/base.py").read_text():
            whole = measure(sys.executable, "-m", "segspark", *arguments, checkout=checkout).seconds
            jobs = sum(stage["seconds"] - stage["driver_seconds"] for stage in run_of(out)["stages"])
        else:
            whole = measure(sys.executable, "-c", TIMED_JOBS, note, *arguments, checkout=checkout).seconds
            jobs = float(note.read_text())
        return [submit(source, out, "-k", 20, checkout=checkout).seconds, whole, whole - jobs]

    rounds = [[seconds(checkout) for checkout in (ROOT, other)] for _ in range(1 + ROUNDS)]
    names = "The whole job on Spark", "The whole job without Spark", "Of that, the driver alone"
    side_by_side("k = 20", names, other, rounds[1:])


def paragraph_vectors(source: Path) -> Points:
    settings = Clustering(segmenter="paragraphs", boilerplate=False)
    _, segments, frequencies = cut(source, settings)
    weights = frequencies.segment_idf()
    vectors = stack(segments.map(lambda block: [unit(tf_idf(block.counts, weights))]).total())
    return Points.of(vectors, np.ones(vectors.shape[0]), mix(np.arange(vectors.shape[0])))


def bisecting_stage(source: Path, work: Path) -> None:
    """Both sides start from the same cached vectors. Ours is timed from taking its sample to its last pass."""
    from pyspark.ml.clustering import BisectingKMeans

    points = paragraph_vectors(source)
    spark = peers.spark_session()
    engine, frame = engine_on(spark, Running()), peers.vector_frame(spark, points.vectors)
    parts = [points.take(rows) for rows in np.array_split(np.arange(len(points)), 40)]
    blocks = engine.distribute(parts).pipe(coalesce).keep()
    blocks.map(len).total()

    def cohesion(labels: np.ndarray) -> str:
        return f"{points.sums(one_hot(labels, labels.max() + 1)).cohesion():.4f}"

    rows = []
    for k in (20, 400):
        start, jobs = time.perf_counter(), engine.jobs
        tree = bisecting(blocks, Points.sample_of(blocks), k, Growth(Clustering().trials, seed=1))
        ours, jobs = time.perf_counter() - start, engine.jobs - jobs
        start = time.perf_counter()
        fitted = BisectingKMeans(k=k, distanceMeasure="cosine", seed=1).fit(frame)
        peer = time.perf_counter() - start
        theirs = np.array([row[0] for row in fitted.transform(frame).sort("row").select("prediction").collect()])
        own = [f"{ours:.1f}", jobs, cohesion(tree.router().route(points.vectors))]
        rows.append([k, *own, f"{peer:.1f}", cohesion(theirs), f"{peer / ours:.1f}×"])
    title = f"Bisecting {len(points):,} sparse vectors with {points.vectors.nnz:,} non-zeros"
    table(title, ["k", "Seconds", "Jobs", "Mean cosine", "MLlib's seconds", "MLlib's mean cosine", "Faster by"], rows)


PARTS = {"job": whole_job, "process": in_process, "bisecting": bisecting_stage}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="folder with plos-large.jsonl.gz")
    parser.add_argument("--part", choices=PARTS)
    parser.add_argument("--beside", type=Path, help="instead, compare with this checkout of segspark")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        corpus = arguments.data.resolve() / "plos-large.jsonl.gz"
        if arguments.beside:
            beside(corpus, Path(folder), arguments.beside.resolve())
        else:
            for part in [arguments.part] if arguments.part else PARTS:
                PARTS[part](corpus, Path(folder))
