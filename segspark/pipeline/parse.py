"""Documents to paragraphs and word counts. This stage needs nothing from the collection."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
import scipy.sparse as sp

from segspark.blocks.arrays import Array, Csr, mix, offsets, owners, ranges, reduce_runs
from segspark.blocks.documents import Documents
from segspark.blocks.segments import Parsed, Spans
from segspark.blocks.strings import hash_strings
from segspark.pipeline.counted import counts_in
from segspark.settings.clustering import Clustering
from segspark.text.paragraphs import paragraph_spans
from segspark.text.repeats import BANDS, fingerprints
from segspark.text.sentences import sentence_spans
from segspark.text.words import tokenize

# By default, a paragraph of more words is segmented; so is a document's only paragraph, from the second number.
OVERLONG_WORDS = 600
UNBROKEN_WORDS = 80
LEAST_SENTENCES = 10
_BY_PARAGRAPH = ("auto", "paragraphs")


def parse(documents: Documents, settings: Clustering) -> Parsed:
    texts = documents.texts()
    whole = settings.unit == "document" or settings.sentences == "lines" or settings.segmenter not in _BY_PARAGRAPH
    found = [(_trimmed(text) if whole else paragraph_spans(text)) or [(0, len(text))] for text in texts]
    tokens = tokenize(text[start:end] for text, own in zip(texts, found, strict=True) for start, end in own)
    starts, ends = np.array([span for own in found for span in own], np.int64).reshape(-1, 2).T
    ids, times = (documents.table[name].combine_chunks() for name in ("doc_id", "time"))
    wanted = np.array(counts_in(documents, settings.sets_col), np.int64)
    bounds = offsets([len(own) for own in found])
    spans = Spans(ids, times, np.zeros(0), wanted, bounds, starts, ends, np.diff(tokens.bounds))

    runs = _join_fragments(spans, settings.min_words)
    spans, tokens = spans.joined(runs), replace(tokens, bounds=tokens.bounds[runs])
    counts, hashes = tokens.counts(), hash_strings(tokens.lexicon)
    prints = np.zeros((counts.shape[0], BANDS), np.uint64)
    if settings.boilerplate:
        prints = fingerprints(hashes.astype(np.uint32)[tokens.ids], tokens.bounds)
    spans = replace(spans, keys=_document_keys(spans, counts, hashes, settings.seed))
    parsed = Parsed(spans, np.arange(counts.shape[0] + 1), prints, tokens.lexicon, counts)
    return _open(parsed, np.flatnonzero(_needs_segmenting(spans, settings)), texts, settings)


def _trimmed(text: str) -> list[tuple[int, int]]:
    return [(len(text) - len(text.lstrip()), len(text.rstrip()))] if text.strip() else []


def _join_fragments(spans: Spans, least: int) -> Array:
    """Runs of paragraphs with `least` words. A heading joins what follows; a last fragment, what came before."""
    runs, words = [0], spans.words.tolist()
    for first, stop in zip(spans.bounds[:-1].tolist(), spans.bounds[1:].tolist(), strict=True):
        held = 0
        for paragraph in range(first, stop):
            held += words[paragraph]
            if held >= least:
                runs.append(paragraph + 1)
                held = 0
        if runs[-1] > first:
            runs.pop()
        runs.append(stop)
    return np.array(runs)


def _document_keys(spans: Spans, counts: Csr, word_hashes: Array, seed: int) -> Array:
    """A hash of each paragraph's words, in order, so that no way of saving a text changes what is sampled."""
    bags = reduce_runs(np.add, word_hashes[counts.indices] * counts.data.astype(np.uint64), counts.indptr)
    place = ranges(np.zeros_like(spans.wanted), np.diff(spans.bounds)).astype(np.uint64)
    return mix(reduce_runs(np.add, mix(bags + place), spans.bounds) + spans.wanted.astype(np.uint64), seed)


def _needs_segmenting(spans: Spans, settings: Clustering) -> Array:
    if settings.unit == "document" or (settings.segmenter == "paragraphs" and settings.sentences != "lines"):
        return np.zeros(len(spans.words), bool)
    if settings.segmenter != "auto" or settings.sentences == "lines":
        return spans.words > 0
    alone = (np.diff(spans.bounds) == 1)[owners(spans.bounds)]
    return spans.words > np.where(alone, UNBROKEN_WORDS, OVERLONG_WORDS)


def _open(parsed: Parsed, candidates: Array, texts: list[str], settings: Clustering) -> Parsed:
    """Replace the candidate paragraphs by their sentences, if they have enough."""
    spans, lines = parsed.spans, settings.sentences == "lines"
    least = LEAST_SENTENCES if settings.segmenter == "auto" and not lines else 2
    places = zip(*(a[candidates].tolist() for a in (owners(spans.bounds), spans.starts, spans.ends)), strict=True)
    split = [(texts[d], sentence_spans(texts[d], start, end, lines)) for d, start, end in places]
    chosen = candidates[np.array([len(own) >= least for _, own in split], bool)]
    if len(chosen) == 0:
        return parsed
    found = [own for _, own in split if len(own) >= least]
    tokens = tokenize(text[a:b] for text, own in split if len(own) >= least for a, b in own)
    starts, ends = np.array([span for own in found for span in own]).T

    # Sentences are appended to the paragraphs; `rows` then picks from both in reading order.
    sizes, first = np.ones(len(spans.words), np.int64), np.arange(len(spans.words))
    sizes[chosen] = [len(own) for own in found]
    first[chosen] = len(spans.words) + offsets(sizes[chosen])[:-1]
    rows, paragraphs = ranges(first, sizes), offsets(sizes)
    coded = pa.concat_arrays([parsed.lexicon, tokens.lexicon]).dictionary_encode()
    renamed = coded.indices.to_numpy()[len(parsed.lexicon) :][tokens.ids]
    added = replace(tokens, lexicon=coded.dictionary, ids=renamed).counts()
    parsed.counts.resize(parsed.counts.shape[0], added.shape[1])
    opened = replace(
        spans,
        bounds=paragraphs[spans.bounds],
        starts=np.append(spans.starts, starts)[rows],
        ends=np.append(spans.ends, ends)[rows],
        words=np.append(spans.words, np.diff(tokens.bounds))[rows],
    )
    return Parsed(opened, paragraphs, parsed.prints, coded.dictionary, sp.vstack([parsed.counts, added], "csr")[rows])
