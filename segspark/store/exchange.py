"""Replacing a local folder in one step: write beside it under a lock, then exchange the two."""

import ctypes
import os
import shutil
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

from segspark.errors import OutputError
from segspark.store.folders import ArrowFolder, is_object_store

_AT_FDCWD = -100
_EXCHANGE = 2


def can_exchange(path: str) -> bool:
    """Not on an object store or its mount, nor for a folder that cannot be renamed or that this process is in."""
    if is_object_store(path) or sys.platform == "win32":
        return False
    path = os.path.realpath(path)
    inside = os.path.commonpath([path, os.path.realpath(os.getcwd())]) == path
    return not os.path.exists(path) or not (
        inside or os.path.ismount(path) or not os.access(os.path.dirname(path), os.W_OK)
    )


@contextmanager
def exchanging(path: str) -> Iterator[tuple[ArrowFolder, Callable[[], None]]]:
    """An empty staging folder, and the call that puts it in the place of `path`."""
    path = os.path.realpath(path)
    parent, name = os.path.split(path)
    staging, aside, lock = (os.path.join(parent, f".{name}.segspark-{end}") for end in ("new", "old", "lock"))
    with _locked(lock, path):
        # What a killed run left.
        if os.path.exists(aside) and not os.path.exists(path):
            os.rename(aside, path)
        try:
            _remove(staging, aside)
            os.mkdir(staging)
            yield ArrowFolder(staging), partial(_commit, staging, path, aside)
        finally:
            _remove(staging, *([aside] if os.path.exists(path) else []))


@contextmanager
def _locked(lock: str, path: str) -> Iterator[None]:
    """The kernel lets go of the lock when its process dies, so none is ever stale."""
    import filelock  # here, since executors import this module and take no lock

    try:
        held = filelock.FileLock(lock).acquire(blocking=False)
    except filelock.Timeout:
        raise OutputError(f"another run is writing '{path}'; wait for it, or choose another folder") from None
    except OSError as error:
        raise OutputError(f"cannot write '{path}': {error.strerror}; choose another folder") from None
    with held:
        try:
            yield
        finally:
            # Safe while it is held: filelock refuses a lock on a file that has been removed.
            os.unlink(lock)


def _commit(staging: str, path: str, aside: str) -> None:
    if not os.path.exists(path):
        os.rename(staging, path)
        return
    shutil.copymode(path, staging)
    if not _exchange(staging, path):
        os.rename(path, aside)
        os.rename(staging, path)


def _exchange(a: str, b: str) -> bool:
    """Swap two folders atomically, if the system and the file system can."""
    libc, first, second = ctypes.CDLL(None), os.fsencode(a), os.fsencode(b)
    if hasattr(libc, "renameat2"):
        return libc.renameat2(_AT_FDCWD, first, _AT_FDCWD, second, _EXCHANGE) == 0
    return hasattr(libc, "renamex_np") and libc.renamex_np(first, second, _EXCHANGE) == 0


def _remove(*folders: str) -> None:
    for folder in folders:
        shutil.rmtree(folder, ignore_errors=True)
