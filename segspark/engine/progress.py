"""How far a job has come, and the bar that shows it on a terminal."""

import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

T = TypeVar("T")

_QUIET_SECONDS = 1.0
_TICK_SECONDS = 0.25
_LOOK = "         {desc} {percentage:3.0f}%|{bar:30}| {elapsed}"
_listener: ContextVar[Callable[[float], object] | None] = ContextVar("listener", default=None)


@contextmanager
def told_to(listener: Callable[[float], object]) -> Iterator[None]:
    """`listener` gets the part that is done of whatever is `measured` inside."""
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


def measured(blocks: Iterable[T], part_of: Callable[[T], float]) -> Iterator[T]:
    """The blocks at the start of a task, each of which is such a part of its work."""
    done = 0.0
    for block in blocks:
        yield block
        if listener := _listener.get():
            listener(done := min(done + part_of(block), 1))


@contextmanager
def bar(name: str, part_done: Callable[[], float]) -> Iterator[None]:
    """A short job shows nothing, and a long one leaves nothing behind."""

    def draw() -> None:
        ended.wait(_QUIET_SECONDS)
        while not ended.is_set():
            shown.n = part_done()
            shown.update(0)
            ended.wait(_TICK_SECONDS)

    from tqdm import tqdm

    shown = tqdm(desc=name, total=1, file=sys.stderr, bar_format=_LOOK, leave=False, delay=_QUIET_SECONDS, miniters=0)
    ended, drawing = threading.Event(), threading.Thread(target=draw, daemon=True)
    drawing.start()
    try:
        yield
    finally:
        ended.set()
        drawing.join()
        shown.close()
