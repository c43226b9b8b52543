"""What the joined blocks add up to: the topics' sizes, terms and best passages, and the model's fit."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from segspark.blocks.arrays import Array, Csr, offsets, owners, ranges, snap
from segspark.kmeans.points import one_hot
from segspark.model import Fit
from segspark.pipeline.join import Joined
from segspark.vectors.unit import WEIGHT_BITS, scale_rows, with_values

# Labels come from the commonest terms, which keeps topics x terms bounded.
LABEL_TERMS = 30_000
_CANDIDATES = 6000
_MOST_A_TOPIC = 60
_LEAST_A_TOPIC = 8
_FULL_WORDS = 60
_SCORE_SCALE = 10_000


@dataclass(frozen=True)
class Totals:
    """For each topic: its member `documents`, its `passages` and their `words`. Then `counts` for the run."""

    documents: Array
    passages: Array
    words: Array
    counts: dict[str, int]

    @classmethod
    def of(cls, joined: Joined) -> "Totals":
        segments, k = joined.sets.segments, joined.shares.shape[1]
        counts = {
            "documents_without_topic": (np.diff(joined.shares.indptr) == 0).sum(),
            "segments": len(segments.repeats),
            "repeated_segments": (segments.repeats > 1).sum(),
            "segments_without_topic": len(segments.repeats) - len(np.unique(joined.segment)),
            "segment_sets": joined.sets.members.shape[0],
            "memberships": joined.shares.nnz,
            "words": segments.spans.words.sum(),
            "unknown_words": segments.unknown,
            "score": np.rint(joined.score * _SCORE_SCALE).sum(),
        }
        return cls(
            np.bincount(joined.shares.indices, minlength=k),
            np.bincount(joined.leaf, minlength=k),
            np.bincount(joined.leaf, segments.spans.words[joined.segment], k),
            {name: int(count) for name, count in counts.items()},
        )

    @classmethod
    def empty(cls, k: int) -> "Totals":
        return cls(np.zeros(k, np.int64), np.zeros(k, np.int64), np.zeros(k), {})

    def __add__(self, other: "Totals") -> "Totals":
        counts = {name: self.counts.get(name, 0) + count for name, count in other.counts.items()}
        return Totals(
            self.documents + other.documents, self.passages + other.passages, self.words + other.words, counts
        )

    def shares(self) -> Array:
        return self.words / max(self.words.sum(), 1)

    def fit(self) -> Fit:
        score, unknown, words = (self.counts.get(name, 0) for name in ("score", "unknown_words", "words"))
        return Fit(round(score / _SCORE_SCALE / max(int(self.passages.sum()), 1), 4), round(unknown / max(words, 1), 4))

    def facts(self) -> dict[str, int]:
        return {name: count for name, count in self.counts.items() if name != "score"}


@dataclass(frozen=True)
class Summary:
    """`holding` is (topics, terms): the passages with each term. `best` has each topic's best passages, in order."""

    totals: Totals
    holding: Csr
    best: pa.Table

    @classmethod
    def of(cls, joined: Joined) -> "Summary":
        segments, k = joined.sets.segments, joined.shares.shape[1]
        spans, row = segments.spans, joined.segment
        fresh, counts = snap(1 / segments.repeats[row], WEIGHT_BITS), segments.counts[:, :LABEL_TERMS]
        holding = scale_rows(one_hot(joined.leaf, k), fresh).T.tocsr() @ with_values(counts, np.ones(counts.nnz))[row]
        document = owners(spans.bounds)[row]
        merit = joined.score * np.minimum(spans.words[row] / _FULL_WORDS, 1) ** 0.5 - (fresh < 1)
        # One passage for each topic of each document, so that examples come from different documents.
        order = np.lexsort((-merit, joined.leaf, document))
        order = order[np.diff(document[order] * k + joined.leaf[order], prepend=-1) != 0]
        columns = {"leaf": joined.leaf, "merit": merit, "key": spans.keys[document], "doc_id": spans.ids.take(document)}
        best = pa.table(columns | {"start": spans.starts[row], "end": spans.ends[row]}).take(order)
        return cls(Totals.of(joined), holding, _best(best, k))

    def __add__(self, other: "Summary") -> "Summary":
        best = _best(pa.concat_tables([self.best, other.best]), self.holding.shape[0])
        return Summary(self.totals + other.totals, self.holding + other.holding, best)


def _best(passages: pa.Table, k: int) -> pa.Table:
    order = [("leaf", "ascending"), ("merit", "descending"), ("key", "ascending"), ("doc_id", "ascending")]
    passages = passages.sort_by(order)
    sizes = np.bincount(passages["leaf"].to_numpy(), minlength=k)
    limit = min(max(_CANDIDATES // k, _LEAST_A_TOPIC), _MOST_A_TOPIC)
    return passages.take(ranges(offsets(sizes)[:-1], np.minimum(sizes, limit)))
