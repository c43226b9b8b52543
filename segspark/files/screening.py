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
_IN_TRANSACTION = re.compile(r"(.*)/part-\d+-tid-(\d+)-[^/]*")
_IN_RESULT = re.compile(rf"(.*?)/(?:{RESULT_FILES})")
# What operating systems, Office and Hadoop leave beside the data. Other names with a leading _ are documents.
_HIDDEN = re.compile(
    r"\..*|~\$.*|__MACOSX|Thumbs\.db|desktop\.ini|.*_\$folder\$"
    r"|_(SUCCESS|segspark-.*|temporary|metadata|common_metadata|spark_metadata|started_\d+|committed_\w+)",
    re.DOTALL,
)


def is_hidden(path: str) -> bool:
    """Whether a relative path, with slashes, is or lies in something that holds no documents."""
    return any(_HIDDEN.fullmatch(name) for name in path.split("/") if name not in (".", ".."))


def screened(root: str, paths: Iterable[str], holds: Holds) -> list[str]:
    """Without what segspark wrote in or below `root`, or a job never committed. Refuses a table that has a log."""
    holds = cache(holds)
    kept = [path for path in paths if not (_is_ours(path, root.rstrip("/"), holds) or _is_uncommitted(path, holds))]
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
    return holds(found[1], f"_started_{found[2]}") and not holds(found[1], f"_committed_{found[2]}")


def _possible_tables(folder: str) -> Iterator[str]:
    """The folder and those above it, but for partitions such as year=2024."""
    while folder and not folder.endswith((":", "/")):
        above, _, name = folder.rpartition("/")
        if "=" not in name:
            yield folder
        folder = above
