"""Settings come in layers: defaults, a preset, a TOML file, then flags or keyword arguments."""

import logging
import os
from collections.abc import Mapping
from dataclasses import asdict
from importlib import resources
from typing import Any

from segspark.errors import SettingsError
from segspark.settings.fields import Settings, refuse_unknown
from segspark.settings.files import read_toml, read_topics, updated
from segspark.settings.method import Clustering
from segspark.settings.reading import Reading
from segspark.settings.running import Running, Writing

PRESETS = ("paper",)


def layered(given: Mapping[str, Any], *groups: type[Settings]) -> dict[str, Any]:
    """`given` over its `config` file over its `preset`. Every key must belong to one of the groups."""
    presets = Clustering in groups
    values = {name: value for name, value in given.items() if value is not None}
    if "config" in values:
        # One file may serve several commands, each of which takes its own keys from it.
        written = read_toml(os.fspath(values.pop("config")))
        written = {name.replace("-", "_"): value for name, value in written.items()}
        settings = {name: value for name, value in written.items() if name != "preset"}
        refuse_unknown(settings, Clustering, Reading, Running, Writing)
        taken = {name for group in groups for name in group.names()} | ({"preset"} if presets else set())
        values = {name: value for name, value in written.items() if name in taken} | values
    if presets and "preset" in values:
        values = _read_preset(values.pop("preset")) | values
    refuse_unknown(values, *groups)
    if "topics" in values:
        values["topics"] = read_topics(values["topics"])
    for group in groups:
        group.pick(values)
    return values


def refit_settings(previous: Clustering, given: Mapping[str, Any]) -> Clustering:
    """A refit keeps the previous fit's settings, except those that are given or that rule out a given one."""
    # Its topics are not leaves of its own bisections, so it must refine.
    own = {"refine": True, "topics": updated(previous.topics or {}, given.get("topics"))}
    values = {"k": "auto", "labels_col": None, **given, **own}
    settings = Clustering.pick(values)
    for name, value in asdict(previous).items():
        try:
            settings = Clustering.pick({name: value} | values)
            values.setdefault(name, value)
        except SettingsError:
            logging.getLogger("segspark").warning("the previous fit's %s gives way to the settings given now", name)
    return settings


def _read_preset(name: str) -> dict[str, Any]:
    if name not in PRESETS:
        raise SettingsError(f"unknown preset {name!r}; give {' or '.join(PRESETS)}")
    with resources.as_file(resources.files("segspark.settings") / f"{name}.toml") as path:
        return read_toml(os.fspath(path))
