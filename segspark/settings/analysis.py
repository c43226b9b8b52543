"""How text becomes sentences and terms; shared by every job."""

from dataclasses import dataclass

from segspark.settings.fields import Settings, setting


@dataclass(frozen=True)
class Analysis(Settings):
    language: str = setting("auto", "language of the stop words and the stemmer: a name, an ISO code, none or auto")
    sentences: str = setting(
        "auto", "lines: each line is one sentence, and there are no paragraphs", choices=("auto", "lines")
    )
    seed: int = setting(1, "seed of every random choice", low=0, high=2**32 - 1)
