"""Files, frames and lists in; blocks of valid documents, and the records rejected among them, out.

Files go listing → splits → formats → validator → packing. Frames and lists join at the validator.
"""

from segspark.read.formats import format_of
from segspark.read.listing import is_hidden
from segspark.read.objects import read_batches, read_objects
from segspark.read.planning import Plan, plan
from segspark.read.reader import read, read_bytes, read_lines, refusal
from segspark.read.splits import Split
from segspark.read.validator import check_columns, document_schema

__all__ = [
    "Plan",
    "Split",
    "check_columns",
    "document_schema",
    "format_of",
    "is_hidden",
    "plan",
    "read",
    "read_batches",
    "read_bytes",
    "read_lines",
    "read_objects",
    "refusal",
]
