"""A user's question, checked: which topics, which text and which column are meant."""

import difflib
from collections.abc import Iterable
from numbers import Integral, Real
from typing import Any

from segspark.errors import SettingsError
from segspark.model import no_such_topic
from segspark.settings.files import name_key

_NAMES_SHOWN = 3


def topic_ids(topics: Any, labels: dict[int, str], former: list[dict]) -> tuple[int, ...]:
    """From one topic, several or None. `former` are the topics that edits have removed."""
    several = isinstance(topics, Iterable) and not isinstance(topics, str)
    wanted = [] if topics is None else topics if several else [topics]
    return tuple(dict.fromkeys(_topic_id(topic, labels, former) for topic in wanted))


def check_question(topics: tuple[int, ...], like: Any, min_share: Any, limit: Any) -> None:
    if not topics and like is None:
        raise SettingsError("there is nothing to find; give --topic, --like, or both")
    if not isinstance(like, str | None):
        raise SettingsError(f"'like' cannot be {like!r}; give a phrase or a passage")
    if not isinstance(limit, Integral) or limit < 0:
        raise SettingsError(f"'limit' cannot be {limit!r}; give a whole number of rows")
    if min_share is not None:
        if not (isinstance(min_share, Real) and 0 <= float(min_share) <= 1):
            raise SettingsError(f"'min_share' cannot be {min_share!r}; give a number from 0 to 1")
        if not topics:
            raise SettingsError("'min_share' is a share of a topic; give --topic too, or leave it out")


def _topic_id(wanted: Any, labels: dict[int, str], former: list[dict]) -> int:
    """From an id or a name. Digits are an id, unless no topic has it and one is called so."""
    if isinstance(wanted, str):
        named = [topic for topic, label in labels.items() if name_key(label) == name_key(wanted)]
        gone = [topic["topic"] for topic in former if name_key(topic["label"]) == name_key(wanted)]
        if wanted.strip().isdecimal() and (int(wanted) in labels or not named):
            named = [int(wanted)]
        if len(named) > 1:
            raise SettingsError(f"topics {', '.join(map(str, named))} are all called '{wanted}'; give one by its id")
        if not named and not gone:
            raise SettingsError(f"no topic is called '{wanted}'; {_suggestion(wanted, labels)}")
        wanted = (named or gone)[0]
    if isinstance(wanted, bool) or not isinstance(wanted, Integral) or wanted not in labels:
        raise SettingsError(no_such_topic(wanted, labels, former))
    return int(wanted)


def _suggestion(name: str, labels: dict[int, str]) -> str:
    keys = {name_key(label): topic for topic, label in labels.items()}
    close = [key for key in keys if name_key(name) in key] or difflib.get_close_matches(name_key(name), list(keys))
    meant = " or ".join(f"{keys[key]} ({labels[keys[key]]})" for key in close[:_NAMES_SHOWN])
    return f"did you mean {meant}?" if meant else "give an id or a whole label, or search the text with --like"
