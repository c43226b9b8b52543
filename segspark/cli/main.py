"""From arguments to an exit status."""

import atexit
import gc
import logging
import os
import signal
import sys
import threading
import time
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext

from segspark.cli.arguments import parse
from segspark.engine.startup import PATIENT, hidden, prefer_installed_pyspark, preload
from segspark.errors import SegsparkError

log = logging.getLogger("segspark")


def main(arguments: Sequence[str] | None = None) -> int:
    """0 if done, 2 for something that the user can mend. Any other error is raised."""
    return _status(arguments, own_process=False)


def run(arguments: Sequence[str] | None = None) -> None:
    """The entry point. It returns on success, since in a notebook or a wheel task even exit(0) counts as failure."""
    with _ending_cleanly():
        if status := _status(arguments, own_process=arguments is None):
            sys.exit(status)


def submitted(command: str) -> None:
    """The entry point of the scripts in jobs/. submit.sh names its stderr, which spark-submit does not hand on."""
    if os.path.exists(stderr := os.environ.pop("SEGSPARK_STDERR", "")):
        os.dup2(os.open(stderr, os.O_WRONLY), sys.stderr.fileno())
    prefer_installed_pyspark()
    sys.argv.insert(1, command)
    run()


def _status(arguments: Sequence[str] | None, own_process: bool) -> int:
    try:
        values = parse(sys.argv[1:] if arguments is None else arguments)
        with _starting_quickly() if own_process else nullcontext():
            from segspark.cli import commands  # after parsing, so that --help is quick

            with _logging(values.pop("quiet", False)), warnings.catch_warnings():
                warnings.filterwarnings("ignore", "PySpark does not yet fully support pandas")
                commands.execute(values)
    except SegsparkError as error:
        print(f"segspark: error: {error}", file=sys.stderr)
        return 2
    return 0


@contextmanager
def _starting_quickly() -> Iterator[None]:
    """For a process of our own, which a caller's program is not."""
    # After a product, OpenBLAS keeps its threads spinning on the cores that other threads and the workers need.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")
    os.environ.update(PATIENT)
    preload("segspark.cli.commands")
    # More imports follow, and the collector would go through their objects at exit.
    atexit.register(gc.freeze)
    # NLTK loads these if it can, which is a second's work that no command needs.
    with hidden("scipy.stats", "sklearn"):
        yield


@contextmanager
def _ending_cleanly() -> Iterator[None]:
    """Being stopped by a scheduler or by Ctrl-C unwinds the run, so that it clears up after itself."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    before = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        yield
    except KeyboardInterrupt:
        sys.exit("segspark: interrupted")
    finally:
        signal.signal(signal.SIGTERM, before or signal.SIG_DFL)


class _Progress(logging.Formatter):
    """Seconds since the start for a person; a time and a level on each line for a scheduler."""

    def __init__(self) -> None:
        super().__init__()
        self._start, self._terminal = time.time(), sys.stderr.isatty()

    def format(self, record: logging.LogRecord) -> str:
        if self._terminal:
            kind = "" if record.levelno == logging.INFO else f"{record.levelname.lower()}: "
            return f"{record.created - self._start:6.1f}s  {kind}{record.getMessage()}"
        moment = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(record.created))
        return f"{moment} {record.levelname} segspark: {record.getMessage()}"


@contextmanager
def _logging(quiet: bool) -> Iterator[None]:
    handler, level, propagate = logging.StreamHandler(sys.stderr), log.level, log.propagate
    handler.setFormatter(_Progress())
    log.addHandler(handler)
    log.setLevel(logging.WARNING if quiet else logging.INFO)
    log.propagate = False
    try:
        yield
    finally:
        log.removeHandler(handler)
        log.setLevel(level)
        log.propagate = propagate
