"""Values made fit for a page: short, and such as JSON can hold."""

import math
from typing import Any

import numpy as np

_LONGEST = 1000
_MOST = 2000


def clip(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[:limit].rstrip() + "…"


def plain(value: Any) -> Any:
    """Anything nested in dicts and lists, as bounded JSON."""
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, dict):
        return {str(key): plain(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [plain(each) for each in value[:_MOST]]
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    return value if value is None or isinstance(value, int) else clip(str(value), _LONGEST)
