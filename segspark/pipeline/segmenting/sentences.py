"""A block of documents as sentences and their term counts."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from segspark.blocks.arrays import Array, Csr, canonical, offsets
from segspark.segmenters import NEEDS_LSA
from segspark.settings.segmenting import Segmenting
from segspark.text.language import stemmer, stop_words
from segspark.text.paragraphs import paragraph_spans
from segspark.text.sentences import sentence_spans
from segspark.text.words import tokenize


@dataclass(frozen=True)
class Sentences:
    """Sentence i is `spans[i]` of its document, and has the counts `counts[i]` of `terms`."""

    spans: Array
    counts: Csr
    terms: pa.Array
    document_bounds: Array
    paragraph_bounds: Array


def split_sentences(texts: list[str], settings: Segmenting) -> Sentences:
    """The sentences of `texts`, in `settings.language`, which must no longer be `auto`."""
    spans, pieces, document_bounds, paragraph_sizes = [], [], [0], []
    for text in texts:
        for start, end in paragraph_spans(text):
            found = sentence_spans(text, start, end, lines=settings.sentences == "lines")
            spans += found
            pieces += [text[a:b] for a, b in found]
            paragraph_sizes.append(len(found))
        document_bounds.append(len(spans))
    tokens = tokenize(pieces)
    terms, word_terms = _terms(tokens.lexicon.to_pylist(), settings)
    counts = canonical(tokens.counts() @ word_terms)
    return Sentences(
        np.array(spans, np.int64).reshape(-1, 2), counts, terms, np.array(document_bounds), offsets(paragraph_sizes)
    )


def _terms(words: list[str], settings: Segmenting) -> tuple[pa.Array, Csr]:
    """The terms, and a (words, terms) matrix with a 1 for each word that is no stop word."""
    stopped = stop_words(settings.language)
    kept = np.array([word not in stopped for word in words], bool)
    stemming = settings.method not in NEEDS_LSA if settings.stem is None else settings.stem
    stem = stemmer(settings.language, porter=settings.method == "c99") if stemming else str
    coded = pa.array([stem(words[i]) for i in np.flatnonzero(kept)], pa.string()).dictionary_encode()
    cells = np.ones(len(coded), np.int32), coded.indices.to_numpy(), offsets(kept)
    return coded.dictionary, Csr(cells, shape=(len(words), len(coded.dictionary)))
