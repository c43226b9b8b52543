"""Headings and cues in the cut and in the rows, and the titles of other segments."""

import pickle
from dataclasses import replace
from functools import partial

import numpy as np
import pytest

import segspark
from planted import planted_basis, planted_counts, planted_text
from segspark.segmentation.constraints import Constraints, heading_appeal
from segspark.segmentation.cuts import boundaries
from segspark.settings.method import BY_PARAGRAPH, METHODS, Segmenting
from segspark.text.headings import typed_structure
from tools import cluster, command, rows


def prose(sentences, topic, seed=0):
    return planted_text([sentences], seed, [topic])[0]


MANUAL = (
    f"Read this first. {prose(3, 0)}\n\n# Manual\n\n## Bees\n{prose(9, 1)}\n\nA short end.\n"
    f"### Hives\n\n{prose(8, 2)}\n\n```sh\n# not a heading\n```\n\n## The *ships*\n\n{prose(10, 3)}\n\n"
    "## Notes\n\n## Index"
)


def segments(documents, **settings):
    return sorted(rows(segspark.segment(documents, engine="local", **settings).segments), key=lambda row: row["start"])


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("# One\r\ntext\r\n   ### Two ##\r\n## C#", [("One", 1), ("Two", 3), ("C#", 2)]),
        ("#hashtag\n####### seven\n    # code\n#\n# #\nno # heading", []),
        ("One\n===\n\nTwo\n---\n\nof two\nlines\n---\n\n- item\n---\n\n---", [("One", 1), ("Two", 2)]),
        ("````\n# a\n```\n# b\n````\n# c\n~~~\n# d", [("c", 1)]),
        ("- ```sh\n  # a\n  ```\n```code``` b\n# c\n<!--\n# d\n-->\n# e\n<!--\n# f", [("c", 1), ("e", 1)]),
        ("---\ntitle: x\n# comment\n\ntags: y\n---\n# a", [("a", 1)]),
        ("---\n# comment\n\ntitle: x\n---\n# a {#b .c}", [("a", 1)]),
        ("One\n---\n\nTwo\n~~~~~\n\n1. Six\n======\n\nTen\n~~~", [("One", 1), ("Two", 2), ("1. Six", 3), ("Ten", 2)]),
        ("#####\n One\n#####\n\nTwo\n###\n\nSix\n^^^\n\nRun::\n\n   # no", [("One", 1), ("Two", 2), ("Six", 3)]),
        ("~~~~~\n\nA long one\n~~~~\n\n# b", [("A long one", 1), ("b", 1)]),
        ("Name\n__________\n\nThe end.\n***\n\nDo:\n~~~\n# no\n~~~", []),
        ("## **The** [`a_b`](http://x.org) &amp; <a id='c'></a>c_d", [("The a_b & c_d", 2)]),
    ],
)
def test_markdown_headings(text, expected):
    assert [(heading.name, heading.level) for heading in typed_structure(text).headings] == expected


def test_segments_have_their_headings_and_sections():
    found = [(row["title"], row["section"]) for row in segments([MANUAL])]
    assert found[0][1] is None
    assert found[1:] == [
        ("Manual", "Manual > Bees"),
        ("Hives", "Manual > Bees > Hives"),
        ("The ships", "Manual > The ships"),
    ]


@pytest.mark.parametrize("method", [*METHODS, *BY_PARAGRAPH])
@pytest.mark.parametrize("settings", [{}, {"max_words": 17}, {"sentences": "lines", "min_words": 20}], ids=str)
def test_no_cut_follows_a_heading(method, settings):
    ends = {row["end"] for row in segments([MANUAL], segmenter=method, **settings)} - {len(MANUAL)}
    assert not ends & {heading.end for heading in typed_structure(MANUAL).headings}


@pytest.mark.parametrize("method", ["bayesian", "optimal-words", "optimal-lsa", "c99", "cwm", "texttiling"])
def test_a_cut_prefers_to_precede_a_heading(method):
    counts, free = planted_counts([12, 12], words=3)[0], Constraints.free(24)
    headed = replace(free, appeal=heading_appeal(np.array(1)) * (np.arange(24) == 11))
    cut = partial(boundaries, counts, Segmenting(segmenter=method, rank=False), 2, planted_basis(30))
    assert cut(free).tolist() != cut(headed).tolist() == [11]


def test_a_chunk_prefers_to_start_a_paragraph():
    text = "\n\n".join(prose(size, 0, size) for size in (3, 4, 2, 5))
    assert all(text[row["end"] :][:2] in ("\n\n", "") for row in segments([text], max_words=90))


def test_a_count_prefers_chapters_to_their_parts():
    text = "".join(f"{'#' * level} Part {i}\n\n{prose(6, 0, i)}\n\n" for i, level in enumerate([1, 2, 2, 2, 1, 2]))
    assert [row["title"] for row in segments([text], segments=2)] == ["Part 0", "Part 4"]


def test_a_heading_that_looks_like_markup_is_kept():
    text = f"{prose(9, 0)}\n\n<input>\n\n{prose(9, 1)}"
    heading = {"start": text.index("<"), "end": text.index(">") + 1, "level": 2}
    last = segments([{"text": text, "headings": [heading]}])[-1]
    assert (last["start"], last["title"], last["section"]) == (heading["start"], "<input>", "<input>")


def test_passages_have_sections_and_a_fragment_stays_in_its_own():
    result = cluster([MANUAL, prose(9, 1), prose(9, 3)], 2)

    def passages(made):
        return {(MANUAL[r["start"] : r["end"]], r["section"]) for r in rows(made.passages) if r["doc_id"] == "0"}

    assert (f"# Manual\n\n## Bees\n{prose(9, 1)}\n\nA short end.", "Manual > Bees") in passages(result)
    assert {row["section"] for row in rows(result.passages) if row["doc_id"] != "0"} == {None}


def test_the_rows_can_be_had_again_from_the_output(tmp_path):
    (tmp_path / "in").mkdir()
    (tmp_path / "in" / "read.md").write_text(MANUAL)
    (tmp_path / "in" / "typed.txt").write_text(MANUAL)
    assert command("segment", tmp_path / "in", "-o", tmp_path / "a", "--max-words", 100) == 0
    again = tmp_path / "a" / "documents", "--id-col", "doc_id"
    assert command("segment", *again, "-o", tmp_path / "b", "--max-words", 100) == 0
    found = rows(tmp_path / "a" / "segments")
    assert found == rows(tmp_path / "b" / "segments")
    assert {row["doc_id"] for row in found if row["title"] == "Hives"} == {"read.md", "typed.txt"}


def test_a_segment_has_the_time_of_the_cue_in_which_it_starts():
    text, (_, (second, _)) = planted_text([9, 9])
    cues = [
        {"start": 0, "seconds": 1.5},
        {"start": second - 3, "seconds": 60.0},
        {"start": second + 1, "seconds": 63.0},
    ]
    found = segments([{"id": "a", "text": text, "cues": cues}, {"id": "b", "text": text, "cues": None}])
    assert [(row["doc_id"], row["seconds"]) for row in found] == [("a", 1.5), ("b", None), ("a", 60.0), ("b", None)]


NEWS = [
    "The harbour wall in Eastwick is cracked. Eastwick will mend the harbour wall in May, as Eastwick must.",
    "In Eastwick the honey bees have swarmed. A keeper of honey bees in Eastwick took them, as Eastwick must.",
]


@pytest.mark.parametrize(
    ("parts", "expected"),
    [
        (NEWS, ["Harbour wall, cracked", "Honey bees, swarmed"]),
        (
            ["東京都は晴れ。東京都は暑い。", "カメラを買った。カメラは高い。"],
            ["東京都", "カメラ"],
        ),
        (["It is as it is, and so it was.", "So 1 2"], ["It is as it is,", "So 1 2"]),
    ],
)
def test_a_title_tells_a_segment_from_its_neighbours(parts, expected):
    found = segments(["\n\n".join(parts)], segmenter="paragraphs")
    assert [row["title"][: len(title)] for row, title in zip(found, expected, strict=True)] == expected


def test_titles_differ_within_a_document_and_do_not_depend_on_others():
    text = "\n\n".join([NEWS[0], NEWS[1], NEWS[0]])
    alone = segments([text], segmenter="paragraphs")
    assert len({row["title"] for row in alone}) == 3
    assert [row for row in segments([text, *NEWS], segmenter="paragraphs") if row["doc_id"] == "0"] == alone


def test_speakers_stay_out_of_titles():
    text = "\n".join(f"Mara Quill: {part}\nivo brandt: Quill, Quill.\nivo brandt: So." for part in NEWS)
    found = segments([{"text": text, "cues": [{"start": 0, "seconds": 0.0}]}], segments=2)
    assert not {"mara", "quill", "ivo", "brandt"} & set(" ".join(row["title"] for row in found).lower().split())


def test_a_span_is_a_pair_with_a_title():
    span = pickle.loads(pickle.dumps(segspark.segment(MANUAL)[2]))
    start, end = span
    assert (start, end) == (span.start, span.end)
    assert (span.title, span.section) == ("Hives", "Manual > Bees > Hives")
