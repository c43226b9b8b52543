"""What a person wrote in a filing, a manual, a message or a transcript is kept, and what nobody wrote is not."""

import base64
import json
import sys
from datetime import datetime

import pytest

from reading_tools import article, from_bytes, outline
from segspark.errors import InputError

STORY = "The harbour board met on Tuesday to discuss the dredging of the northern channel, which has silted up again. "
NEWS = '<meta property="og:type" content="article">'


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        ("<div><span>•</span><font>our plan</font></div>", ["•our plan"]),
        ('<div>It earned <div style="DISPLAY: inline-block">$4</div> in May.</div>', ["It earned $4 in May."]),
        ('<div style="display:none">Facts for machines</div><div role=tabpanel hidden>Linux</div>', ["Linux"]),
        ("<table><tr><td>10.1<td><div><a href=x>Lease</a></div><td>8-K</table>", ["10.1 | Lease | 8-K"]),
        ("<table><tr><td><p>Loss<p>on barges<td>&nbsp;<td><p>(412<td><p>)</table>", ["Loss on barges | (412 | )"]),
        ("<table><tr><td rowspan=2>a<td colspan=2>b<td>c<tr><td>d<td>e<td>f</table>", ["a | b | | c", "| d | e | f"]),
        ("<table><caption>Fees</caption><tr>Stray<td>a<tr hidden><td>b</table>", ["Fees", "Stray", "a"]),
        ("<ol start=4><li><p>a<p>b<li value=9>c<ol type=a><li>d</ol></ol>", ["4. a", "b", "9. c", "a. d"]),
        ("<blockquote>Said<footer>Ada</footer></blockquote>", ["Said", "Ada"]),
        ("<p>Said<footer class=footnotes>Ibid.</footer><footer>Legal</footer>", ["Said", "Ibid."]),
        ("<p>Said<footer role=doc-endnotes>Ibid.</footer>", ["Said", "Ibid."]),
        ("<nav>Home</nav><article><p>Teaser</article>", ["Teaser"]),
        ("<table><tr><td>1<td><pre>a\n b</pre></table>", ["1", "a\n b"]),
        ("<ol reversed><li>a<li>b</ol>", ["2. a", "1. b"]),
        ("<pre>  a<br>b</pre>", ["  a\nb"]),
    ],
)
@pytest.mark.parametrize("head", ["", NEWS + "<meta name=generator content='Docusaurus v3'>"])
def test_a_document_in_html_is_read_whole(head, markup, expected):
    assert article("a.html", f"{head}<p>{STORY * 3}</p>{markup}<p>{STORY * 3}")[1][1:-1] == expected


def test_a_page_of_news_has_its_article_found_and_read_whole(monkeypatch):
    body = f"<p>{STORY * 3}</p><div><span>our plan</span></div><p>Later, {STORY * 3}</p>"
    page = f"{NEWS}<div class=menu><a href=/>About us</a></div><article>{body}</article><div id=comments><p>Well said."
    assert article("a.html", page)[1] == [(STORY * 3).strip(), "our plan", f"Later, {STORY * 3}".strip()]
    monkeypatch.setitem(sys.modules, "trafilatura", None)
    assert len(article("a.html", body)[1]) == 3
    with pytest.raises(InputError, match=r"segspark\[web\]"):
        from_bytes("a.html", page)


@pytest.mark.parametrize(
    ("markup", "heading"),
    [
        ("<p><b>ITEM 1A.&nbsp;RISK FACTORS</b></p>", "ITEM 1A. RISK FACTORS"),
        ('<div style="font: bold 10pt Times">Item 2.02 Results</div>', "Item 2.02 Results"),
        ("<p><a name=a></a><b><u>Item</u> 7. Outlook for 2025</b></p>", "Item 7. Outlook for 2025"),
        ("<table><tr><td><p><b>Item 2.</b><td><p><b>Properties</b></table>", "Item 2. Properties"),
        ("<div><strong>PART II</strong></div>", "PART II"),
        ("<table><tr><td><b>Item 2.</b><td>Properties<td>14</table>", None),
        ("<p><b><a href=#two>Item 2. Properties</a></b></p>", None),
        ("<p>Item 2 lists our properties.</p>", None),
        (f"<p><b>Item 2.</b> {STORY * 3}</p>", None),
    ],
)
def test_the_items_of_a_filing_are_headings(markup, heading):
    (found,) = from_bytes("a.htm", f"{markup}<p>{STORY}").documents
    assert [name for name, _ in outline(found)] == ([heading] if heading else [])


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("a.md", "7. a\n7. b\n\n   c\n   1. d", ["7. a", "8. b", "c", "1. d"]),
        ("a.md", "|a|b|c|\n|-|-|-|\n|x| |y|", ["a | b | c", "x | | y"]),
        ("a.md", "# A {: #a .b c='d e' }\nB {.c}\n---\n# `{#d}`\n# Sets {a, b}", ["A", "B", "{#d}", "Sets {a, b}"]),
        ("a.md", '???+ note "Why"\n\n    A **b**\n\n    ```\n    *c*\n    ```', ["Why", "A b", "*c*"]),
        ("a.md", '=== "Linux"\n\n    A *b*\n\n    !!! tip ""\n        C *d*', ["Linux", "A b", "C d"]),
        ("a.md", "::::note[Mind *this*]\nA\n:::tip Or that\nB\n:::\n::::", ["Mind this", "A", "Or that", "B"]),
        ("a.md", '{{< figure\n src="a"\n>}}A `{{< b >}}`\n```\n{{% c %}}\n:::\n```', ["A {{< b >}}", "{{% c %}}\n:::"]),
        ("a.md", "[A](b){target=_blank} ![c](d){width=3}\n{: .note}", ["A"]),
        ("a.md", "import duties rose.\n\nexport figures fell.", ["import duties rose.", "export figures fell."]),
        ("a.md", "<div hidden>\n\nA <select name=b> c\n\n<table><tr><td>\n\nD", ["A c", "D"]),
        ("a.md", "!!! Do not touch\n\n??? Why", ["!!! Do not touch", "??? Why"]),
        ("a.xml", "<p>One<pb n='2'/>two</p>", ["One two"]),
        ("a.mdx", "import {\n  A,\n} from 'a';\nexport const b = {\n  c: 1};\n\n{/* d */}E", ["E"]),
        ("a.mdx", '<Tabs\n v={[{a: () => 1}]}>\n  <Tab a="b">\n    C **d**\n  </Tab>\n</Tabs>', ["C d"]),
        ("a.xml", "<p>A cap\n<lb break='no'/>\ntain<note><p>Of Hull</p></note>'s</p>", ["A captain's", "Of Hull"]),
        ("a.xml", "<p>In <choice><sic>teh</sic><corr>the</corr></choice> bay</p>", ["In the bay"]),
        ("a.xml", "<p>A <subst><del>b</del><add>c</add></subst>.</p>", ["A c."]),
        ("a.md", '{% raw %}\nimport oil from "C" now', ['import oil from "C" now']),
        ("a.xml", "<d><style>p { color: red }</style><title><style face='b'>Kept</style></title></d>", ["Kept"]),
    ],
)  # fmt: skip
def test_marks_are_read_as_their_generators_read_them(name, text, expected):
    assert article(name, text)[1] == expected


@pytest.mark.parametrize(
    "front",
    [
        "---\n# a remark\ntitle: Old pumps # another\n---",
        "---\n\ntitle: >-\n  Old\n  pumps\nbad: [\n---",
        '---\n"title": "Old pumps"\nmenu:\n  title: Other\n...',
        "+++\n# a remark\ntitle = 'Old pumps'\n+++",
    ],
)
def test_front_matter_gives_only_its_title(front):
    assert article("a.md", f"{front}\nText.") == ("Old pumps", ["Text."])


def body(subject, text, headers=""):
    return from_bytes("a.eml", f"Subject: {subject}\n{headers}\n{text}")["text"][0]


PARENT = "In-Reply-To: <1@example.org>\n"
OUTLOOK = "From: Bo <bo@example.org>\nSent: Monday\nTo: Ada\nSubject: Roof\n\nOld words."
WROTE = "On 4 March 2024 at 09:00, Bo <bo@example.org> wrote:"


@pytest.mark.parametrize(
    ("subject", "headers", "text"),
    [
        *((f"[hall] {prefix}: Re: Roof", PARENT, f"See below.\n\n{OUTLOOK}") for prefix in ("VS", "I", "PD", "转发")),
        ("Roof", "", f"See below.\n\n{OUTLOOK}"),
        ("Re: Roof", PARENT, f"See below.\n\n-------- Weitergeleitete Nachricht --------\n{OUTLOOK}"),
        ("Re: Roof", PARENT, "See below.\n\n> Begin forwarded message:\n>\n> Old words."),
        ("Re: Course", PARENT, "Booked.\n\nFrom: 9:00\nSubject: first aid\n\nBring a towel."),
        ("Re: Fees", PARENT, "Here:\n| a | b |\n|---|---|\n| 1 | 2 |"),
        ("Re: Books", PARENT, "True.\n\nIn 1854 Dickens wrote:\n\nFacts alone."),
        ("Re: Roof", PARENT, f"Dear Bo,\n\n{WROTE}\n\nOld words.\n\nI agree."),
        ("Chuyển tiếp: Roof", PARENT, f"See below.\n\n{OUTLOOK}\n\n{WROTE}\n> Older"),
        ("Books", "", "In 1854 Dickens wrote:\n> Facts alone."),
        ("Rounding", "", "At 10:30 I wrote:\n> round(2.5)\n[1] 2"),
    ],
)
def test_only_a_reply_has_quotations_to_drop(subject, headers, text):
    assert body(subject, text, headers) == text


@pytest.mark.parametrize(
    ("subject", "headers", "text"),
    [
        ("Roof", PARENT, "> Old\nYes."),
        ("Roof", "", f"Yes.\n\n{WROTE}\n> Old"),
        ("[R] lm: weights", PARENT, f"{WROTE}\n> Old\n\nYes."),
        ("Re: Roof", "", "Yes.\n\n-----Original Message-----\nOld"),
        ("回复: Roof", "", "Yes.\n\n发件人: Bo\n发送时间: 9:00\n主题: Roof\n\nOld"),
        ("AW: Roof", "", "Bo writes:\n| Old\n|\n| > Older\n\nYes."),
        ("RE: Roof", "", "Yes.\n\nDate: Mon, 4 Mar 2024\nSubject: Roof\nFrom: bo@example.org\nTo: Ada\n\nOld"),
        ("RE: Roof", "", "-----Original Message-----\nFrom: Bo\nSent: Monday\nSubject: Roof\n\n> Old\n\nYes."),
        ("Re: Roof", "", f"Yes.\n\n  {WROTE}\n\nOld\n\n---------- Forwarded message ---------\nOlder"),
        ("Re: Roof", "", "Yes.\n\n2024-03-04 9:00 GMT+01:00 Bo <bo@example.org>:\n> Old"),
        ("Roof", "", f"Yes.\n{'-' * 14} next part {'-' * 14}\nA non-text attachment was scrubbed...\nName: a\nURL: b"),
        ("Roof", "", f"Yes.\n{'_' * 47}\nHall mailing list\nhall at example.org\nhttps://example.org/listinfo/hall"),
    ],
)  # fmt: skip
def test_quotations_and_the_notes_of_a_list_go(subject, headers, text):
    assert body(subject, text, headers) == "Yes."


@pytest.mark.parametrize(
    ("above", "answer"),
    [
        ("My answers are below.", "Slates."),
        ("Comments inline.\n\nAda", "Slates."),
        ("Antworten in Rot.", "Schiefer."),
        ("Thanks.", "[Ada Finch] Slates."),
        ("Thanks.", "Which tiles? [AF] Slates."),
        ("Thanks.", "Ada: slates."),
        ("Thanks.", "AF> Slates."),
    ],
)
@pytest.mark.parametrize("copy", [OUTLOOK, f"{WROTE}\n\nOld words."])
@pytest.mark.parametrize("sender", ["Ada Finch", '"Finch, Ada"', "=?utf-8?q?Ada_Finch?="])
def test_answers_typed_into_an_unmarked_copy_stay(above, answer, copy, sender):
    text = f"{above}\n\n{copy}\n{answer}"
    assert body("RE: Roof", text, f"From: {sender} <ada@example.org>\n") == text


@pytest.mark.parametrize("sender", [b"Jos\xe9 <j@example.org>", b"(" * 2000], ids=["cp1252", "nested"])
def test_a_sender_that_cannot_be_read_does_not_cost_the_message(sender):
    assert from_bytes("a.eml", b"From: %s\nSubject: Re: Roof\n\nYes." % sender, encoding="utf-8")["text"] == ["Yes."]


def test_a_copy_goes_that_only_greets_the_author_or_itself_points_below():
    text = f"Yes.\n\n{OUTLOOK}\nAda:\nSee my [Bo] notes below, Ada."
    assert body("RE: Roof", text, "From: Ada Finch <ada@example.org>\n") == "Yes."


@pytest.mark.parametrize(("above", "stays"), [("Answers in red.", True), ("Yes.", False)])
def test_yahoos_copy_in_html_is_unmarked_too(above, stays):
    page = f"<p>{above}<div class='yahoo_quoted'><div>{WROTE.replace('<', '&lt;')}</div><p>Tiles? <font>Slates.</font>"
    found = body("Re: Roof", page, "Content-Type: text/html\n")
    assert found.endswith("Tiles? Slates.") if stays else found == above


def test_an_answer_among_quotations_stays():
    found = body("Re: Roof", f"Thanks.\n\n{WROTE}\n[snip]\n> Old\nWhat you wrote here is wrong:\n> Old\nYes.")
    assert found.endswith("What you wrote here is wrong:\n\nYes.")


@pytest.mark.parametrize(
    ("subject", "part"),
    [
        ("Roof", "Content-Type: message/rfc822\n\nSubject: Roof\n\nSlates."),
        ("Fwd: Roof", "Content-Type: message/rfc822\nContent-Disposition: attachment\n\nSubject: Roof\n\nSlates."),
        ("Roof", "Content-Disposition: inline; filename=a.txt\n\nSlates."),
        ("Roof", "Content-Transfer-Encoding:\n base64 \n\nU2xhdGVzLg=="),
        ("Roof", "Content-Transfer-Encoding: Quoted-Printable (x)\n\nSla=\ntes=2E"),
    ],
)
def test_the_parts_of_a_message_are_read(subject, part):
    mixed = "Content-Type: multipart/mixed; boundary=b\n"
    assert body(subject, f"--b\n\nSee.\n--b\n{part}\n--b--", mixed) == "See.\n\nSlates."


@pytest.mark.parametrize(
    ("charset", "codec", "word"),
    [
        ("windows-874", "cp874", "ไทย"),
        ("ISO-8859-8-I", "iso8859-8", "שלום"),
        ("gb2312", "gbk", "镕"),
        ("euc-kr", "cp949", "똠"),
    ],
)
def test_a_subject_is_decoded_as_a_body_is(charset, codec, word):
    coded = f"=?{charset}?B?{base64.b64encode(word.encode(codec)).decode()}?="
    assert from_bytes("a.eml", f"Subject: é {coded}\n {coded} b\n\nText")["title"] == [f"é {word}{word} b"]


@pytest.mark.parametrize(("zone", "hour"), [("CEST", 8), ("-0000", 10), ("+0200 (CEST)", 8), ("XYZT", None)])
def test_a_zone_is_read_or_reported(zone, hour):
    found = from_bytes("a.eml", f"Date: Mon, 1 Jul 2024 10:00:00 {zone}\n\nText")
    assert (found["time"], found.lost) == (([datetime(2024, 7, 1, hour)], []) if hour else ([None], ["invalid date"]))


@pytest.mark.parametrize("name", ["a.mbox", "2024-March.txt"])
@pytest.mark.parametrize("escaped", ["", ">From bo Mon Mar  4 09:00:00 2024\n"])
def test_a_mailbox_is_parted_only_at_separators(name, escaped):
    text = "Hello.\n\nFrom the manual:\nhttps://example.org\n\nFrom 9:00 on 4 March 2024\nPlace: room 4"
    box = f"From bo at example.org  Mon Mar  4 09:00:00 2024\n{escaped}Subject: Roof\n\n{text}\n\n" * 3
    found = from_bytes(name, box)
    assert (found["title"], found["text"]) == (["Roof"] * 3, [text] * 3)
    assert from_bytes(name, box.replace("\n", "\r"))["text"] == [text] * 3
    assert from_bytes(name, box, format="text")["text"] == [box]


@pytest.mark.parametrize(
    ("cue", "line"),
    [
        ("if a <b and c> d, or x < 5 and y > 3, a List<T>", "if a <b and c> d, or x < 5 and y > 3, a List<T>"),
        ("<I>One</I><br>two\n\nthree\n\n\nfour", "One two three four"),
        ("<v.loud Mara Quill>No.</v><v Ivo>Yes.", "Mara Quill: No. Ivo: Yes."),
    ],
)
@pytest.mark.parametrize(
    "layout", ["WEBVTT\n\n00:01.000 --> 00:02.000\n{}\n\nNOTE a", "1\n00:00:01,000 --> 00:00:02,000\n{}"]
)
def test_a_cue_loses_only_its_tags(layout, cue, line):
    assert article("a.vtt", layout.format(cue))[1] == [line]


@pytest.mark.parametrize("indent", [None, 1])
def test_the_json_of_whisper_is_a_transcript(indent):
    def read(**record):
        (found,) = from_bytes("a.json", json.dumps(record, indent=indent)).documents
        return found["text"], found["cues"] and [tuple(cue.values()) for cue in found["cues"]]

    said = [{"start": 0, "text": " One."}, {"start": 7.0, "text": " Two."}]
    assert read(text=" One. Two.", segments=said) == ("One.\nTwo.", [(0, 0), (5, 7)])
    assert read(segments=[each | {"speaker": "A"} for each in said]) == ("A: One.\nA: Two.", [(0, 0), (8, 7)])
    assert read(text="One. Two. More.", segments=said) == ("One. Two. More.", None)
    assert read(text="One.", segments=[{"start": 0, "end": 4, "text": "One."}]) == ("One.", None)
