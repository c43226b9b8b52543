"""In a browser: marking corrections, and the command that they make."""

import shlex
import subprocess

import pytest

from report_browser import press, shows, texts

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
    shows(page, ".tray [role=status]", "Copied.")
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


def test_a_later_mark_replaces_those_that_it_conflicts_with(show, shelf):
    page = show(shelf)
    steps = [
        ((2, "Drop"), "--drop 2"),
        ((3, "Merge into", 2), "--merge 2,3"),
        ((2, "Merge into", 4), "--merge 4,2,3"),
        ((4, "Merge into", 3), "--merge 3,2,4"),
        ((3, "Split into", 2), "--split 3:2"),
        ((3, "Name", "Three"), "--rename 3=Three"),
    ]
    for step, expected in steps:
        mark(page, *step)
        assert flags(page) == expected
    assert (texts(page, ".topic .marked"), page.get_by_label("Split into").input_value()) == (["name “Three”"], "")
    page.click(".marks .chip")
    assert page.get_by_label("Name", exact=True).input_value() == ""
