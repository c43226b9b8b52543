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
# A model's files.
MANIFEST = "model.json"
FILES = (
    MANIFEST,
    *(
        f"{name}.parquet"
        for name in ("words", "terms", "repeats", "centroids", "segmenter", "guide", "locator", "splits")
    ),
)
# In a model's folder while its files are replaced: a whole copy of the new ones.
NEXT = ".next"
# A table's file without rows, which has the columns of all its batches. Readers take the columns from the first name.
COLUMNS = "all-columns.parquet"

_WORK = "_segspark-"
CLAIM = f"{_WORK}writing"
STAGING = f"{_WORK}staging-"
# With a batch's prefix, or none: the files of that result are being replaced.
UNFINISHED = f"{_WORK}unfinished-"

_TOPIC_TABLES = ("documents", "rejected", "memberships", "passages", "topics")
# What each command always writes, exports and publishes. Beside memberships lie the shares, and perhaps the groups.
TABLES = {"cluster": _TOPIC_TABLES, "assign": _TOPIC_TABLES, "segment": ("documents", "rejected", "segments")}

_TABLE = f"(?:{'|'.join(sorted({'shares', 'groups'}.union(*TABLES.values())))})"
_BATCH = r"batch-[\w-]+-[0-9a-f]{8}\."
RESULT_FILES = (
    rf"{_TABLE}/({_BATCH})?part-[\w.-]+\.parquet|(?:csv|jsonl)/({_BATCH})?{_TABLE}\.(?:csv|jsonl)|runs/({_BATCH})json"
    rf"|{_TABLE}/{re.escape(COLUMNS)}|{MODEL}/(?:{'|'.join(map(re.escape, FILES))})"
    rf"|xlsx/({_BATCH})?{re.escape(WORKBOOK)}|{re.escape(RUN)}|{re.escape(REPORT)}"
)
_OURS = re.compile(RESULT_FILES)
# What file browsers, Hadoop and our own unfinished work leave.
_LITTER = re.compile(
    r"(?:.*/)?(?:\.DS_Store|Thumbs\.db|\..*\.crc|\..*\.segspark-\w+(?:/.*)?)"
    rf"|(?:.*/)?{re.escape(PARTIAL)}.*|{_WORK}.*|{MODEL}/{re.escape(NEXT)}/.*"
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


def is_table(name: str) -> bool:
    return re.match(f"{_TABLE}/", name) is not None


def other_batches(names: list[str], prefix: str) -> list[str]:
    """The files that a run of this batch leaves alone: those of other batches, unless one was stopped half-way."""
    marked = (name.removeprefix(UNFINISHED) for name in names if name.startswith(UNFINISHED))
    replaced = {None, prefix, *(batch for batch in marked if batch_record(batch) not in names)}
    return [name for name in contents(names) if prefix and (prefix_of(name) not in replaced or name.endswith(COLUMNS))]


def check_replaceable(folder: Folder, names: list[str], overwrite: bool, prefix: str) -> None:
    if names == [""]:
        raise OutputError(f"'{folder.path}' is a file; give a folder for the output")
    files, finished = contents(names), RUN in names and _run(folder) is not None
    # A run that is killed while it writes run.json can leave a part of it.
    torn = not finished and (any(name.startswith(_WORK) for name in names) or (RUN in names and not folder.read(RUN)))
    if foreign := [name for name in files if not _OURS.fullmatch(name) or (name == RUN and not (finished or torn))]:
        raise OutputError(
            f"'{folder.path}' holds '{foreign[0]}', which segspark did not write; move it, or choose another folder"
        )
    if prefix:
        free = all(name in (RUN, REPORT) or name.endswith(COLUMNS) or prefix_of(name) for name in files)
    else:
        free = not files or (torn and not any(map(prefix_of, files)))
    if not (overwrite or free):
        raise OutputError(f"'{folder.path}' already holds a result; add --overwrite, or choose another folder")


def result_around(folder: Folder) -> Folder:
    """The output folder whose model this is, or else the folder itself."""
    above, _, name = folder.path.rpartition("/")
    if name == MODEL and above and any(folder.at(above).read(sign) is not None for sign in (RUN, CLAIM)):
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
