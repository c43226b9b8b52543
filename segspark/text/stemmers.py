"""NLTK's stemmers without the rest of NLTK.

`import nltk` takes two seconds, as it brings in scipy.stats and scikit-learn. The stemmers need none of that, so
their modules are run on their own, outside `sys.modules`. A test holds them to the imported ones.
"""

import builtins
import importlib.util
from functools import cache
from importlib.machinery import PathFinder
from types import ModuleType, SimpleNamespace
from typing import Any


@cache
def nltk_stem(name: str) -> ModuleType:
    """The module `nltk.stem.<name>`."""
    package = importlib.util.find_spec("nltk")
    folders = [f"{folder}/stem" for folder in (package and package.submodule_search_locations) or []]
    spec = PathFinder.find_spec(name, folders)
    if spec is None or spec.loader is None:
        return importlib.import_module(f"nltk.stem.{name}")
    module = importlib.util.module_from_spec(spec)
    vars(module)["__builtins__"] = vars(builtins) | {"__import__": _import}
    spec.loader.exec_module(module)
    return module


def _import(name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0) -> Any:
    if name == "nltk.corpus":  # for stop lists, which need a download and which we never ask for
        return SimpleNamespace(stopwords=None)
    if name == "nltk.stem":
        return SimpleNamespace(**{each: nltk_stem(each) for each in fromlist})
    if name.startswith("nltk.stem."):
        return nltk_stem(name.removeprefix("nltk.stem."))
    return __import__(name, globals, locals, fromlist, level)
