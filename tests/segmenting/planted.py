"""Synthetic documents whose boundaries are known."""

import numpy as np
import pyarrow as pa

from segspark.blocks.arrays import Csr, offsets
from segspark.blocks.documents import DOCUMENTS, REJECTED, Documents

TOPIC_TERMS = 15


def planted_counts(sizes, seed=0, topics=None, words=8):
    """Counts for segments of the given sizes, each with its topic's own terms, and the true cuts."""
    topics = np.arange(len(sizes)) if topics is None else np.asarray(topics)
    topic = np.repeat(topics, sizes)
    terms = topic[:, None] * TOPIC_TERMS + np.random.default_rng(seed).integers(0, TOPIC_TERMS, (len(topic), words))
    cells = np.ones(terms.size, np.int32), (np.repeat(np.arange(len(topic)), words), terms.ravel())
    return Csr(cells, shape=(len(topic), (topics.max() + 1) * TOPIC_TERMS)), offsets(sizes)[1:-1].tolist()


def planted_basis(terms, seed=0):
    """Word vectors that are near for the terms of one topic."""
    basis = np.eye(terms // TOPIC_TERMS).repeat(TOPIC_TERMS, axis=0)
    return (basis + np.random.default_rng(seed).normal(0, 0.1, basis.shape)).astype(np.float32)


def planted_text(sizes, seed=0, topics=None, between=" "):
    """English-looking text, and the spans of its segments."""
    counts, cuts = planted_counts(sizes, seed, topics)
    sentences = ["The " + " and ".join(f"w{term}x" for term in np.repeat(r.indices, r.data)) + "." for r in counts]
    parts = [" ".join(sentences[a:b]) for a, b in zip([0, *cuts], [*cuts, len(sentences)], strict=True)]
    starts = offsets([len(part) + len(between) for part in parts]).tolist()
    return between.join(parts), [(start, start + len(part)) for start, part in zip(starts, parts, strict=False)]


def block(texts, **columns):
    """A block of documents from a dict of texts by id."""
    rows = [{"doc_id": name, "text": text, "source": "test", "line": 1} for name, text in texts.items()]
    table = pa.Table.from_pylist(rows, DOCUMENTS)
    for name, values in columns.items():
        table = table.append_column(name, pa.array(values, pa.string()))
    return Documents(table, REJECTED.empty_table())
