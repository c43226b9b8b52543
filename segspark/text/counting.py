"""Words as a user counts them: what stands between blanks, and each character of a script that has none."""

from functools import cache

import numpy as np
import regex

from segspark.blocks.arrays import Array

_LETTER, _BLANK, _UNSPACED, _MARK = range(4)
_PATTERNS = {
    _UNSPACED: r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\u3001-\u30ff\uff01-\uff9f]+",
    _MARK: r"\p{M}+",
    _BLANK: r"[\s\x1c-\x1f]+",
}
# No later code point is a blank, or of an unspaced script.
_CODE_POINTS = 0x40000


def word_starts(text: str) -> Array:
    """The offset of each word. A combining mark belongs to the character before it."""
    kinds = _kinds().take(np.frombuffer(f" {text}".encode("utf-32-le"), np.uint32), mode="clip")
    before, here = kinds[:-1], kinds[1:]
    apart = (before == _BLANK) | (here == _UNSPACED) | ((before == _UNSPACED) & (here == _LETTER))
    return np.flatnonzero(apart & (here != _BLANK))


def words_spanned(starts: Array, spans: Array) -> Array:
    """For (n, 2) offsets, the (n, 2) half-open numbers of the words that they touch, given the words' `starts`."""
    first = np.maximum(np.searchsorted(starts, spans[:, 0], "right") - 1, 0)
    return np.column_stack([first, np.searchsorted(starts, spans[:, 1])])


@cache
def _kinds() -> Array:
    everything = np.arange(_CODE_POINTS, dtype="<u4").tobytes().decode("utf-32-le", "replace")
    kinds = np.full(_CODE_POINTS, _LETTER, np.uint8)
    for kind, pattern in _PATTERNS.items():
        for run in regex.finditer(pattern, everything):
            kinds[run.start() : run.end()] = kind
    return kinds
