"""An output folder for the length of a run: it holds the previous result until the new one is whole."""

import os
import shutil
import uuid
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from typing import BinaryIO

from segspark.files import layout
from segspark.files.folders import Folder, in_parallel, writing_to
from segspark.files.layout import MODEL, RUN, STAGING, UNFINISHED
from segspark.store.exchange import can_exchange, exchange, staging_beside
from segspark.store.locks import can_lock, claimed, locked
from segspark.store.model_store import put_model


class Staging:
    """Files for `folder` wait in `staging`. Those that are `accepted` will be put in their places, and no others."""

    def __init__(self, folder: Folder, staging: Folder, batch: str | None) -> None:
        self.folder, self.staging, self.batch = folder, staging, batch
        self.prefix = layout.batch_prefix(batch)
        # In the names of this run's files, so that no other run's can pass for them.
        self.token = uuid.uuid4().hex[:8]
        # Each file's staged name, by its final one.
        self.accepted: dict[str, str] = {}

    def writing(self, name: str) -> AbstractContextManager[BinaryIO]:
        self.accepted[name] = name
        return self.staging.writing(name)


class Output(Staging, ABC):
    def commit(self, run: bytes, model: dict[str, bytes]) -> None:
        """With the bytes of run.json, and the model's files if there is one."""
        names = self.folder.names()
        # Someone may have put a file there in the meantime.
        layout.check_replaceable(self.folder, names, True, self.prefix)
        records = [layout.batch_record(self.prefix)] if self.prefix else []
        kept = set(layout.other_batches(names, self.prefix)) - self.accepted.keys()
        self._replace(names, kept, model, dict.fromkeys([*records, RUN], run))

    @abstractmethod
    def _replace(self, names: list[str], kept: set[str], model: dict[str, bytes], records: dict[str, bytes]) -> None:
        """Of the folder's present `names`, only the `kept` stay."""


@contextmanager
def open_output(folder: Folder, overwrite: bool, batch: str | None = None) -> Iterator[Output]:
    prefix, output = layout.batch_prefix(batch), None
    with ExitStack() as stack:
        with writing_to(folder.path):
            if lockable := can_lock(folder.path):
                stack.enter_context(locked(folder.path))
            exchanging, names = lockable and can_exchange(folder.path), folder.names()
            layout.check_replaceable(folder, names, overwrite, prefix)
            if exchanging:
                output = _Exchanged(folder, stack.enter_context(staging_beside(folder.path)), batch)
            else:
                check = stack.enter_context(claimed(folder))
                for stale in {name.partition("/")[0] for name in names if name.startswith(STAGING)}:
                    folder.delete(stale)
                stack.callback(folder.delete, inner := STAGING + uuid.uuid4().hex)
        yield output or _InPlace(folder, inner, batch, check)


class _Exchanged(Output):
    def _replace(self, names: list[str], kept: set[str], model: dict[str, bytes], records: dict[str, bytes]) -> None:
        staging = self.staging
        for stray in set(staging.names()).difference(self.accepted.values()):
            staging.delete(stray if layout.is_table(stray) else stray.partition("/")[0])
        for name, staged in self.accepted.items():
            staging.move(staged, name)
        for name in kept:
            _link(os.path.join(self.folder.path, name), os.path.join(staging.path, name))
        for name, data in ({f"{MODEL}/{name}": data for name, data in model.items()} | records).items():
            staging.write(name, data)
        exchange(staging.path, self.folder.path)


class _InPlace(Output):
    """Where folders cannot be exchanged. The tables are incomplete for a while, but there is always a model."""

    def __init__(self, folder: Folder, inner: str, batch: str | None, check_claim: Callable[[], None]) -> None:
        super().__init__(folder, folder.child(inner), batch)
        self._inner, self._check_claim = inner, check_claim

    def _replace(self, names: list[str], kept: set[str], model: dict[str, bytes], records: dict[str, bytes]) -> None:
        folder, old = self.folder, set(layout.contents(names)) - kept
        self._check_claim()
        folder.write(mark := UNFINISHED + self.prefix, b"")
        # Records go first, so that no half-deleted result looks finished.
        for record in reversed(records):
            folder.delete(record)
        if model:
            put_model(folder.child(MODEL), model)
        if not kept:  # a store deletes whole folders in bulk
            old = {name.partition("/")[0] for name in old} - ({MODEL} if model else set())
        in_parallel(folder.delete, old)
        self._check_claim()
        in_parallel(lambda name: folder.move(f"{self._inner}/{self.accepted[name]}", name), self.accepted)
        self._check_claim()
        for name, data in records.items():
            folder.write(name, data)
        in_parallel(folder.delete, {mark, *(name for name in names if name.startswith(UNFINISHED))})


@contextmanager
def amendment(folder: Folder) -> Iterator[Staging]:
    """For the holder of a result's lock. At the end, the files written replace those of their names, one by one."""
    inner = STAGING + uuid.uuid4().hex
    try:
        yield (staged := Staging(folder, folder.child(inner), None))
        for name, waiting in staged.accepted.items():
            with staged.staging.reading(waiting) as file:
                above, _, base = name.rpartition("/")
                (folder.child(above) if above else folder).replace(base, file.read())
    finally:
        folder.delete(inner)


def _link(source: str, target: str) -> None:
    os.makedirs(os.path.dirname(target), exist_ok=True)
    try:
        os.link(source, target)
    except OSError:
        shutil.copy2(source, target)
