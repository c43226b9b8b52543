"""Words and phrases that tell topics apart."""

from collections import Counter
from collections.abc import Callable, Sequence
from itertools import pairwise

import numpy as np
import pyarrow as pa
import regex

from segspark.blocks.arrays import Array, Csr
from segspark.text.words import words

TERMS = 12
_LABEL_PARTS = 3
# Two words are a phrase if they stand together in this many passages, and in this share of one word's uses.
_PHRASE_PASSAGES = 3
_PHRASE_SHARE = 0.4
_BREAK = regex.compile(r"[^\p{L}\p{M}\p{Nd}\s\-\p{Cf}]+|[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]+")

Phrase = tuple[str, frozenset[int]]


def distinctive_terms(counts: Csr, usable: Array) -> list[Array]:
    """For each topic, its best terms by p log(p / q): p is a term's chance in the topic, q in the collection."""
    overall = np.bincount(counts.indices, counts.data, counts.shape[1]) / max(counts.data.sum(), 1e-30)
    ranked = []
    for row in counts:
        p = row.data / max(row.data.sum(), 1e-30)
        # The second term breaks ties, as when there is one topic.
        merit = p * np.log(np.maximum(p, 1e-30) / np.maximum(overall[row.indices], 1e-30)) + 1e-9 * p
        ranked.append(row.indices[np.lexsort((row.indices, -merit, ~usable[row.indices]))[:TERMS]])
    return ranked


def with_phrases(terms: Array, readable: list[str], passages: Sequence[str], lookup: Callable) -> list[Phrase]:
    """Each term as its word, or as the phrase that the topic's passages mostly use it in; with the terms it covers."""
    runs = [(i, run) for i, text in enumerate(passages) for piece in _BREAK.split(text) if (run := words(piece))]
    flat = [word for _, run in runs for word in run]
    ids = iter(lookup(pa.array(flat, pa.string())).tolist())
    uses: Counter[int] = Counter()
    spellings: dict[tuple[int, int], Counter[str]] = {}
    seen: dict[tuple[int, int], set[int]] = {}
    wanted = set(terms.tolist())
    for passage, run in runs:
        run_ids = [next(ids) for _ in run]
        uses.update(run_ids)
        for i, pair in enumerate(pairwise(run_ids)):
            if min(pair) >= 0 and pair[0] != pair[1] and not wanted.isdisjoint(pair):
                spellings.setdefault(pair, Counter())[f"{run[i]} {run[i + 1]}"] += 1
                seen.setdefault(pair, set()).add(passage)
    phrases = sorted((-c.total(), pair) for pair, c in spellings.items() if len(seen[pair]) >= _PHRASE_PASSAGES)
    parts: list[Phrase] = []
    for term in terms.tolist():
        if any(term in covered for _, covered in parts):
            continue
        best = next((pair for n, pair in phrases if term in pair and -n >= _PHRASE_SHARE * uses[term]), None)
        if best is None:
            parts.append((readable[term], frozenset([term])))
            continue
        # A phrase takes the place of its other word, if that came first alone.
        phrase = (spellings[best].most_common(1)[0][0], frozenset(best))
        place = next((i for i, (_, covered) in enumerate(parts) if covered < phrase[1]), len(parts))
        parts[place : place + 1] = [phrase]
    return parts


def distinct_labels(topics: Sequence[list[Phrase]]) -> list[str]:
    """A different label for each topic. A word that ranks higher in another topic yields to the next ones."""
    best_rank: dict[str, int] = {}
    for parts in topics:
        for rank, (text, _) in enumerate(parts):
            best_rank[text] = min(rank, best_rank.get(text, rank))
    labels: list[str] = []
    for parts in topics:
        ranks = sorted(range(len(parts)), key=lambda r: r + _LABEL_PARTS * (best_rank[parts[r][0]] < r))
        options = (", ".join(parts[r][0] for r in ranks[:n]) for n in range(_LABEL_PARTS, TERMS + 1))
        label = next((option for option in options if option and option not in labels), None)
        labels.append(label or f"{parts[0][0] if parts else 'topic'} ({len(labels)})")
    return labels
