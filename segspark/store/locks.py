"""Who may write a folder. A run claims its scope for all its length, and takes the folder's turn to commit.

A scope is a batch's prefix, or WHOLE. On a local disk both are locks of the kernel, which end with their process.
Elsewhere they are leases: files that their holder rewrites all the time, so that others can tell when it has died.
"""

import glob
import os
import random
import sys
import threading
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress

from segspark.errors import OutputUnavailable
from segspark.files.folders import Folder, is_object_store
from segspark.files.layout import CLAIM, TURN

WHOLE = ""
# Whether a lock or a lease is still its holder's.
Stands = Callable[[], bool]
_RENEWAL_SECONDS = 4.0
# A lease has expired once it has missed so many renewals. The one who waits counts them, so no clocks need agree.
_MISSED_RENEWALS = 5


def overlap(scope: str, other: str) -> bool:
    return scope == other or WHOLE in (scope, other)


def can_lock(path: str) -> bool:
    """The locks lie beside the folder, so everyone must see the same parent, and may write there."""
    if is_object_store(path) or sys.platform == "win32":
        return False
    path = os.path.realpath(path)
    return not os.path.exists(path) or (not os.path.ismount(path) and os.access(os.path.dirname(path), os.W_OK))


def beside(path: str, purpose: str) -> str:
    parent, name = os.path.split(os.path.realpath(path))
    return os.path.join(parent, f".{name}.segspark-{purpose}")


def scope_in(name: str, kind: str) -> str:
    """Of a lease or a staging folder, whose name is its `kind`, its scope and a token."""
    return name[len(kind) : name.rfind(".") + 1]


@contextmanager
def claimed(folder: Folder, scope: str) -> Iterator[Stands]:
    """Refuses if a live run's scope overlaps."""
    with ExitStack() as held:
        if can_lock(folder.path):
            with turn(folder):
                if any(overlap(scope, other) for other in claimed_scopes(folder)):
                    raise _busy(folder, scope)
                stands = held.enter_context(_locked(beside(folder.path, f"lock{scope}")))
        else:
            stands = held.enter_context(_sole_lease(folder, CLAIM, scope, patient=False))
        yield stands


def turn(folder: Folder) -> AbstractContextManager[Stands]:
    """Waits until nobody else has it."""
    if can_lock(folder.path):
        return _locked(beside(folder.path, "turn"))
    return _sole_lease(folder, TURN, WHOLE, patient=True)


def claimed_scopes(folder: Folder) -> set[str]:
    """For the holder of the turn. Where there are leases, some of these runs may have died."""
    if not can_lock(folder.path):
        return {scope_in(name, CLAIM) for name in folder.names() if name.startswith(CLAIM)}
    start = beside(folder.path, "lock")
    return {lock.removeprefix(start) for lock in glob.glob(f"{glob.escape(start)}*") if _is_locked(lock)}


def _busy(folder: Folder, scope: str) -> OutputUnavailable:
    what = f"'{folder.path}'" if scope == WHOLE else f"this batch, or all of '{folder.path}'"
    return OutputUnavailable(f"another run is writing {what}; wait for it, or choose another folder")


@contextmanager
def _locked(path: str, wait: bool = True) -> Iterator[Stands]:
    import filelock  # here, since executors import this module and take no lock

    with filelock.FileLock(path).acquire(blocking=wait):
        try:
            yield lambda: True
        finally:
            # Safe while it is held: filelock refuses a lock on a file that has been removed.
            os.unlink(path)


def _is_locked(path: str) -> bool:
    with suppress(TimeoutError), _locked(path, wait=False):
        return False
    return True


@contextmanager
def _sole_lease(folder: Folder, kind: str, scope: str, patient: bool) -> Iterator[Stands]:
    """A store cannot create a file only if it is missing. So each writes its own, and steps back if it sees a rival."""
    while True:
        with _lease(folder, own := f"{kind}{scope}{uuid.uuid4().hex}"):
            others = [name for name in folder.names() if name.startswith(kind) and name != own]
            if not (rivals := [name for name in others if overlap(scope, scope_in(name, kind))]):
                yield lambda: folder.read(own) is not None
                return
        if not _outlasted(folder, rivals) and not patient:
            raise _busy(folder, scope)


@contextmanager
def _lease(folder: Folder, name: str) -> Iterator[None]:
    ended = threading.Event()

    def renew() -> None:
        while not ended.wait(_RENEWAL_SECONDS):
            with suppress(OSError):  # the store may be back before the lease expires
                if folder.read(name) is not None:
                    folder.write(name, uuid.uuid4().bytes)

    with ExitStack() as ending:
        ending.callback(folder.delete, name)
        folder.write(name, uuid.uuid4().bytes)
        (renewing := threading.Thread(target=renew, daemon=True)).start()
        ending.callback(renewing.join)
        ending.callback(ended.set)
        yield


def _outlasted(folder: Folder, leases: list[str]) -> bool:
    """Wait until these leases are given up or expire. False as soon as one is renewed."""
    first = {name: folder.read(name) for name in leases}
    deadline = time.monotonic() + _MISSED_RENEWALS * _RENEWAL_SECONDS
    while leases and time.monotonic() < deadline:
        time.sleep(random.uniform(0, _RENEWAL_SECONDS / 2))  # so that two who stepped back do not meet again
        now = {name: folder.read(name) for name in leases}
        leases = [name for name in leases if now[name] is not None]
        if any(now[name] != first[name] for name in leases):
            return False
    for name in leases:
        folder.delete(name)
    return True
