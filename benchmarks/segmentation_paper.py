"""Tables 2 to 5 of Choi, Wiemer-Hastings and Moore (2001): Pk over tokens, with the paper's figures in brackets."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import zip_longest
from pathlib import Path
from typing import Any

import pyarrow as pa

from common import Records, load, read, table
from segmentation_runs import Starts, score, segment, starts_of
from segspark.segmentation.segments import Segmenter
from segspark.segmentation.word_vectors import WordVectors
from segspark.settings.method import LSA_METHODS, Segmenting

SUBSETS = ("3-11", "3-5", "6-8", "9-11")
# Each row is its settings, and the paper's figures for the subsets and for all samples. ? stands for one that we lack.
BASELINES = [
    ({"segmenter": "even", "segments": 10}, "45 38 39 36 42"),
    ({"segmenter": "none"}, "46 47 47 47 47"),
    ({"segmenter": "all"}, "54 53 53 53 53"),
    ({"segmenter": "random", "segments": 10}, "46 47 47 47 47"),
    ({"segmenter": "random"}, "54 53 53 53 53"),
]
C99 = [
    ({"segmenter": "c99", "segments": 10}, "12 11 9 9 11"),
    ({"segmenter": "c99"}, "13 17 10 10 12"),
    ({"segmenter": "c99", "stem": False, "segments": 10}, "13 10 10 10 12"),
    ({"segmenter": "c99", "stem": False}, "13 18 10 12 13"),
    ({"segmenter": "c99", "rank": False, "segments": 10}, "21 18 19 18 20"),
    ({"segmenter": "c99", "rank": False, "stem": False, "segments": 10}, "23 19 21 20 22"),
]
COMPARISON = [
    ({"segmenter": "cwm", "segments": 10}, "9 10 7 ? 8"),
    ({"segmenter": "optimal-words", "segments": 10}, "10 9 7 ? 9"),
    ({"segmenter": "cwm", "rank": False, "lsa_dimensions": 100, "segments": 10}, "12 10 9 8 11"),
    C99[0],
    ({"segmenter": "optimal-words"}, "12 9 10 11 11"),
    C99[1],
    ({"segmenter": "cwm", "rank": False, "segments": 10}, "14 10 11 12 13"),
    C99[5],
]
BEYOND = [
    ({"segmenter": "cwm"}, ""),
    ({"segmenter": "optimal-lsa", "segments": 10}, ""),
    ({"segmenter": "optimal-lsa"}, ""),
    ({"segmenter": "auto", "segments": 10}, ""),
    ({"segmenter": "auto"}, ""),
    ({"segmenter": "texttiling"}, ""),
]
# For 100 to 500 dimensions: raw and ranked without the count, then raw and ranked with it.
SPACES = {
    "sentences": ["16 35 15 15", "17 40 15 13", "17 42 16 12", "18 43 16 11", "18 44 16 10"],
    "paragraphs": ["12 34 11 10", "13 40 11 10", "13 41 12 9", "14 42 12 8", "14 43 13 8"],
}
_LSA = Segmenting(segmenter="cwm", language="en", sentences="lines")


def paper(folder: Path) -> None:
    choi, brown = load(folder, "choi"), load(folder, "brown")
    spaces = {unit: _fitted(brown, lsa_unit=unit) for unit in SPACES}
    sources = {name for document in choi for name in document["segment_labels"]}
    unseen = _fitted([document for document in brown if document["id"] not in sources])

    def by_subset(title: str, rows: list[tuple[dict, str]], space: WordVectors = spaces["paragraphs"]) -> None:
        table(title, ["Settings", *SUBSETS, "All"], (_row(choi, space, *row) for row in rows))

    by_subset("Table 2: baselines", BASELINES)
    by_subset("Table 3: variants of C99", C99)
    header = ["Space", "Raw", "Ranked", "Raw, 10 given", "Ranked, 10 given", "Ranked, our stopping rule"]
    table("Table 4: CWM and its LSA space", header, _space_rows(choi, spaces))
    by_subset("Table 5: methods compared", COMPARISON)
    by_subset("Methods that the paper does not test", BEYOND)
    rows = [({"segmenter": method, "segments": 10}, "") for method in ("cwm", "optimal-lsa")]
    by_subset(f"With the {len(sources)} source texts of the test left out of Brown", rows, unseen)


def _row(choi: Records, space: WordVectors, settings: dict[str, Any], published: str) -> list[str]:
    starts = _in_space(choi, space, **settings) if settings["segmenter"] in LSA_METHODS else segment(choi, **settings)
    parts = [*([d for d in choi if d["subset"] == subset] for subset in SUBSETS), choi]
    name = ", ".join(value if key == "segmenter" else f"{key}={str(value).lower()}" for key, value in settings.items())
    return [f"`{name}`", *_cells([score(part, starts) for part in parts], published)]


def _space_rows(choi: Records, spaces: dict[str, WordVectors]) -> Iterator[list[str]]:
    columns = [{"rank": rank, "segments": n, "stopping": "gradient"} for n in (None, 10) for rank in (False, True)]
    for unit, rows in SPACES.items():
        for d, published in zip(range(100, 501, 100), rows, strict=True):
            runs = (_in_space(choi, spaces[unit], lsa_dimensions=d, **column) for column in [*columns, {}])
            yield [f"{unit}, {d}", *_cells([score(choi, starts) for starts in runs], published)]


def _fitted(corpus: Records, **changes: Any) -> WordVectors:
    settings = replace(_LSA, **changes)
    texts = read(corpus, settings)
    return Segmenter.by_lsa(texts.parsed, texts.terms(settings), settings).word_vectors


def _in_space(corpus: Records, space: WordVectors, segmenter: str = "cwm", **changes: Any) -> Starts:
    """The job's own parts, with the leading dimensions of a space that is fitted only once."""
    settings = replace(_LSA, segmenter=segmenter, **changes)
    parsed = read(corpus, settings)
    terms, segmenter_of_space = (
        parsed.terms(settings),
        Segmenter(replace(space, basis=space.basis[:, : settings.lsa_dimensions])),
    )
    tables = (segmenter_of_space.apply(terms.apply(block), settings).spans() for block in parsed.parsed)
    return starts_of(pa.concat_tables(tables).to_pandas())


def _cells(scores: list[dict[str, float]], published: str) -> list[str]:
    pairs = zip_longest(scores, published.split())
    return [f"{ours['pk_tokens']:.1f}" + (f" ({theirs})" if theirs else "") for ours, theirs in pairs]
