"""What a local disk allows: changing a folder in one step, and keeping its permissions and owners."""

import ctypes
import os
import shutil
from collections.abc import Callable
from contextlib import suppress

from segspark.files.folders import ArrowFolder, Folder
from segspark.store.locks import beside

_AT_FDCWD = -100
_EXCHANGE = 2


def exchanged(path: str, change: Callable[[Folder], None]) -> bool:
    """Make the change in a twin of hard links, and exchange the two. False if the folder is still as it was.

    That is so on a file system with no such step, as NFS, and where the twin could not have the folder's owners.
    """
    path, twin = os.path.realpath(path), beside(path, "new")
    shutil.rmtree(twin, ignore_errors=True)  # of a run that was killed
    try:
        with suppress(OSError):
            if os.path.commonpath([path, os.path.realpath(os.getcwd())]) != path:
                _link_tree(path, twin)
                change(ArrowFolder(twin))
                return _swap(twin, path)
        return False
    finally:
        shutil.rmtree(twin, ignore_errors=True)


def copy_access(source: str, target: str) -> None:
    """The mode, any access list, the group and the owner."""
    status = os.stat(source)
    shutil.copystat(source, target)
    os.utime(target)
    os.chown(target, -1, status.st_gid)
    os.chown(target, status.st_uid, -1)


def _link_tree(source: str, target: str) -> None:
    os.mkdir(target)
    copy_access(source, target)
    for entry in list(os.scandir(source)):
        if entry.is_dir(follow_symlinks=False):
            _link_tree(entry.path, os.path.join(target, entry.name))
        else:
            os.link(entry.path, os.path.join(target, entry.name), follow_symlinks=False)


def _swap(a: str, b: str) -> bool:
    """Swap two folders atomically, if the system and the file system can."""
    libc, first, second = ctypes.CDLL(None), os.fsencode(a), os.fsencode(b)
    if hasattr(libc, "renameat2"):
        return libc.renameat2(_AT_FDCWD, first, _AT_FDCWD, second, _EXCHANGE) == 0
    return hasattr(libc, "renamex_np") and libc.renamex_np(first, second, _EXCHANGE) == 0
