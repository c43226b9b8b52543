"""Why a record was rejected, or what a document lost. Code reads the fields; the sentence is only for people."""

from enum import Enum
from typing import NamedTuple

from segspark.errors import InputError, MissingColumn


class Cause(str, Enum):
    """The first two lose text that the user meant to give. The others lose none."""

    DAMAGED = "damaged"  # bytes are missing or garbled
    UNREADABLE = "unreadable"  # the bytes are all there, but break a rule of their format or of ours
    EMPTY = "empty"
    REPEAT = "repeat"  # an earlier record has the same id, text, title and time
    OTHER_FORMAT = "other format"  # such as a picture among the documents


class Rejection(NamedTuple):
    """Rejections are counted by `kind`, a few words such as "invalid JSON". `column` is one that the record lacks.

    One that stands for many records gives the `lost_bytes` of their file, or is `uncounted` if nobody can tell.
    """

    kind: str
    detail: str = ""
    cause: Cause = Cause.UNREADABLE
    lost_bytes: int = 0
    uncounted: bool = False
    column: str = ""

    def __str__(self) -> str:
        sentence = f"{self.kind}: {self.detail}" if self.detail else self.kind
        if self.uncounted:
            return f"{sentence} (an unknown number of records is lost)"
        return f"{sentence} (about {self.lost_bytes:,} bytes are not read)" if self.lost_bytes else sentence

    @property
    def loses_text(self) -> bool:
        return self.cause in (Cause.DAMAGED, Cause.UNREADABLE)

    def error(self, message: str) -> InputError:
        """For a run that stops because of this."""
        return MissingColumn(message, self.column) if self.column else InputError(message)


class Finding(NamedTuple):
    """A rejected record, or a rejected part of a document that was kept. `line` is 0 for a whole file."""

    source: str
    line: int
    reason: Rejection
    doc_id: str = ""

    def __str__(self) -> str:
        return f"{self.source}, line {self.line}: {self.reason}" if self.line else f"{self.source}: {self.reason}"

    def error(self) -> InputError:
        return self.reason.error(str(self))
