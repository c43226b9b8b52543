"""Measure linear text segmentation, and print the tables of docs/benchmarks/segmentation.md.

    python benchmarks/segmentation.py DATA [--part NAME]

DATA holds choi, brown, cities, clinical, wiki50 and qmsum as NAME.jsonl.gz, with `id`, `text` (a sentence a line)
and `boundaries` (the lines that start a segment). Times are CPU times.
"""

import argparse
import multiprocessing
import re
import resource
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import chain, cycle, islice
from pathlib import Path
from statistics import mean
from typing import Any

from common import Records, load, table
from segmentation_paper import paper
from segmentation_runs import run, score, segment, starts_of, timed
from segspark.blocks.arrays import offsets
from segspark.evaluation.boundaries import boundary_f1
from segspark.settings.method import LSA_METHODS
from segspark.text.language import stop_words
from segspark.text.sentences import sentence_spans

NATURAL = ("cities", "clinical", "wiki50", "qmsum")


def natural(folder: Path) -> None:
    corpora = [load(folder, name) for name in NATURAL]

    def row(method: str, **settings: str) -> list[str]:
        scores = [score(corpus, segment(corpus, segmenter=method, **settings)) for corpus in corpora]
        scores.insert(3, {name: mean(each[name] for each in scores[:3]) for name in scores[0]})
        return ["`" + ", ".join([method, *map("=".join, settings.items())]) + "`", *map(_pk_and_f1, scores)]

    methods = ("auto", "none", "c99", "texttiling", "optimal-words", "cwm", "optimal-lsa")
    units = ("paragraphs", "sentences")
    alone = (row(method, lsa_scope="document", lsa_unit=unit) for method in LSA_METHODS for unit in units)
    header = ["Method", *NATURAL[:3], "Mean of the three", NATURAL[3]]
    table("Natural text, count not given: Pk / boundary F1", header, chain(map(row, methods), alone))


def topical(folder: Path) -> None:
    rows = ([name, *_shared_topics(load(folder, name))] for name in NATURAL)
    table("Segments from 20 shared topics: Pk / boundary F1", ["Corpus", "Seed 1", "Seed 2", "Seed 3"], rows)


def _shared_topics(corpus: Records) -> Iterator[str]:
    for seed in (1, 2, 3):
        result = run(corpus, shared_topics=True, seed=seed)
        yield (
            _pk_and_f1(score(corpus, starts_of(result.segments))) if result.run["cut_by_shared_topics"] else "declined"
        )


def speed(folder: Path) -> None:
    from nltk.tokenize import TextTilingTokenizer

    corpus = load(folder, "choi")[::5]
    tokenizer = TextTilingTokenizer(stopwords=stop_words("en"))
    # NLTK cuts only at blank lines.
    theirs = timed(lambda: [tokenizer.tokenize(d["text"].replace("\n", "\n\n")) for d in corpus])[0]
    seconds = {"NLTK's TextTiling": theirs}
    for method in ("texttiling", "c99", "auto"):
        seconds[f"`{method}`"] = timed(partial(segment, corpus, segmenter=method))[0]
    rows = ([name, f"{len(corpus) / each:.1f}", f"{theirs / each:.0f}"] for name, each in seconds.items())
    table(f"From text to segments, {len(corpus)} samples of choi", ["Method", "Documents/s", "Times NLTK's"], rows)


def scale(folder: Path) -> None:
    sizes = (25_000, 50_000, 100_000)

    def cell(settings: dict[str, Any], size: int) -> str:
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh:
            return fresh.submit(_one_long_document, folder, settings, size).result()

    runs: dict[str, dict[str, Any]] = {
        "`auto`": {},
        "`auto`, 100 given": {"segments": 100},
        "`auto`, 50 to 300 words": {"min_words": 50, "max_words": 300},
        **{f"`{method}`": {"segmenter": method} for method in ("c99", "texttiling", "cwm")},
    }
    rows = ([name, *(cell(settings, size) for size in sizes)] for name, settings in runs.items())
    table("One long document: time and the process's peak memory", ["Method", *(f"{n:,}" for n in sizes)], rows)


def _one_long_document(folder: Path, settings: dict[str, Any], size: int) -> str:
    lines = [line for document in load(folder, "brown") for line in document["text"].split("\n") if line]
    corpus = [{"id": "long", "text": "\n".join(islice(cycle(lines), size))}]
    seconds = timed(partial(segment, corpus, **settings))[0]
    # Linux counts in KiB.
    return f"{seconds:.1f} s, {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f} MB"


def sentences(folder: Path) -> None:
    from nltk.tokenize import PunktSentenceTokenizer

    paragraphs = [each for document in load(folder, "brown") for each in document["text"].split("\n\n")]
    lines = [[_as_typed(line) for line in paragraph.split("\n")] for paragraph in paragraphs]
    texts = [" ".join(each) for each in lines]
    true = [set(offsets([len(line) + 1 for line in each[:-1]]).tolist()) - {0} for each in lines]

    def row(name: str, split: Callable) -> list[str]:
        seconds, found = timed(lambda: [{start for start, _ in split(text)} - {0} for text in texts])
        hits = sum(len(a & b) for a, b in zip(true, found, strict=True))
        f1 = boundary_f1(hits, sum(map(len, true)), sum(map(len, found)))
        return [name, f"{f1:.3f}", f"{sum(map(len, texts)) / 1e6 / seconds:.0f}"]

    splitters = {
        "`sentence_spans`": sentence_spans,
        "Punkt without data": PunktSentenceTokenizer().span_tokenize,
        "Punkt trained on this text": PunktSentenceTokenizer("\n\n".join(texts)).span_tokenize,
    }
    table("Sentence ends within Brown's paragraphs", ["Splitter", "F1", "MB/s"], (row(*s) for s in splitters.items()))


def _as_typed(sentence: str) -> str:
    """Undo Brown's tokenising, which sets marks apart, doubles ? ! and ;, and puts full stops after quotes."""
    sentence = re.sub(r" (?=[.,;:?!)]|'')|(?<=\() |(?<=``) ", "", sentence).replace("``", '"').replace("''", '"')
    return re.sub(r"([?!;.])\1$", r"\1", sentence.strip())


def _pk_and_f1(scores: dict[str, float]) -> str:
    return f"{scores['pk']:.1f} / {scores['boundary_f1']:.3f}"


PARTS = {part.__name__: part for part in (natural, topical, paper, speed, scale, sentences)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--part", choices=PARTS, help="run only this part")
    arguments = parser.parse_args()
    for name in [arguments.part] if arguments.part else PARTS:
        PARTS[name](arguments.data)
