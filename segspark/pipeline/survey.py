"""The first pass: parse every document, and learn the collection's words, language and repeated text."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from operator import add

import numpy as np
import pyarrow as pa

from segspark.blocks.arrays import owners
from segspark.blocks.documents import REJECTED, Documents
from segspark.blocks.protocol import Blocks
from segspark.blocks.segments import Parsed
from segspark.blocks.strings import bucket_of
from segspark.blocks.tally import Tallies, Tally, top_by_key
from segspark.errors import InputError
from segspark.model import Cutter
from segspark.pipeline.intake import Intake
from segspark.pipeline.parse import parse
from segspark.settings.clustering import Clustering
from segspark.text.language import COMMON_WORDS, NONE, detect, language_code, stemmer, stop_words
from segspark.text.repeats import Repeats
from segspark.text.words import words
from segspark.vectors.vocabulary import Vocabulary

# A paragraph is a repeat if this many documents hold it, and this share of them.
_REPEAT_DOCUMENTS = 5
_REPEAT_SHARE = 0.002
_MOST_REPEATS = 200_000
_BUCKET_BYTES = 64 << 20


@dataclass(frozen=True)
class Survey:
    """`documents` has no id twice, and `parsed` is kept."""

    documents: Blocks[Documents]
    parsed: Blocks[tuple[Parsed, Intake]]
    intake: Intake
    tallies: Tallies

    @property
    def lacks_paragraphs(self) -> bool:
        """Whether most words are in text that has to be segmented."""
        words = self.tallies["layout"].to_dict()
        return words["unbroken"] > words["paragraphs"]


def survey(documents: Blocks[Documents], settings: Clustering, strict: bool) -> Survey:
    found = _survey(documents, settings)
    twice = found.tallies["ids"].keys.to_pylist() if found.tallies else []
    if not twice:
        return found
    if strict:
        raise InputError(f"the id '{twice[0]}' occurs more than once; mend it, or name another column with --id-col")
    found.parsed.release()
    buckets = max(documents.engine.partitions, found.intake.text_bytes // _BUCKET_BYTES + 1)
    by_id = documents.pipe(partial(_scatter, buckets=buckets)).exchange(buckets)
    distinct = _survey(by_id.pipe(_first_of_each_id).keep(), settings)
    documents.release()
    return distinct


def _survey(documents: Blocks[Documents], settings: Clustering) -> Survey:
    parsed = documents.map(lambda block: (parse(block, settings), Intake.of(block))).keep()
    wanted = {"words": (settings.vocabulary, 1), "prints": (_MOST_REPEATS, _REPEAT_DOCUMENTS), "ids": (1, 2)}
    wanted["layout"] = (2, 0)
    tallies, intake = top_by_key(parsed.map(lambda pair: (_tallies(pair[0]), pair[1])), wanted, add)
    return Survey(documents, parsed, intake or Intake(), tallies)


def _tallies(parsed: Parsed) -> Tallies:
    spans, counts = parsed.spans, parsed.counts
    document = np.repeat(owners(spans.bounds)[parsed.paragraphs[:-1]], parsed.prints.shape[1])
    order = np.argsort(parsed.prints.ravel(), kind="stable")
    keys, document = parsed.prints.ravel()[order], document[order]
    keys = keys[(keys != 0) & ((keys != np.roll(keys, 1)) | (np.diff(document, prepend=-1) != 0))]
    unbroken = (np.diff(parsed.paragraphs) > 1)[owners(parsed.paragraphs)]
    return {
        "words": Tally(parsed.lexicon, np.bincount(counts.indices, counts.data, counts.shape[1]).astype(np.int64)),
        "prints": Tally(pa.array(keys), np.ones(len(keys), np.int64)),
        "layout": Tally(pa.array(["paragraphs", "unbroken"]), np.bincount(unbroken, spans.words, 2).astype(np.int64)),
        "ids": Tally(spans.ids, np.ones(len(spans.ids), np.int64)),
    }


def learn_cutter(found: Survey, settings: Clustering) -> Cutter:
    common, language = found.tallies["words"], language_code(settings.language)
    if language == "auto":
        language = detect(common.top(COMMON_WORDS).to_dict())
    added, spared = (set(words(" ".join(listed))) for listed in (settings.stop_words, settings.keep_words))
    stem = stemmer(NONE if settings.stemmer == "none" else language, porter=settings.stemmer == "porter")
    vocabulary = Vocabulary.of(common.keys.to_pylist(), (stop_words(language) | added) - spared, stem)
    if len(vocabulary) == 0:
        raise InputError(
            "no document has a usable word, only numbers, single letters and stop words; "
            "check --text-col, or try --language none"
        )
    prints = found.tallies["prints"].top(_MOST_REPEATS, int(np.ceil(_REPEAT_SHARE * found.intake.documents)))
    keys = prints.keys.to_numpy()
    return Cutter(settings, language, vocabulary, Repeats(np.sort(keys), prints.counts[np.argsort(keys)]))


def _scatter(blocks: Iterator[Documents], buckets: int) -> Iterator[tuple[int, Documents]]:
    for block in blocks:
        bucket = bucket_of(block.table["doc_id"].combine_chunks(), buckets)
        for number in np.unique(bucket):
            yield int(number), Documents(block.table.filter(bucket == number), REJECTED.empty_table())
        yield 0, Documents(block.table.schema.empty_table(), block.rejected)


def _first_of_each_id(blocks: Iterator[Documents]) -> Iterator[Documents]:
    held = list(blocks)
    if not held:
        return
    whole = Documents.joined(held)
    table = whole.table.sort_by([(name, "ascending") for name in ("doc_id", "source", "line", "text", "title", "time")])
    later = np.diff(table["doc_id"].combine_chunks().dictionary_encode().indices.to_numpy(), prepend=-1) == 0
    reasons = ["duplicate id: an earlier record has this id"] * int(later.sum())
    yield from Documents(table, whole.rejected).rejecting(later, reasons).bounded()
