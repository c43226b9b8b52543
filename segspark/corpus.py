"""The first pass over a collection: parse its documents, and count what the fit has to know before anything else."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from operator import add, itemgetter
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from segspark.blocks.arrays import Array, owners
from segspark.blocks.documents import Documents
from segspark.blocks.intake import RecordCounts, repeated_id, without_duplicate_ids
from segspark.blocks.protocol import Blocks
from segspark.blocks.strings import hash_strings, places_in
from segspark.blocks.tally import Tallies, Tally, top_by_key
from segspark.settings.files import MOST_GUIDED, name_key
from segspark.settings.method import Clustering, Segmenting
from segspark.text.boilerplate import MOST_REPEATS, REPEAT_DOCUMENTS
from segspark.text.parse import Parsed, parse
from segspark.text.terms import Terms
from segspark.topics.guided.classes import labels_in
from segspark.topics.guided.seeds import seed_phrases

# Words that start like a seed word are counted apart, as they may be its other forms.
_PREFIX = 4
_MOST_LIKE_SEEDS = 100_000


@dataclass(frozen=True)
class Corpus:
    """`parsed` rests on the `cache`. `tallies` has the largest counts of words, fingerprints, labels and more."""

    documents: Blocks[Documents]
    parsed: Blocks[Parsed]
    cache: Blocks[Any]
    records: RecordCounts
    tallies: Tallies

    @classmethod
    def read(
        cls,
        documents: Blocks[Documents],
        settings: Segmenting,
        *,
        paired: bool = False,
        with_sentences: bool = False,
        labels_col: str | None = None,
        within_col: str | None = None,
        seeds: Sequence[Sequence[str]] = (),
    ) -> "Corpus":
        """If `paired`, each block's documents are cached beside it, for `with_documents`."""

        def read_block(block: Documents) -> tuple[Parsed, RecordCounts, Documents | None]:
            parsed = parse(block, settings, with_sentences=with_sentences)
            pieces = replace(parsed.pieces, labels=labels_in(block, labels_col), groups=_groups_in(block, within_col))
            parsed = replace(parsed, pieces=pieces)
            return parsed, RecordCounts.of(block), block if paired else None

        cache = documents.map(read_block).keep()
        # For each tally, how many keys reach the driver, and the least count of one.
        bounds = {
            "words": (settings.vocabulary, 1),
            "like seeds": (_MOST_LIKE_SEEDS, 1),
            "fingerprints": (MOST_REPEATS, REPEAT_DOCUMENTS),
            "labels": (MOST_GUIDED + 1, 1),
            "layout": (2, 0),
            "ids": (1, 2),
        }
        prefixes = pa.array({word[:_PREFIX] for phrase in seeds for word in phrase}, pa.string())
        tallies, records = top_by_key(cache.map(lambda each: (_tallies(each[0], prefixes), each[1])), bounds, add)
        return cls(documents, cache.map(itemgetter(0)), cache, records or RecordCounts(), tallies)

    @classmethod
    def to_cluster(
        cls, documents: Blocks[Documents], settings: Clustering, strict: bool, with_sentences: bool
    ) -> "Corpus":
        """With distinct ids. They seldom repeat, so the pass only looks out for one that does, and then runs again."""
        read = partial(
            cls.read,
            settings=settings,
            with_sentences=with_sentences,
            labels_col=settings.labels_col,
            within_col=settings.within_col,
            seeds=seed_phrases(settings.seed_words),
        )
        corpus = read(documents.keep())
        if not corpus.tallies or not (twice := corpus.tallies["ids"].keys.to_pylist()):
            return corpus
        if strict:
            raise repeated_id(twice[0])
        corpus.cache.release()
        distinct = read(without_duplicate_ids(documents, corpus.records.text_bytes).keep())
        documents.release()
        return distinct

    def terms(self, settings: Segmenting, stop_list: str = "long", seeds: Sequence[Sequence[str]] = ()) -> Terms:
        return Terms.fit(self.tallies, self.records.documents, settings, stop_list, seeds)

    def with_documents(self) -> Blocks[tuple[Parsed, Documents]]:
        return self.cache.map(itemgetter(0, 2))

    @property
    def lacks_paragraphs(self) -> bool:
        """Whether most words are in text that the segmenter has to cut."""
        words = self.tallies["layout"].to_dict()
        return words["unbroken"] > words["paragraphs"]


def _groups_in(documents: Documents, column: str | None) -> Array | None:
    """The documents that lack a value make one group."""
    if column is None:
        return None
    column = next(name for name in documents.table.column_names if name.lower() == column.lower())
    values = documents.table[column].cast(pa.string()).fill_null("").to_pylist()
    return hash_strings(pa.array(map(name_key, values), pa.string()))


def _tallies(parsed: Parsed, seed_prefixes: pa.Array) -> Tallies:
    pieces, tokens = parsed.pieces, parsed.tokens
    assert pieces.labels is not None
    words, prefixes = Tally(tokens.lexicon, tokens.uses()), pc.utf8_slice_codeunits(tokens.lexicon, 0, _PREFIX)
    unbroken = (np.diff(parsed.stretches) > 1)[owners(parsed.stretches)]
    return {
        "words": words,
        "like seeds": words.take(np.flatnonzero(places_in(prefixes, seed_prefixes) >= 0)),
        "fingerprints": _once_each(_fingerprints(parsed)),
        "labels": _once_each(pieces.labels.flatten()),
        "layout": Tally(pa.array(["paragraphs", "unbroken"]), np.bincount(unbroken, pieces.words, 2).astype(np.int64)),
        "ids": _once_each(pieces.ids),
    }


def _fingerprints(parsed: Parsed) -> pa.Array:
    """Each one once for each document that has it."""
    order = np.argsort(parsed.fingerprints.ravel(), kind="stable")
    keys, document = (
        parsed.fingerprints.ravel()[order],
        parsed.pieces.documents()[order // parsed.fingerprints.shape[1]],
    )
    return pa.array(keys[(keys != 0) & ((keys != np.roll(keys, 1)) | (np.diff(document, prepend=-1) != 0))])


def _once_each(keys: pa.Array) -> Tally:
    return Tally(keys, np.ones(len(keys), np.int64))
