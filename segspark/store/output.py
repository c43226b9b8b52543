"""An output folder for the length of a run: it holds the previous result until the new one is whole."""

import os
import shutil
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from segspark.errors import OutputError
from segspark.store import layout
from segspark.store.exchange import can_exchange, exchanging
from segspark.store.folders import Folder
from segspark.store.layout import CLAIM, RUN, STAGING


@dataclass(frozen=True)
class Output:
    """Write files into `staging`, those of tables named with `prefix`, then `commit` with run.json's bytes."""

    path: str
    staging: Folder
    batch: str | None
    commit: Callable[[bytes], None]
    # In the names of this run's files, so that no other run's can pass for them.
    token: str = field(default_factory=lambda: uuid.uuid4().hex[:8])

    @property
    def prefix(self) -> str:
        return layout.batch_prefix(self.batch)


@contextmanager
def open_output(folder: Folder, overwrite: bool, batch: str | None = None) -> Iterator[Output]:
    prefix = layout.batch_prefix(batch)
    if can_exchange(folder.path):
        with exchanging(folder.path) as (staging, exchange):
            layout.check_replaceable(folder, overwrite, prefix)

            def commit(run: bytes) -> None:
                # Someone may have put a file there in the meantime.
                layout.check_replaceable(folder, True, prefix)
                for name in layout.other_batches(layout.contents(folder), prefix):
                    _link(os.path.join(folder.path, name), os.path.join(staging.path, name))
                _finish(staging, prefix, run)
                exchange()

            yield Output(folder.path, staging, batch, commit)
    else:
        layout.check_replaceable(folder, overwrite, prefix)
        claim = _Claim(folder, prefix)
        try:
            yield Output(folder.path, claim.staging, batch, claim.commit)
        finally:
            claim.leave()


class _Claim:
    """Where renaming is not atomic. The newest run takes the folder, and an older one that notices gives up."""

    def __init__(self, folder: Folder, prefix: str) -> None:
        self._folder, self._prefix, self._token = folder, prefix, uuid.uuid4().hex
        self._inner, self._torn = STAGING + self._token, folder.read(CLAIM) is not None and folder.read(RUN) is None
        try:
            folder.write(CLAIM, self._token.encode())
        except OSError as error:
            raise OutputError(f"cannot write '{folder.path}': {error}; choose another folder") from None
        for stale in {name.partition("/")[0] for name in folder.names() if name.startswith(STAGING)}:
            folder.delete(stale)
        self.staging = folder.child(self._inner)

    def commit(self, run: bytes) -> None:
        folder = self._folder
        self._check()
        layout.check_replaceable(folder, True, self._prefix)
        old, new = layout.contents(folder), layout.contents(self.staging)
        kept = set(layout.other_batches(old, self._prefix))
        self._torn = True
        # Records go first, so that no half-deleted result looks finished.
        for name in sorted(set(old) - kept, key=lambda name: (name != RUN, not name.startswith("runs/"))):
            self._check()
            folder.delete(name)
        for name in new:
            self._check()
            folder.move(f"{self._inner}/{name}", name)
        self._check(set(layout.contents(folder)) == kept | set(new))
        _finish(folder, self._prefix, run)
        self._torn = False

    def leave(self) -> None:
        self._folder.delete(self._inner)
        # The claim stays on a torn result, and tells the next run that it may clear it away.
        if not self._torn and self._is_ours():
            self._folder.delete(CLAIM)

    def _is_ours(self) -> bool:
        return self._folder.read(CLAIM) == self._token.encode()

    def _check(self, undisturbed: bool = True) -> None:
        if not (undisturbed and self._is_ours()):
            raise OutputError(f"another run took over '{self._folder.path}'; give each run a folder of its own")


def _finish(folder: Folder, prefix: str, run: bytes) -> None:
    if prefix:
        folder.write(layout.batch_record(prefix), run)
    folder.write(RUN, run)


def _link(source: str, target: str) -> None:
    os.makedirs(os.path.dirname(target), exist_ok=True)
    try:
        os.link(source, target)
    except OSError:
        shutil.copy2(source, target)
