"""The files that an input stands for, by the same rules on every file system."""

import glob
import os
import re
import stat
from collections.abc import Iterator
from typing import NamedTuple, Protocol

from segspark.errors import InputError, InputUnavailable, is_temporary
from segspark.files.folders import absolute
from segspark.files.screening import is_hidden, screened

GLOB_SIGNS = re.compile(r"[*?\[{\\]")


class FileTree(NamedTuple):
    """The size of each file, by its whole path. All lie below `root`, or it is the one file."""

    root: str
    sizes: dict[str, int]


class Lister(Protocol):
    """What listing needs of a file system. Paths have slashes, and a refusal is an OSError."""

    def qualified(self, name: str) -> str:
        """The whole path of what the user typed."""

    def exists(self, path: str) -> bool: ...

    def holds(self, folder: str, pattern: str) -> bool:
        """Whether something in the folder matches a relative glob."""

    def files(self, root: str, pattern: str) -> FileTree:
        """The files at or below `root`. With a relative glob, those that match it or lie in folders that do."""


class Listing(NamedTuple):
    """Of the files that were `found`, those that may hold `documents`."""

    found: FileTree
    documents: list[str]
    is_glob: bool


def list_input(name: str, lister: Lister) -> Listing:
    """For a file, a folder or a glob. Raises InputError if there is nothing to read."""
    try:
        root, pattern = _root_and_glob(lister.qualified(name), lister)
        found = lister.files(root, pattern)
        if not found.sizes and not pattern and not lister.exists(root):
            raise InputError(f"no such file or folder: '{name}'; check the path")
    except OSError as error:
        fix = "check its permissions or the credentials; in Unity Catalog, use a volume"
        kind = InputUnavailable if is_temporary(error) else InputError
        raise kind(f"cannot list '{name}' ({error.strerror or error}); {fix}") from None
    visible = [path for path in found.sizes if not is_hidden(path[len(found.root) :])]
    if pattern and not visible:
        raise InputError(f"no files match '{name}'; check the pattern")
    if not (documents := screened(folder_of(found), visible, lister.holds)):
        raise InputError(f"no files in '{name}', apart from hidden ones and segspark's own; check the path")
    return Listing(found, documents, bool(pattern))


def folder_of(tree: FileTree) -> str:
    """The root, or if that is a file, its folder."""
    return tree.root.rpartition("/")[0] if tree.root in tree.sizes else tree.root


def _root_and_glob(path: str, lister: Lister) -> tuple[str, str]:
    """A name starts the glob only if nothing is there as it is written."""
    names = path.split("/")
    for number, name in enumerate(names):
        if GLOB_SIGNS.search(name) and not lister.exists("/".join(names[: number + 1])):
            return "/".join(names[:number]), "/".join(names[number:])
    return path, ""


class LocalLister:
    def qualified(self, name: str) -> str:
        if not name:
            raise InputError("no such file or folder: ''; check the path")
        path = absolute(name)
        if os.path.exists(path) and not (os.path.isfile(path) or os.path.isdir(path)):
            raise InputError(f"'{name}' is a pipe or a device, which can be read only once; save it to a file first")
        return path.replace(os.sep, "/")

    def exists(self, path: str) -> bool:
        return os.path.exists(path)

    def holds(self, folder: str, pattern: str) -> bool:
        return any(glob.iglob(pattern, root_dir=folder))

    def files(self, root: str, pattern: str) -> FileTree:
        if pattern:
            matches = (match.replace(os.sep, "/") for match in glob.glob(pattern, root_dir=f"{root}/", recursive=True))
            tops = [f"{root}/{match}".rstrip("/") for match in sorted(matches) if not is_hidden(match)]
        else:
            tops = [root] if self.exists(root) else []
        return FileTree(root, {path: _size(path) for top in tops for path in _walk(top, ())})


def _walk(path: str, above: tuple[str, ...]) -> Iterator[str]:
    """Links are followed, but not back into a folder above. A subfolder that cannot be opened stands for itself."""
    if not os.path.isdir(path):
        yield path
    elif (real := os.path.realpath(path)) not in above:
        try:
            names = sorted(os.listdir(path))
        except OSError:
            if not above:
                raise
            yield path
            return
        for name in names:
            if not is_hidden(name):
                yield from _walk(f"{path}/{name}", (*above, real))


def _size(path: str) -> int:
    """0 for what is not a readable file; the reader says why."""
    try:
        status = os.stat(path)
    except OSError:
        return 0
    return status.st_size if stat.S_ISREG(status.st_mode) else 0
