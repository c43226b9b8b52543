"""A quick start for a process that runs nothing but segspark. This module imports no library before it has to."""

import gc
import os
import signal
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from importlib import import_module
from importlib.machinery import ModuleSpec
from types import SimpleNamespace


@contextmanager
def hidden(*modules: str) -> Iterator[None]:
    """Inside, those that are not yet imported raise ImportError, for want of a loader."""

    def find_spec(name: str, *_: object) -> ModuleSpec | None:
        return ModuleSpec(name, loader=None) if name in modules else None

    sys.meta_path.insert(0, finder := SimpleNamespace(find_spec=find_spec))
    try:
        yield
    finally:
        sys.meta_path.remove(finder)


def prefer_installed_pyspark() -> None:
    """pip's pyspark is the same code as the zip that Spark puts first, and has its bytecode, which saves seconds."""
    home = os.environ.get("SPARK_HOME", "")
    if os.path.basename(home) == "pyspark" and os.path.dirname(home) in sys.path:
        sys.path[:] = [path for path in sys.path if not path.endswith("pyspark.zip")]


@cache
def preload(module: str) -> None:
    """Take the process for segspark's own, and import what it will need."""
    # Imports make many objects that last, and the collector would go through them again and again.
    gc.disable()
    # Arrow imports pandas with its first array, only to ask if it was given a Series. `to_pandas` would try again.
    with hidden("pandas"):
        import_module("pyarrow").array([])
    import_module(module)
    gc.freeze()
    gc.enable()


def is_own_process() -> bool:
    return preload.cache_info().currsize > 0


def serve(driver: int) -> None:
    """Start a worker of the pool. Ctrl-C is the driver's to answer. If that is killed, its workers go too."""

    def watch() -> None:
        while os.getppid() == driver:
            time.sleep(0.5)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()
    preload("segspark.api.run")
