"""What the user gave as documents: paths, catalog tables, a Spark frame, or objects in memory."""

import os
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

from segspark.errors import InputError
from segspark.read import Plan, plan
from segspark.settings.reading import Reading
from segspark.store.folders import is_remote

if TYPE_CHECKING:
    from pyspark.sql import DataFrame

_TABLE = "table:"


class Paths(tuple[str, ...]):
    """Inputs by name. A plain list of strings is a list of documents."""


@dataclass(frozen=True)
class Source:
    given: Any
    reading: Reading

    @cached_property
    def paths(self) -> Paths:
        given = self.given
        if isinstance(given, str | os.PathLike):
            given = Paths([os.fspath(given)])
        elif isinstance(given, list | tuple) and given and all(isinstance(each, os.PathLike) for each in given):
            given = Paths(map(os.fspath, given))
        if isinstance(given, Paths) and any("\n" in path or len(path) > 4096 for path in given):
            raise InputError("a string is taken as a path; put the texts of documents in a list")
        return given if isinstance(given, Paths) else Paths()

    @property
    def names(self) -> list[str]:
        """The paths, or the name in a pandas frame's `attrs`, or the kind of thing given."""
        named = self.given.attrs if hasattr(type(self.given), "attrs") else {}
        return list(self.paths) or [str(named.get("name", type(self.given).__name__))]

    @property
    def frame(self) -> "DataFrame | None":
        """The Spark frame, if one was given."""
        is_frame = type(self.given).__module__.startswith("pyspark.sql") and hasattr(self.given, "mapInArrow")
        return self.given if is_frame else None

    @property
    def tables(self) -> list[str]:
        """The names of catalog tables."""
        return [path.removeprefix(_TABLE) for path in self.paths if path.startswith(_TABLE)]

    @property
    def files(self) -> list[str]:
        """The paths of files, folders and globs."""
        return [path for path in self.paths if not path.startswith(_TABLE)]

    @property
    def in_memory(self) -> bool:
        return not self.paths and self.frame is None

    @property
    def needs_spark(self) -> bool:
        return self.frame is not None or bool(self.tables) or any(map(is_remote, self.files))

    @cached_property
    def plan(self) -> Plan:
        """For paths that are all local. Making it checks them."""
        return plan(self.paths, self.reading)
