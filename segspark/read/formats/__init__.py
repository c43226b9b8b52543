"""The formats that the settings name: how each is recognised, and what it needs.

A format's parser is the function `read_NAME` in one of these modules. One for a table or a mailbox gives
Sheets, and any other an Article.
"""

import importlib.util
from functools import cache

from segspark.blocks.rejections import Cause
from segspark.errors import InputError
from segspark.read.records import Refused, Run, Sheets, brief
from segspark.read.streams import COMPRESSED, File
from segspark.settings.reading import Reading

# Each format's module, which is imported only to read a file of it.
_TABLES = {"jsonl": "jsonl", "json": "jsonl", "parquet": "parquet", "mbox": "messages"}
_TABLES |= {"csv": "spreadsheets", "tsv": "spreadsheets", "xlsx": "spreadsheets"}
FORMATS = _TABLES | {"text": "markup", "markdown": "markup", "html": "web", "xml": "xml_documents", "docx": "docx"}
FORMATS |= {"pdf": "pdf", "eml": "messages", "srt": "subtitles", "vtt": "subtitles"}
_BY_SUFFIX = {name: name for name in FORMATS}
_BY_SUFFIX |= {"ndjson": "jsonl", "jsonlines": "jsonl", "tab": "tsv", "xlsm": "xlsx"}
_BY_SUFFIX |= {"": "text", "txt": "text", "rst": "text", "md": "markdown", "htm": "html", "xhtml": "html"}
_BY_SUFFIX |= {"parq": "parquet", "pq": "parquet", "nxml": "xml", "docm": "docx"}
_BY_SUFFIX |= {"rss": "xml", "atom": "xml", "mbx": "mbox", "mdx": "markdown"}
_LIBRARY_AND_EXTRA = {"xlsx": ("openpyxl", "office"), "pdf": ("pypdfium2", "pdf")}
_SAVE_AS = {"doc": "docx", "odt": "docx", "rtf": "docx", "xls": "xlsx", "ods": "xlsx", "tar": "zip", "tgz": "zip"}
_SAVE_AS |= {"msg": "eml", "pst": "mbox", "ass": "srt", "sbv": "srt"}


def format_of(name: str, reading: Reading) -> str | None:
    """A key of FORMATS, "zip", or None for a file that cannot be read."""
    suffix = _suffix(name)
    if suffix == "zip":
        return "zip"
    return _BY_SUFFIX.get(suffix) if reading.format == "auto" else reading.format


def holds_many(name: str, reading: Reading) -> bool:
    """Whether a file is a table, a mailbox or an archive, and not one document."""
    return format_of(name, reading) in ("zip", *_TABLES)


def unsupported(name: str) -> Refused:
    suffix = _suffix(name)
    fix = f"save it as .{_SAVE_AS[suffix]}" if suffix in _SAVE_AS else "if the name misleads, give --format"
    return Refused("unsupported format", f".{brief(suffix, 20)}; {fix}", cause=Cause.OTHER_FORMAT)


@cache
def require_libraries(name: str) -> None:
    library, extra = _LIBRARY_AND_EXTRA.get(name, (None, None))
    if library and importlib.util.find_spec(library) is None:
        raise InputError(f"reading {name} files needs {library}; run: pip install 'segspark[{extra}]'")


def parse(name: str, file: File, reading: Reading) -> Sheets:
    if name == "text" and reading.format == "auto" and _is_mailbox(file):  # as Mailman names its archives
        name = "mbox"
    require_libraries(name)
    parser = getattr(importlib.import_module(f"{__name__}.{FORMATS[name]}"), f"read_{name}")

    def article() -> Run:
        yield None, parser(file, reading)

    yield from parser(file, reading) if name in _TABLES else [(file.source, [article()])]


def _is_mailbox(file: File) -> bool:
    from segspark.read.formats.messages import is_mailbox

    return is_mailbox(next(file.pieces(), b""))


def _suffix(name: str) -> str:
    base = name.rpartition("/")[2].lower()
    if base.endswith(COMPRESSED):
        base = base.rpartition(".")[0]
    return base.rpartition(".")[2] if "." in base or base == "mbox" else ""  # Apple Mail's is called just that
