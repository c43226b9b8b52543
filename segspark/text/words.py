"""Words, found without knowing the language.

`words` is the definition. `tokenize` gives the same words faster: it splits bytes at ASCII separators and calls
`words` only on the distinct pieces that are not plain ASCII.
"""

import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import regex

from segspark.blocks.arrays import Array, Csr, offsets, ranges, reduce_runs
from segspark.blocks.matrices import counted
from segspark.blocks.strings import buffers

MAX_WORD = 40

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}ー\p{Thai}"
_WORD = regex.compile(rf"(?V1)([[{_UNSPACED}]&&[\p{{L}}\p{{M}}]]+)|([[\p{{L}}\p{{M}}\p{{Nd}}]--[{_UNSPACED}]]+)")
_INVISIBLE = regex.compile("[\u00ad\u200c\u200d\u2060\ufeff\ufe00-\ufe0f]")
# Two half-width sound marks become combining ones.
_MANY_MARKS = regex.compile(r"([\p{M}\uff9e\uff9f]{128})")
_LETTER = regex.compile(r"\p{L}")
_THAI = regex.compile(r"\p{Thai}")
_HIRAGANA = regex.compile(r"\p{Hiragana}+")
_FOLD_ASCII = bytes(b if b > 127 else ord(chr(b).lower()) if chr(b).isalnum() else 32 for b in range(256))


def words(text: str) -> list[str]:
    """Lower-case runs of 2 to MAX_WORD letters, marks and digits, with a letter among them.

    Scripts that put no spaces between words give overlapping character n-grams.
    """
    text = normalized(_INVISIBLE.sub("", text))
    found = []
    for unspaced, spaced in _WORD.findall(text):
        if unspaced:
            found += _ngrams(unspaced)
            continue
        # Lower-casing Turkish İ leaves a combining dot that no other spelling of the word has.
        word = spaced.replace("İ", "I").lower()
        if 2 <= len(word) <= MAX_WORD and _LETTER.search(word):
            found.append(word)
    return found


def normalized(text: str) -> str:
    """NFKC, which takes quadratic time to sort a run of combining marks, and so gets a long run in parts."""
    parts = _MANY_MARKS.split(text) if len(text) > MAX_WORD else [text]
    return "".join([unicodedata.normalize("NFKC", part) for part in parts])


def _ngrams(run: str) -> list[str]:
    n = 4 if _THAI.match(run) else 2
    grams = (run[i : i + n] for i in range(max(1, len(run) - n + 1)))
    # In Japanese, hiragana alone is grammar, unless the run has nothing else.
    return list(grams) if _HIRAGANA.fullmatch(run) else [gram for gram in grams if not _HIRAGANA.fullmatch(gram)]


@dataclass(frozen=True)
class Tokens:
    """Text i is the words `lexicon[ids[bounds[i]:bounds[i + 1]]]`, in order."""

    lexicon: pa.Array
    ids: Array
    bounds: Array

    def counts(self) -> Csr:
        """(texts, lexicon) counts."""
        return counted(self.ids, self.bounds, len(self.lexicon))

    def counts_as(self, columns: Array, width: int) -> Csr:
        """(texts, width) counts, in which word i counts in `columns[i]`, or nowhere if that is negative."""
        named = columns.take(self.ids)
        kept = np.flatnonzero(named >= 0)
        return counted(named.take(kept), np.searchsorted(kept, self.bounds), width)

    def extending(self, lexicon: pa.Array) -> "Tokens":
        """The same texts, over a lexicon that starts with the given one."""
        coded = pa.concat_arrays([lexicon, self.lexicon]).dictionary_encode()
        return Tokens(coded.dictionary, coded.indices.to_numpy()[len(lexicon) :][self.ids], self.bounds)


def tokenize(texts: Iterable[str]) -> Tokens:
    """The `words` of each text, over a lexicon of their own."""
    padded, piece_ids, piece_bounds = _pieces(texts)
    pieces = pc.ascii_rtrim(padded, " ").dictionary_encode()
    lexicon, word_ids, *of_pieces = _words_of_pieces(pieces.dictionary)
    first, sizes = (each[pieces.indices.to_numpy()] for each in of_pieces)
    ids = np.append(word_ids, np.int32(0))[first].take(piece_ids)
    # Few pieces have no word or several, so those are mended afterwards.
    odd = np.flatnonzero((sizes != 1).take(piece_ids))
    size, repeats = sizes[piece_ids[odd]], np.ones(len(ids), np.intp)
    repeats[odd], shift = size, offsets(size - 1)
    ids = np.repeat(ids, repeats)
    ids[ranges(odd + shift[:-1], size)] = word_ids[ranges(first[piece_ids[odd]], size)]
    return Tokens(lexicon, ids, piece_bounds + shift[np.searchsorted(odd, piece_bounds)])


def _pieces(texts: Iterable[str]) -> tuple[pa.Array, Array, Array]:
    """The distinct pieces, each piece of the texts as its number among them, and the texts' bounds.

    A piece keeps the blanks after it, so that the text need not be copied.
    """
    encoded = [text.encode() for text in texts]
    folded = b" ".join([b"", *encoded, b""]).translate(_FOLD_ASCII)
    blank = np.frombuffer(folded, np.uint8) == 32
    starts = np.flatnonzero(blank[:-1] > blank[1:])
    bounds = np.append(starts.astype(np.int32), np.int32(len(folded) - 1))
    coded = pa.StringArray.from_buffers(len(starts), pa.py_buffer(bounds), pa.py_buffer(folded)[1:]).dictionary_encode()
    text_starts = offsets([len(data) + 1 for data in encoded])
    return coded.dictionary, coded.indices.to_numpy().astype(np.intp), np.searchsorted(starts, text_starts)


def _words_of_pieces(pieces: pa.Array) -> tuple[pa.Array, Array, Array, Array]:
    """The lexicon, and for piece i the words `ids[first[i]:first[i] + sizes[i]]`."""
    bounds, data = buffers(pieces)
    length, highest = np.diff(bounds), reduce_runs(np.maximum, data, bounds)
    plain = np.flatnonzero((length >= 2) & (length <= MAX_WORD) & (highest >= ord("a")) & (highest < 128))
    other = np.flatnonzero(highest >= 128)
    found = [(_words_again if len(piece) <= MAX_WORD else words)(piece) for piece in pieces.take(other).to_pylist()]
    sizes, first = np.zeros(len(pieces), np.int32), np.zeros(len(pieces), np.int32)
    sizes[plain], sizes[other] = 1, [len(each) for each in found]
    order = np.concatenate([plain, other])
    first[order] = offsets(sizes[order])[:-1]
    flat = pa.array([word for each in found for word in each], pa.string())
    coded = pa.concat_arrays([pieces.take(plain), flat]).dictionary_encode()
    return coded.dictionary, coded.indices.to_numpy(), first, sizes


# The same pieces come up in block after block.
_words_again = lru_cache(maxsize=1 << 16)(words)
