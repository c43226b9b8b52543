"""What the parsers hand to the validator."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple


class Refused(Exception):
    """A record, or the rest of a file, cannot be read. Reasons of one kind agree up to their first colon."""


class Article(NamedTuple):
    """A file that is one document, and so has no columns."""

    text: str
    title: str | None = None


# A line or row number, and what was found there.
Row = tuple[int | None, Mapping[str, Any] | Article | Refused]
# The name and rows of each file, member of an archive, or sheet. One's rows must be read before the next is asked for.
Sources = Iterator[tuple[str, Iterable[Row]]]


def brief(value: object, limit: int = 60) -> str:
    """A value or an error, on one short line."""
    text = " ".join(str(value)[: limit * 4].split())
    return text if len(text) <= limit else text[: limit - 1] + "…"
