"""One document's paragraphs and sentences, which together hold all of it that is not blank.

None ends with a heading, cuts a listing that would fit in a segment, or has more words than a segment may.
"""

import re
from bisect import bisect_left, bisect_right
from functools import cached_property
from itertools import chain, pairwise

import numpy as np

from segspark.blocks.arrays import Array
from segspark.blocks.documents import Documents, marks_of
from segspark.text.counting import word_starts, words_spanned
from segspark.text.headings import Structure
from segspark.text.masking import masked, without_speakers
from segspark.text.paragraphs import paragraph_spans
from segspark.text.sections import structures_in
from segspark.text.sentences import WINDOW_WORDS, Offsets, sentence_spans, trimmed

# Where no maximum is given, a listing of more words may be cut.
_LISTING_WORDS = 300
_CLOSING_TAGS = re.compile(r"(?:\s*</[^<>]*>)*")


def splitters_of(documents: Documents, texts: list[str], least: int, most: int | None) -> list["Splitter"]:
    spoken = marks_of(documents.table, "cues").is_valid().to_pylist()
    return [
        Splitter(text, masked(without_speakers(text) if has_cues else text), structure, least, most)
        for text, structure, has_cues in zip(texts, structures_in(documents, texts), spoken, strict=True)
    ]


class Splitter:
    """`text` is what words are taken from: the `document` with some of it masked, at the same offsets."""

    def __init__(self, document: str, text: str, structure: Structure, least: int, most: int | None) -> None:
        self.document, self.text, self.least, self.most = document, text, least, most
        self.headings = structure.headings
        self._starts, self._ends = [each.start for each in self.headings], [each.end for each in self.headings]
        self._listings: list[Offsets] = []
        for start, end in sorted(structure.listings):
            if not self._listings or start >= self._listings[-1][1]:  # a table in another's cell is part of that
                self._listings += trimmed(document, start, end)

    def whole(self) -> list[Offsets]:
        return list(trimmed(self.document, 0, len(self.document))) or [(0, len(self.document))]

    def paragraphs(self) -> list[Offsets]:
        spans: list[Offsets] = []
        for start, end, is_listing in self._stretches(0, len(self.text)):
            if is_listing and self._fits(start, end):
                spans.append((start, end))
            else:
                found = paragraph_spans(self.text[start:end])
                spans += self._covering([(start + a, start + b) for a, b in found] if start else found, start, end)
        return self._headed(spans) or self.whole()

    def sentences(self, start: int, end: int, lines: bool = False) -> list[Offsets]:
        spans: list[Offsets] = []
        for first, last, is_listing in self._stretches(start, end):
            if not is_listing:
                spans += self._covering(sentence_spans(self.text, first, last, lines), first, last)
            elif self._fits(first, last):
                spans.append((first, last))
            else:
                spans += sentence_spans(self.document, first, last, lines=True)
        spans = self._headed(spans) or [(start, end)]
        if self.most is None or end - start <= self.most:
            return spans
        return [part for span in spans for part in self._bounded(*span, self.most, lines)]

    def words(self, spans: list[Offsets] | Array) -> Array:
        """The (n, 2) numbers of each span's first word and of that after its last, as a user counts them."""
        return words_spanned(self._word_starts, np.array(spans, np.int64).reshape(-1, 2))

    @cached_property
    def _word_starts(self) -> Array:
        return word_starts(self.document)

    def _stretches(self, start: int, end: int) -> list[tuple[int, int, bool]]:
        """The listings from `start` to `end`, and the prose around them."""
        if not self._listings:
            return [(start, end, False)]
        found, at = list[tuple[int, int, bool]](), bisect_right(self._listings, start, key=lambda listing: listing[1])
        for first, last in self._listings[at : bisect_left(self._listings, (end,))]:
            found += (start, first, False), (max(start, first), min(last, end), True)
            start = last
        return [stretch for stretch in (*found, (start, end, False)) if stretch[0] < stretch[1]]

    def _fits(self, start: int, end: int) -> bool:
        return len(word_starts(self.document[start:end])) <= (self.most or _LISTING_WORDS)

    def _covering(self, spans: list[Offsets], start: int, end: int) -> list[Offsets]:
        """Widened over what was masked between them. A closing tag joins the span before it, and others the next."""
        if not spans:
            return list(trimmed(self.document, start, end))
        if self.text is self.document:
            return spans
        bounds = [start, *chain.from_iterable(spans), end]
        if not "".join([self.document[a:b] for a, b in zip(bounds[::2], bounds[1::2], strict=True)]).strip():
            return spans
        gaps = (_CLOSING_TAGS.match(self.document, before[1], after[0]) for before, after in pairwise(spans))
        edges = [start, *(gap.end() for gap in gaps if gap), end]
        return [span for part in pairwise(edges) for span in trimmed(self.document, *part)]

    def _headed(self, spans: list[Offsets]) -> list[Offsets]:
        """With each heading at the start of the span that follows it. The last ones, if none does, end the last."""
        if not self.headings:
            return spans
        found: list[Offsets] = []
        opened = None
        for first, last in spans:
            inner = self._starts[bisect_right(self._starts, first) : bisect_left(self._starts, last)]
            for part in pairwise([first, *inner, last]):
                for start, end in trimmed(self.document, *part):
                    opened = start if opened is None else opened
                    if not self._in_heading(end - 1):
                        found.append((opened, end))
                        opened = None
        if opened is not None:
            found[-1:] = [(found[-1][0] if found else opened, spans[-1][1])]
        return found

    def _in_heading(self, offset: int) -> bool:
        return bisect_right(self._starts, offset) > bisect_right(self._ends, offset)

    def _bounded(self, start: int, end: int, most: int, is_line: bool) -> list[Offsets]:
        """A line that is too long becomes its sentences, and such a sentence short runs of words to choose among."""
        if end - start <= most:
            return [(start, end)]
        first, stop = self.words([(start, end)])[0].tolist()
        if stop - first <= most:
            return [(start, end)]
        if len(stretches := self._stretches(start, end)) > 1:  # a listing may fit without its heading
            parts = (span for a, b, _ in stretches for span in trimmed(self.document, a, b))
            return [part for span in parts for part in self._bounded(*span, most, is_line)]
        if is_line:
            return self.sentences(start, end)
        # Runs no longer than the room between the limits can always be packed within them.
        step, starts = min(WINDOW_WORDS, most - max(self.least, 1) + 1), self._word_starts[first:stop].tolist()
        edges, at = [start], 0
        while True:
            tried = chain(range(at + step, at + most + 1), range(at + step - 1, at, -1))
            at = next((i for i in tried if i >= len(starts) or not self._in_heading(starts[i - 1])), at + most)
            if at >= len(starts):
                break
            edges.append(starts[at])
        return [span for part in pairwise([*edges, end]) for span in trimmed(self.document, *part)]
