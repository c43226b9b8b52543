"""Which topics a collection of long documents holds, which each document is about, and where in it."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from segspark.errors import InputError, ModelError, OutputError, SegsparkError, SettingsError
from segspark.version import VERSION as __version__

if TYPE_CHECKING:
    from segspark.api.functions import Span, cluster, load, segment
    from segspark.api.functions import open as open
    from segspark.api.result import Model, Result
    from segspark.api.scoring import evaluate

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
    "__version__",
    "cluster",
    "evaluate",
    "load",
    "segment",
]

_HOMES = {
    "Span": "functions",
    "cluster": "functions",
    "segment": "functions",
    "Model": "result",
    "load": "functions",
    "open": "functions",
    "Result": "result",
    "evaluate": "scoring",
}


def __getattr__(name: str) -> Any:
    """Import on first use, so that a Spark worker loads only the stages that it runs."""
    if name not in _HOMES:
        raise AttributeError(f"module 'segspark' has no attribute '{name}'")
    return getattr(import_module(f"segspark.api.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "open"]
