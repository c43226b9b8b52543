"""One writer at a time in a folder: by the kernel's lock where there is one, and elsewhere by a claim in a file."""

import os
import sys
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from segspark.errors import OutputUnavailable
from segspark.files.folders import Folder, is_object_store, writing_to
from segspark.files.layout import CLAIM, result_around

_BRIEF = b"brief "


def can_lock(path: str) -> bool:
    """The lock lies beside the folder, so everyone must see the same parent, and may write there."""
    if is_object_store(path) or sys.platform == "win32":
        return False
    path = os.path.realpath(path)
    return not os.path.exists(path) or (not os.path.ismount(path) and os.access(os.path.dirname(path), os.W_OK))


def beside(path: str, purpose: str) -> str:
    parent, name = os.path.split(os.path.realpath(path))
    return os.path.join(parent, f".{name}.segspark-{purpose}")


@contextmanager
def locked(path: str) -> Iterator[None]:
    """The kernel lets go of the lock when its process dies, so none is ever stale."""
    import filelock  # here, since executors import this module and take no lock

    lock = beside(path, "lock")
    try:
        held = filelock.FileLock(lock).acquire(blocking=False)
    except filelock.Timeout:
        raise OutputUnavailable(f"another run is writing '{path}'; wait for it, or choose another folder") from None
    with held:
        try:
            yield
        finally:
            # Safe while it is held: filelock refuses a lock on a file that has been removed.
            os.unlink(lock)


@contextmanager
def claimed(folder: Folder, kind: bytes = b"") -> Iterator[Callable[[], None]]:
    """A claim may be stale, so the newest takes the folder. Gives the check that this one still has it."""
    token = kind + uuid.uuid4().hex.encode()

    def check() -> None:
        if folder.read(CLAIM) != token:
            raise OutputUnavailable(f"another run took over '{folder.path}'; give each run a folder of its own")

    folder.write(CLAIM, token)
    try:
        yield check
    finally:
        if folder.read(CLAIM) == token:
            folder.delete(CLAIM)


@contextmanager
def amending(folder: Folder) -> Iterator[Callable[[], None]]:
    """Hold a result or a model for a brief change, which gives way to a run. Call what this gives before writing."""
    folder = result_around(folder)
    with writing_to(folder.path):
        if can_lock(folder.path):
            with locked(folder.path):
                yield lambda: None
        elif (folder.read(CLAIM) or _BRIEF).startswith(_BRIEF):
            with claimed(folder, _BRIEF) as check:
                yield check
        else:
            raise OutputUnavailable(
                f"another run is writing '{folder.path}'; wait for it, or if it was killed, delete {CLAIM} there"
            )
