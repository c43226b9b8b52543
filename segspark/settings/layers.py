"""Settings come in layers: defaults, a preset, a TOML file, then flags or keyword arguments."""

import os
import re
import sys
from collections.abc import Mapping
from importlib import resources
from typing import Any

from segspark.errors import SettingsError
from segspark.settings.fields import Settings, refuse_unknown
from segspark.settings.groups import Clustering, Reading, Running, Segmenting, Writing

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

PRESETS = ("paper",)


def layered(given: Mapping[str, Any], *groups: type[Settings], presets: bool = False) -> dict[str, Any]:
    """`given` over its `config` file over its `preset`. Every key must belong to one of the groups."""
    values = _one_segmenter({name: value for name, value in given.items() if value is not None}, groups)
    if "config" in values:
        # One file may serve several commands, each of which takes its own keys from it.
        written = _one_segmenter(_read_config(os.fspath(values.pop("config"))), groups)
        refuse_unknown(written.keys() - {"preset"}, Clustering, Reading, Running, Writing)
        taken = {name for group in groups for name in group.names()} | ({"preset"} if presets else set())
        values = {name: value for name, value in written.items() if name in taken} | values
    if presets and "preset" in values:
        values = _read_preset(values.pop("preset")) | values
    refuse_unknown(values, *groups)
    for group in groups:
        group.pick(values)
    return values


def _one_segmenter(values: dict[str, Any], groups: tuple[type[Settings], ...]) -> dict[str, Any]:
    """`method` is another name of `segmenter`. Of the two, `segment` takes the first and `cluster` the second."""
    if "method" not in values:
        return values
    named = {"segmenter": values.pop("method")}
    return values | named if Segmenting in groups else named | values


def _read_preset(name: str) -> dict[str, Any]:
    if name not in PRESETS:
        raise SettingsError(f"unknown preset {name!r}; give {' or '.join(PRESETS)}")
    return tomllib.loads(resources.files("segspark.settings").joinpath(f"{name}.toml").read_text("utf-8"))


def _read_config(path: str) -> dict[str, Any]:
    try:
        with open(path, "rb") as file:
            data = file.read()
        utf16 = data[:2] in (b"\xff\xfe", b"\xfe\xff")
        text = data.decode("utf-16" if utf16 else "utf-8-sig")
        # Pasted settings bring line ends and spaces that TOML forbids.
        values = tomllib.loads(re.sub(r"[^\S\n\t]", " ", re.sub(r"\r\n?", "\n", text)))
    except OSError as error:
        raise SettingsError(f"cannot read the settings file {path}: {error.strerror}; check the path") from None
    except UnicodeDecodeError:
        raise SettingsError(f"the settings file {path} is not UTF-8; save it as UTF-8") from None
    except tomllib.TOMLDecodeError as error:
        raise SettingsError(f"the settings file {path} is not valid TOML: {error}; write key = value lines") from None
    return {name.replace("-", "_"): value for name, value in values.items()}
