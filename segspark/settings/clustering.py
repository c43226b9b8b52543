"""The method of the `cluster` job."""

from dataclasses import dataclass

from segspark.errors import SettingsError
from segspark.settings.analysis import Analysis
from segspark.settings.fields import setting

SEGMENTERS = ("auto", "paragraphs", "c99", "cwm", "texttiling", "optimal-words", "optimal-lsa")
ALGORITHMS = ("sk-means", "osk-means", "fsk-means")
WEIGHTINGS = ("spread", "stf-idf", "stf-issf", "stf-isf")


@dataclass(frozen=True)
class Clustering(Analysis):
    k: int | str = setting("auto", "number of topics", choices=("auto",), low=1, high=10_000)

    segmenter: str = setting(
        "auto",
        "auto: paragraphs, and text without them is segmented; paragraphs: nothing else; or a method for all text",
        choices=SEGMENTERS,
    )
    shared_topics: bool = setting(True, "cut text without paragraphs by topics that its documents share, if any")
    min_words: int = setting(12, "a paragraph with fewer words joins a neighbour", low=1)
    boilerplate: bool = setting(True, "discount paragraphs that recur, nearly unchanged, in many documents")
    stemmer: str = setting("snowball", "the stemmer; porter is for English", choices=("snowball", "porter", "none"))
    stop_words: tuple[str, ...] = setting((), "words to ignore besides the language's stop list, with commas between")
    keep_words: tuple[str, ...] = setting((), "words to take off the language's stop list, with commas between")
    vocabulary: int = setting(100_000, "the most words to keep; the commonest stay", low=2, high=1_000_000)

    unit: str = setting(
        "segment-set", "what is clustered; document is the paper's baseline", choices=("segment-set", "document")
    )
    algorithm: str = setting("sk-means", "groups a document's segments, or whole documents", choices=ALGORITHMS)
    tolerance: float = setting(0.8, "OSk-Means' t: join each cluster within this ratio of the best", low=0, high=1)
    fuzzifier: float = setting(4.0, "FSk-Means' f: a larger one gives less overlap", low=1, high=100)
    sets: int | str = setting(
        "auto", "segment-sets in each document (auto: the square root of its segments)", choices=("auto",), low=1
    )
    min_sets: int = setting(
        4, "the fewest segment-sets that auto gives a document with that many segments", low=1, high=100
    )
    sets_col: str | None = setting(None, "column with each document's number of segment-sets, or a list that long")

    weighting: str = setting("spread", "weight of a term in a segment-set", choices=WEIGHTINGS)
    dimensions: int | str = setting(
        "auto", "dimensions of the LSA space, or 0 to cluster term vectors", choices=("auto",), low=0, high=500
    )
    split: str = setting(
        "distinct", "bisect the largest cluster, or the largest with distinct halves", choices=("distinct", "largest")
    )
    trials: int = setting(10, "attempts at each bisection", low=1, high=100)
    refine: bool = setting(True, "after bisecting, let segment-sets move among all topics")
    mapping: str = setting(
        "graded",
        "graded: a segment is shared among its nearest topics; any: any segment-set makes its document a member",
        choices=("graded", "any"),
    )
    min_share: float = setting(0.1, "graded mapping: the least share that makes a member", low=0, high=1)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.sets != "auto" and self.sets_col is not None:
            raise SettingsError("settings 'sets' and 'sets_col' both give the number of segment-sets; drop one")
