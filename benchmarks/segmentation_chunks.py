"""Measure chunks of a limited size, chapters of a given number, and titles, for docs/benchmarks/segmentation.md.

    python benchmarks/segmentation_chunks.py DATA [--part NAME]

DATA is as for segmentation.py, with `segments` (the true count) and, for titles, `segment_labels`. The peers are the
packages langchain-text-splitters and semchunk. Times are CPU times.
"""

import argparse
import math
from collections import Counter
from collections.abc import Callable, Iterator
from functools import cache, partial
from itertools import chain, pairwise
from pathlib import Path

import numpy as np

import segspark
from common import Records, load, table
from segmentation_runs import run, score, starts_of, timed
from segspark.blocks.arrays import offsets
from segspark.text.language import function_words, stemmer, stop_words
from segspark.text.words import words

CORPORA = ("cities", "clinical", "wiki50")
LEAST, MOST = 50, 300
TITLE_WORDS = 4
Spans = dict[str, list[tuple[int, int]]]
stem = cache(stemmer("en"))


def chunks(folder: Path) -> None:
    header = ["Corpus", "Splitter", "Mean words", "Longest", "Under 50", "Boundary recall", "MB/s"]
    table(f"Chunks of {LEAST} to {MOST} words", header, chain(*(_chunk_rows(folder, name) for name in CORPORA)))


def _chunk_rows(folder: Path, name: str) -> Iterator[list[str]]:
    corpus = load(folder, name)
    megabytes = sum(len(document["text"].encode()) for document in corpus) / 1e6

    def row(splitter: str, split: Callable[[], Spans]) -> list[str]:
        seconds, spans = min((timed(split) for _ in range(3)), key=lambda pair: pair[0])
        sizes = _sizes(corpus, spans)
        shape = f"{sizes.mean():.0f}", str(sizes.max()), f"{(sizes < LEAST).mean():.1%}"
        return [name, splitter, *shape, f"{_recall(corpus, spans):.3f}", f"{megabytes / seconds:.1f}"]

    ours = partial(_ours, corpus, min_words=LEAST, max_words=MOST)
    yield row("segspark", ours)
    count = len(_sizes(corpus, ours()))
    for peer, split in (("LangChain, recursive", _langchain), ("semchunk", _semchunk)):
        yield row(peer, partial(split, corpus, _size_for(count, corpus, split)))


def _ours(corpus: Records, **settings: object) -> Spans:
    spans: Spans = {}
    for row in run(corpus, **settings).segments.itertuples():
        spans.setdefault(row.doc_id, []).append((row.start, row.end))
    return spans


def _length(text: str) -> int:
    return len(text.split())


def _langchain(corpus: Records, size: int) -> Spans:
    from langchain_text_splitters import RecursiveCharacterTextSplitter

    splitter = RecursiveCharacterTextSplitter(chunk_size=size, chunk_overlap=0, length_function=_length)

    def spans(text: str) -> Iterator[tuple[int, int]]:
        end = 0
        for chunk in splitter.split_text(text):
            start = text.index(chunk, end)
            yield start, (end := start + len(chunk))

    return {document["id"]: list(spans(document["text"])) for document in corpus}


def _semchunk(corpus: Records, size: int) -> Spans:
    import semchunk

    chunker = semchunk.chunkerify(_length, size, memoize=False)  # or a repeated run would count nothing
    return {document["id"]: chunker(document["text"], offsets=True)[1] for document in corpus}


def _size_for(count: int, corpus: Records, split: Callable[[Records, int], Spans]) -> int:
    """The peer's least maximum that gives no more than `count` chunks, and so the same mean size."""
    low, high = LEAST, 2 * MOST
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if sum(map(len, split(corpus, middle).values())) > count else (low, middle)
    return low


def _sizes(corpus: Records, spans: Spans) -> np.ndarray:
    return np.array([_length(each["text"][start:end]) for each in corpus for start, end in spans[each["id"]]])


def _recall(corpus: Records, spans: Spans) -> float:
    """The share of true boundaries whose line holds the start of a chunk."""
    hits = 0
    for document in corpus:
        lines = np.searchsorted(_line_starts(document), [start for start, _ in spans[document["id"]]], "right") - 1
        hits += len(set(lines.tolist()) & set(document["boundaries"]))
    return hits / sum(len(document["boundaries"]) for document in corpus)


def _line_starts(document: dict) -> np.ndarray:
    return offsets([len(line) + 1 for line in document["text"].split("\n")])


def chapters(folder: Path) -> None:
    def row(name: str, method: str) -> list[str]:
        corpus = load(folder, name)
        found = run(corpus, segmenter=method, segments_col="segments").segments
        starts, in_words, in_lines = starts_of(found), [], []
        for document in corpus:
            parts = [document["text"][a:b] for a, b in pairwise([*starts[document["id"]], None])]
            for slivers, length in ((in_words, _length), (in_lines, lambda part: len(part.splitlines()))):
                sizes = np.array(list(map(length, parts)))
                slivers += list(sizes < sizes.mean() / 10)
        scores = score(corpus, starts)
        quality = f"{scores['pk']:.1f} / {scores['boundary_f1']:.3f}"
        return [name, f"`{method}`", quality, f"{np.mean(in_words):.1%}", f"{np.mean(in_lines):.1%}"]

    header = ["Corpus", "Method", "Pk / boundary F1", "Slivers by words", "Slivers by lines"]
    rows = (row(name, method) for name in ("qmsum", *CORPORA) for method in ("auto", "bayesian"))
    table("The true count given", header, rows)


def titles(folder: Path) -> None:
    corpora = {name: _true_sections(load(folder, name)) for name in ("wiki50", "cities", "qmsum")}

    def row(name: str, entitle: Callable[[list[list[str]]], list[str]]) -> list[str]:
        cells = []
        for documents, true in corpora.values():
            made = entitle(documents)
            hits = [bool(_stems(title) & _stems(label)) for title, label in zip(made, true, strict=True)]
            cells.append(f"{np.mean(hits):.1%} ({np.mean(list(map(_length, made))):.1f})")
        return [name, *cells]

    ways = {"segspark": _our_titles, "First words": _first_words, "Top tf-idf": _tf_idf, "TextRank": _text_rank}
    header = ["Title", *(f"{name}, {len(true):,} sections" for name, (_, true) in corpora.items())]
    table("Titles that hold a word of the true name (and their mean words)", header, (row(*w) for w in ways.items()))


def _true_sections(corpus: Records) -> tuple[list[list[str]], list[str]]:
    """The text of each document's sections, and all their names."""
    documents = [
        [each["text"][a:b] for a, b in pairwise(_line_starts(each)[[0, *each["boundaries"], -1]])] for each in corpus
    ]
    return documents, [label.removeprefix("city.") for each in corpus for label in each["segment_labels"]]


def _our_titles(documents: list[list[str]]) -> list[str]:
    """With a section a line, and a cut at every line, the segments are the true ones."""
    texts = ["\n".join(section.strip().replace("\n", " | ") for section in sections) for sections in documents]
    return segspark.segment(texts, engine="local", sentences="lines", segmenter="all").segments["title"].tolist()


def _first_words(documents: list[list[str]]) -> list[str]:
    return [" ".join(section.split()[:TITLE_WORDS]) for sections in documents for section in sections]


def _tf_idf(documents: list[list[str]]) -> list[str]:
    """With the idf over all sections of the corpus."""
    sections = list(map(_terms, chain(*documents)))
    df = Counter(term for terms, _ in sections for term in set(terms))
    return [
        _best({term: tf * math.log(len(sections) / df[term]) for term, tf in Counter(terms).items()}, spelt)
        for terms, spelt in sections
    ]


def _text_rank(documents: list[list[str]]) -> list[str]:
    """PageRank over the graph of terms that follow one another, without a filter on parts of speech."""

    def title(terms: list[str], spelt: dict[str, str]) -> str:
        number = {term: i for i, term in enumerate(spelt)}
        links, rank = np.zeros((len(number),) * 2), np.ones(len(number))
        for a, b in pairwise(map(number.get, terms)):
            links[a, b] = links[b, a] = a != b
        links /= np.maximum(links.sum(axis=0), 1)
        for _ in range(30):
            rank = 0.15 + 0.85 * links @ rank
        return _best(dict(zip(spelt, rank, strict=True)), spelt)

    return [title(*_terms(section)) for section in chain(*documents)]


def _terms(text: str) -> tuple[list[str], dict[str, str]]:
    """The stems of the words that are not on the long stop list, and a word for each stem."""
    kept = [word for word in words(text) if word not in stop_words("en") and word not in function_words("en")]
    return list(map(stem, kept)), {stem(word): word for word in kept}


def _best(scores: dict[str, float], spelt: dict[str, str]) -> str:
    return " ".join(spelt[term] for term in sorted(scores, key=lambda term: -scores[term])[:TITLE_WORDS])


def _stems(text: str) -> set[str]:
    return {stem(word) for word in words(text) if word not in function_words("en")}


PARTS = {part.__name__: part for part in (chunks, chapters, titles)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--part", choices=PARTS, help="run only this part")
    arguments = parser.parse_args()
    for name in [arguments.part] if arguments.part else PARTS:
        PARTS[name](arguments.data)
