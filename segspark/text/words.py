"""Words, found without knowing the language.

`words` is the definition. `tokenize` gives the same words faster: it splits bytes at ASCII separators and calls
`words` only on the distinct pieces that are not plain ASCII.
"""

import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import regex

from segspark.blocks.arrays import Array, Csr, offsets, ranges, reduce_runs
from segspark.blocks.matrices import canonical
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
        shape = (len(self.bounds) - 1, len(self.lexicon))
        return canonical(Csr((np.ones(len(self.ids), np.int32), self.ids, self.bounds), shape=shape))

    def extending(self, lexicon: pa.Array) -> "Tokens":
        """The same texts, over a lexicon that starts with the given one."""
        coded = pa.concat_arrays([lexicon, self.lexicon]).dictionary_encode()
        return Tokens(coded.dictionary, coded.indices.to_numpy()[len(lexicon) :][self.ids], self.bounds)


def tokenize(texts: Iterable[str]) -> Tokens:
    """The `words` of each text, over a lexicon of their own."""
    pieces, piece_ids, piece_bounds = _pieces(texts)
    lexicon, word_ids, first, sizes = _words_of_pieces(pieces)
    per_piece = sizes[piece_ids]
    ids = np.repeat(np.append(word_ids, np.int32(0))[first][piece_ids], per_piece)
    # Few pieces have several words, so theirs are filled in afterwards.
    ends, several = np.cumsum(per_piece, dtype=np.int32), np.flatnonzero(per_piece > 1)
    ids[ranges(ends[several] - per_piece[several], per_piece[several])] = word_ids[
        ranges(first[piece_ids[several]], per_piece[several])
    ]
    return Tokens(lexicon, ids, np.append(np.int32(0), ends)[piece_bounds].astype(np.int64))


def _pieces(texts: Iterable[str]) -> tuple[pa.Array, Array, Array]:
    """The distinct pieces, each piece of the texts as its number among them, and the texts' bounds."""
    encoded = [text.encode() for text in texts]
    folded = b" ".join([b"", *encoded, b""]).translate(_FOLD_ASCII)
    blank = np.frombuffer(folded, np.uint8) == 32
    edges = np.flatnonzero(blank[1:] != blank[:-1])
    bounds = np.zeros(len(edges) // 2 + 1, np.int32)
    np.cumsum(edges[1::2] - edges[::2], out=bounds[1:])
    pieces = pa.StringArray.from_buffers(len(bounds) - 1, *map(pa.py_buffer, (bounds, folded.translate(None, b" "))))
    coded = pieces.dictionary_encode()
    text_starts = offsets([len(data) + 1 for data in encoded])
    return coded.dictionary, coded.indices.to_numpy(), np.searchsorted(edges, text_starts) // 2


def _words_of_pieces(pieces: pa.Array) -> tuple[pa.Array, Array, Array, Array]:
    """The lexicon, and for piece i the words `ids[first[i]:first[i] + sizes[i]]`."""
    bounds, data = buffers(pieces)
    length, highest = np.diff(bounds), reduce_runs(np.maximum, data, bounds)
    plain = np.flatnonzero((length >= 2) & (length <= MAX_WORD) & (highest >= ord("a")) & (highest < 128))
    other = np.flatnonzero(highest >= 128)
    found = [words(piece) for piece in pieces.take(other).to_pylist()]
    sizes, first = np.zeros(len(pieces), np.int32), np.zeros(len(pieces), np.int32)
    sizes[plain], sizes[other] = 1, [len(each) for each in found]
    order = np.concatenate([plain, other])
    first[order] = offsets(sizes[order])[:-1]
    flat = pa.array([word for each in found for word in each], pa.string())
    coded = pa.concat_arrays([pieces.take(plain), flat]).dictionary_encode()
    return coded.dictionary, coded.indices.to_numpy(), first, sizes
