"""The `evaluate` job. Results meet the truth in a shuffle by id, and only counts reach the driver."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain, product
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from segspark.blocks.arrays import Array
from segspark.blocks.join import cogrouped
from segspark.blocks.protocol import Blocks, add_each
from segspark.blocks.sample import Sample
from segspark.blocks.schemas import Tables
from segspark.blocks.strings import hash_strings, places_in
from segspark.errors import InputError, SettingsError
from segspark.evaluation import overlap as measures
from segspark.evaluation.boundaries import boundary_counts, boundary_scores
from segspark.evaluation.coherence import diversity, npmi
from segspark.evaluation.spans import marks_in, shared_characters
from segspark.settings.files import name_key
from segspark.text.paragraphs import paragraph_spans
from segspark.text.words import tokenize, words
from segspark.topics.guided.classes import items_of

TOP_WORDS = 10
# Figure 3 needs sets of documents and not counts, so it runs on at most this many.
_MAPPED_DOCUMENTS = 50_000
_MOST_CLASSES = 5000
_NO_MATCH = "no id of the truth is in the result; give the same input and --id-col as the run had"
_ALL_LABELLED = "every document of the truth was labelled for the fit, so none is left; drop --exclude-labelled"
_SHOWN_IDS = 5
_VALUES = {
    "memberships": ["topic"],
    "passages": ["start", "end", "topic"],
    "segments": ["start"],
    "ids": ["scored", "length"],
}

# The result's rows by table and id.
_Found = Mapping[str, Mapping[str, list[dict]]]


@dataclass(frozen=True)
class Unmatched:
    """The documents that are not scored: for each cause, how many, and the first few `ids`."""

    counts: dict[str, int]
    ids: dict[str, list[str]]

    @classmethod
    def of(cls, **ids: set[str]) -> "Unmatched":
        return cls({why: len(x) for why, x in ids.items()}, {why: sorted(x)[:_SHOWN_IDS] for why, x in ids.items()})

    def __add__(self, other: "Unmatched") -> "Unmatched":
        return Unmatched(
            {why: count + other.counts[why] for why, count in self.counts.items()},
            {why: sorted(ids + other.ids[why])[:_SHOWN_IDS] for why, ids in self.ids.items()},
        )

    def record(self) -> dict[str, Any]:
        told = {why: {"documents": count, "such_as": self.ids[why]} for why, count in self.counts.items() if count}
        return {"not_scored": told} if told else {}


def labelled_column(run: Mapping[str, Any]) -> str:
    if run["command"] != "cluster" or not (column := run["settings"].get("labels_col")):
        raise SettingsError(
            "this result is no fit with --labels-col, so no document was labelled for it; drop --exclude-labelled"
        )
    return column


def guided_names(topics: pa.Table, run: Mapping[str, Any]) -> dict[int, list[str]]:
    """Each guided topic's label, and the name that it was guided by."""
    given = {topic["topic"]: topic["name"] for topic in run.get("guided", ())}
    rows = (row for row in topics.to_pylist() if row["guided"])
    return {row["topic"]: [row["label"], given.get(row["topic"], row["label"])] for row in rows}


def rounded(score: Any) -> Any:
    if isinstance(score, dict):
        return {name: rounded(value) for name, value in score.items()}
    return score if isinstance(score, int | list) else round(float(score), 4)


def topic_scores(
    truth: Blocks[Tables], found: Blocks[Tables], column: str, guided: Mapping[int, Sequence[str]]
) -> dict[str, Any]:
    """`truth` has blocks of a "truth" table with `column`, and `found` blocks of "memberships" and of `scored_ids`.

    `guided` has the names that each guided topic goes by.
    """
    counts, sample, unmatched = _by_document(truth, found, partial(_count_overlap, column)).total(add_each)
    overlap, classes, topics = _overlap_of(counts, unmatched, column, "--labels-col")
    scores: dict[str, Any] = measures.all_scores(overlap)
    scores |= {"documents": overlap.n, "classes": len(classes), "topics": len(topics)}
    scores |= {"topics_per_document": overlap.clusters.sum() / overlap.n}
    scores["trivial"] = measures.all_scores(measures.trivial(overlap))
    scores |= unmatched.record()
    if guided:
        scores["named"] = _named_scores(overlap, classes, topics, guided)
    if len(topics) > len(classes):
        true, ours = (_indicator(items.to_pylist()) for items in sample.columns)
        scores["mapped"] = measures.paper_scores(measures.Overlap.of(true, measures.super_clusters(true, ours)))
    return scores


def span_scores(
    truth: Blocks[Tables], found: Blocks[Tables], column: str, guided: Mapping[int, Sequence[str]]
) -> dict[str, Any]:
    """As `topic_scores`, but over characters: `column` has marked spans, and `found` has "passages"."""
    counts, unmatched = _by_document(truth, found, partial(_count_characters, column)).total(add_each)
    overlap, classes, topics = _overlap_of(counts, unmatched, column, "--spans-col")
    scores: dict[str, Any] = measures.matched_scores(overlap)
    scores |= {"characters": overlap.n, "classes": len(classes), "topics": len(topics)} | unmatched.record()
    return scores | ({"named": _named_scores(overlap, classes, topics, guided)} if guided else {})


def _overlap_of(
    counts: Counter, unmatched: Unmatched, column: str, flag: str
) -> tuple[measures.Overlap, list[str], list[int]]:
    """With its classes and topics, from counts by (class, topic), where None stands for any."""
    if not counts:
        raise InputError(_ALL_LABELLED if unmatched.counts["labelled"] else _NO_MATCH)
    classes = sorted(label for label, topic in counts if label is not None and topic is None)
    topics = sorted(topic for label, topic in counts if label is None and topic is not None)
    if not classes:
        raise InputError(f"no document of the truth has a label in '{column}'; name the column with {flag}")
    if not topics:
        raise InputError("no document of the truth has a topic in the result, so there is nothing to score")
    # Products of counts of characters would overflow as integers.
    table = np.array([[counts[label, topic] for topic in (None, *topics)] for label in (None, *classes)], float)
    return measures.Overlap(int(table[0, 0]), table[1:, 0], table[0, 1:], table[1:, 1:]), classes, topics


def scored_ids(block: Tables, labelled: str | None) -> Tables:
    """Of a block of "documents": each id, its length, and whether it is scored: not if it has a label in `labelled`."""
    documents = block["documents"]
    scored = (
        [items_of(cell) is None for cell in documents[labelled].to_pylist()] if labelled else [True] * len(documents)
    )
    columns = [documents["doc_id"], pa.array(scored, pa.bool_()), pc.utf8_length(documents["text"])]
    return {"ids": pa.table(columns, ["doc_id", "scored", "length"])}


def _named_scores(
    overlap: measures.Overlap, classes: list[str], topics: list[int], guided: Mapping[int, Sequence[str]]
) -> dict[str, Any]:
    """Each guided topic against the class of its name, with no matching after the fact."""
    row, column = {name_key(name): i for i, name in enumerate(classes)}, {topic: j for j, topic in enumerate(topics)}
    tables, each, nameless = overlap.pair_scores(), {}, []
    for topic, names in guided.items():
        if (i := next((row[key] for key in map(name_key, names) if key in row), None)) is None:
            nameless.append(names[0])
        else:
            j = column.get(topic)
            each[classes[i]] = {"topic": topic} | {name: 0.0 if j is None else x[i, j] for name, x in tables.items()}
    means = {name: np.mean([scores[name] for scores in each.values()]) for name in tables} if each else {}
    return means | {"topics": each, "without_class": nameless}


def segment_scores(truth: Blocks[Tables], found: Blocks[Tables], column: str) -> dict[str, Any]:
    """`truth` has the text too, and `found` has blocks of "segments"."""
    total = _by_document(truth, found, partial(_count_boundaries, column)).fold(np.add)
    if total is None:
        raise InputError(_NO_MATCH)
    return boundary_scores(total)


def word_scores(documents: Blocks[Tables], topics: pa.Table) -> dict[str, float]:
    """Coherence within the collection's own paragraphs, and diversity, of each topic's first words."""
    top = [list(dict.fromkeys(words(" ".join(terms))))[:TOP_WORDS] for terms in topics["terms"].to_pylist()]
    texts, together = documents.map(partial(_count_together, top)).total(add_each)
    coherence = [npmi(table[: len(items), : len(items)], texts) for table, items in zip(together, top, strict=True)]
    return {"npmi": float(np.mean(coherence)), "diversity": diversity(top)}


def _by_document(truth: Blocks[Tables], found: Blocks[Tables], count: Callable[..., Iterator[Any]]) -> Blocks[Any]:
    """`count(truth rows, result rows by table and id)` for each bucket of ids."""

    def narrow(block: Tables) -> Tables:
        return {name: table.select(["doc_id", *_VALUES[name]]) for name, table in block.items()}

    def meet(tables: Tables) -> Iterator[Any]:
        ours = defaultdict[str, defaultdict[str, list]](lambda: defaultdict(list))
        for name in tables.keys() - {"truth"}:
            for row in tables[name].to_pylist():
                ours[name][row["doc_id"]].append(row)
        return count(tables["truth"].to_pylist() if "truth" in tables else [], ours)

    return cogrouped(truth.union(found.map(narrow))).pipe(lambda buckets: chain.from_iterable(map(meet, buckets)))


def _scored(rows: list[dict], ours: _Found) -> tuple[list[dict], Unmatched]:
    """The rows of the truth that are scored, and the ids that are not."""
    scored = {doc_id: all(row["scored"] for row in own) for doc_id, own in ours["ids"].items()}
    ids = {row["doc_id"] for row in rows}
    labelled = {doc_id for doc_id in ids if scored.get(doc_id) is False}
    unmatched = Unmatched.of(only_in_truth=ids - scored.keys(), only_in_result=scored.keys() - ids, labelled=labelled)
    return [row for row in rows if scored.get(row["doc_id"])], unmatched


def _count_overlap(column: str, rows: list[dict], ours: _Found) -> Iterator[tuple[Counter, Sample, Unmatched]]:
    """Documents by (class, topic), where None stands for any."""
    truth, unmatched = _scored(rows, ours)
    labels = [items_of(row[column]) or [] for row in truth]
    topics = [sorted({member["topic"] for member in ours["memberships"][row["doc_id"]]}) for row in truth]
    if len({label for items in labels for label in items}) > _MOST_CLASSES:
        raise InputError(f"'{column}' has over {_MOST_CLASSES:,} different labels; name another with --labels-col")
    pairs = (product((None, *items), (None, *ours)) for items, ours in zip(labels, topics, strict=True))
    keys = hash_strings(pa.array([row["doc_id"] for row in truth], pa.string()))
    lists = pa.array(labels, pa.list_(pa.string())), pa.array(topics, pa.list_(pa.int32()))
    yield (
        Counter(pair for items in pairs for pair in items),
        Sample.of(keys, np.ones(len(keys)), _MAPPED_DOCUMENTS, *lists),
        unmatched,
    )


def _count_characters(column: str, rows: list[dict], ours: _Found) -> Iterator[tuple[Counter, Unmatched]]:
    """A document with a blank cell was not marked. One with an empty list was, and has none of the classes."""
    truth, unmatched = _scored([row for row in rows if row[column]], ours)
    counts, classes = Counter[tuple](), set[str]()
    for row in truth:
        length, passages = ours["ids"][row["doc_id"]][0]["length"], ours["passages"][row["doc_id"]]
        true = marks_in(row[column], length, f"'{column}' of '{row['doc_id']}'")
        classes.update(label for _, _, label in true)
        if len(classes) > _MOST_CLASSES:
            raise InputError(f"'{column}' has over {_MOST_CLASSES:,} different labels; name another with --spans-col")
        found = [(each["start"], each["end"], each["topic"]) for each in passages if each["topic"] is not None]
        counts.update(shared_characters(true, found, length))
    yield counts, unmatched


def _count_boundaries(column: str, truth: list[dict], ours: _Found) -> Iterator[Array]:
    found = ours["segments"]
    for row in truth:
        lines = items_of(row[column]) or []
        if row[column] is None or not all(line.isdecimal() for line in lines):
            raise InputError(f"'{column}' of '{row['doc_id']}' is no list of line numbers; check --boundaries-col")
        if row["doc_id"] in found:
            starts = [segment["start"] for segment in found[row["doc_id"]]]
            yield boundary_counts(row["text"], [int(line) for line in lines], starts)


def _count_together(top: list[list[str]], block: Tables) -> tuple[int, Array]:
    texts = block["documents"]["text"].to_pylist()
    tokens = tokenize(text[start:end] for text in texts for start, end in paragraph_spans(text))
    present_in = tokens.counts().sign().tocsc()
    together = np.zeros((len(top), TOP_WORDS, TOP_WORDS), np.int64)
    listed = pa.array([word for items in top for word in (*items, *[""] * (TOP_WORDS - len(items)))], pa.string())
    columns = places_in(listed, tokens.lexicon).reshape(len(top), TOP_WORDS)
    for table, items in zip(together, columns, strict=True):
        present = present_in[:, items[items >= 0]]
        table[np.ix_(items >= 0, items >= 0)] = (present.T @ present).toarray()
    return present_in.shape[0], together


def _indicator(sets: Sequence[Sequence[Any]]) -> Array:
    column = {value: j for j, value in enumerate(sorted({value for items in sets for value in items}))}
    matrix = np.zeros((len(sets), len(column)), bool)
    for row, items in zip(matrix, sets, strict=True):
        row[[column[value] for value in items]] = True
    return matrix
