"""E-mail and subtitles."""

import gzip
from datetime import datetime
from email.message import EmailMessage

import pytest

from reading_tools import article, from_bytes, from_paths, write


def message(text="", html=None, subject="Re: Café hours", date="Fri, 15 Mar 2024 11:30:00 +0100", **options):
    made = EmailMessage()
    made["From"], made["Subject"], made["Date"] = "ann@example.org", subject, date
    made.set_content(text, **options)
    if html:
        made.add_alternative(html, subtype="html")
    return made


@pytest.mark.parametrize("options", [{}, {"cte": "base64"}, {"cte": "quoted-printable", "charset": "iso-8859-2"}])
def test_a_message_gives_its_subject_date_and_text_without_attachments(options):
    made = message("Łódź is shut.", "<p>Łódź is <b>shut</b>.", **options)
    made.add_attachment("Attached words", filename="notes.txt")
    made.add_attachment(message("An attached message"))
    found = from_bytes("a.eml", bytes(made).replace(b"\n", b"\r\n"))
    assert (found["title"], found["time"]) == (["Re: Café hours"], [datetime(2024, 3, 15, 10, 30)])
    assert (found["doc_id"], found["text"]) == (["a.eml"], ["Łódź is shut."])
    assert found.lost == ["attachment not read"]


@pytest.mark.parametrize("forwarded", [False, True])
@pytest.mark.parametrize(
    ("kind", "options", "told"),
    [
        ("application/pdf", {"filename": "a.pdf"}, True),
        ("application/pdf", {"filename": "a.pdf", "disposition": "inline"}, True),
        ("application/msword", {}, True),
        ("image/png", {"filename": "logo.png"}, False),
        ("application/pgp-signature", {"filename": "signature.asc"}, False),
        ("text/calendar", {"filename": "invite.ics"}, False),
        ("text/x-amp-html", {"disposition": "inline"}, False),
    ],
)
def test_an_attached_document_is_reported_and_a_picture_is_not(kind, options, told, forwarded):
    made = message("Signed.")
    made.add_attachment(b"words", *kind.split("/"), **options)
    if forwarded:
        inner, made = made, message(subject="Fwd: Lease")
        made.add_attachment(inner)
    found = from_bytes("a.eml", bytes(made))
    assert (found["text"], found.lost) == (["Signed."], ["attachment not read"] * told)


HEADER = "From: Bob\nSent: Friday, March 15, 2024\nTo: Ann\nSubject: Hours\n\nOld words."


@pytest.mark.parametrize(
    "text",
    [
        "One.\n\nTwo.\n\nOn Fri, 15 Mar 2024 at 10:00, Bob <bob@example.org> wrote:\n> Old\n>> words.",
        "One.\n\nTwo.\n\nOn Fri, 15 Mar 2024 at 10:00, Bob <\nbob@example.org> wrote:\n\n> Old words.",
        "Am 15.03.24 um 10:00 schrieb Bob:\n> Old\nOne.\n> words.\n\nTwo.",
        f"One.\n\nTwo.\n\n-----Original Message-----\n{HEADER}",
        f"One.\n\nTwo.\n________________________________\n{HEADER}",
        "One.\n\nTwo.\n\nVon: Bob\nGesendet: Freitag\nAn: Ann\nBetreff: Zeiten\n\nAlte Worte.",
        '<p>One.<p>Two.<div class="gmail_quote"><div>On 3 May, Bob wrote:</div><blockquote>Old</blockquote></div>',
        '<p>One.<div>Bob wrote:</div><blockquote type="cite"><p>Old</blockquote><blockquote>Two.</blockquote>',
        "<p>One.<p>Two.<hr><div><b>From:</b> Bob<br><b>Sent:</b> Friday<br><b>Subject:</b> Hours</div><p>Old",
    ],
)
def test_quoted_replies_are_left_out(text):
    made = message(text, subtype="html" if text.startswith("<") else "plain")
    assert article("a.eml", bytes(made))[1] == ["One.", "Two."]


def test_what_only_resembles_a_quoted_reply_stays():
    assert article("a.eml", bytes(message("I doubt this:\n> Old\nIt is wrong.")))[1] == [
        "I doubt this:",
        "It is wrong.",
    ]
    assert article("a.eml", bytes(message(f"See below.\n\n{HEADER}", subject="FW: Hours")))[1][-1] == "Old words."
    trip = "Your trip\nFrom: Leeds\nTo: York\n\nChange once."
    assert from_bytes("a.eml", bytes(message(trip)))["text"] == [trip]


def test_messages_as_programs_really_write_them():
    story = "The harbour board met on Tuesday to discuss dredging the northern channel."
    assert article("a.eml", bytes(message("See the HTML.", f"<p>{story}")))[1] == [story]
    raw = "Subject: Crème\nDate: someday\nContent-Type: text/plain; charset=us-ascii\n\nCrème brûlée"
    for data in (raw, raw.replace("us-ascii", "x-unknown"), raw.encode("utf-16")):
        found = from_bytes("a.eml", data)
        assert (found["title"], found["text"], found.lost) == (["Crème"], ["Crème brûlée"], ["invalid date"])
    flowed = "Content-Type: text/plain; format=flowed; delsp=yes\n\nOne wo \nrd and  \nmore."
    assert article("a.eml", flowed)[1] == ["One word and more."]
    digest = "Content-Type: multipart/digest; boundary=b\n\n--b\n\nSubject: a\n\nOne.\n--b\n\nSubject: b\n\nTwo.\n--b--"
    assert article("Lists.mbox/mbox", digest)[1] == ["One.", "Two."]
    assert from_bytes("a.eml", "Content-Type: application/pkcs7-mime\n\nAAAA").kinds == ["encrypted message"]


@pytest.mark.parametrize("readers", [1, 2])
def test_a_mailbox_has_a_document_for_each_message(tmp_path, readers):
    texts = ["One.\n>From here on.", "> All quoted.", "Three.\n\nFrom now on, more."]
    box = b"".join(b"From - Fri Mar 15 10:00:00 2024\n" + bytes(message(text)) + b"\n" for text in texts)
    found = from_paths(write(tmp_path, {"a.mbox.gz": gzip.compress(box)}), readers=readers).ordered()
    assert found["doc_id"] == ["a.mbox.gz:1", "a.mbox.gz:3"]
    assert found["text"] == ["One.\nFrom here on.", texts[2]]
    assert [(row["line"], row["reason"]) for row in found.rejected] == [(2, "empty text")]


def said(name, data):
    found = from_bytes(name, data)
    assert found.rejected == found.losses == []
    text, cues = found["text"][0], found["cues"][0]
    ends = [cue["start"] - 1 for cue in cues[1:]] + [len(text)]
    return [(cue["seconds"], text[cue["start"] : end]) for cue, end in zip(cues, ends, strict=True)]


SRT = """1
00:00:01,500 --> 00:00:03,000
{\\an8}<i>Fish</i> &amp; <font color="red">chips</font>
for 2 < 3

2
00:00:03,000 --> 00:00:04,000

3
01:00:04,000 --> 01:00:05,000
1984

4
01:00:05,000 --> 01:00:06,000
1984
"""
VTT = """WEBVTT - a talk
Kind: captions

STYLE
::cue { color: red }

NOTE not said

opening
00:01.500 --> 00:03.000 align:start
<lang en><c.loud>Fish</c> &amp;<00:00:02.000> chips
for 2 &lt; 3

01:00:05.000 --> 01:00:06.000
1984

01:00:04.000 --> 01:00:05.000
1984
"""
SUBTITLES = {
    "a.srt": SRT,
    "a.vtt": VTT,
    "windows.srt": ("\n" + SRT).replace("\n", " \r\n").encode("utf-16"),
    "dense.srt": SRT.replace("\n\n", "\n"),
    "unnumbered.srt": "\n".join(line for line in SRT.split("\n") if len(line) != 1),
    "misnamed.vtt": SRT,
    "misnamed.srt": VTT,
}


@pytest.mark.parametrize("name", SUBTITLES)
def test_subtitles_give_what_is_said_and_when(name):
    assert said(name, SUBTITLES[name]) == [(1.5, "Fish & chips for 2 < 3"), (3604, "1984"), (3605, "1984")]


@pytest.mark.parametrize(
    "cues",
    [
        [" \none<00:00:00.500><c> two</c>", "one two\n ", "one two\nno", "no\n ", "no\nno", "no", "no\nthree"],
        ["one two", "one two\nno", "one two\nno\nno", "no\nno\nthree"],
        ["one", "one two", "one two no", "one two no\nno", "no\nthree"],
    ],
)
def test_rolling_captions_give_each_line_once(cues):
    text = "WEBVTT\n" + "".join(f"\n00:0{n}.000 --> 00:0{n + 1}.000\n{cue}\n" for n, cue in enumerate(cues))
    found = said("a.vtt", text)
    assert " ".join(line for _, line in found) == "one two no no three"
    assert found[-1] == (len(cues) - 1, "three")


def test_cues_that_cannot_be_read_are_reported():
    assert from_bytes("a.srt", SRT.replace("01:00:04,000", "01:00:0x,000")).lost == ["damaged cues"]
    assert from_bytes("a.vtt", VTT.replace("00:01.500", "1.5")).lost == ["damaged cues"]
    assert from_bytes("a.srt", "Only prose.").kinds == ["invalid subtitles"]
