"""Which topics a collection of long documents holds, which each document is about, and where in it."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from segspark.errors import InputError, ModelError, OutputError, SegsparkError, SettingsError, TemporaryError
from segspark.version import VERSION as __version__

if TYPE_CHECKING:
    from segspark.api import Model, Result, Span, cluster, delete, evaluate, load, segment
    from segspark.api import open as open

# Without `open`, so that `from segspark import *` leaves Python's own alone.
__all__ = [
    "InputError",
    "Model",
    "ModelError",
    "OutputError",
    "Result",
    "SegsparkError",
    "SettingsError",
    "Span",
    "TemporaryError",
    "__version__",
    "cluster",
    "delete",
    "evaluate",
    "load",
    "segment",
]


def __getattr__(name: str) -> Any:
    """Import on first use, so that a Spark worker loads only the stages that it runs."""
    if name not in __dir__():
        raise AttributeError(f"module 'segspark' has no attribute '{name}'")
    return getattr(import_module("segspark.api"), name)


def __dir__() -> list[str]:
    return [*__all__, "open"]
