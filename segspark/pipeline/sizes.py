"""What the blocks of a run add up to: the size of each topic, and the counts of run.json."""

from dataclasses import dataclass

import numpy as np

from segspark.blocks.arrays import Array
from segspark.pipeline.members import Members
from segspark.pipeline.model import FitQuality

# Scores are added up as whole multiples of one part in this, which is exact in any order.
_SCORE_SCALE = 10_000


@dataclass(frozen=True)
class TopicSizes:
    """For each topic: its member `documents`, its `passages` and their `words`. Then `counts` for the run."""

    documents: Array
    passages: Array
    words: Array
    score: int
    counts: dict[str, int]

    @classmethod
    def of(cls, members: Members) -> "TopicSizes":
        segments, k = members.sets.segments, members.shares.shape[1]
        counts = {
            "documents_without_topic": (np.diff(members.shares.indptr) == 0).sum(),
            "segments": len(segments.repeats),
            "repeated_segments": (segments.repeats > 1).sum(),
            "segments_without_topic": len(segments.repeats) - len(np.unique(members.segment)),
            "segment_sets": members.sets.members.shape[0],
            "memberships": members.shares.nnz,
            "words": segments.pieces.words.sum(),
            "unknown_words": segments.unknown_words,
        }
        return cls(
            np.bincount(members.shares.indices, minlength=k),
            np.bincount(members.best, minlength=k),
            np.bincount(members.best, segments.pieces.words[members.segment], k),
            int(np.rint(members.score * _SCORE_SCALE).sum()),
            {name: int(count) for name, count in counts.items()},
        )

    @classmethod
    def empty(cls, k: int) -> "TopicSizes":
        return cls(np.zeros(k, np.int64), np.zeros(k, np.int64), np.zeros(k), 0, {})

    def __add__(self, other: "TopicSizes") -> "TopicSizes":
        return TopicSizes(
            self.documents + other.documents,
            self.passages + other.passages,
            self.words + other.words,
            self.score + other.score,
            {name: count + other.counts[name] for name, count in self.counts.items()},
        )

    def shares(self) -> Array:
        return self.words / max(self.words.sum(), 1)

    def quality(self) -> FitQuality:
        unknown = self.counts.get("unknown_words", 0) / max(self.counts.get("words", 0), 1)
        return FitQuality(round(self.score / _SCORE_SCALE / max(int(self.passages.sum()), 1), 4), round(unknown, 4))
