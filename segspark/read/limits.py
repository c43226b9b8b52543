"""Limits that keep one bad file from stalling or exhausting a task. All are far above real use."""

from segspark.read.records import Refused

MB = 1 << 20

DOCUMENT_BYTES = 64 * MB
WHOLE_BYTES = 256 * MB  # whatever is parsed in one piece: a line, a cell, a JSON array, a PDF
EXPANSION_RATIO = 200
ARCHIVE_DEPTH = 3
MARKDOWN_DEPTH = 100


def too_large(what: str, limit: int) -> Refused:
    return Refused("too large", f"{what} is over {limit // MB} MB; split it")


class Budget:
    """The bytes that one file on disk may expand to, with all the archives inside it."""

    def __init__(self, size: int) -> None:
        self.left = WHOLE_BYTES + EXPANSION_RATIO * size

    def spend(self, size: int) -> None:
        if size > self.left:
            raise Refused(
                "expands too far", f"over {EXPANSION_RATIO} times its size; if you trust it, store it unpacked"
            )
        self.left -= size
