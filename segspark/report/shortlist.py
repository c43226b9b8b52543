"""What the single file shows: its documents, most needed first, and the job that fetches as much of them as fits."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain, zip_longest

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from segspark.blocks.protocol import Blocks, add_each
from segspark.blocks.schemas import Tables
from segspark.blocks.strings import places_in
from segspark.report.entries import ENTRY_TABLES, Excerpt, PageEntry, entries_of, for_a_strip, with_topics
from segspark.report.overview import Overview
from segspark.report.rows import number_documents, stretches, topic_ids

_MOST_LEADERS = 800
_MOST_A_TOPIC = 8
# Bytes of text: a little more than the file holds of English prose, and the part of that for the topics' documents.
_ALL_TEXT = 20_000_000
_PICKED_TEXT = 12_000_000
# Characters of one document, in a collection of more than _PICKED_TEXT.
LONGEST = 250_000
# The lengths of the picked documents are known only once they are fetched, so each may bring more than an even part.
_SPARE = 4
# An example may be only the opening of its passage.
_AFTER_EXAMPLE = 2000
# How well text compresses shows only once it is packed. These parts of the picked documents' text are tried in turn.
_SHRINKING = (0.85, 0.7, 0.55, 0.4, 0.25)


@dataclass(frozen=True)
class Wish:
    """At most `room` characters of a document. `anchors` are the passages that it was picked for."""

    room: int
    anchors: tuple[Excerpt, ...] = ()
    picked: bool = False

    def excerpts(self, length: int) -> list[Excerpt]:
        """The whole text if it fits; else the anchors and the opening. Less room gives a part of the same."""
        if length <= self.room:
            return [(0, length)]
        most = self.room // (len(self.anchors) + 1)
        anchors = _merged([(start, min(end, start + most)) for start, end in self.anchors])
        opening = self.room - sum(end - start for start, end in anchors)
        for start, end in anchors:
            opening += end - start if start <= opening else 0
        return _merged([(0, opening), *anchors])


def leaders_a_topic(topics: int) -> int:
    return int(np.clip(_MOST_LEADERS // max(topics, 1), 1, _MOST_A_TOPIC))


def shortlists(tables: Blocks[Tables], overview: Overview, topics: list[dict], run: dict) -> Iterator[list[PageEntry]]:
    """One document for each topic, then a second and so on, then a random sample.

    Each further list has less text of the picked documents, for a file that has no room for them all.
    """
    sample = overview.sample
    all_seen = len(sample) >= run.get("counts", {}).get("documents", 0)
    longest = _PICKED_TEXT if all_seen and sample["bytes"].to_numpy().sum() <= _PICKED_TEXT else LONGEST
    anchors = _picked(overview, topics)
    sampled = _sampled(sample, longest, anchors)
    budget = int(_PICKED_TEXT / _letter_bytes(topics))
    first = min(longest, _SPARE * budget // max(len(anchors), 1))
    wishes = {doc_id: Wish(first, tuple(spans), True) for doc_id, spans in anchors.items()}
    wishes |= {doc_id: replace(wishes.get(doc_id, Wish(0)), room=longest) for doc_id in sampled}

    found = _fetch(tables, wishes, run.get("settings", {}).get("group_col"))
    for doc_id, entry in found.items():
        found[doc_id] = replace(entry, listing=entry.listing | {"picked": wishes[doc_id].picked})

    def fitted(ids: set[str], budget: int, most: int) -> list[PageEntry]:
        """The list, in which the documents of these ids share a budget of characters."""
        room = _even_room([found[doc_id].held for doc_id in ids], budget, most)
        for doc_id in ids:
            found[doc_id] = found[doc_id].cut(replace(wishes[doc_id], room=room).excerpts(found[doc_id].length))
        return [found[doc_id] for doc_id in wishes if doc_id in found]

    picked = anchors.keys() & found.keys()
    yield fitted(picked.difference(sampled), budget, first)
    held = sum(found[doc_id].held for doc_id in picked)
    yield from (fitted(picked, int(part * held), longest) for part in _SHRINKING)


def _picked(overview: Overview, topics: list[dict]) -> dict[str, list[Excerpt]]:
    """Topics take turns at their largest members and their examples' documents. Each comes with its passages."""
    leaders = defaultdict(list)
    for row in overview.leaders.to_pylist():
        leaders[row["topic"]].append(row)
    wanted = []
    for topic in topics:
        examples = [each | {"end": each["end"] + _AFTER_EXAMPLE} for each in topic["examples"]]
        wanted.append(list(filter(None, chain(*zip_longest(leaders[topic["topic"]], examples)))))
    anchors: dict[str, list[Excerpt]] = {}
    for row in filter(None, chain(*zip_longest(*wanted))):
        anchors.setdefault(row["doc_id"], []).extend([] if row["start"] is None else [(row["start"], row["end"])])
    return anchors


def _sampled(sample: pa.Table, longest: int, picked: dict) -> list[str]:
    """The documents of lowest hash, until they fill the room that the other picked ones are likely to leave."""
    ids = sample["doc_id"].to_pylist()
    sizes = sample["bytes"].to_numpy() * np.minimum(longest / np.maximum(sample["length"].to_numpy(), 1), 1)
    others = len(picked) - np.cumsum([doc_id in picked for doc_id in ids])
    needed = np.cumsum(sizes) + np.minimum(others * sizes.sum() / max(len(ids), 1), _PICKED_TEXT)
    return ids[: np.flatnonzero(needed <= _ALL_TEXT).max(initial=-1) + 1]


def _letter_bytes(topics: list[dict]) -> float:
    """Offsets count characters, but the page pays for bytes. The topics' terms tell how many the script takes."""
    terms = " ".join(term for topic in topics for term in topic["terms"]) or " "
    return len(terms.encode()) / len(terms)


def _even_room(sizes: list[int], budget: int, most: int) -> int:
    """The most that any one text may take, if shorter ones are whole and all together fit the budget."""
    for done, size in enumerate(sorted(sizes)):
        if size * (len(sizes) - done) > budget:
            return budget // (len(sizes) - done)
        budget -= size
    return most


def _merged(excerpts: list[Excerpt]) -> list[Excerpt]:
    merged: list[Excerpt] = []
    for start, end in sorted(excerpts):
        if merged and start <= merged[-1][1]:
            start, reached = merged.pop()
            end = max(end, reached)
        merged.append((start, end))
    return merged


def _fetch(tables: Blocks[Tables], wishes: dict[str, Wish], group_col: str | None) -> dict[str, PageEntry]:
    ids = pa.array(list(wishes), pa.string())
    rooms = np.array([wish.room for wish in wishes.values()], np.int64)
    # The documents are laid end to end, so that one search tells whether an offset is within an anchor.
    anchors = (np.add(_merged(list(wish.anchors)), place << 32) for place, wish in enumerate(wishes.values()))
    edges = np.array([edge for spans in anchors for edge in spans.flat], np.int64)

    def needed(passages: pa.Table) -> pa.Table:
        """Those in the text that may be shown, and as many of the rest as the strip needs."""
        passages = stretches(passages)
        start, place = passages["start"].to_numpy(), places_in(passages["doc_id"], ids).astype(np.int64)
        anchored = np.searchsorted(edges, (place << 32) + start, "right") % 2 == 1
        in_strip = for_a_strip(number_documents(passages)[1], topic_ids(passages))
        return passages.filter(in_strip | (start < rooms[place]) | anchored)

    def wanted(block: Tables) -> tuple[list[PageEntry], list[Tables]]:
        names = block.keys() & ENTRY_TABLES
        rows = {name: block[name].filter(pc.is_in(block[name]["doc_id"], ids)) for name in names}
        whole = entries_of(rows.pop("documents"), group_col) if "documents" in rows else ()
        if "passages" in rows:
            rows["passages"] = needed(rows["passages"])
        entries = [entry.cut(wishes[entry.doc_id].excerpts(entry.length)) for entry in whole]
        return entries, [{name: table} for name, table in rows.items() if len(table)]

    entries, blocks = tables.map(wanted).fold(add_each) or ([], [])
    return with_topics(entries, blocks)
