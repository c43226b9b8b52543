"""Files, frames and lists in; blocks of valid documents, and the records rejected among them, out.

Files go sources → splits → reader → formats → validator. Frames and lists join at the validator.
"""

from segspark.read.formats import format_of
from segspark.read.objects import read_batches, read_objects
from segspark.read.reader import read, read_bytes, read_lines, refusal
from segspark.read.sources import plan
from segspark.read.splits import Plan, Split
from segspark.read.validator import check_columns, document_schema

__all__ = [
    "Plan",
    "Split",
    "check_columns",
    "document_schema",
    "format_of",
    "plan",
    "read",
    "read_batches",
    "read_bytes",
    "read_lines",
    "read_objects",
    "refusal",
]
