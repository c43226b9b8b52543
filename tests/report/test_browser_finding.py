"""In a browser: searching topics, the tree and the text, in the single file and in the full report."""

import pytest

from report_browser import in_view, press, search, shows, tab, texts
from report_tools import Collection
from segspark.report import full, overview, packs, shortlist

pytestmark = pytest.mark.slow


def test_topics_are_found_by_forms_of_some_words_and_ranked(show):
    terms = {
        1: ["cell", "membrane"],
        2: ["host", "influenza virus"],
        3: ["virus", "cells"],
        4: ["retrovirus", "cell line"],
        5: ["prisoners", "prison"],
        6: ["tax", "policies", "régime"],
        7: ["遺伝子発現"],
        17: ["virtual"],
    }
    collection = Collection(described={topic: {"label": each[0], "terms": each} for topic, each in terms.items()})
    for topic in terms:
        collection.add(f"d{topic}", (topic, "Viruses again." if topic == 1 else "Page 17."))
    page = show(collection.page())
    expected = {
        "viruses": {"3": "virus", "2": "influenza virus", "4": "retrovirus", "1": "“viruses” in a best passage"},
        "prison cells": {"5": "prison", "1": "cell", "3": "cells", "4": "cell line"},
        "taxes": {"6": "tax"},
        "taxation": {"6": "tax"},
        "page membrane": {"1": "membrane"},
        "Policy regime": {"6": "policies, régime"},
        "memb": {"1": "membrane"},
        "発現": {"7": "遺伝子発現"},
        "17 ": {"17": "its number"},
        "(": {},
    }
    for query, found in expected.items():
        page.get_by_label("Search topics").fill(query)
        assert list(zip(texts(page, ".topic .badge"), texts(page, ".why bdi"), strict=True)) == list(found.items())
    assert texts(page, ".topics > .note") == ["No topic matches."]
    page.get_by_label("Search topics").fill("virus")
    page.reload()
    shows(page, ".topics > .note", "4 of 8 topics match.")


def test_the_text_is_searched_by_whole_words_and_phrases_in_any_spelling(show):
    collection = Collection()
    written = {
        "aspirants": "The aspirants of Iranian trade, and a slave.",
        "often": "Iran, IRAN and Iran’s slave-trade.",
        "once": "Iran ended the slave\ntrade.",
        "Iran in the title": "Nothing else.",
        "accents": "The café wasn’t in Łódź, nor on the Straße.",
        "apart": "A cafe\u0301 that wasn't.",
        "japanese": "東京都の図書館",
        "signs": "C++ (1.5) [a] a\\b ^_^ 🐝",
    }
    for number, (title, text) in enumerate(written.items()):
        collection.add(str(number), (0, text), title=title)
    page = show(collection.page())
    assert search(page, "Iran") == ["Iran in the title", "often", "once"]
    assert texts(page, ".document .aside") == ["in the title", "3 matches", "1 match"]
    assert texts(page, ".caption") == ["3 documents found, with 4 matches in the text."]
    assert (search(page, "6"), texts(page, ".document > .aside")) == (["japanese 6"], ["in the id"])
    expected = {
        '"slave trade"': {"often", "once"},
        "“trade slave”": set(),
        "trade slave": {"aspirants", "often", "once"},
        "iran* -": {"aspirants", "often", "once", "Iran in the title"},
        "cafe wasn't": {"accents", "apart"},
        "CAFÉ wasn’t": {"accents", "apart"},
        "caf": set(),
        "lodz strasse": {"accents"},
        "図書": {"japanese"},
        "c++ (1.5) [a] a\\b ^_^ 🐝": {"signs"},
        "1x5": set(),
        "'slave trade'": {"often", "once"},
        "‘the slave trade’,": {"once"},
        "(Łódź)": {"accents"},
        '"trade and a slave"': {"aspirants"},
        '"lodz; nor"': {"accents"},
        '"iran* trad*"': {"aspirants"},
    }
    assert {query: set(search(page, query)) for query in expected} == expected


def test_matches_are_marked_in_the_strip_and_stepped_through(show):
    collection = Collection()
    collection.add("long", *((0, f"😀 {'needle' if i in (10, 45) else 'thread'} {'word ' * 90}") for i in range(50)))
    page = show(collection.page())
    search(page, "needle")
    strip = page.locator(".strip").bounding_box()
    spots = [(spot.bounding_box()["x"] - strip["x"]) / strip["width"] for spot in page.locator(".spot").all()]
    assert spots == pytest.approx([0.2, 0.9], abs=0.01)
    page.click(".document .name")
    shows(page, "mark", "needle", "needle")
    for number in 1, 2, 1:
        assert texts(page, ".match-steps .note") == [f"needle: match {number} of 2"]
        assert in_view(page, f"mark >> nth={number - 1}", ".body")
        press(page, "Next match")


def test_a_click_just_past_the_mark_of_a_match_opens_at_the_match(screen, shelf):
    page = screen(shelf)
    search(page, "73")
    spot = page.locator(".spot")
    spot.scroll_into_view_if_needed()
    box = spot.bounding_box()
    page.mouse.click(box["x"] + 8, box["y"] + 10)
    shows(page, "mark.here", "73")
    assert in_view(page, "mark", ".body")


def test_a_topic_that_hides_matches_says_so(show, notes):
    page = show(notes, "topic=5")
    assert search(page, "pendulum") == []
    assert texts(page, ".caption") == ["No document found. The chosen topic hides 1 more. Show all matches"]
    press(page, "Show all matches")
    assert texts(page, ".document .name") == ["Port"]


@pytest.mark.parametrize("way", ["shift", "menu", "partner", "pair"])
def test_two_topics_give_the_documents_with_both_lit(show, notes, way):
    page = show(notes, "view=related" if way == "pair" else "topic=2")
    if way == "shift":
        page.locator(".topic", has_text="bees").click(modifiers=["Shift"])
    elif way == "menu":
        page.get_by_label("Second topic").select_option("5: bees")
    else:
        page.locator(".partners li, .pair", has_text="bees").locator(".action, .overlap").click()
    page.reload()
    shows(page, ".document .name", "Emoji")
    assert texts(page, ".document .aside") == ["33% and 67%"]
    assert texts(page, ".run.lit b") == ["5", "2", "5"]
    page.click(".document .name")
    shows(page, ".steps .note", "Topic 2 and Topic 5: place 1 of 3")


def test_the_tree_opens_at_the_chosen_topic_and_can_be_searched(show, shelf):
    page = show(shelf, "topic=55")
    tab(page, "Relations")
    assert texts(page, '.tree [aria-pressed="true"] .label') == ["subject 55"]
    assert in_view(page, '.tree [aria-pressed="true"]', ".tree")
    page.get_by_label("Search the tree").fill("term41")
    page.reload()
    shows(page, ".tree .label, .tree .why", "subject 41", "term41")


def test_sub_topics_stand_under_their_parent(show):
    former = [
        {"topic": 1, "label": "animals", "fate": "split", "into": [4, 5]},
        {"topic": 5, "label": "insects", "fate": "split", "into": [6, 7]},
    ]
    paths = {0: ("", None), 2: ("0", None), 3: ("11", None), 4: ("101", 1), 6: ("1000", 5), 7: ("1001", 5)}
    described = {topic: {"path": path, "parent": parent} for topic, (path, parent) in paths.items()}
    collection = Collection(described=described, run={"edits": {"former": former}, "settings": {"k": 4}})
    collection.add("a", *((topic, "Text.") for topic in paths))
    page = show(collection.page(), "view=related&topic=1")
    assert texts(page, ".tree .badge") == ["0", "2", "1", "5", "6", "7", "4", "3"]
    lefts = [badge.bounding_box()["x"] for badge in page.locator(".tree .badge").all()]
    assert [sorted(set(lefts)).index(left) for left in lefts] == [0, 0, 0, 1, 2, 2, 1, 0]
    assert texts(page, ".tree .parent") == ["1animals50%, split", "5insects33%, split"]
    assert texts(page, ".trouble") == ["Topic 1 (animals) was split into 4, 5."]
    page.get_by_label("Search the tree").fill("1")
    assert texts(page, ".tree button .badge") == ["6", "7", "4"]
    tab(page, "Run")
    assert texts(page, ".chosen-k") == ["The run was given k = 4."]


@pytest.fixture
def archive(monkeypatch):
    """More than a single file holds, once that is made small."""
    monkeypatch.setattr(overview, "MOST_SAMPLED", 10)
    monkeypatch.setattr(shortlist, "_PICKED_TEXT", 300_000)
    monkeypatch.setattr(full, "_LIST_DOCUMENTS", 40)
    monkeypatch.setattr(full, "_FILE_CHARACTERS", 2000)
    monkeypatch.setattr(packs, "_PACK_TEXT", 300)
    collection = Collection()
    middle = [(0, f"{'😀 word ' * 500}{i}th.") for i in range(160)]
    collection.add("book", *middle, (1, "The last 😀 words."))
    for i in range(100):
        collection.add(f"d{i}", (2, f"A note with the number n{i}."))
    return collection


def test_the_single_file_says_wherever_text_was_left_out(show, archive):
    report = archive.page()
    page = show(report)
    assert "of the 101 documents" in page.inner_text(".sample")
    assert search(page, "140th") == []
    assert "The text that was left out was not searched" in page.inner_text(".sample")
    page = show(report, "topic=1")
    assert "cut short" in page.inner_text(".document .aside")
    strip = page.locator(".strip")
    strip.click(position={"x": 0.8 * strip.bounding_box()["width"], "y": 10})
    assert "This part of the text was left out" in page.inner_text(".left-out:not(:empty)")
    assert in_view(page, ".skipped.here", ".body")
    assert "Cut short" in page.inner_text(".reader header")
    assert texts(page, ".passage")[-1] == "The last 😀 words."
    absent = next(f"d{i}" for i in range(100) if f"d{i}" not in texts(show(report), ".document .name"))
    assert f"“{absent}” is not in this file" in show(report, f"document={absent}").inner_text(".trouble")


def test_the_full_report_searches_and_opens_all_of_it_on_demand(show, archive, tmp_path):
    index, page, asked = archive.full(tmp_path / "all"), show("<main><p>Start"), []
    page.on("request", lambda request: asked.append(request.url))
    show(index, ready=".documents:not(:has(progress)) .document")
    assert page.inner_text(".documents .more") == "Show more (61 left)"
    assert not [url for url in asked if "/text-" in url]
    assert not page.locator(".sample").count()
    assert search(page, "140th") == ["book"]
    assert len(search(page, "n9*")) == 11
    show(index, "document=book&search=140th", "mark.here")
    assert in_view(page, "mark", ".body")
    assert (page.locator(".passage").count(), page.locator(".skipped").count()) == (161, 0)
    assert show(index, "document=nowhere", ".trouble:has-text('This report has no document “nowhere”.')")


@pytest.mark.parametrize("stopped", [False, True])
def test_a_running_search_gives_no_verdict_and_no_rows_that_could_move(screen, archive, tmp_path, stopped):
    page = screen(archive.full(tmp_path / "all"), ready=".document")
    page.evaluate("""() => {
        const held = [];
        document.head.append = (script) => held.push(script);
        window.release = () => (delete document.head.append, document.head.append(...held));
    }""")
    page.get_by_label("Search titles and text").fill("d7*")
    shows(page, ".progress > span", "Searching the text: 0%, 11 documents so far")
    assert (texts(page, ".caption"), texts(page, ".document")) == ([""], [])
    if stopped:
        page.get_by_role("button", name="Stop and show these").press("Enter")
    page.evaluate("() => window.release()")
    shows(page, ".caption", "11 documents found.")
    assert ("stopped at 0%" in page.inner_text(".documents")) == stopped


def test_a_list_says_how_many_documents_the_collection_has(show, archive):
    for i in range(100):
        archive.add(f"e{i}", (3, "One."), (4, "Two."))
    caption = show(archive.page(), "topic=3&and=4").inner_text(".caption")
    assert caption.endswith("about both. The collection has 100 documents about both.")


def test_the_full_report_says_when_its_files_are_missing(show, archive, tmp_path):
    index = archive.full(tmp_path / "all")
    for file in index.parent.glob("*/text-*"):
        file.unlink()
    page = show(index)
    assert search(page, "note") == []
    assert "100% of the text could not be loaded" in page.inner_text(".documents")
    show(index, "document=d5", ".reader:has-text('could not be loaded')")
    next(index.parent.glob("*/list-1.0.js")).unlink()
    page = show(index, "document=gone", ".trouble:has-text('may be among them')")
    assert page.inner_text(".trouble").startswith("Some documents are missing")
    assert set(show.problems) == {"Failed to load resource: net::ERR_FILE_NOT_FOUND"}
    show.problems.clear()


def test_the_policy_of_the_full_report_lets_only_its_own_script_load_others(show, archive, tmp_path):
    policy = show(archive.full(tmp_path / "all")).get_attribute("meta[http-equiv=Content-Security-Policy]", "content")
    rules = dict(rule.split(" ", 1) for rule in policy.split("; "))
    own, loaded = rules.pop("script-src").split()
    assert (own[:8], loaded) == ("'sha256-", "'strict-dynamic'")
    assert rules == {"style-src": "'unsafe-inline'"} | dict.fromkeys(
        ("default-src", "base-uri", "form-action"), "'none'"
    )
