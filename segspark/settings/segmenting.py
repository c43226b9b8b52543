"""How a document is cut into segments."""

from dataclasses import dataclass

from segspark.errors import SettingsError
from segspark.settings.analysis import Analysis
from segspark.settings.fields import setting

METHODS = ("auto", "c99", "cwm", "texttiling", "optimal-words", "optimal-lsa", "even", "random", "all", "none")


@dataclass(frozen=True)
class Segmenting(Analysis):
    method: str = setting("auto", "how to find the boundaries between segments", choices=METHODS)
    segments: int | None = setting(None, "number of segments in each document (default: the method decides)", low=1)
    segments_col: str | None = setting(None, "column that holds each document's number of segments")
    rank: bool = setting(True, "c99, cwm and optimal-lsa: replace each similarity by its local rank")
    stem: bool | None = setting(None, "stem words before segmenting (default: yes, unless the method uses LSA)")
    stopping: str = setting(
        "auto",
        "c99 and cwm: the rule that decides the number of segments (auto: penalty for ranked LSA, else gradient)",
        choices=("auto", "gradient", "penalty"),
    )
    lsa_corpus: str | None = setting(None, "documents to fit the segmenter's LSA space on (default: the input)")
    lsa_dimensions: int = setting(500, "dimensions of the segmenter's LSA space", low=1)
    lsa_unit: str = setting(
        "paragraphs", "the texts that the segmenter's LSA space is fitted on", choices=("paragraphs", "sentences")
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.segments is not None and self.segments_col is not None:
            raise SettingsError("settings 'segments' and 'segments_col' both give the number of segments; drop one")
