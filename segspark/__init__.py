"""Which topics a collection of long documents holds, which each document is about, and where in it."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from segspark.errors import InputError, ModelError, OutputError, SegsparkError, SettingsError
from segspark.version import VERSION as __version__

if TYPE_CHECKING:
    from segspark.api.jobs import Span, cluster, segment
    from segspark.api.model import Model, load
    from segspark.api.result import Result
    from segspark.api.stored import evaluate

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
    "Span": "jobs",
    "cluster": "jobs",
    "segment": "jobs",
    "Model": "model",
    "load": "model",
    "Result": "result",
    "evaluate": "stored",
}


def __getattr__(name: str) -> Any:
    """Import on first use, so that a Spark worker loads only the stages that it runs."""
    if name not in _HOMES:
        raise AttributeError(f"module 'segspark' has no attribute '{name}'")
    return getattr(import_module(f"segspark.api.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
