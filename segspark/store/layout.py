"""The names of the files in an output folder, and which of them a new run may replace."""

import hashlib
import json
import re
from typing import Any

from segspark.errors import InputError, OutputError, SettingsError
from segspark.store.folders import Folder
from segspark.store.model_format import FILES

FORMAT = 1
RUN = "run.json"
REPORT = "report.html"
CLAIM = "_segspark-writing"
STAGING = "_segspark-staging-"

_TOPIC_TABLES = ("documents", "rejected", "memberships", "passages", "topics")
# What each command writes.
TABLES = {"cluster": _TOPIC_TABLES, "assign": _TOPIC_TABLES, "segment": ("documents", "rejected", "segments")}

_TABLE = f"(?:{'|'.join(sorted(set().union(*TABLES.values())))})"
_BATCH = r"batch-[\w-]+-[0-9a-f]{8}\."
RESULT_FILES = (
    rf"{_TABLE}/({_BATCH})?part-[\w.-]+\.parquet|(?:csv|jsonl)/({_BATCH})?{_TABLE}\.(?:csv|jsonl)|runs/({_BATCH})json"
    rf"|model/(?:{'|'.join(map(re.escape, FILES))})|{re.escape(RUN)}|{re.escape(REPORT)}"
)
_OURS = re.compile(RESULT_FILES)
# What file browsers, Hadoop and our own unfinished work leave.
_LITTER = re.compile(
    rf"(?:.*/)?(?:\.DS_Store|Thumbs\.db|\..*\.crc|\.part-.*|\..*\.segspark-\w+(?:/.*)?)|{STAGING}.*|{CLAIM}"
)


def batch_prefix(batch: str | None) -> str:
    """What the names of a batch's files start with."""
    if batch is None:
        return ""
    if not re.fullmatch(r"[A-Za-z0-9][\w.:+-]{0,99}", batch, re.ASCII):
        raise SettingsError(f"the batch id {batch!r} cannot name files; use up to 100 letters, digits and . _ : + -")
    return f"batch-{re.sub('[.:+]', '-', batch)}-{hashlib.sha256(batch.encode()).hexdigest()[:8]}."


def batch_record(prefix: str) -> str:
    """A batch's own copy of run.json. Without it the batch is unfinished."""
    return f"runs/{prefix}json"


def contents(folder: Folder) -> list[str]:
    return [name for name in folder.names() if not _LITTER.fullmatch(name)]


def other_batches(names: list[str], prefix: str) -> list[str]:
    """The files that a run of this batch leaves alone: those of other, finished batches."""
    present = set(names)
    batches = ((name, _prefix_of(name)) for name in names) if prefix else ()
    return [name for name, batch in batches if batch and batch != prefix and batch_record(batch) in present]


def check_replaceable(folder: Folder, overwrite: bool, prefix: str) -> None:
    names = contents(folder)
    if names == [""]:
        raise OutputError(f"'{folder.path}' is a file; give a folder for the output")
    foreign = [name for name in names if not _OURS.fullmatch(name) or (name == RUN and _run(folder) is None)]
    if foreign:
        raise OutputError(
            f"'{folder.path}' holds '{foreign[0]}', which segspark did not write; move it, or choose another folder"
        )
    unfinished = RUN not in names and folder.read(CLAIM) is not None
    batched = bool(prefix) and all(name in (RUN, REPORT) or _prefix_of(name) for name in names)
    if names and not (overwrite or unfinished or batched):
        raise OutputError(f"'{folder.path}' already holds a result; add --overwrite, or choose another folder")


def read_run(folder: Folder) -> dict[str, Any]:
    """The run.json of a finished result."""
    if (run := _run(folder)) is None:
        raise InputError(f"'{folder.path}' has no {RUN} of segspark's, so it is no finished result; check the path")
    if run.get("format", FORMAT) > FORMAT:
        raise InputError(f"'{folder.path}' was written by a newer release, {run['segspark']}; upgrade segspark")
    return run


def _run(folder: Folder) -> dict[str, Any] | None:
    try:
        run = json.loads(folder.read(RUN) or b"")
    except ValueError:
        return None
    return run if isinstance(run, dict) and "segspark" in run else None


def _prefix_of(name: str) -> str | None:
    match = _OURS.fullmatch(name)
    return next(filter(None, match.groups()), None) if match else None
