"""What all engines have in common: the record of stages, and the release of what they hold."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from segspark.blocks.protocol import Engine, Shared

T = TypeVar("T")
log = logging.getLogger("segspark")


@dataclass(frozen=True)
class Plain(Generic[T]):
    """A shared value that travels inside the function that uses it."""

    value: T

    def release(self) -> None:
        """Nothing is held but the reference."""


class BaseEngine(Engine):
    def __init__(self, partitions: int) -> None:
        self.partitions = partitions
        self.stages: list[dict[str, Any]] = []
        self.jobs = 0
        self.held: list[Any] = []

    def share(self, value: T) -> Shared[T]:
        return Plain(value)

    @contextmanager
    def stage(self, name: str) -> Iterator[None]:
        log.info("%s", name)
        start, jobs = time.perf_counter(), self.jobs
        with self._naming_jobs(f"segspark: {name}"):
            yield
        self.stages.append({"name": name, "seconds": round(time.perf_counter() - start, 3), "jobs": self.jobs - jobs})

    def _naming_jobs(self, description: str) -> Any:
        return nullcontext()

    def close(self) -> None:
        while self.held:
            self.held.pop().release()
