"""Which of the files that an input stands for hold documents, on any file system."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from itertools import compress, product

from segspark.errors import InputError
from segspark.files.folders import in_parallel
from segspark.files.layout import COMMIT, FILES, MANIFEST, RESULT_FILES, RUN

# Whether a folder has something that matches a relative glob.
Holds = Callable[[str, str], bool]

# In these, a log says which files count. The others hold deleted rows, or those of a write that failed.
_LOGS = {
    "_delta_log": "a Delta table",
    ".hoodie": "a Hudi table",
    "metadata/*.metadata.json": "an Iceberg table",
    "_spark_metadata": "the output of a stream",
}
_DATA = re.compile(r".*\.(parquet|orc|avro)|part-.*")
_IN_TRANSACTION = re.compile(
    r"(?P<folder>.*)/part-(?P<task>\d+)-tid-(?P<job>\d+)-(?:[0-9a-f-]{36}-(?P<attempt>\d+))?[^/]*"
)
_IN_RESULT = re.compile(rf"(.*?)/(?:{RESULT_FILES})")
# What operating systems, Office and Hadoop leave beside the data. Other names with a leading _ are documents.
# Spark is given this pattern too, so Java must read it alike.
HIDDEN = re.compile(
    r"(?s)^(?:\..*|~\$.*|__MACOSX|Thumbs\.db|desktop\.ini|.*_\$folder\$"
    r"|_(SUCCESS|segspark-.*|temporary|metadata|common_metadata|spark_metadata|started_\d+|committed_\w+))$"
)


def is_hidden(path: str) -> bool:
    """Whether a relative path, with slashes, is or lies in something that holds no documents."""
    return any(HIDDEN.fullmatch(name) for name in path.split("/") if name not in (".", ".."))


def screened(root: str, paths: Iterable[str], holds: Holds) -> list[str]:
    """Without what segspark wrote in or below `root`, or a job never committed. Refuses a table that has a log."""
    holds = cache(holds)
    kept = [path for path in paths if not (_is_ours(path, root.rstrip("/"), holds) or _is_uncommitted(path, holds))]
    _check_one_attempt(kept)
    folders = {folder for folder, _, name in (path.rpartition("/") for path in kept) if _DATA.fullmatch(name)}
    asked = list(product(sorted({above for folder in folders for above in _possible_tables(folder)}), _LOGS))
    for table, log in compress(asked, in_parallel(lambda pair: holds(*pair), asked)):
        raise InputError(
            f"'{table}' is {_LOGS[log]}, whose files may hold deleted rows; read it as table:NAME or a Spark frame"
        )
    return kept


def _is_ours(path: str, root: str, holds: Holds) -> bool:
    folder, _, name = path.rpartition("/")
    if name in FILES and holds(folder, MANIFEST) and holds(folder, "centroids.parquet"):
        return True
    found = _IN_RESULT.fullmatch(path)
    # An input inside a result, such as OUT/documents, is asked for by name.
    if not found or len(result := found[1]) < len(root):
        return False
    return holds(result, COMMIT) or (holds(result, RUN) and holds(result, "*/*part-00000-????????.parquet"))


def _is_uncommitted(path: str, holds: Holds) -> bool:
    """A job that fails on Databricks leaves its part files in place, with a mark that it started."""
    if not (found := _IN_TRANSACTION.fullmatch(path)):
        return False
    folder, job = found["folder"], found["job"]
    return holds(folder, f"_started_{job}") and not holds(folder, f"_committed_{job}")


def _check_one_attempt(paths: Iterable[str]) -> None:
    """On Databricks, what a failed attempt of a task wrote may lie beside the file of its retry."""
    attempts: dict[tuple[str, ...], str] = {}
    for found in filter(None, map(_IN_TRANSACTION.fullmatch, paths)):
        if attempts.setdefault(found.group("folder", "job", "task"), found["attempt"]) != found["attempt"]:
            raise InputError(
                f"'{found['folder']}' holds two attempts at part-{found['task']}, so rows would repeat; "
                "read it as a Spark frame"
            )


def _possible_tables(folder: str) -> Iterator[str]:
    """The folder and those above it, but for partitions such as year=2024."""
    while folder and not folder.endswith((":", "/")):
        above, _, name = folder.rpartition("/")
        if "=" not in name:
            yield folder
        folder = above
