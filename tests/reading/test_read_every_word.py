"""Generated prose in every format that has marks: each word is in `documents`, and each character in one chunk."""

import json
import random
import re
from itertools import count

import pytest

import segspark
from reading_tools import write, zipped
from tools import rows

TIMES = "00:00:01.000 --> 00:00:02.000"
MARKDOWN = [
    *("@", "# @", "## @ {#id}", "*@* [@](a.md) `@`", "- @\n- @", "3. @\n4. @", "> @", "@ < 3 > @", "<div>@</div>"),
    *("|@|@|\n|-|-|\n|@| |", "```\n<b a=1>\n@\n\n<script>@</script>\n```", '!!! note "@"\n\n    @', ":::tip\n@\n:::"),
    "{{% note %}}\n@\n{{% /note %}}",
]
MAIL = ["@", "> @", "From: @\nSubject: @", "From @\nPlace: @", "| @", "-- \n@"]
# For each suffix: the file around the blocks, and the kinds of block. Each @ becomes prose.
FORMATS = {
    "md": ("%s", MARKDOWN),
    "mdx": ("import A from 'a';\n\n%s", [*MARKDOWN, "<A b={1}>\n    @\n</A>"]),
    "rst": ("%s", ["@", "@\n" + "~" * 150, "@::\n\n   <a b=1>\n\n   @", "* @"]),
    "txt": ("%s", ["@", "<p>@</p>", "<img src=a>", "&nbsp;@", "<!-- @ -->", "# @"]),
    "html": (
        "<html><body>%s",
        [
            *("@", "<p>@</p>", "<h2>@</h2>", "<div><font>@</font></div>", "<ol><li>@<li><p>@</ol>", "<aside>@</aside>"),
            *("<table><tr><td><div><a href=a>@</a></div><td><p>@<p>@</table>", "<pre>&lt;a b=1>\n\n@</pre>"),
            *("<div>@ <div style='display:inline'>@</div></div>", "<p><b>Item 1. @</b></p>"),
        ],
    ),
    "xml": ("<d>%s</d>", ["<p>@</p>", "<p>@<note>@</note> @<lb/>@</p>", "<a><b>@</b><c>@</c></a>"]),
    "docx": ("<document><body>%s</body></document>", ["<p><r><t>@</t></r></p>", "<tbl><tc><p><t>@</t></p></tc></tbl>"]),
    "eml": ("Subject: a\n\n%s", MAIL),
    "mbox": ("From - Mon Mar  4 09:00:00 2024\nSubject: a\n\n%s", MAIL),
    "vtt": ("WEBVTT\n\n%s", [f"{TIMES}\n{cue}" for cue in ("<v Ann>@", "@\n\n@", "<i>@</i> < @ > @")]),
    "srt": ("%s", [f"1\n{TIMES.replace('.', ',')}\n{cue}" for cue in ("Ann: @", "@\n\n@", "<i>@</i> <@> @")]),
    "json": ('{"segments": [%s{"start": 9.0, "text": ""}]}', [json.dumps({"start": 1.0, "text": " @"}) + ","]),
}
WORD = re.compile(r"\bw\d+x\b")


def generated(suffix, seed):
    rng, numbers, (whole, blocks) = random.Random(seed), count(), FORMATS[suffix]

    def prose(_):
        return " ".join(f"w{next(numbers)}x" for _ in range(rng.randint(2, 12))) + rng.choice([".", ""])

    return whole % re.sub("@", prose, "\n\n".join([*rng.choices(blocks, k=12), blocks[0]]))


@pytest.mark.parametrize("settings", [{"max_words": 30}, {"segmenter": "paragraphs"}], ids=str)
def test_every_word_reaches_documents_and_a_chunk(settings, tmp_path):
    files = {f"{seed}.{suffix}": generated(suffix, seed) for suffix in FORMATS for seed in range(6)}
    packed = {name: zipped({"word/document.xml": text}) for name, text in files.items() if name.endswith("docx")}
    result = segspark.segment(write(tmp_path, files | packed), engine="local", **settings)
    segments, documents = rows(result.segments), rows(result.documents)
    assert sorted(row["source"] for row in documents) == sorted(files)
    for document in documents:
        text, most = document["text"], settings.get("max_words", 300)
        spans = sorted((row["start"], row["end"]) for row in segments if row["doc_id"] == document["doc_id"])
        assert sorted(WORD.findall(text)) == sorted(WORD.findall(files[document["source"]]))
        assert "".join("".join(text[start:end] for start, end in spans).split()) == "".join(text.split())
        assert max(len(text[start:end].split()) for start, end in spans) <= most
        for listing in document["code_and_tables"] or ():
            whole = any(start <= listing["start"] and listing["end"] <= end for start, end in spans)
            assert whole or len(text[listing["start"] : listing["end"]].split()) > most


CODE = "def load(grain):\n    fee. Charge(grain)\n\n# wages\n\ndef pay(staff):\n    return <b a=1>"
TABLE = "| Cost | Sum |\n|---|---|\n| Drying. Storing. | 410 |\n| Wages. Training. | 950 |"


@pytest.mark.parametrize(
    "listing", [f"```\n{CODE}\n```", TABLE, "   " + CODE.replace("\n", "\n   ").replace("\n   \n", "\n\n")]
)
@pytest.mark.parametrize("above", ["# A long heading of its own", "One two three. Four five"])
def test_a_typed_listing_that_just_fits_is_not_cut(listing, above):
    text = f"Barges carry grain.\n\n{above}::\n\n{listing}\n\nWages are paid. Unions agree."
    chunks = [text[start:end] for start, end in segspark.segment(text, max_words=len(listing.split()))]
    assert listing.strip() in chunks


def test_a_longer_listing_is_cut_between_lines_and_has_no_headings(tmp_path):
    result = segspark.segment(write(tmp_path, {"a.md": f"```\n{CODE}\n```"}), engine="local", max_words=5)
    assert all(CODE[row["end"] :][:1] in "\n" and row["section"] is None for row in rows(result.segments))
