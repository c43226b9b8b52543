"""Where a job runs, and what it may do to its output. None of these changes the topics."""

from dataclasses import dataclass

from segspark.errors import SettingsError
from segspark.settings.fields import Settings, setting


@dataclass(frozen=True)
class Running(Settings):
    engine: str = setting("auto", "local runs in this process, with no JVM", choices=("auto", "local", "spark"))
    master: str | None = setting(None, "Spark master URL, such as local[4] or spark://host:7077")
    remote: str | None = setting(None, "Spark Connect URL, such as sc://host:15002")
    partitions: int | None = setting(None, "number of partitions (default: by cores and input size)", low=1)
    scratch: str | None = setting(None, "shared folder for intermediate data, where Spark Connect refuses to cache")
    max_rejected: float = setting(1.0, "fail if a larger share of the records is rejected", low=0, high=1)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.master and self.remote:
            raise SettingsError("settings 'master' and 'remote' both name a cluster; drop one")
        if self.engine == "local" and (self.master or self.remote):
            raise SettingsError("engine 'local' runs without Spark; drop it, or drop 'master' and 'remote'")


@dataclass(frozen=True)
class Writing(Settings):
    overwrite: bool = setting(False, "replace an earlier result")
    export: str | None = setting(None, "also write each table as one file of this format", choices=("csv", "jsonl"))
    tables: str | None = setting(None, "also write catalog tables, named by this prefix, such as main.topics.news_")
