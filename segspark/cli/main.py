"""From arguments to an exit status."""

import logging
import os
import signal
import sys
import threading
import time
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from segspark.cli.arguments import parse
from segspark.errors import SegsparkError, TemporaryError

log = logging.getLogger("segspark")

_TRY_AGAIN = 75  # EX_TEMPFAIL of sysexits.h


def main(arguments: Sequence[str] | None = None) -> int:
    """0 if done, 2 for something that the user can mend, and 75 if a retry may do. Any other error is raised."""
    try:
        values = parse(sys.argv[1:] if arguments is None else arguments)
        from segspark.cli import commands  # after parsing, so that --help is quick

        with _logging(values.pop("quiet", False)), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "PySpark does not yet fully support pandas")
            commands.execute(**values)
    except SegsparkError as error:
        print(f"segspark: error: {error}", file=sys.stderr)
        return _TRY_AGAIN if isinstance(error, TemporaryError) else 2
    return 0


def run(arguments: Sequence[str] | None = None) -> None:
    """The entry point. It returns on success, since in a notebook or a wheel task even exit(0) counts as failure."""
    with _ending_cleanly():
        if status := main(arguments):
            sys.exit(status)


def submitted(command: str) -> None:
    """The entry point of the scripts in jobs/. submit.sh names its stderr, which spark-submit does not hand on."""
    if os.path.exists(stderr := os.environ.pop("SEGSPARK_STDERR", "")):
        os.dup2(os.open(stderr, os.O_WRONLY), sys.stderr.fileno())
    sys.argv.insert(1, command)
    run()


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
