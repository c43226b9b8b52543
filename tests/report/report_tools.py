"""Small collections as the tables that a run leaves, and the report's data read back from its page."""

import gzip
import json
import re
from base64 import b64decode
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from random import Random

import pyarrow as pa

from segspark.blocks.documents import DOCUMENTS, REJECTED
from segspark.blocks.schemas import MEMBERSHIPS, PASSAGES, TOPICS
from segspark.engine.local import LocalEngine
from segspark.files.folders import ArrowFolder
from segspark.report import render_report, write_full_report

HOSTILE = """</script><script>alert(1)</script><img src=x onerror="alert(2)">'"&amp; $data ${x} <!--"""


@dataclass
class Collection:
    documents: list[dict] = field(default_factory=list)
    passages: list[dict] = field(default_factory=list)
    memberships: list[dict] = field(default_factory=list)
    # Shares that are too small for a membership.
    faint: list[dict] = field(default_factory=list)
    rejected: list[dict] = field(default_factory=list)
    labels: dict[int, str] = field(default_factory=dict)
    # Columns of the topics table, by topic.
    described: dict[int, dict] = field(default_factory=dict)
    run: dict = field(default_factory=dict)
    with_examples: bool = True

    def add(self, doc_id: str, *paragraphs: tuple[int | None, str], time: datetime | None = None, **columns) -> None:
        """A document of (topic, text) paragraphs."""
        text = "\n\n".join(text for _, text in paragraphs)
        self.documents.append({"doc_id": doc_id, "text": text, "time": time, "source": "notes.jsonl"} | columns)
        start, first = 0, {}
        for topic, text in paragraphs:
            span = {"doc_id": doc_id, "start": start, "end": start + len(text)}
            self.passages.append(span | ({} if topic is None else {"topic": topic, "segment_set": 0, "score": 0.5}))
            first.setdefault(topic, span)
            start += len(text) + 2
        held = Counter(topic for topic, _ in paragraphs if topic is not None)
        for topic, n in held.items():
            self.memberships.append(first[topic] | {"topic": topic, "share": n / held.total(), "time": time})

    def topics(self) -> pa.Table:
        """Each topic's example is its last passage."""
        texts = {document["doc_id"]: document["text"] for document in self.documents}
        members, passages = Counter(row["topic"] for row in self.memberships), defaultdict(list)
        for passage in self.passages:
            passages[passage.get("topic")].append(passage)
        rows = []
        for place, topic in enumerate(sorted(members)):
            label, last = self.labels.get(topic, f"subject {topic}"), passages[topic][-1:] * self.with_examples
            rows.append(
                {
                    "topic": topic,
                    "label": label,
                    "terms": [label, f"term{topic}"],
                    "documents": members[topic],
                    "passages": len(passages[topic]),
                    "share": len(passages[topic]) / len(self.passages),
                    "examples": [row | {"text": texts[row["doc_id"]][row["start"] : row["end"]]} for row in last],
                    "path": "1" * place + "0" * (place < len(members) - 1),
                }
                | self.described.get(topic, {})
            )
        return pa.Table.from_pylist(rows, TOPICS)

    @property
    def shares(self) -> list[dict]:
        return self.memberships + self.faint

    def page(self, **layout) -> str:
        return render_report(*self._tables(**layout))

    def full(self, folder: Path, **layout) -> Path:
        return Path(write_full_report(*self._tables(**layout), ArrowFolder(str(folder))))

    def _tables(self, blocks: int = 1, seed: int = 0, apart: bool = False, engine: LocalEngine | None = None) -> tuple:
        """With rows dealt out to blocks at random; `apart` gives each table blocks of its own."""
        random, engine = Random(seed), engine or LocalEngine(blocks)
        kept = dict.fromkeys(name for row in self.documents for name in row if name not in DOCUMENTS.names)
        documents = pa.schema([*DOCUMENTS, *((name, pa.string()) for name in kept)])
        home: dict[str, int] = defaultdict(lambda: random.randrange(blocks))

        def deal(**schemas: pa.Schema):
            dealt: list[dict] = [{} for _ in range(blocks)]
            for name, schema in schemas.items():
                rows = random.sample(getattr(self, name), len(getattr(self, name)))
                for i, block in enumerate(dealt):
                    block[name] = pa.Table.from_pylist([row for row in rows if home[row["doc_id"]] == i], schema)
            return engine.distribute([{name: b[name]} for b in dealt for name in b] if apart else dealt)

        size = sum(len(document["text"].encode()) for document in self.documents)
        counts = {"documents": len(self.documents), "rejected": len(self.rejected), "text_bytes": size}
        inputs = deal(documents=documents, rejected=REJECTED)
        results = deal(passages=PASSAGES, memberships=MEMBERSHIPS, shares=MEMBERSHIPS)
        return inputs, results, self.topics(), {"counts": counts, "settings": {}} | self.run


def data_of(page: str | Path) -> dict:
    """The outline of a page, or of a full report's index, and its `documents`, each with its content."""
    html = page if isinstance(page, str) else page.read_text("utf-8")
    packs = defaultdict(str, re.findall(r'<script id="([^"]*)"[^>]*>([^<]*)</script>', html))
    if isinstance(page, Path):
        for file in sorted(page.parent.glob("*/*.js"), key=lambda file: int(file.name.split(".")[1])):
            packs[file.name.partition(".")[0]] += re.search('pack:"(.*)"', file.read_text())[1]
    data = {name: json.loads(gzip.decompress(b64decode(pack))) for name, pack in packs.items()}
    lists = int(re.search(r'data-lists="(\d+)"', html)[1])
    lines = [line for number in range(lists) for line in data[f"list-{number}"]]
    return data["outline"] | {"documents": [line | data[line["pack"]][line["slot"]] for line in lines]}


def held_text(document: dict, start: int, end: int) -> str | None:
    """A span of a document of the report's data, if the report holds it."""
    pieces = (text[start - at : end - at] for at, text in document["pieces"] if at <= start and end <= at + len(text))
    return next(pieces, None)


def overlapping() -> Collection:
    """Guided topic 1 is nested in 0, and 2 starts within 0 and goes on after it."""
    labels = {0: "grain", 1: "wheat", 2: "prices", 3: "weather"}
    collection = Collection(labels=labels, described={topic: {"guided": True} for topic in range(3)})
    collection.add("a", (3, "Rain. Corn 🌽. Wheat. Oats cost. So dear."))
    text, collection.passages[0]["end"] = collection.documents[0]["text"], 5
    for topic, words in enumerate(["Corn 🌽. Wheat. Oats cost.", "Wheat.", "Oats cost. So dear."]):
        span = {"doc_id": "a", "topic": topic, "start": text.index(words), "end": text.index(words) + len(words)}
        collection.passages.append(span | {"score": 0.5 + topic / 10})
        collection.memberships.append(span | {"share": 0.3})
    return collection
