"""In a browser: marking corrections, and the command that they make."""

import shlex
import subprocess

import pytest

from report_browser import PHONE, press, shows, texts

pytestmark = pytest.mark.slow


def mark(page, topic, control, value=None):
    if texts(page, ".card h2 .badge") != [str(topic)]:
        page.click(f'.topic[data-topic="{topic}"]')
        press(page, "Correct")
    field = page.get_by_label(control, exact=True)
    if control == "Name":
        field.fill(value)
    elif control == "Drop":
        field.check()
    else:
        field.select_option(str(value))


def flags(page):
    return " ".join(shlex.split(page.text_content(".command"))[5:])


def test_the_marks_make_a_command_that_a_shell_reads_as_it_was_meant(show, shelf, tmp_path):
    page, name = show(shelf), """It's "$HOME" `pwd`; a=b \\ ! é"""
    assert not page.locator(".tray").is_visible()
    for step in (
        (6, "Merge into", 2),
        (7, "Merge into", 6),
        (2, "Name", name),
        (5, "Split into", 4),
        (14, "Drop"),
        (13, "Drop"),
    ):
        mark(page, *step)
    page.reload()
    press(page, "Copy command")
    shows(page, ".tray .controls [role=status]", "Copied.")
    copied = page.evaluate("() => navigator.clipboard.readText()")
    words = subprocess.run(["sh", "-c", f"printf '%s\\n' {copied}"], capture_output=True, text=True, check=True)
    assert words.stdout.splitlines() == [
        *("segspark", "edit", str(tmp_path), "-o", f"{tmp_path}-edited"),
        *("--merge", "2,6,7", "--drop", "13,14", "--split", "5:4", "--rename", f"2={name}"),
    ]
    page.click(".tray summary")
    page.get_by_label("This result").fill("-my results")
    assert page.text_content(".command").startswith("segspark edit './-my results' -o ")
    press(page, "Clear")
    assert not page.locator(".tray").is_visible()


def test_changing_a_merge_leaves_no_trace_of_the_earlier_choice(screen, shelf):
    page = screen(shelf)
    for step in (4, "Merge into", 5), (5, "Merge into", 0), (5, "Merge into", 7):
        mark(page, *step)
    assert flags(page) == "--merge 7,4,5"


def test_arrowing_through_the_menu_erases_no_mark(show, shelf):
    page = show(shelf)
    for step in (0, "Drop"), (1, "Split into", 2), (4, "Merge into", 5), (5, "Name", "Five"):
        mark(page, *step)
    before = flags(page)
    for key in ["ArrowDown"] * 5 + ["ArrowUp"] * 5:
        page.get_by_label("Merge into", exact=True).press(key)
    page.get_by_label("Drop").press("Space")
    page.get_by_label("Drop").press("Space")
    assert flags(page) == before == "--merge 5,4 --drop 0 --split 1:2 --rename 5=Five"


def test_marks_that_conflict_stay_and_hold_back_the_command(show, shelf):
    page = show(shelf)
    mark(page, 3, "Merge into", 2)
    for step, told in [
        ((3, "Name", "Three"), "Topic 3 can take only one of these: merge into 2, name “Three”."),
        ((2, "Drop"), "Topic 3 cannot merge into 2, which is dropped."),
        ((2, "Merge into", 3), "The merges from topic 3 run in a circle."),
    ]:
        mark(page, *step)
        assert page.inner_text(".conflicts").startswith(told)
        assert not page.locator(".command").is_visible() and not page.get_by_text("Copy command").is_visible()
        page.locator(".marks .chip").last.press("Enter")
        assert (flags(page), page.locator(".command").is_visible()) == ("--merge 2,3", True)


def test_the_form_and_the_tray_leave_the_page_where_it_is(show, shelf):
    page = show(shelf)
    for topic in 2, 3, 4:
        mark(page, topic, "Name", f"A name for topic {topic}")
    page.keyboard.press("Escape")
    assert (texts(page, ":focus"), texts(page, ".card h2 .badge")) == (["Correct"], ["4"])
    page.locator('.topic[data-topic="0"]').dblclick()
    assert texts(page, ".card h2 .badge") == ["0"]
    page.click(".tray summary")
    page.get_by_label("New result").click()
    top = page.evaluate("() => scrollY")
    page.keyboard.type("new")
    assert page.evaluate("() => scrollY") == top
    page.click(".tray summary")
    page.set_viewport_size(PHONE)
    assert page.locator(".tray").bounding_box()["height"] < PHONE["height"] / 5
