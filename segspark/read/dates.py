"""Dates as people and programs write them, as microseconds since 1970 in UTC."""

import re
import unicodedata
import warnings
from contextlib import suppress
from datetime import date, datetime, timedelta, timezone
from functools import lru_cache
from typing import Any

from segspark.read.records import Refused, as_text, brief

_EPOCH = datetime(1970, 1, 1)
_SPREADSHEET_EPOCH = datetime(1899, 12, 30)
_NONE = {"", "-", "–", "—", "na", "n/a", "#n/a", "nan", "nat", "null", "none", "unknown", "\\n"}
_NUMBER = re.compile(r"(-?\d+)(?:[.,](\d+))?")
# As Unix time, those of 10 digits would fall after 2033, those of 12 in 1976, and those of 17 in 1970.
_PACKED = re.compile(r"\d{8}|\d{14}|(1\d|20)\d{4}|20\d{8}|(19|20)(\d{10}|\d{15})")
_MONTH = re.compile(r"(\d{4})[-/.](\d\d?)|(\d\d?)[-/.](\d{4})")
_QUARTER = re.compile(r"(\d{4})[- ]?Q([1-4])|Q([1-4])[- /]?(\d{4})", re.IGNORECASE)
_DAY = re.compile(r"(?<![\d:])(\d{4}|\d\d?) ?([-/.]) ?(\d\d?) ?\2 ?(\d{4}|\d\d?)(?![\d:])\.?")
_EAST_ASIAN = re.compile(r"(\d{4}) ?[年년] ?(\d\d?) ?[月월] ?(\d\d?) ?[日일]")
_HOURS_EAST = {"EST": -5, "EDT": -4, "CST": -6, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7, "CET": 1}
_HOURS_EAST |= {"CEST": 2, "BST": 1, "EET": 2, "EEST": 3, "JST": 9, "KST": 9, "HKT": 8, "SGT": 8, "MSK": 3, "WET": 0}
_HOURS_EAST |= {"WEST": 1, "MET": 1, "MEST": 2, "MEZ": 1, "MESZ": 2, "AEST": 10, "AEDT": 11, "NZST": 12, "NZDT": 13}
_ZONES = {name: hours * 3600 for name, hours in _HOURS_EAST.items()}


class AmbiguousDate(Refused):
    def __init__(self, text: str) -> None:
        super().__init__("ambiguous date", f"'{text}' can be read in several ways; give --date-order dmy, mdy or ymd")


def microseconds(value: Any, order: str) -> int | None:
    """None for an empty cell. A time without a zone is taken as UTC."""
    if isinstance(value, datetime):
        return _since_epoch(value) if value == value else None
    text = as_text(value)
    return None if text is None else _parse(text, order)


def _since_epoch(time: datetime) -> int:
    return (time.replace(tzinfo=None) - _EPOCH - (time.utcoffset() or timedelta())) // timedelta(microseconds=1)


@lru_cache(maxsize=4096)
def _parse(cell: str, order: str) -> int | None:
    text = " ".join(unicodedata.normalize("NFKC", cell[:200]).split()).lstrip("'")
    if text.lower() in _NONE:
        return None
    try:
        return _since_epoch(_time(re.sub("[‐-―−]", "-", text), order))
    except (ValueError, ArithmeticError, Warning):
        raise Refused("invalid date", f"'{brief(text)}'; write it like 2024-03-31") from None


def _time(text: str, order: str) -> datetime:
    if match := _MONTH.fullmatch(text):
        month = int(match[2] or match[3])
        if month:  # 2024.0 is a year that went through a float
            return datetime(int(match[1] or match[4]), month, 1)
    if match := _QUARTER.fullmatch(text):
        return datetime(int(match[1] or match[4]), 3 * int(match[2] or match[3]) - 2, 1)
    if match := _NUMBER.fullmatch(text):
        return _from_number(match[1], match[2] or "0")
    try:
        return datetime.fromisoformat(text.replace("Z", "+00:00"))
    except ValueError:
        text = _EAST_ASIAN.sub(r"\1-\2-\3 ", text)
        return _from_words(_DAY.sub(lambda match: _from_digits(match, order).isoformat(), text, count=1))


def _from_number(whole: str, fraction: str) -> datetime:
    """The count of digits tells a year from a spreadsheet's day number, a packed date and Unix time."""
    digits, number = len(whole.lstrip("-")), float(f"{whole}.{fraction}")
    if digits in (3, 4) and number.is_integer():
        return datetime(int(whole), 1, 1)
    if digits == 5:
        return _SPREADSHEET_EPOCH + timedelta(seconds=round(number * 86400))
    if _PACKED.fullmatch(whole):
        padded = whole + "00000001000000000"[digits:]
        with suppress(ValueError):
            return datetime.fromisoformat("{}{}{}{}-{}{}-{}{} {}{}:{}{}:{}{}.{}{}{}".format(*padded))
    if 9 <= digits <= 19 and digits != 14:
        return _EPOCH + timedelta(seconds=number / 1000 ** ((digits - 8) // 3))
    raise ValueError(whole)


def _from_digits(match: re.Match[str], order: str) -> date:
    first, second, third = int(match[1]), int(match[3]), int(match[4])
    if len(match[1]) == 4 or (order == "ymd" and len(match[4]) < 4):
        return date(_year(match[1]), second, third)
    if order not in ("dmy", "mdy"):
        day_or_month = match[2] != "." and first != second and max(first, second) <= 12
        day_or_year = match[2] == "-" and len(match[4]) < 4 and third <= 31
        if day_or_month or day_or_year:
            raise AmbiguousDate(match[0])
        order = "mdy" if second > 12 else "dmy"
    return date(_year(match[4]), *((second, first) if order == "dmy" else (first, second)))


def _year(digits: str) -> int:
    year = int(digits)
    return year if len(digits) == 4 else year + (1900 if year >= 69 else 2000)


def _from_words(text: str) -> datetime:
    from dateutil import parser

    if not re.search(r"[A-Za-z]|\d{4}-\d\d-\d\d", text):
        raise ValueError("bare numbers, whose order dateutil would guess")
    text = re.sub(r" \(.*\)$", "", text)  # JavaScript adds the zone's full name
    with warnings.catch_warnings():
        warnings.simplefilter("error")  # dateutil only warns of a zone that it does not know
        time = parser.parse(text, default=datetime(4, 1, 1), tzinfos={**_ZONES, "UT": timezone.utc})
    if time.year == 4:
        raise ValueError("no year")
    # dateutil reads GMT+2 as POSIX does, two hours west; people and JavaScript mean east.
    if re.search(r"(GMT|UTC)[-+]\d", text) and (offset := time.utcoffset()):
        return time.replace(tzinfo=timezone(-offset))
    return time
