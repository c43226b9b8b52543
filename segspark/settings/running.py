"""The settings of a run that change no topic: where it works, and what it may write."""

from dataclasses import dataclass

from segspark.errors import SettingsError
from segspark.settings.fields import Settings, setting

# The documents of a full report. The browser holds a line for each.
MOST_REPORTED = 250_000


@dataclass(frozen=True)
class Running(Settings):
    """Where the work is done. None of these changes the topics."""

    engine: str = setting("auto", "local runs on this machine, with no JVM", choices=("auto", "local", "spark"))
    master: str | None = setting(None, "Spark master URL, such as local[4] or spark://host:7077")
    remote: str | None = setting(None, "Spark Connect URL, such as sc://host:15002")
    cores: int | None = setting(
        None, "cores to use without Spark (default: all, or fewer for a small input)", low=1, high=1024
    )
    partitions: int | None = setting(None, "number of partitions (default: by cores and input size)", low=1)
    scratch: str | None = setting(None, "shared folder for intermediate data, where Spark Connect refuses to cache")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.master and self.remote:
            raise SettingsError("settings 'master' and 'remote' both name a cluster; drop one")
        if self.engine == "local" and (self.master or self.remote):
            raise SettingsError("engine 'local' runs without Spark; drop it, or drop 'master' and 'remote'")


@dataclass(frozen=True)
class Writing(Settings):
    """What a run may do to its output."""

    overwrite: bool = setting(False, "replace an earlier result")
    export: str | None = setting(
        None, "also write each table as one file, or all as one workbook", choices=("csv", "jsonl", "xlsx")
    )
    tables: str | None = setting(None, "also write catalog tables, named by this prefix, such as main.topics.news_")
    force: bool = setting(False, "replace what is there even if batches, documents or named topics are lost")
