"""The headings of a block's documents, and what they say of a place in a text."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from segspark.blocks.arrays import Array
from segspark.blocks.documents import Documents, marks_of
from segspark.text.headings import SectionHeading, Structure, marked_heading, outside, section_paths, typed_structure


def structures_in(documents: Documents, texts: list[str]) -> list[Structure]:
    """What the reader marked in each document; where it marked no heading, also what was typed in its text."""
    found = []
    stored = (marks_of(documents.table, name).to_pylist() for name in ("headings", "code_and_tables"))
    for text, marks, spans in zip(texts, *stored, strict=True):
        listings = [(span["start"], span["end"]) for span in spans or ()]
        if marks is None:
            typed = typed_structure(text)
            found.append(Structure(outside(listings, typed.headings), listings or typed.listings))
        else:
            found.append(Structure([each for mark in marks if (each := marked_heading(text, **mark)).name], listings))
    return found


def positions(document: Array, offset: Array) -> Array:
    """One rising number for each offset into one of a block's documents."""
    return (document.astype(np.int64) << 32) + offset


def documents_at(at: Array) -> Array:
    """The document of each position."""
    return at >> 32


def in_force(marks: Array, at: Array) -> pa.Array:
    """For each of the positions `at`, the number of the last of the `marks` up to it in its document, or null."""
    last = np.searchsorted(marks, at, "right") - 1
    return pa.array(last, mask=documents_at(np.append(marks, -1)[last]) != documents_at(at))


@dataclass(frozen=True)
class Outline:
    """For each heading: the position of its start, its name, its depth from 1, and the path of the text under it."""

    starts: Array
    names: pa.Array
    depths: Array
    paths: pa.Array

    @classmethod
    def of(cls, texts: list[str], headings: list[list[SectionHeading]]) -> "Outline":
        rows: list[tuple[int, int, str, int, str]] = []
        for document, (text, own) in enumerate(zip(texts, headings, strict=True)):
            paths = list(section_paths(own))
            # The text under headings that follow one another is under the last of them.
            for i in reversed(range(len(own) - 1)):
                if not text[own[i].end : own[i + 1].start].strip():
                    paths[i] = paths[i + 1][0], paths[i][1]
            # A lone heading at the top is the document's title, and those under it are its chapters.
            titled = [depth for _, depth in paths].count(1) == 1
            for heading, (path, depth) in zip(own, paths, strict=True):
                rows.append((document, heading.start, heading.name, max(depth - titled, 1), path))
        documents, starts, names, depths, under = zip(*rows, strict=True) if rows else [()] * 5
        at = positions(np.array(documents, np.int64), np.array(starts, np.int64))
        return cls(at, pa.array(names, pa.string()), np.array(depths, np.int64), pa.array(under, pa.string()))

    def sections(self, at: Array) -> pa.Array:
        """The path at each position; null before a document's first heading."""
        return self.paths.take(in_force(self.starts, at))

    def names_at(self, at: Array) -> pa.Array:
        """The name of the heading that starts at each position, or null."""
        return self.names.take(pa.array(np.searchsorted(self.starts, at), mask=~np.isin(at, self.starts)))
