"""One document's paragraphs and sentences, such that none ends with a heading or has more words than a segment may."""

from bisect import bisect_left, bisect_right
from functools import cached_property
from itertools import chain, pairwise

import numpy as np

from segspark.blocks.arrays import Array
from segspark.text.counting import word_starts, words_spanned
from segspark.text.headings import SectionHeading
from segspark.text.masking import masked
from segspark.text.paragraphs import paragraph_spans
from segspark.text.sentences import WINDOW_WORDS, Offsets, sentence_spans, trimmed


class Splitter:
    """`text` is what words are taken from. Offsets into it hold in the document too."""

    def __init__(self, document: str, headings: list[SectionHeading], least: int = 0, most: int | None = None) -> None:
        self.document, self.headings, self.least, self.most = document, headings, least, most
        self.text = _with_edges(masked(document), document, headings)
        self._starts, self._ends = [each.start for each in headings], [each.end for each in headings]

    def whole(self) -> list[Offsets]:
        return list(trimmed(self.text, 0, len(self.text))) or [(0, len(self.text))]

    def paragraphs(self) -> list[Offsets]:
        return self._headed(paragraph_spans(self.text)) or self.whole()

    def sentences(self, start: int, end: int, lines: bool = False) -> list[Offsets]:
        spans = self._headed(sentence_spans(self.text, start, end, lines)) or [(start, end)]
        if self.most is None or end - start <= self.most:
            return spans
        return [part for span in spans for part in self._bounded(*span, self.most, lines)]

    def words(self, spans: list[Offsets] | Array) -> Array:
        """The (n, 2) numbers of each span's first word and of that after its last, as a user counts them."""
        return words_spanned(self._word_starts, np.array(spans, np.int64).reshape(-1, 2))

    @cached_property
    def _word_starts(self) -> Array:
        return word_starts(self.document)

    def _headed(self, spans: list[Offsets]) -> list[Offsets]:
        """With each heading at the start of the span that follows it. The last ones, if none does, end the last."""
        if not self.headings:
            return spans
        found: list[Offsets] = []
        opened = None
        for first, last in spans:
            inner = self._starts[bisect_right(self._starts, first) : bisect_left(self._starts, last)]
            for part in pairwise([first, *inner, last]):
                for start, end in trimmed(self.text, *part):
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


def _with_edges(text: str, document: str, headings: list[SectionHeading]) -> str:
    """A heading such as "<input>" looks like markup, and must still start and end where it does."""
    if text is document:
        return text
    parts, at = list[str](), 0
    for edge in sorted({edge for heading in headings for edge in (heading.start, heading.end - 1)}):
        parts += text[at:edge], document[edge]
        at = edge + 1
    return "".join([*parts, text[at:]])
