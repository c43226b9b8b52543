"""How a Connect client lists remote input. It has no file system but Spark's reader of whole files."""

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import count
from urllib.parse import unquote

from pyspark.errors import PySparkException

from segspark.engine.spark.base import SparkEngine
from segspark.engine.spark.remote import SKIPPED_BY_ANY_SPARK
from segspark.errors import InputError
from segspark.files.listing import FileTree
from segspark.files.screening import is_hidden

_SCHEME_AND_HOST = re.compile(r"[^:]+:(?://[^/]*)?")
# The folders that every Spark looks into. Those with = are partitions.
_LISTED_FOLDER = "{[!._]*,_*=*}/"
# These hold no documents, or mark a table that is refused for its own reason.
_MARKERS = {"_SUCCESS", "_temporary", "_metadata", "_common_metadata", "_spark_metadata", "_delta_log", "__MACOSX"}
_MARKERS |= {"_started_*", "_committed_*", "_segspark-*", "_$folder$"}
_MAY_MATCH_UNDERSCORE = re.compile(r"(?:^|[{,\[])[_*?!^]")


class ServerLister:
    def __init__(self, engine: SparkEngine) -> None:
        self._engine = engine

    def qualified(self, name: str) -> str:
        return name.rstrip("/")

    def exists(self, path: str) -> bool:
        return self.holds(path, "")

    def holds(self, folder: str, pattern: str) -> bool:
        with suppress(PySparkException):
            return self._engine.load("binaryFile", [f"{folder}/"], pattern).inputFiles() is not None
        return False

    def files(self, root: str, pattern: str) -> FileTree:
        try:
            files = self._engine.load("binaryFile", [f"{root}/"], pattern)
            # An empty file is listed, but has no row.
            sizes = dict.fromkeys(map(unquote, files.inputFiles()), 0)
            sizes |= {row.path: row.length for row in files.select("path", "length").collect()}
        except PySparkException as error:
            if "PATH_NOT_FOUND" not in str(error):
                raise OSError(str(error).partition("\n")[0]) from None
            return FileTree(root, {})
        # Spark may spell the scheme and the host otherwise.
        if sizes and (spelled := _SCHEME_AND_HOST.match(next(iter(sizes)))):
            root = spelled[0] + _SCHEME_AND_HOST.sub("", root, count=1)
        for path in sizes:
            if SKIPPED_BY_ANY_SPARK.search(path) and not is_hidden(path[len(root) :]):
                raise _unlisted(path)
        if not self._engine.reads_underscores:
            self._refuse_unlisted(root, pattern, [path[len(root) :] for path in sizes])
        return FileTree(root, sizes)

    def _refuse_unlisted(self, root: str, pattern: str, listed: list[str]) -> None:
        """This Spark leaves out names that start with _. A glob still shows whether there is one."""
        if not listed and root.rpartition("/")[2].startswith("_"):
            raise _unlisted(root)
        for glob in self._globs_of_unlisted(root, pattern, listed):
            if self.holds(root, glob):
                raise _unlisted(f"{root}/{'*/' * glob.count('/')}_*")

    def _globs_of_unlisted(self, root: str, pattern: str, listed: list[str]) -> Iterator[str]:
        """One for the files that `pattern` itself would match, and one for each level of folders."""
        seen = {re.sub("=.*", "=*", name) for path in listed for name in path.split("/") if name.startswith("_")}
        known = {*_MARKERS, *seen}
        above, slash, last = pattern.rpartition("/")
        if _MAY_MATCH_UNDERSCORE.search(last):
            yield above + slash + _all_but(known, ending=last[1:] if last.startswith("*") else "")
        top, deepest = pattern and f"{pattern}/", max((path.count("/") for path in listed), default=0)
        for level in count():
            folders = top + _LISTED_FOLDER * level
            # Below the deepest file, there may be folders that hold nothing else.
            if folders.count("/") > deepest and not self.holds(root, folders.rstrip("/")):
                return
            yield folders + _all_but(known)


def _unlisted(path: str) -> InputError:
    return InputError(
        f"'{path}' has a name that starts with _, and this Spark Connect server would leave it out; "
        "rename or move it, or on Databricks give a volume's path"
    )


def _all_but(known: set[str], ending: str = "") -> str:
    """A glob for the names that start with _ and are not `known`. A known name may end in *.

    Globs cannot negate a name. But any other name follows a known one up to some letter, and then ends or differs.
    """
    stems = {name.removesuffix("*") for name in known}
    ways = []
    for start in sorted({name[:length] for name in known for length in range(1, len(name) + 1)}):
        if not any(name.endswith("*") and start.startswith(name[:-1]) for name in known):
            following = {stem[len(start)] for stem in stems if stem.startswith(start) and stem != start}
            differing = f"[!{_escaped(''.join(sorted(following)))}]" if following else "?"
            ways.append(f"{_escaped(start)}{differing}*")
            if ending or start not in known:
                ways.append(_escaped(start))
    return "{" + ",".join(ways) + "}" + ending


def _escaped(text: str) -> str:
    return re.sub(r"[][{}*?\\,^$!-]", r"\\\g<0>", text)
