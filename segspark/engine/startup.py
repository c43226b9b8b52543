"""A quick start for a process that runs nothing but segspark. This module imports no library before it has to."""

import ctypes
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

# glibc's M_TRIM_THRESHOLD, M_MMAP_THRESHOLD and M_ARENA_MAX.
_MALLOC_OPTIONS = {-1: 128 << 20, -3: 32 << 20, -8: 1}
# loky would take a worker that has met a long document for one that leaks, and start another.
PATIENT = {"LOKY_MAX_MEMORY_LEAK_SIZE": "2e9"}
_THREAD_COUNTS = "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"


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
    _reuse_memory()
    # Imports make many objects that last, and the collector would go through them again and again.
    gc.disable()
    # Arrow imports pandas with its first array, only to ask if it was given a Series. `to_pandas` would try again.
    with hidden("pandas"):
        import_module("pyarrow").array([])
    import_module(module)
    gc.freeze()
    # It would also go through a block's spans and words, none of which is in a cycle.
    gc.set_threshold(100_000)
    gc.enable()


def _reuse_memory() -> None:
    """One block's arrays take the memory of the last one's, Arrow's too, and need not fault in fresh pages."""
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    if sys.platform == "linux" and (mallopt := getattr(ctypes.CDLL(None), "mallopt", None)):
        for option, size in _MALLOC_OPTIONS.items():
            mallopt(option, size)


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
    os.environ.update(dict.fromkeys(_THREAD_COUNTS, "1"))
    preload("segspark.api.run")
    # A fork has loaded these libraries before it could tell them.
    import_module("threadpoolctl").threadpool_limits(1)
    import_module("pyarrow").set_cpu_count(1)
