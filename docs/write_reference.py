"""Write the reference of commands and settings again, from the code.

In a page, a comment such as `<!-- settings: Reading -->` marks where a table goes. The prose around it stays.
"""

import argparse
import dataclasses
import re
from pathlib import Path

from segspark.cli import arguments
from segspark.settings import method, reading, running
from segspark.settings.fields import expected

PAGES = [Path(__file__).parent / "reference" / name for name in ("commands.md", "settings.md")]
GROUPS = vars(method) | vars(reading) | vars(running)
# The page of commands describes these once, since nearly every command has them.
COMMON = ("help", "config", "quiet")
MARK = re.compile(r"(<!-- (command|settings): (.+) -->\n)(?:.+\n)*")


def renewed(page: Path) -> str:
    """The page's text, with the lines below each mark, up to a blank one, as the code gives them."""
    writers = {"command": command_list, "settings": settings_table}
    return MARK.sub(lambda mark: mark[1] + writers[mark[2]](mark[3]), page.read_text("utf-8"))


def command_list(name: str) -> str:
    """A command's own arguments: those that are not settings."""
    parser = arguments._command(argparse.ArgumentParser().add_subparsers(), name)
    settings = {setting for group in arguments.COMMANDS[name][1] for setting in group.names()}
    own = [action for action in parser._actions if action.dest not in (*COMMON, *settings)]
    return "".join(f"- `{spelling(action)}`: {action.help}\n" for action in own)


def spelling(action: argparse.Action) -> str:
    value = [f"{action.metavar}{'...' if action.nargs else ''}"] if action.metavar else []
    return " ".join([*action.option_strings[:1], *value])


def settings_table(group_names: str) -> str:
    """The settings that these groups add to the ones that they inherit."""
    rows = ["| Setting | Default | Takes | Meaning |\n|---|---|---|---|\n"]
    for group in (GROUPS[name] for name in group_names.split()):
        inherited = group.__base__.names()
        rows += [row(field) for field in dataclasses.fields(group) if field.name not in inherited]
    return "".join(rows)


def row(field: dataclasses.Field) -> str:
    default, in_cluster = shown(field.default), shown(getattr(method.Clustering, field.name, field.default))
    if default != in_cluster:
        default = f"{in_cluster} in `cluster`, {default or 'none'} in `segment`"
    meaning = field.metadata["help"]
    return f"| `{field.name}` | {default} | {expected(field)} | {meaning[0].upper()}{meaning[1:]} |\n"


def shown(value: object) -> str:
    return "" if value in (None, ()) else f"`{str(value).lower()}`"


if __name__ == "__main__":
    for page in PAGES:
        page.write_text(renewed(page), "utf-8")
