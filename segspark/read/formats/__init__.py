"""The formats: how each is recognised, and what it needs. A parser is imported when its first file comes."""

import importlib.util
import pkgutil
from functools import cache
from typing import NamedTuple

from segspark.errors import InputError
from segspark.read.records import Refused, Run, Sheets, brief
from segspark.read.streams import COMPRESSED, File
from segspark.settings.groups import Reading


class Format(NamedTuple):
    """`parser` names a function of a file and the settings. A table's gives Sheets, and any other an Article."""

    parser: str
    suffixes: tuple[str, ...]
    table: bool = False
    library: str | None = None
    extra: str | None = None


FORMATS = {
    "jsonl": Format("jsonl:read_json", ("jsonl", "ndjson", "jsonlines"), table=True),
    "json": Format("jsonl:read_json", ("json",), table=True),
    "csv": Format("spreadsheets:read_csv", ("csv",), table=True),
    "tsv": Format("spreadsheets:read_csv", ("tsv", "tab"), table=True),
    "xlsx": Format("spreadsheets:read_xlsx", ("xlsx", "xlsm"), table=True, library="openpyxl", extra="office"),
    "parquet": Format("parquet:read_parquet", ("parquet", "parq", "pq"), table=True),
    "text": Format("markup:read_text", ("txt", "text", "rst", "")),
    "markdown": Format("markup:read_markdown", ("md", "markdown")),
    "html": Format("markup:read_html", ("html", "htm", "xhtml")),
    "xml": Format("markup:read_xml", ("xml", "nxml")),
    "docx": Format("docx:read_docx", ("docx", "docm")),
    "pdf": Format("pdf:read_pdf", ("pdf",), library="pypdfium2", extra="pdf"),
}
_BY_SUFFIX = {suffix: name for name, known in FORMATS.items() for suffix in known.suffixes}
_SAVE_AS = {"doc": "docx", "odt": "docx", "rtf": "docx", "xls": "xlsx", "ods": "xlsx", "tar": "zip", "tgz": "zip"}


def format_of(name: str, reading: Reading) -> str | None:
    """A key of FORMATS, "zip", or None for a file that cannot be read."""
    suffix = _suffix(name)
    if suffix == "zip":
        return "zip"
    return _BY_SUFFIX.get(suffix) if reading.format == "auto" else reading.format


def unsupported(name: str) -> Refused:
    suffix = _suffix(name)
    fix = f"save it as .{_SAVE_AS[suffix]}" if suffix in _SAVE_AS else "if the name misleads, give --format"
    return Refused(f"unsupported format: .{brief(suffix, 20)}; {fix}")


@cache
def require_libraries(name: str) -> None:
    known = FORMATS[name]
    if known.library and importlib.util.find_spec(known.library) is None:
        raise InputError(f"reading {name} files needs {known.library}; run: pip install 'segspark[{known.extra}]'")


def parse(name: str, file: File, reading: Reading) -> Sheets:
    require_libraries(name)
    parser = pkgutil.resolve_name(f"{__name__}.{FORMATS[name].parser}")

    def article() -> Run:
        yield None, parser(file, reading)

    yield from parser(file, reading) if FORMATS[name].table else [(file.source, [article()])]


def _suffix(name: str) -> str:
    base = name.rpartition("/")[2].lower()
    if base.endswith(COMPRESSED):
        base = base.rpartition(".")[0]
    return base.rpartition(".")[2] if "." in base else ""
