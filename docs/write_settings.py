"""Write the tables of settings.md again, from the settings themselves."""

import dataclasses
import re
from pathlib import Path

from segspark.settings import groups, reading
from segspark.settings.fields import expected

PAGE = Path(__file__).with_name("settings.md")
GROUPS = vars(groups) | vars(reading)


def page() -> str:
    """The page, with a group's table under each comment that names the group."""
    text = PAGE.read_text("utf-8")
    return re.sub(r"(<!-- (\w+) -->\n)(?:\|.*\n)*", lambda found: found[1] + table(GROUPS[found[2]]), text)


def table(group: type) -> str:
    inherited = {field.name for field in dataclasses.fields(group.__base__)}
    rows = [row(field) for field in dataclasses.fields(group) if field.name not in inherited]
    return "".join(["| Setting | Default | Takes | Meaning |\n|---|---|---|---|\n", *rows])


def row(field: dataclasses.Field) -> str:
    names = f"`{field.name}`"
    default, in_cluster = shown(field.default), shown(getattr(groups.Clustering, field.name, field.default))
    if default != in_cluster:
        default = f"{in_cluster} in `cluster`, {default or 'none'} in `segment`"
    meaning = field.metadata["help"]
    return f"| {names} | {default} | {expected(field)} | {meaning[0].upper()}{meaning[1:]} |\n"


def shown(value: object) -> str:
    return "" if value in (None, ()) else f"`{str(value).lower()}`"


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8")
