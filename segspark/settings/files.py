"""The files that users write for a run: settings, and the topics that they are looking for."""

import os
import re
import sys
import unicodedata
from collections.abc import Mapping
from typing import Any, NamedTuple

from segspark.errors import SettingsError

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

MOST_GUIDED = 500
_TOPIC_LINES = 'write lines such as "Native title" = ["traditional owners", "aboriginal"]'


class SeedWords(NamedTuple):
    """A guided topic's words, phrases and examples, and its `exclusions`. If `named`, its name is one more entry."""

    entries: tuple[str, ...] = ()
    exclusions: tuple[str, ...] = ()
    named: bool = True

    @classmethod
    def of(cls, given: list[str] | dict[str, list[str]]) -> "SeedWords":
        """From either form that `read_topics` gives."""
        if isinstance(given, dict):
            return cls(tuple(given["words"]), tuple(given["not"]), named=False)
        return cls(tuple(given))


def read_toml(path: str, what: str = "settings", advice: str = "write key = value lines") -> dict[str, Any]:
    try:
        with open(path, "rb") as file:
            data = file.read()
        utf16 = data[:2] in (b"\xff\xfe", b"\xfe\xff")
        text = data.decode("utf-16" if utf16 else "utf-8-sig")
        # Pasted settings bring line ends and spaces that TOML forbids.
        return tomllib.loads(re.sub(r"[^\S\n\t]", " ", re.sub(r"\r\n?", "\n", text)))
    except OSError as error:
        raise SettingsError(f"cannot read the {what} file {path}: {error.strerror}; check the path") from None
    except UnicodeDecodeError:
        raise SettingsError(f"the {what} file {path} is not UTF-8; save it as UTF-8") from None
    except tomllib.TOMLDecodeError as error:
        raise SettingsError(f"the {what} file {path} is not valid TOML: {error}; {advice}") from None


def read_topics(given: Any) -> dict[str, Any]:
    """Each name's list of entries, or its table of `words` and `not`, from a file or a mapping."""
    where = "setting 'topics'"
    if isinstance(given, str | os.PathLike):
        where, given = f"the topics file {os.fspath(given)}", read_toml(os.fspath(given), "topics", _TOPIC_LINES)
    if not isinstance(given, Mapping):
        raise SettingsError(f"{where} cannot be {given!r}; give a path, or a dict of names and their lists of words")
    if not 0 < len(given) <= MOST_GUIDED:
        raise SettingsError(f"{where} has {len(given):,} topics; for 1 to {MOST_GUIDED}, {_TOPIC_LINES}")
    topics: dict[str, Any] = {}
    for name, entries in given.items():
        if not (isinstance(name, str) and name.strip()):
            raise SettingsError(f"{where} has a topic without a name, {name!r}; {_TOPIC_LINES}")
        if any(name_key(name) == name_key(other) for other in topics):
            raise SettingsError(f"{where} has the topic {name!r} twice; join the two, or rename one")
        topics[name.strip()] = (_long_form if isinstance(entries, Mapping) else _entries)(
            entries, f"in {where}, {name!r}"
        )
    return topics


def _long_form(table: Mapping, topic: str) -> dict[str, list[str]]:
    if unknown := [key for key in table if key not in ("words", "not")]:
        raise SettingsError(f"{topic} has the key {unknown[0]!r}; a topic's table takes only 'words' and 'not'")
    return {key: _entries(table.get(key, []), topic) for key in ("words", "not")}


def _entries(entries: Any, topic: str) -> list[str]:
    if not (isinstance(entries, list | tuple) and all(isinstance(entry, str) for entry in entries)):
        raise SettingsError(f"{topic} is not given a list of words in quotes; {_TOPIC_LINES}")
    if inner := [entry for entry in entries if re.search(r"(?<!\w)\*\w|\w\*+\w", entry) and len(entry.split()) < 6]:
        raise SettingsError(f'{topic} has {inner[0]!r}, but * may only end a word, as in "immigra*"; list the forms')
    return [entry.strip() for entry in entries if entry.strip()]


def name_key(name: str) -> str:
    """Names that differ only in case, spacing or Unicode form are the same."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def updated(earlier: dict[str, Any], given: dict[str, Any] | None) -> dict[str, Any] | None:
    """A refit's topics: the earlier ones, with new words for those that are given again, and then the new ones."""
    by_key = {name_key(name): (name, entries) for name, entries in (*earlier.items(), *(given or {}).items())}
    return dict(by_key.values()) or None
