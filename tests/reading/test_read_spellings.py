"""Encodings and dates, as they are saved and typed."""

from datetime import datetime

import pytest

from reading_tools import from_bytes, jsonl
from segspark.errors import InputError
from segspark.read.encodings import SAMPLE_BYTES

FRENCH = "Le garçon a déjà mangé à l’hôtel près de la forêt, où il était très heureux."
RUSSIAN = "Вчера я читал книгу о реках и городах России."


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        *[(name, FRENCH) for name in ("utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")],
        ("cp1252", "It’s “fine” – the café is open…"),
        ("cp1252", "Não há razão para a população ter preocupações com o país."),
        ("cp1250", "Wczoraj poszedłem do księgarni, żeby kupić książkę o źródłach rzek."),
        ("iso-8859-2", "Wczoraj poszedłem do księgarni, żeby kupić książkę o źródłach rzek i śląskich miastach."),
        ("cp1251", RUSSIAN),
        ("cp866", RUSSIAN),
        ("utf-16-le", RUSSIAN),
        ("cp932", "昨日、川と都市についての本を読みました。"),
    ],
)
def test_encodings_are_detected(encoding, text):
    for name, content in {"a.txt": text, "a.csv": f'text\n"{text}"', "a.jsonl": f'{{"text": "{text}"}}'}.items():
        assert from_bytes(name, content.encode(encoding))["text"] == [text]


def test_a_named_encoding_is_used_and_checked():
    assert from_bytes("a.txt", "é".encode("cp437"), encoding="cp437")["text"] == ["é"]
    assert from_bytes("a.txt", b"caf\xe9", encoding="utf-8").kinds == ["wrong encoding"]
    for encoding in ("utf-8", "cp1252"):
        found = from_bytes("a.csv", b"text\ngood\nbad \x81\nlast", encoding=encoding)
        assert (found["text"], found.kinds) == (["good", "last"], ["wrong encoding"])


def test_a_code_page_may_show_late_in_csv():
    data = "text\n" + "plain words\n" * 9000 + FRENCH
    assert from_bytes("a.csv", data.encode("cp1252"))["text"][-1] == FRENCH


def test_curly_quotes_may_follow_a_head_of_plain_accents():
    rows = ["Le garçon a déjà mangé près de la forêt."] * 30_000 + ["It’s “fine”"]
    assert from_bytes("a.csv", "\n".join(["text", *rows]).encode("cp1252"))["text"] == rows


def test_a_mark_overrules_the_named_encoding():
    for encoding in ("utf-8-sig", "utf-16"):
        assert from_bytes("a.csv", "text\né".encode(encoding), encoding="cp1252")["text"] == ["é"]


@pytest.mark.parametrize("padding", [0, *range(SAMPLE_BYTES - 14, SAMPLE_BYTES - 8), 1_400_000])
def test_utf8_is_read_wherever_the_sampled_bytes_end(padding):
    text = "é" * (padding < SAMPLE_BYTES) + "B" * padding + "€€€€ and é"
    for name, content in {"a.txt": text, "a.csv": f"text\n{text}", "a.jsonl": f'{{"text": "{text}"}}'}.items():
        assert from_bytes(name, content)["text"] == [text]


def test_a_code_page_that_shows_too_late_costs_only_its_rows_and_names_the_fix():
    found = from_bytes("a.csv", ("text\n" + ("plain " * 999 + "\n") * 200 + "café\nlast").encode("cp1252"))
    assert (len(found.documents), found.kinds) == (201, ["wrong encoding"])
    assert "--encoding" in found.rejected[0]["reason"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_real_replacement_character_is_text(encoding):
    assert from_bytes("a.csv", "text\na \ufffd b".encode(encoding))["text"] == ["a \ufffd b"]


def test_text_files_change_only_in_their_line_ends():
    assert from_bytes("a.txt", "  one\r\n\r\ntwo \rthree\n")["text"] == ["  one\n\ntwo \nthree\n"]
    assert from_bytes("a.txt", bytes(range(256)) * 8).kinds == ["not text"]


def read_time(value, **settings):
    return from_bytes("a.jsonl", jsonl([{"text": "x", "t": value}]), time_col="t", **settings)


DAY = ["2024-03-15", "2024/3/15", "15/03/2024", "3/15/24", "15.03.2024", "15 March 2024", "Mar 15th, 2024", "15-Mar-24"]
DAY += [
    "2024年3月15日",
    " ２０２４-03-15 ",
    20240315,
    "45366",
    1710460800,
    1710460800000,
    "2024-03-15T01:00:00.0+01:00",
]
DAY += ["Thu, 14 Mar 2024 19:00:00 EST", "Fri Mar 15 2024 02:00:00 GMT+0200 (Eastern European Standard Time)"]


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        *[(value, datetime(2024, 3, 15)) for value in DAY],
        *[(value, datetime(1790, 1, 1)) for value in (1790, "1790", 1790.0)],
        *[(value, datetime(2024, 4, 1)) for value in ("2024-04", "4/2024", "April 2024", "2024Q2", "1.4.2024")],
        ("15/03/2024 2:30 PM", datetime(2024, 3, 15, 14, 30)),
        *[(value, datetime(2024, 3, 15, 10, 30)) for value in (202403151030, "20240315103000", 20240315103000000)],
        (2024031510, datetime(2024, 3, 15, 10)),
        (946684800000, datetime(2000, 1, 1)),
        (31536000000, datetime(1971, 1, 1)),
        *[(value, None) for value in (None, "", "N/A")],
    ],
)
def test_dates(value, expected):
    assert read_time(value)["time"] == [expected]


@pytest.mark.parametrize(
    "value", ["soon", "2024-02-30", "15 March", "01 02 2024", 12, True, 240112, "2024-03-15 10:00 XYZ"]
)
def test_what_is_no_date_costs_only_the_time(value):
    found = read_time(value)
    assert (found["text"], found["time"], found.lost) == (["x"], [None], ["invalid date"])
    with pytest.raises(InputError, match="line 1: invalid date"):
        read_time(value, strict=True)


def test_ambiguous_dates_need_their_order():
    for ambiguous in ("01/02/2024", "24-03-15"):
        with pytest.raises(InputError, match=r"line 1: ambiguous date.*--date-order"):
            read_time(ambiguous)
    times = [read_time("01/02/03", date_order=order)["time"][0] for order in ("dmy", "mdy", "ymd")]
    assert times == [datetime(2003, 2, 1), datetime(2003, 1, 2), datetime(2001, 2, 3)]
