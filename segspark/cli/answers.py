"""The rows of `find` and `by`, as text for a terminal."""

import shutil
import textwrap
from collections import defaultdict

import pyarrow as pa

from segspark.errors import printable

_CHARACTERS = 600
_GROUPS = 20
_TOPICS = 5


def passages(rows: pa.Table, may_be_more: bool) -> str:
    if not len(rows):
        return "no passage matches" + " within the limit; raise --limit" * may_be_more
    width, lines = shutil.get_terminal_size((110, 24)).columns, []
    for row in rows.to_pylist():
        document = f"{row['title']} ({row['doc_id']})" if row["title"] else row["doc_id"]
        document += f" in batch {row['batch']}" if "batch" in row else ""
        topic = "no topic" if row["topic"] is None else f"topic {row['topic']} ({row['label']})"
        text = " ".join(printable(row["text"][: _CHARACTERS + 1]).split()) + " …" * (len(row["text"]) > _CHARACTERS + 1)
        lines += [printable(f"{row['score']:.2f}  {document}, {row['start']}-{row['end']}; {topic}")]
        lines += [*textwrap.wrap(text, width, initial_indent=" " * 6, subsequent_indent=" " * 6), ""]
    more = "; for more, raise --limit" if may_be_more else ""
    return "\n".join(
        [*lines, f"{len(rows):,} passage{'s' * (len(rows) != 1)}{more}; for their whole text, add -o FILE.xlsx"]
    )


def groups(rows: pa.Table) -> str:
    """The largest groups, each with the topics that it has most in excess of all documents."""
    by_group: dict[str | None, list[dict]] = defaultdict(list)
    for group, row in zip(rows.column(0).to_pylist(), rows.to_pylist(), strict=True):
        by_group[group].append(row)
    documents, overall = sum(own[0]["documents"] for own in by_group.values()), defaultdict[int, float](float)
    for row in (row for own in by_group.values() for row in own):
        overall[row["topic"]] += row["share"] * row["documents"] / documents
    lines = []
    for group, own in sorted(by_group.items(), key=lambda item: -item[1][0]["documents"])[:_GROUPS]:
        lines.append(
            printable(
                f"{rows.column_names[0]} {'(none)' if group is None else group}: {own[0]['documents']:,} documents"
            )
        )
        lines += [
            f"  {row['share']:6.1%} (all: {overall[row['topic']]:5.1%}) {row['topic']:4}  {printable(row['label'])}"
            for row in sorted(own, key=lambda row: overall[row["topic"]] - row["share"])[:_TOPICS]
        ]
    return "\n".join(lines + ([f"and {len(by_group) - _GROUPS:,} smaller groups"] if len(by_group) > _GROUPS else []))
