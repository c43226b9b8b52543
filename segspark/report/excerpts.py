"""The documents to show, most needed first, the text that there is room for, and the job that fetches it."""

from collections import defaultdict
from dataclasses import dataclass, field
from itertools import zip_longest

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from segspark.blocks.arrays import Array, offsets
from segspark.blocks.documents import DOCUMENTS, REJECTED
from segspark.blocks.protocol import Blocks
from segspark.blocks.schemas import Tables
from segspark.report.display import clip
from segspark.report.overview import Overview, Shortlist, number_documents, scores, topic_ids

_MOST_SAMPLED = 2000
_MOST_PICKED = 800
_MOST_A_TOPIC = 5
_ALL_PASSAGES = 300_000
_LONGEST_OPENING = 5000
# Bytes of text. A collection that can be shown whole is worth more room than a sample of one that cannot.
_WHOLE = 14_000_000
_SAMPLED = 3_000_000
_PICKED = 3_000_000
# Characters of one document.
LONGEST = 250_000
_MOST_REJECTED = 200
_MOST_COLUMNS = 12
_FIELD_CHARACTERS = 300

# The start and end of a part of a text.
Excerpt = tuple[int, int]


@dataclass
class Choice:
    """A document's passages and memberships, and its `order` among the shortlisted documents.

    `picked_for` has each topic that it is to show, with the start of that topic's example in it, or -1.
    """

    doc_id: str
    order: int
    starts: Array
    ends: Array
    topics: Array
    scores: Array
    memberships: list[tuple[int, float]]
    picked_for: list[tuple[int, int]] = field(default_factory=list)
    sampled: bool = False

    @property
    def size(self) -> int:
        return min(int(self.ends[-1]), LONGEST)

    def excerpts(self, room: int, opening: int) -> list[Excerpt]:
        """The whole text if it fits; else the passages of the topics that it was picked for, and its opening."""
        if self.ends[-1] <= room and len(self.ends) <= opening:
            return [(0, LONGEST)]
        wanted = np.flatnonzero(np.isin(self.topics, [topic for topic, _ in self.picked_for]))
        named = np.isin(self.starts[wanted], [start for _, start in self.picked_for])
        most, excerpts = room // (len(self.picked_for) + 1), []
        for place, i in enumerate(wanted[np.lexsort((-self.scores[wanted], ~named))]):
            length = min(self.ends[i] - self.starts[i], most)
            if place >= len(self.picked_for) and room - length < most:
                break
            excerpts.append((int(self.starts[i]), int(self.starts[i] + length)))
            room -= int(length)
        whole = self.ends[:opening][self.ends[:opening] <= room]
        return _joined([(0, int(whole[-1]) if len(whole) else room), *excerpts])


def shortlist_for(topics: list[dict], counts: dict) -> Shortlist:
    documents, size = counts.get("documents") or 0, counts.get("text_bytes") or 0
    a_topic = int(np.clip(_MOST_PICKED // max(len(topics), 1), 1, _MOST_A_TOPIC))
    sampled, opening = _MOST_SAMPLED, _LONGEST_OPENING
    if documents and size > _WHOLE:
        sampled = min(sampled, int(_SAMPLED // min(size / documents, LONGEST)))
        opening = min(opening, _ALL_PASSAGES // (sampled + a_topic * len(topics)) + 1)
    examples = [example for topic in topics for example in topic["examples"][:a_topic]]
    ids = pa.array([example["doc_id"] for example in examples], pa.string())
    return Shortlist(sampled, a_topic, opening, ids, np.array([example["start"] for example in examples], np.int64))


def select(overview: Overview, topics: list[dict]) -> list[tuple[Choice, list[Excerpt]]]:
    """One document for each topic, then a second and so on, then the random sample; each with its excerpts of text."""
    choices = _choices(overview)
    sample = list(choices.values())[: overview.shortlist.sampled]
    for choice, total in zip(sample, np.cumsum([choice.size for choice in sample]), strict=True):
        choice.sampled = bool(total <= _WHOLE)
    picked = _pick(choices, topics, overview.shortlist.a_topic)
    room = _even_room([choice.size for choice in picked if not choice.sampled], int(_PICKED / _letter_bytes(topics)))
    chosen = picked + [choice for choice in sample if choice.sampled and not choice.picked_for]
    return [(each, each.excerpts(LONGEST if each.sampled else room, overview.shortlist.opening)) for each in chosen]


def _choices(overview: Overview) -> dict[str, Choice]:
    """The shortlisted documents, in the order of their hashes."""
    members = defaultdict(list)
    for doc_id, topic, share in zip(*overview.memberships.select([0, 1, 2]).to_pydict().values(), strict=True):
        members[doc_id].append((topic, round(share, 3)))
    passages = overview.passages
    ids, document = number_documents(passages)
    columns = passages["start"].to_numpy(), passages["end"].to_numpy(), topic_ids(passages), scores(passages)
    bounds = offsets(np.bincount(document))
    choices: dict[str, Choice] = {}
    for doc_id, first, last in zip(ids.to_pylist(), bounds[:-1], bounds[1:], strict=True):
        starts, ends, topics, fits = (column[first:last] for column in columns)
        choices[doc_id] = Choice(doc_id, len(choices), starts, ends, topics, fits, sorted(members[doc_id]))
    return choices


def _pick(choices: dict[str, Choice], topics: list[dict], a_topic: int) -> list[Choice]:
    """Each topic takes the documents of its examples, or else others with its passages."""
    holders = defaultdict(list)
    for choice in sorted(choices.values(), key=lambda choice: not choice.memberships):
        for topic in set(choice.topics.tolist()):
            holders[topic].append(choice.doc_id)
    wishes = []
    for topic in topics:
        starts = {each["doc_id"]: each["start"] for each in topic["examples"] if each["doc_id"] in choices}
        ids = list(dict.fromkeys([*starts, *holders[topic["topic"]][:a_topic]]))[:a_topic]
        for doc_id in ids:
            choices[doc_id].picked_for.append((topic["topic"], starts.get(doc_id, -1)))
        wishes.append(ids)
    in_turn = dict.fromkeys(doc_id for turn in zip_longest(*wishes) for doc_id in turn if doc_id is not None)
    return [choices[doc_id] for doc_id in in_turn]


def _letter_bytes(topics: list[dict]) -> float:
    """Offsets count characters, but the page pays for bytes. The topics' terms tell how many the script takes."""
    terms = " ".join(term for topic in topics for term in topic["terms"]) or " "
    return len(terms.encode()) / len(terms)


def _even_room(sizes: list[int], budget: int) -> int:
    """The most that any one text may take, if shorter ones are whole and all together fit the budget."""
    for done, size in enumerate(sorted(sizes)):
        if size * (len(sizes) - done) > budget:
            return budget // (len(sizes) - done)
        budget -= size
    return LONGEST


def _joined(excerpts: list[Excerpt]) -> list[Excerpt]:
    joined: list[Excerpt] = []
    for start, end in sorted(excerpts):
        if joined and start <= joined[-1][1]:
            start, reached = joined.pop()
            end = max(end, reached)
        joined.append((start, end))
    return joined


@dataclass(frozen=True)
class Texts:
    """The chosen documents with their excerpts, and the first rejected records."""

    documents: dict[str, dict]
    rejected: pa.Table

    @classmethod
    def of(cls, tables: Tables, wanted: dict[str, list[Excerpt]]) -> "Texts":
        documents = tables.get("documents", DOCUMENTS.empty_table())
        rows = documents.filter(pc.is_in(documents["doc_id"], pa.array(list(wanted), pa.string()))).to_pylist()
        found = _by_id([(row["doc_id"], _shown(row, wanted[row["doc_id"]])) for row in rows])
        return cls(found, _first(tables.get("rejected", REJECTED.empty_table()).select(REJECTED.names).cast(REJECTED)))

    def __add__(self, other: "Texts") -> "Texts":
        documents = _by_id([*self.documents.items(), *other.documents.items()])
        return Texts(documents, _first(pa.concat_tables([self.rejected, other.rejected])))


def fetch_texts(inputs: Blocks[Tables], wanted: dict[str, list[Excerpt]]) -> Texts:
    return inputs.map(lambda tables: Texts.of(tables, wanted)).fold(Texts.__add__) or Texts.of({}, wanted)


def _shown(row: dict, excerpts: list[Excerpt]) -> dict:
    text = row["text"]
    pieces = [(start, text[start:end]) for start, end in excerpts if start < min(end, len(text))]
    kept = [(name, value) for name, value in row.items() if name not in DOCUMENTS.names and value is not None]
    return {
        "id": row["doc_id"],
        "title": _short(row.get("title")),
        "source": _short(row.get("source")),
        "time": row["time"].isoformat(timespec="seconds") if row.get("time") else None,
        "columns": [(_short(name), _short(value)) for name, value in kept[:_MOST_COLUMNS]],
        "length": len(text),
        "held": sum(len(piece) for _, piece in pieces),
        "pieces": pieces,
    }


def _short(value: object) -> str | None:
    return None if value is None else clip(str(value), _FIELD_CHARACTERS)


def _by_id(documents: list[tuple[str, dict]]) -> dict[str, dict]:
    """`assign` lets an id repeat. Which of its documents is shown must not depend on their order."""
    found: dict[str, dict] = {}
    for doc_id, document in documents:
        found[doc_id] = min(document, found[doc_id], key=repr) if doc_id in found else document
    return found


def _first(rejected: pa.Table) -> pa.Table:
    order = pc.sort_indices(rejected, [(name, "ascending") for name in REJECTED.names])
    return rejected.take(order[:_MOST_REJECTED])
