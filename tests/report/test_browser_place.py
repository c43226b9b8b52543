"""In a browser: the address, Back, the keyboard and a phone."""

from datetime import datetime
from itertools import pairwise

import pytest

from report_browser import PHONE, RUN, in_view, press, search, shows, tab, texts
from report_tools import Collection

pytestmark = pytest.mark.slow


def scrolled(page, selector="html"):
    return page.locator(selector).evaluate("element => element.scrollTop")


def test_the_address_holds_the_passage_and_the_search(show, shelf):
    page = show(shelf, "topic=1")
    search(page, '"Passage 73"')
    assert page.title() == 'Search: "Passage 73" · 1: subject 1 · 62 topics in 121 documents · segspark report'
    page.click(".document .name")
    page.wait_for_url("**&document=book&at=36500")
    page.reload()
    shows(page, ".steps .note", "Topic 1: place 4 of 5", '"Passage 73": match 1 of 1')
    assert in_view(page, "mark", ".body")
    assert page.title().startswith("book · ")
    page.locator('.passage[data-start="10000"]').evaluate("passage => passage.scrollIntoView()")
    shows(page, ".place-steps .note", "Topic 1: before place 2 of 5")
    page.reload()
    page.wait_for_selector('.here[data-start="10000"]')
    assert in_view(page, ".passage.here", ".body")
    press(page, "Close")
    assert page.get_by_label("Search titles and text").input_value() == '"Passage 73"'


@pytest.mark.parametrize(
    ("address", "message"),
    [
        ("topic=99", "This report has no topic 99."),
        ("topic=2&and=5x", "This report has no topic 5x."),
        ("document=zz&at=4", "This report has no document “zz”."),
        ("view=nothing&order=none&document=a&at=9999", ""),
    ],
)
def test_an_unknown_topic_or_document_says_so(show, notes, address, message):
    assert texts(show(notes, address), ".trouble") == [message]


@pytest.mark.parametrize("way", ["Close", "Back", "Escape"])
def test_the_list_is_as_it_was_after_a_topic_was_chosen_in_the_reader(show, shelf, way):
    page = show(shelf, "topic=0")
    page.click(".documents .more")
    page.locator(".document .name").nth(70).click()
    before = texts(page, ".document .name"), scrolled(page)
    page.locator(".chip").last.click()
    assert texts(page, ".passage.lit") == ["Second."]
    {"Close": lambda: press(page, "Close"), "Back": page.go_back, "Escape": lambda: page.keyboard.press("Escape")}[
        way
    ]()
    page.wait_for_url("**#topic=0")
    shows(page, ":focus .name", before[0][70])
    assert (texts(page, ".document .name"), scrolled(page)) == before
    assert (texts(page, ".card h2 .label"), page.locator(".reader").is_visible()) == (["subject 0"], False)


def test_back_returns_to_the_list_the_tree_and_the_pairs_as_they_were(show, shelf):
    page = show(shelf)
    page.click(".documents .more")
    page.locator(".document").last.scroll_into_view_if_needed()
    top = scrolled(page)
    page.locator(".topic").nth(5).click()
    page.go_back()
    page.wait_for_function("top => scrollY === top", arg=top)
    assert top > 1000

    tab(page, "Relations")
    for _ in range(2):
        page.click(".halves .more")
    for row in page.locator(".pair").nth(25), page.locator(".tree .link").nth(50):
        row.scroll_into_view_if_needed()
        before = scrolled(page), scrolled(page, ".tree"), row.text_content()
        row.click()
        page.wait_for_selector(".card")
        page.go_back()
        page.wait_for_selector(".tree")
        assert (scrolled(page), scrolled(page, ".tree"), *texts(page, ":focus")) == before
        assert any(before[:2])


@pytest.mark.parametrize("way", ["reload", "back"])
def test_the_place_in_a_list_outlasts_a_reload_and_another_search(screen, shelf, way):
    page = screen(shelf)
    search(page, "first")
    page.locator(".documents .more").press("Enter")
    for _ in range(30):
        page.keyboard.press("ArrowDown")
    before = scrolled(page), texts(page, ":focus .name"), page.locator(".document").count()
    page.wait_for_function("top => history.state.position.top === top", arg=before[0])
    if way == "reload":
        page.reload()
    else:
        page.locator('.topic[data-topic="1"]').dispatch_event("click")
        search(page, "passage")
        page.go_back()
    shows(page, ":focus .name", *before[1])
    assert (scrolled(page), texts(page, ":focus .name"), page.locator(".document").count()) == before
    assert before[0] > 1000
    page.go_back()
    shows(page, ".caption", "Each strip is a document from start to end, coloured by topic. Open one to read it.")


def test_a_click_on_a_strip_opens_at_that_point(show, shelf):
    page = show(shelf, "topic=1")
    for selector, along, passage, place in (".document .strip", 0.775, 77, 4), (".map .strip", 0.185, 18, 1):
        strip = page.locator(selector)
        strip.click(position={"x": along * strip.bounding_box()["width"], "y": 10})
        shows(page, ".steps .note", f"Topic 1: place {place} of 5")
        assert page.inner_text(".passage.here").startswith(f"Passage {passage}")
        assert in_view(page, ".passage.here", ".body")


def test_selecting_or_a_double_click_does_not_close_the_reader(show, shelf):
    page = show(shelf, "topic=1")
    page.set_viewport_size({"width": 1500, "height": 800})
    row = page.locator(".document").bounding_box()
    page.mouse.dblclick(row["x"] + row["width"] - 30, row["y"] + row["height"] / 2, delay=100)
    box = page.locator(".passage.here").bounding_box()
    page.mouse.move(box["x"] + 200, box["y"] + 20)
    page.mouse.down()
    page.mouse.move(20, box["y"] + 60, steps=3)
    page.mouse.up()
    assert page.evaluate("() => getSelection().toString()")
    assert page.locator(".reader").is_visible()
    page.mouse.click(20, 300)
    assert not page.locator(".reader").is_visible()


def test_the_keyboard_reaches_a_document_and_comes_back(show, notes):
    page = show(notes)
    page.get_by_label("Order of the topics").focus()
    for key in "Tab", "ArrowDown", "Enter":
        page.keyboard.press(key)
    assert texts(page, ".card h2 .label, :focus .label") == ["ships", "ships"]
    page.get_by_label("Second topic").focus()
    for key in "ArrowDown", "ArrowUp":
        page.keyboard.press(key)
    assert page.get_attribute(":focus", "aria-label") == "Second topic"
    page.get_by_label("Order of the documents").focus()
    for key in "Tab", "End", "Enter":
        page.keyboard.press(key)
    assert texts(page, ".reader[open] h2") == ["Emoji"]
    page.keyboard.press("Escape")
    page.wait_for_url("**#view=topics&topic=2")
    assert texts(page, ":focus .name") == ["Emoji"]
    page.keyboard.press("Escape")
    assert texts(page, ".card h2, :focus .name") == ["Over time", "Emoji"]
    page.locator(".topic").first.click()
    page.get_by_role("button", name="All topics").focus()
    page.keyboard.press("Escape")
    assert texts(page, ":focus .label") == ["bees"]


def test_the_arrow_keys_scroll_the_text_and_the_focus_stays(show, shelf):
    page = show(shelf, "document=book", ".passage")
    for selector in ".chip >> nth=1", "[aria-label='Next place']":
        page.click(selector)
        top = scrolled(page, ".body")
        page.keyboard.press("ArrowDown")
        assert scrolled(page, ".body") > top
        assert page.locator(selector).evaluate("button => button === document.activeElement")


def test_a_phone_reaches_everything(show):
    collection = Collection(run=RUN | {"settings": {"group_col": "court"}}, labels={0: "Unbroken" * 14})
    passage = " ".join(f"word{i}" for i in range(600))
    for i in range(200):
        paragraphs = (i % 100, "Unbroken" * 20), (i % 7, "Short.")
        collection.add(f"d{i}", *paragraphs, title="Title" * 30, time=datetime(2000, 1 + i % 12, 1), court="Court" * i)
    collection.add("many", *((topic, "Text.") for topic in range(1, 25)), (0, passage))
    page = show(collection.page(), "topic=0&and=1&group=" + "Court" * 30)
    page.set_viewport_size(PHONE)
    press(page, "Correct")
    page.get_by_label("Name", exact=True).fill("Name" * 30)
    for view in "Over time", "Groups", "Relations", "Run", "Topics":
        tab(page, view)
        assert page.evaluate("() => document.documentElement.scrollWidth") == PHONE["width"]

    dates = [label.bounding_box() for label in page.locator(".card .axis i").all()]
    assert texts(page, ".card .axis i") == ["Feb 2000", "Jun 2000", "Oct 2000"]
    assert all(a["x"] + a["width"] < b["x"] for a, b in pairwise(dates))
    page.locator(".card .trend svg").click(position={"x": 2, "y": 5})
    assert page.inner_text(".card .reading").endswith("% in Jan 2000")
    assert page.inner_text(".card .trend .note").startswith("Peak")
    press(page, "Show all")
    shows(page, "blockquote", passage)
    assert page.locator("blockquote").evaluate("quote => quote.scrollHeight === quote.clientHeight")
    page.click(".source")
    page.wait_for_selector(".passage")
    assert in_view(page, '.reader .chip[aria-pressed="true"] >> nth=0', ".reader header")
    assert [label.bounding_box()["width"] > 40 for label in page.locator(".reader .chip .label").all()] == [True] * 25
    assert page.locator(".reader header").bounding_box()["height"] < PHONE["height"] / 3
