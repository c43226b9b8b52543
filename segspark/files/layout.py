"""The names of the files in an output folder, and which of them a new run may replace."""

import hashlib
import json
import re
from typing import Any

from segspark.errors import InputError, OutputError, SettingsError
from segspark.files.folders import PARTIAL, Folder

FORMAT = 1
RUN = "run.json"
REPORT = "report.html"
WORKBOOK = "result.xlsx"
MODEL = "model"
PREVIOUS_MODEL = "previous-model"
# A model's files.
MANIFEST = "model.json"
FILES = (
    MANIFEST,
    *(f"{name}.parquet" for name in ("words", "terms", "repeats", "centroids", "segmenter", "guide", "locator")),
    *(f"{name}.parquet" for name in ("splits", "verdicts", "sentence-lessons", "document-lessons")),
)
# A table's file without rows, which has the columns of all its batches. Readers take the columns from the first name.
COLUMNS = "all-columns.parquet"

_WORK = "_segspark-"
CLAIM, TURN, STAGING, COMMIT = (f"{_WORK}{name}" for name in ("claim-", "turn-", "staging-", "commit"))

_TOPIC_TABLES = ("documents", "rejected", "memberships", "passages", "topics")
# What each command always writes, exports and publishes. Beside memberships lie the shares, and perhaps more.
TABLES = {"cluster": _TOPIC_TABLES, "assign": _TOPIC_TABLES, "segment": ("documents", "rejected", "segments")}

_TABLE = f"(?:{'|'.join(sorted({'shares', 'groups', 'verdicts', 'accuracy'}.union(*TABLES.values())))})"
_BATCH = r"batch-[\w-]+-[0-9a-f]{8}\."
_PART = rf"{_TABLE}/({_BATCH})?part-[\w.-]+\.parquet"
RESULT_FILES = (
    rf"{_PART}|(?:csv|jsonl)/({_BATCH})?{_TABLE}\.(?:csv|jsonl)|runs/({_BATCH})json"
    rf"|{_TABLE}/{re.escape(COLUMNS)}|(?:{MODEL}|{PREVIOUS_MODEL})/(?:{'|'.join(map(re.escape, FILES))})"
    rf"|xlsx/({_BATCH})?{re.escape(WORKBOOK)}|{re.escape(RUN)}|{re.escape(REPORT)}"
)
_OURS = re.compile(RESULT_FILES)
# What file browsers, Hadoop and our own unfinished work leave.
_LITTER = re.compile(
    r"(?:.*/)?(?:\.DS_Store|Thumbs\.db|\..*\.crc|\..*\.segspark-\w+(?:/.*)?)"
    rf"|(?:.*/)?{re.escape(PARTIAL)}.*|{_WORK}.*|{MODEL}/\.next/.*"
)


def batch_prefix(batch: str | None) -> str:
    """What the names of a batch's files start with."""
    if batch is None:
        return ""
    if not re.fullmatch(r"[A-Za-z0-9][\w.:+-]{0,99}", batch, re.ASCII):
        raise SettingsError(f"the batch id {batch!r} cannot name files; use up to 100 letters, digits and . _ : + -")
    return f"batch-{re.sub('[.:+]', '-', batch)}-{hashlib.sha256(batch.encode()).hexdigest()[:8]}."


def batch_record(prefix: str) -> str:
    """A batch's own copy of run.json."""
    return f"runs/{prefix}json"


def contents(names: list[str]) -> list[str]:
    return [name for name in names if not _LITTER.fullmatch(name)]


def is_ours(name: str) -> bool:
    """Whether a result or a model may have a file of this name."""
    return name in FILES or _OURS.fullmatch(name) is not None


def is_staging(name: str) -> bool:
    return re.fullmatch(rf"{STAGING}({_BATCH})?[0-9a-f]{{8}}", name) is not None


def is_part(name: str) -> bool:
    """Whether this file holds rows of a table."""
    return re.fullmatch(_PART, name) is not None


def other_batches(names: list[str], prefix: str) -> list[str]:
    """The files that a run of this batch leaves alone."""
    return [name for name in names if prefix and (prefix_of(name) not in (None, prefix) or name.endswith(COLUMNS))]


def check_replaceable(folder: Folder, names: list[str], overwrite: bool, prefix: str) -> None:
    files = contents(names)
    if foreign := [name for name in files if not _OURS.fullmatch(name) or (name == RUN and _run(folder) is None)]:
        raise OutputError(
            f"'{folder.path}' holds '{foreign[0]}', which segspark did not write; move it, or choose another folder"
        )
    of_batches = all(name in (RUN, REPORT) or name.endswith(COLUMNS) or prefix_of(name) for name in files)
    if files and not overwrite and not (prefix and of_batches):
        raise OutputError(f"'{folder.path}' already holds a result; add --overwrite, or choose another folder")


def check_whole(folder: Folder, names: list[str], runs: list[dict[str, Any]]) -> None:
    """That the tables have just the files that these runs wrote. Earlier releases did not list them."""
    listed = {name for run in runs for name in run.get("files", ())}
    if lost := listed.difference(names):
        raise InputError(f"'{folder.path}' has lost {min(lost)}; copy it again, or run again")
    known = set(map(prefix_of, listed))
    if extra := [name for name in names if is_part(name) and prefix_of(name) in known and name not in listed]:
        raise InputError(f"'{folder.path}' holds {extra[0]}, which is from another run; delete that file")


def result_around(folder: Folder) -> Folder:
    """The output folder whose model this is, or else the folder itself."""
    above, _, name = folder.path.rpartition("/")
    if name == MODEL and above and any(folder.at(above).read(sign) is not None for sign in (RUN, COMMIT)):
        return folder.at(above)
    return folder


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


def prefix_of(name: str) -> str | None:
    match = _OURS.fullmatch(name)
    return next(filter(None, match.groups()), None) if match else None
