"""The bounded samples that guided topics learn from: one of documents, and one of runs of sentences.

A text's chance of being drawn rises with the rarity of its seeds and its classes, and its weight falls to match. So a
rare subject is in the sample, and is still rare there.
"""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from segspark.blocks.arrays import Array, Csr, mix, owners, places, reduce_runs, run_bounds
from segspark.blocks.matrices import inverse, one_hot, runs_as_rows, sparse, sum_rows
from segspark.blocks.neighbours import window
from segspark.blocks.protocol import Blocks, add_each
from segspark.blocks.sample import Sample
from segspark.blocks.strings import hash_strings
from segspark.segmentation.segments import Segments
from segspark.space.vectors import Space
from segspark.topics.guided.classes import label_matrix
from segspark.topics.guided.classifier import is_empty, part_bounds

_SAMPLE_VALUES = 3_000_000
_SAMPLE_ROWS = 50_000
_SAMPLE_SENTENCES = 30_000
# With many topics there are fewer sentences, so that there are at most so many scores.
_SAMPLE_SCORES = 10_000_000
_KEY_BITS = 52
# Sentences are drawn in runs of this many, so that they have their neighbours.
_RUN = 32


@dataclass(frozen=True)
class Texts:
    """Sampled documents or sentences.

    counts: (texts, terms). hits: (texts, seeds). weights: (texts,), how many texts of the collection each stands for.
    words: (texts,), their lengths.
    """

    counts: Csr
    hits: Csr
    weights: Array
    words: Array


@dataclass(frozen=True)
class SampledDocuments(Texts):
    """labels: (texts, topics) booleans. checked: (texts,), whether the user has labelled each, even if with none."""

    labels: Array
    checked: Array


@dataclass(frozen=True)
class SampledSentences(Texts):
    """around: (texts, texts), each one's window of neighbours.

    language: (texts,), the number of each one's language. languages: the same as (languages, texts) ones.
    """

    around: Csr
    language: Array
    languages: Csr


def total_hits(segments: Blocks[Segments]) -> tuple[Array, Array, int]:
    """(seeds,) each: the number of hits, and that of the sentences with one. Then the number of all sentences."""

    def count(block: Segments) -> tuple[Array, Array, int]:
        assert block.sentences is not None
        hits = block.sentences.hits
        return np.bincount(hits.indices, hits.data, hits.shape[1]), hits.getnnz(axis=0), hits.shape[0]

    return segments.map(count).total(add_each)


def samples_of(
    segments: Blocks[Segments], names: list[str], seed_rarity: Array, class_rarity: Array, part_words: int, space: Space
) -> tuple[SampledDocuments, SampledSentences]:
    """A rarity is what a seed, or a class, adds to a text's priority of 1."""

    def draw(block: Segments) -> tuple[Sample, Sample]:
        documents = _draw_documents(block, names, seed_rarity, class_rarity, part_words)
        return documents, _draw_sentences(block, seed_rarity, len(names))

    documents, sentences = segments.map(draw).total(add_each)
    counts, hits, labels, checked, priority, duplicate_weights, lengths = documents.columns
    weights = np.maximum(duplicate_weights, 1e-6) / chances(priority, documents.ceiling)
    sampled = SampledDocuments(counts, hits, weights, lengths, labels.toarray(), checked)

    # Copies have the same keys, and count once.
    keys, first = np.unique(sentences.keys, return_index=True)
    counts, hits, links, words, priority = (column[first] for column in sentences.columns)
    weights = 1 / chances(priority, sentences.ceiling and sentences.ceiling // _RUN)
    around, language = window(links * (keys % np.uint64(_RUN) > 0)), space.languages_of(counts)
    languages = one_hot(language, space.languages).T.tocsr()
    return sampled, SampledSentences(counts, hits, weights, words, around, language, languages)


def _draw_documents(
    segments: Segments, names: list[str], seed_rarity: Array, class_rarity: Array, part_words: int
) -> Sample:
    pieces, sentences = segments.pieces, segments.sentences
    assert sentences is not None and pieces.labels is not None
    bounds = part_bounds(segments, sentences, part_words)
    document = owners(sentences.bounds)[bounds[:-1]]
    counts, hits = sum_rows(sentences.counts, bounds), sum_rows(sentences.hits, bounds)
    labels, checked = (
        sparse(label_matrix(pieces.labels, names))[document],
        np.asarray(pieces.labels.is_valid())[document],
    )
    priority = (
        1 + hits.sign() @ seed_rarity * inverse(np.diff(bounds)) + labels @ class_rarity + checked * class_rarity.mean()
    )
    # Copies may differ in their labels, and must then differ in their keys.
    spelled = hash_strings(pa.array(map(str, pieces.labels.to_pylist()), pa.string()))
    keys = mix(pieces.part_keys(np.searchsorted(bounds, sentences.bounds)) + spelled[document])
    weights = segments.duplicate_weights(runs_as_rows(np.append(sentences.segment[bounds[:-1]], len(pieces.words))))
    costs, used = np.maximum(np.diff(counts.indptr), _SAMPLE_VALUES // _SAMPLE_ROWS), ~is_empty(counts, hits)
    words = reduce_runs(np.add, sentences.words, bounds)
    columns = (column[used] for column in (counts, hits, labels, checked, priority, weights, words))
    return Sample.of(prioritised(keys, priority)[used], costs[used], _SAMPLE_VALUES, *columns)


def _draw_sentences(segments: Segments, seed_rarity: Array, topics: int) -> Sample:
    sentences = segments.sentences
    assert sentences is not None
    runs = run_bounds(places(sentences.bounds) // _RUN, sentences.bounds)
    priority = 1 + sum_rows(sentences.hits, runs).sign() @ seed_rarity / _RUN
    run_keys = prioritised(segments.pieces.part_keys(np.searchsorted(runs, sentences.bounds)), priority)
    keys = run_keys[owners(runs)] * np.uint64(_RUN) + places(runs).astype(np.uint64)
    rows = min(_SAMPLE_SENTENCES, _SAMPLE_SCORES // topics)
    costs = np.maximum(np.diff(sentences.counts.indptr), _SAMPLE_VALUES // rows)
    columns = sentences.counts, sentences.hits, sentences.links, sentences.words, priority[owners(runs)]
    return Sample.of(keys, costs, _SAMPLE_VALUES, *columns)


def prioritised(hashes: Array, priority: Array) -> Array:
    """The sample keeps the smallest keys, so a key that is divided by n is n times as likely to be kept."""
    return ((hashes >> np.uint64(64 - _KEY_BITS)) / priority).astype(np.uint64)


def chances(priority: Array, ceiling: int | None) -> Array:
    return np.minimum(priority * (ceiling or 2**_KEY_BITS) / 2**_KEY_BITS, 1)
