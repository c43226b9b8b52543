"""Settings are frozen dataclasses whose fields carry their own help and limits.

Checks, TOML keys, command-line flags and keyword arguments all follow from those fields.
"""

import dataclasses
import difflib
import math
import numbers
import os
import typing
from collections.abc import Iterable, Mapping
from typing import Any, TypeVar

from segspark.errors import SettingsError

S = TypeVar("S", bound="Settings")


def setting(
    default: Any, help: str, *, choices: Iterable[str] = (), low: float | None = None, high: float | None = None
) -> Any:
    """A field. `choices` limits its words; `low` and `high` limit its numbers, inclusively."""
    metadata = {"help": help, "choices": tuple(choices), "low": low, "high": high}
    return dataclasses.field(default=default, metadata=metadata)


def redefault(group: type, name: str, default: Any) -> Any:
    """An inherited field with another default."""
    return dataclasses.field(default=default, metadata=vars(group)["__dataclass_fields__"][name].metadata)


@dataclasses.dataclass(frozen=True)
class Settings:
    """A group of settings. Fields are bool, int, float, str, tuple[str, ...], dict, or unions of those and None."""

    def __post_init__(self) -> None:
        for field in dataclasses.fields(self):
            object.__setattr__(self, field.name, _checked(field, getattr(self, field.name)))

    @classmethod
    def names(cls) -> list[str]:
        return [field.name for field in dataclasses.fields(cls)]

    @classmethod
    def pick(cls: type[S], values: Mapping[str, Any]) -> S:
        """Build the group from the keys that are its own."""
        return cls(**{name: values[name] for name in cls.names() if name in values})


def refuse_unknown(values: Mapping[str, Any], *groups: type[Settings]) -> None:
    known = list(dict.fromkeys(name for group in groups for name in group.names()))
    for name, value in values.items():
        if name not in known:
            meant = difflib.get_close_matches(name, known, n=1) or taking(value, *groups)
            hint = f"did you mean '{meant[0]}'?" if len(meant) == 1 else f"the settings are {', '.join(known)}"
            raise SettingsError(f"unknown setting '{name}'; {hint}")


def taking(value: Any, *groups: type[Settings]) -> list[str]:
    """The settings that have this value among their choices, which may tell what a wrong name stood for."""
    fields = [field for group in groups for field in dataclasses.fields(group)]
    return [field.name for field in fields if isinstance(value, str) and value in field.metadata["choices"]]


def kinds(field: dataclasses.Field) -> tuple[Any, ...]:
    """The types that a field accepts."""
    return (tuple,) if typing.get_origin(field.type) is tuple else typing.get_args(field.type) or (field.type,)


def _checked(field: dataclasses.Field, value: Any) -> Any:
    accepted, choices = kinds(field), field.metadata["choices"]
    if isinstance(value, os.PathLike):
        value = os.fspath(value)
    if isinstance(value, str) and not value and type(None) in accepted:
        return None  # the way to unset what a file, a preset or an earlier fit has set
    if value is None or isinstance(value, bool | dict):
        if type(value) in accepted:
            return value
    elif tuple in accepted:
        items = value.split(",") if isinstance(value, str) else value
        if isinstance(items, list | tuple) and all(isinstance(item, str) for item in items):
            return tuple(item.strip() for item in items if item.strip())
    elif isinstance(value, str) and str in accepted and (value in choices or not choices):
        return value
    elif (number := _number(value, accepted)) is not None:
        low, high = field.metadata["low"], field.metadata["high"]
        if (low is None or number >= low) and (high is None or number <= high):
            return number
    raise SettingsError(f"setting '{field.name}' cannot be {value!r}; give {expected(field)}")


def _number(value: Any, accepted: tuple[Any, ...]) -> float | None:
    try:
        if int in accepted and isinstance(value, str | numbers.Integral):
            return int(value)
        if float in accepted and isinstance(value, str | numbers.Real) and math.isfinite(float(value)):
            return float(value)
    except ValueError:
        pass
    return None


def expected(field: dataclasses.Field) -> str:
    """What a field takes, in words."""
    accepted, low, high = kinds(field), field.metadata["low"], field.metadata["high"]
    limits = "" if low is None else f" of at least {low}" if high is None else f" from {low} to {high}"
    words = ", ".join(field.metadata["choices"])
    names = {
        bool: "true or false",
        int: f"a whole number{limits}",
        float: f"a number{limits}",
        str: (f"one of {words}" if "," in words else words) or "text",
        tuple: "a list of names",
        dict: "a file or a table",
    }
    return " or ".join(names[kind] for kind in accepted if kind in names)
