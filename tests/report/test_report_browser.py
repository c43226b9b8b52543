"""The page in headless Chromium. Every test also fails on a console error, a dialog or a network request."""

import shutil
from datetime import datetime

import pytest

from report_tools import HOSTILE, Collection
from segspark.report import framed

pytestmark = pytest.mark.slow

EMOJI = ["🐝🐝 Bees hum in the 𠮷 hive 👩‍👩‍👧.", "⛵ Ships sail 🌊🌊 at dawn.", "🐝 More honey."]
RUN = {
    "command": "cluster",
    "created": "2024-05-01T10:00:00+00:00",
    "inputs": ["data/notes.jsonl"],
    "settings": {"k": "auto", "stop_words": ["the", "of"]},
    "stages": [{"name": "reading", "seconds": 1.25, "jobs": 1}],
    "warnings": ["one giant topic"],
    "rejected_reasons": {"empty": 1},
    "k_curve": [{"k": k, "cohesion": 1 - 1 / k, "gain": 1 / k**2} for k in range(2, 9)],
    "previous": {"continued": [2, 5], "new": [11], "ended": [{"topic": 3, "label": "kites"}]},
    "drift": {"mean_score": -0.125},
}


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs chromium on PATH")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=chromium)


@pytest.fixture
def show(browser, tmp_path):
    """Opens HTML as a file."""
    page, problems, path = browser.new_page(), [], tmp_path / "report.html"
    page.set_default_timeout(10_000)
    page.on("console", lambda message: problems.append(message.text))
    page.on("pageerror", problems.append)
    page.on("dialog", lambda dialog: (problems.append(dialog.message), dialog.dismiss()))
    page.on("request", lambda request: request.url.startswith(path.as_uri()) or problems.append(request.url))

    def show(html, ready="main"):
        path.write_text(html, encoding="utf-8")
        page.goto(path.as_uri())
        page.wait_for_selector(ready)
        return page

    yield show
    page.close()
    assert problems == []


@pytest.fixture(scope="module")
def notes():
    collection = Collection(labels={2: "ships", 5: "bees", 11: "clocks"}, run=RUN)
    collection.add("a", *zip([5, 2, 5], EMOJI, strict=True), title="Emoji", time=datetime(1790, 1, 8))
    collection.add(
        "b", (2, "A harbour."), (None, "* * *"), (11, "A pendulum."), title="Port", time=datetime(1850, 1, 1)
    )
    collection.add("c", (5, "Wax."), (5, "A swarm."), title="Apiary", time=datetime(2020, 6, 1))
    collection.rejected = [{"source": "notes.jsonl", "line": 4, "doc_id": "d", "reason": "the text is empty"}]
    return collection.page()


def texts(page, selector):
    return page.locator(selector).all_text_contents()


def tab(page, name):
    page.locator("nav").get_by_role("button", name=name).click()


def test_topics_can_be_sorted_and_searched(show, notes):
    page = show(notes)
    assert texts(page, "h1") == ["3 topics in 3 documents"]
    assert texts(page, ".topic .label") == ["bees", "ships", "clocks"]
    page.get_by_label("Order of the topics").select_option("By name")
    assert texts(page, ".topic .label") == ["bees", "clocks", "ships"]
    page.get_by_label("Search topics").fill("TERM11")
    assert texts(page, ".topic .label") == ["clocks"]
    page.get_by_label("Search topics").fill("(")
    assert texts(page, ".topic-list") == ["No topic matches."]


def test_documents_can_be_sorted_and_searched(show, notes):
    page = show(notes)
    assert not page.locator(".sample").count()
    page.get_by_label("Order of the documents").select_option("Newest first")
    assert texts(page, ".document .name") == ["Apiary", "Port", "Emoji"]
    page.get_by_label("Search titles and text").fill("PENDULUM harb")
    assert texts(page, ".document .name") == ["Port"]
    page.click(".document .name")
    assert texts(page, "mark") == ["harb", "pendulum"]


def test_choosing_a_topic_lights_its_passages_at_the_right_offsets(show, notes):
    page = show(notes)
    page.locator(".topic", has_text="bees").click()
    assert texts(page, ".document .name") == ["Apiary", "Emoji"]
    assert (page.locator(".run.lit").count(), page.locator(".run.dim").count()) == (3, 1)
    page.locator(".document", has_text="Emoji").locator(".run").last.click()
    assert texts(page, ".passage") == EMOJI
    assert texts(page, ".margin .label") == ["bees", "ships", "bees"]
    assert texts(page, ".lit .passage") == EMOJI[::2]
    assert texts(page, ".steps .note") == ["Topic 5: place 2 of 2"]
    page.get_by_role("button", name="Next").click()
    assert texts(page, ".steps .note") == ["Topic 5: place 1 of 2"]
    page.locator(".chip", has_text="ships").click()
    assert texts(page, ".lit .passage") == [EMOJI[1]]


def test_the_keyboard_reaches_a_document_and_comes_back(show, notes):
    page = show(notes)
    page.get_by_label("Order of the topics").focus()
    for key in "Tab", "ArrowDown", "Enter":
        page.keyboard.press(key)
    assert texts(page, ".card h2 .label") == ["ships"]
    page.keyboard.press("Tab")
    assert texts(page, ":focus") == ["All topics"]
    page.get_by_label("Order of the documents").focus()
    for key in "Tab", "End", "Enter":
        page.keyboard.press(key)
    assert texts(page, ".reader[open] h2") == ["Emoji"]
    page.keyboard.press("Escape")
    page.wait_for_url("**#view=topics&topic=2")
    assert texts(page, ":focus .name") == ["Emoji"]
    page.keyboard.press("Enter")
    assert page.locator(".reader").is_visible()


def test_the_address_holds_the_view(show, notes):
    page = show(notes)
    page.locator(".topic", has_text="clocks").click()
    page.get_by_role("button", name="Read in Port").click()
    page.reload()
    assert page.locator(".lit .passage").text_content() == "A pendulum."
    page.go_back()
    page.wait_for_selector(".reader", state="hidden")
    assert texts(page, ".card h2 .label") == ["clocks"]


def test_time_and_relations_lead_to_topics(show, notes):
    page = show(notes)
    tab(page, "Over time")
    assert texts(page, ".tiles .label") == ["ships", "clocks", "bees"]
    assert texts(page, ".tiles .note")[-1] == "Peak: 100% in 2000–2049"
    tab(page, "Relations")
    assert texts(page, ".tree .label") == ["ships", "bees", "clocks"]
    assert texts(page, ".pairs li > div:last-child") == ["50% · 1 doc", "33% · 1 doc"]
    page.locator(".tree .link").last.click()
    assert texts(page, "h2:focus .label") == ["clocks"]


def test_the_run_is_described(show, notes):
    page = show(notes)
    page.get_by_role("button", name="1 warning, 1 rejected record").click()
    shown = page.inner_text("main")
    for fact in "one giant topic", "the text is empty", "1.25 s", "the, of", "3: kites", "-0.125", "k = 3":
        assert fact in shown


def test_hostile_strings_stay_text(show):
    run = {"inputs": [HOSTILE], "warnings": [HOSTILE], "settings": {HOSTILE: HOSTILE}}
    collection = Collection(labels={0: HOSTILE}, run=run)
    collection.add(HOSTILE, (0, HOSTILE), title=HOSTILE, author=HOSTILE)
    collection.rejected = [{"source": HOSTILE, "doc_id": HOSTILE, "reason": HOSTILE}]
    page = show(collection.page())
    for view in "Run", "Relations", "Topics":
        tab(page, view)
        assert HOSTILE in page.text_content("main")
    page.click(".topic")
    page.click(".source")
    assert texts(page, ".passage, .reader h2, blockquote, .margin .label") == [HOSTILE] * 4
    assert not page.locator("img, body script").count()


def test_the_policy_forbids_the_network(show, notes):
    policy = show(notes).get_attribute("meta[http-equiv=Content-Security-Policy]", "content")
    assert policy.startswith("default-src 'none'; script-src 'sha256-")
    assert not any(source in policy for source in ("http", "*", "'self'", "connect-src"))


def test_a_sample_of_400_topics_says_so_and_fits_a_phone(show):
    collection = Collection(run=RUN)
    for i in range(2500):
        paragraphs = (i % 400, "Unbroken" * 20), (i % 7, "Short.")
        collection.add(f"d{i}", *paragraphs, title="Title" * 30, time=datetime(2000 + i % 20, 1, 1))
    page = show(collection.page())
    page.set_viewport_size({"width": 360, "height": 740})
    assert "of the 2,500 documents" in page.inner_text(".sample")
    page.click(".documents .more")
    assert page.locator(".document").count() == 80
    page.locator(".topic").last.click()
    for view in "Over time", "Relations", "Run", "Topics":
        tab(page, view)
        assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_a_huge_document_says_that_it_is_cut_short(show):
    collection = Collection()
    collection.add("book", *((0, "😀 word " * 500) for _ in range(150)), (1, "The last 😀 words."))
    page = show(collection.page())
    page.click(".document .name")
    assert "Cut short" in page.inner_text(".reader header")
    assert "characters left out" in page.inner_text(".skipped >> nth=0")
    assert texts(page, ".passage")[-1] == "The last 😀 words."


def test_it_works_in_a_notebook_frame(show, notes):
    frame = show("<!doctype html><meta charset=utf-8>" + framed(notes), "iframe").frame_locator("iframe")
    frame.locator(".topic", has_text="ships").click()
    frame.locator(".document .name", has_text="Emoji").click()
    assert texts(frame, ".lit .passage") == [EMOJI[1]]


def test_without_scripts_the_topics_are_still_there(browser, notes):
    page = browser.new_page(java_script_enabled=False)
    page.set_content(notes)
    page.wait_for_selector("table")
    assert texts(page, "td bdi") == ["bees", "ships", "clocks"]
