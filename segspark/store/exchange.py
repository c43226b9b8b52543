"""Replacing a local folder in one step: write beside it, then exchange the two. The caller holds its lock."""

import ctypes
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager

from segspark.files.folders import ArrowFolder
from segspark.store.locks import beside

_AT_FDCWD = -100
_EXCHANGE = 2


def can_exchange(path: str) -> bool:
    """Not for a folder that this process is in, nor on a file system that has no such step, as NFS has not."""
    path = os.path.realpath(path)
    # An earlier release renamed twice there, and may have been killed in between.
    if os.path.exists(aside := beside(path, "old")) and not os.path.exists(path):
        os.rename(aside, path)
    if os.path.commonpath([path, os.path.realpath(os.getcwd())]) == path:
        return False
    with staging_beside(path) as trial:
        for name in "ab":
            os.mkdir(f"{trial.path}/{name}")
        return _swap(f"{trial.path}/a", f"{trial.path}/b")


@contextmanager
def staging_beside(path: str) -> Iterator[ArrowFolder]:
    """An empty folder, in the place of whatever a killed run left."""
    staging = beside(path, "new")
    shutil.rmtree(staging, ignore_errors=True)
    try:
        os.mkdir(staging)
        yield ArrowFolder(staging)
    finally:
        shutil.rmtree(staging, ignore_errors=True)


def exchange(staging: str, path: str) -> None:
    path = os.path.realpath(path)
    if not os.path.exists(path):
        os.rename(staging, path)
        return
    shutil.copymode(path, staging)
    if not _swap(staging, path):
        raise OSError(ctypes.get_errno(), "cannot exchange the folders")


def _swap(a: str, b: str) -> bool:
    """Swap two folders atomically, if the system and the file system can."""
    libc, first, second = ctypes.CDLL(None, use_errno=True), os.fsencode(a), os.fsencode(b)
    if hasattr(libc, "renameat2"):
        return libc.renameat2(_AT_FDCWD, first, _AT_FDCWD, second, _EXCHANGE) == 0
    return hasattr(libc, "renamex_np") and libc.renamex_np(first, second, _EXCHANGE) == 0
