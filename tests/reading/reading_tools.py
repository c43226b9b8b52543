"""Small files for the reading tests, and what is read from them."""

import io
import json
import zipfile
from dataclasses import dataclass

from segspark.read.reader import read, read_bytes
from segspark.read.sources import plan
from segspark.settings.reading import Reading


@dataclass
class Outcome:
    documents: list[dict]
    rejected: list[dict]
    losses: list[tuple]

    @classmethod
    def of(cls, blocks):
        blocks = list(blocks)
        for block in blocks:
            block.table.validate(full=True)
        return cls(
            [row for block in blocks for row in block.table.to_pylist()],
            [row for block in blocks for row in block.rejected.to_pylist()],
            [loss for block in blocks for loss in block.losses],
        )

    def __getitem__(self, column):
        return [row[column] for row in self.documents]

    @property
    def kinds(self):
        return [row["reason"].partition(":")[0] for row in self.rejected]

    @property
    def lost(self):
        return [loss.reason.kind for loss in self.losses]

    def ordered(self):
        def place(row):
            return row["source"], row["line"] or 0

        return Outcome(sorted(self.documents, key=place), sorted(self.rejected, key=place), sorted(self.losses))


def from_paths(*paths, split_bytes=1 << 24, readers=1, **settings):
    reading = Reading(**settings)
    splits = plan([str(path) for path in paths], reading, split_bytes).splits
    return Outcome.of(b for split in splits for i in range(readers) for b in read(split, reading, (i, readers)))


def from_bytes(name, data, **settings):
    return Outcome.of(read_bytes(name, data.encode() if isinstance(data, str) else data, Reading(**settings)))


def article(name, data):
    """The title and paragraphs of a file that is read without a fault."""
    found = from_bytes(name, data)
    assert found.rejected == found.losses == []
    return found["title"][0], found["text"][0].split("\n\n")


def outline(document):
    return [(document["text"][each["start"] : each["end"]], each["level"]) for each in document["headings"] or ()]


def write(folder, files):
    for name, data in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data.encode() if isinstance(data, str) else data)
    return folder


def jsonl(records):
    return "".join(json.dumps(record) + "\n" for record in records).encode()


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return buffer.getvalue()
