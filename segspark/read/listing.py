"""The files that local paths, folders and globs stand for, and the names that they go by."""

import glob
import os
import re
import stat
from collections.abc import Iterator, Sequence
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from segspark.errors import InputError

# What operating systems, Office and Hadoop leave beside the data. Other names with a leading _ are documents.
_HIDDEN = re.compile(
    r"\..*|~\$.*|__MACOSX|Thumbs\.db|desktop\.ini|.*_\$folder\$"
    r"|_(SUCCESS|temporary|metadata|common_metadata|spark_metadata|started_\d+|committed_\w+)",
    re.DOTALL,
)


class Entry(NamedTuple):
    path: str
    source: str
    size: int


def is_hidden(path: str) -> bool:
    """Whether a relative path, with slashes, is or lies in something that holds no documents."""
    return any(_HIDDEN.fullmatch(name) for name in path.split("/") if name not in (".", ".."))


def list_inputs(inputs: Sequence[str]) -> list[list[Entry]]:
    """The files of each input, in a fixed order. A file that several inputs name is listed once."""
    seen: set[str] = set()
    groups = []
    for name in inputs:
        entries = {entry.path: entry for entry in _list(os.fspath(name))}
        if not entries:
            raise InputError(f"no files in '{name}', apart from hidden ones; check the path")
        groups.append([entry for path, entry in entries.items() if path not in seen])
        seen.update(entries)
    if len({entry.source for group in groups for entry in group}) == len(seen):
        return groups
    root = os.path.commonpath(list(seen))
    return [[entry._replace(source=_source(entry.path, root)) for entry in group] for group in groups]


def _list(name: str) -> list[Entry]:
    path = os.path.abspath(os.path.expanduser(re.sub("^file:(//)?", "", name)))
    if name and os.path.isdir(path):
        root, paths = path, list(_walk(path, ()))
    elif name and os.path.isfile(path):
        root, paths = os.path.dirname(path), [path]
    elif name and os.path.exists(path):
        raise InputError(f"'{name}' is a pipe or a device, which can be read only once; save it to a file first")
    elif glob.has_magic(name):
        root, paths = _glob(name, path)
    else:
        raise InputError(f"no such file or folder: '{name}'; check the path")
    return [Entry(path, _source(path, root), _size(path)) for path in paths]


def _glob(name: str, path: str) -> tuple[str, list[str]]:
    """The last folder before the pattern, and the files that match or lie in folders that do."""
    parts = Path(path).parts
    fixed = len(list(takewhile(lambda n: os.path.isdir(os.path.join(*parts[:n])), range(1, len(parts)))))
    root = os.path.join(*parts[:fixed])
    paths: list[str] = []
    for match in sorted(glob.glob(os.path.join(*parts[fixed:]), root_dir=root, recursive=True)):
        if not is_hidden(match.replace(os.sep, "/")):
            found = os.path.normpath(os.path.join(root, match))
            paths += _walk(found, ()) if os.path.isdir(found) else [found]
    if not paths:
        raise InputError(f"no files match '{name}'; check the pattern")
    return root, paths


def _walk(folder: str, above: tuple[str, ...]) -> Iterator[str]:
    """Links are followed, but not back into a folder above. A folder that cannot be opened stands for itself."""
    real = os.path.realpath(folder)
    if real in above:
        return
    try:
        with os.scandir(folder) as found:
            children = sorted(found, key=lambda child: child.name)
    except OSError as error:
        if not above:
            raise InputError(f"cannot open '{folder}': {error.strerror}; check its permissions") from None
        yield folder
        return
    for child in children:
        if child.name == "_delta_log":
            raise InputError(f"'{folder}' is a Delta table, whose files include deleted rows; read it as a Spark frame")
        if not _HIDDEN.fullmatch(child.name):
            inside = os.path.isdir(child) if child.is_symlink() else child.is_dir()
            yield from _walk(child.path, (*above, real)) if inside else [child.path]


def _source(path: str, root: str) -> str:
    relative = path[len(root) :].lstrip(os.sep).replace(os.sep, "/")
    return relative if relative.isascii() else os.fsencode(relative).decode(errors="backslashreplace")


def _size(path: str) -> int:
    """0 for what is not a readable file; the reader says why."""
    try:
        status = os.stat(path)
    except OSError:
        return 0
    return status.st_size if stat.S_ISREG(status.st_mode) else 0
