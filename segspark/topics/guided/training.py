"""How guided topics learn their scores, from a bounded sample of the collection.

The user's words give each unit a rough score. Regressing that on all of the unit's words spreads it to the words that
keep them company. Labels then correct what is left.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from segspark.blocks.arrays import Array, Csr, mix, owners
from segspark.blocks.matrices import canonical, dense, inverse, norms, scale_rows, sparse
from segspark.blocks.protocol import Blocks
from segspark.blocks.sample import Sample
from segspark.blocks.strings import hash_strings
from segspark.clustering.sets import SegmentSets
from segspark.model import FittedModel
from segspark.space.weights import CorpusFrequencies, Frequency, log_tf, tf_idf
from segspark.text.vocabulary import Vocabulary
from segspark.topics.guided.classes import label_matrix
from segspark.topics.guided.classifier import Features, Guide
from segspark.topics.guided.presence import is_present, not_found
from segspark.topics.guided.ridge import Linear, mean_of, ridge, upper_cut
from segspark.topics.guided.seeds import SeedCounter

_SAMPLE_VALUES = 3_000_000
_SAMPLE_ROWS = 50_000
_KEY_BITS = 52
_FEATURE_TERMS = 20_000
_WORDS_PENALTY = 8.0
_LABELS_PENALTY = 1.5
# Before any label is seen, the words' score is taken to correlate so with the class, as firmly as so many labels say.
_PRIOR_CORRELATION = 0.6
_PRIOR_LABELS = 10
_LEARNED_WORDS = 10


@dataclass(frozen=True)
class Guidance:
    """Each guided topic's `entries` by its name, and the number of documents labelled with it.

    `recalled` gives (units, topics) answers for term counts, for the topics in `taught_before` that have no labels now.
    """

    entries: Mapping[str, Sequence[str]]
    labelled: Array
    taught_before: Array
    recalled: Callable[[Csr], Array] | None = None

    @property
    def taught(self) -> Array:
        """(topics,): which learn from labels, now or in an earlier fit."""
        return (self.labelled > 0) | self.taught_before


@dataclass(frozen=True)
class Units:
    """Sampled documents or segment-sets.

    counts: (units, terms). seeds: (units, seeds), counts too. labels: (units, topics), booleans.
    weights: (units,), how many units of the collection each stands for, with a mean of 1.
    """

    counts: Csr
    seeds: Csr
    labels: Array
    weights: Array


def learn(
    sets: Blocks[SegmentSets], guidance: Guidance, frequencies: CorpusFrequencies, model: FittedModel
) -> tuple[Guide, list[dict[str, Any]]]:
    """The guide, without its typical cosines, and what run.json says of each topic."""
    vocabulary, by_set = model.terms.vocabulary, model.plan.guided_unit == "segment-set"
    idf = (frequencies.segments if by_set else frequencies.documents).idf(1).astype(np.float32)
    seeds = SeedCounter.of(guidance.entries, vocabulary, idf)
    terms = np.union1d(np.arange(min(len(vocabulary), _FEATURE_TERMS)), seeds.slots.nonzero()[0]).astype(np.int32)
    features = Features(terms, idf[terms], model.settings.part_words, by_set)

    units = _sampled(sets, features, seeds, guidance, frequencies.documents)
    rows, density = features.of(units.counts, model.space), _seed_density(units, features)
    answers, known = _answers(units, guidance)
    score = _from_words(rows, dense(density @ seeds.weights(len(guidance.entries))), units.weights)
    if guidance.taught.any():
        score = _from_labels(score, rows, answers, known, units.weights)
    cuts = np.array([_cut(*each, units.weights) for each in zip(score(rows).T, answers.T, known.T, strict=True)])

    present = answers.any(axis=0) | _are_present(seeds, density, rows, units.weights, len(cuts))
    score = score.scaled(present, np.where(present, -cuts, -1))
    classifier = Linear(score.weights.astype(np.float32), score.bias)
    guide = Guide(features, classifier, np.ones((2, len(cuts))), guidance.taught)
    return guide, [
        {"name": name, "present": bool(present[j]), "labelled": int(guidance.labelled[j])}
        # The name of a class is no word that the user is looking for.
        | {"not_found": not_found(j, seeds, units.seeds.getnnz(axis=0)) if entries or not guide.taught[j] else []}
        | {"learned": _learned(j, guide, seeds, vocabulary)}
        for j, (name, entries) in enumerate(guidance.entries.items())
    ]


def _seed_density(units: Units, features: Features) -> Csr:
    """(units, seeds): each seed's tf-idf in each unit, as a part of the length of the unit's own tf-idf vector."""
    idf = Frequency(units.weights.sum(), Frequency.of(units.seeds, units.weights).df).idf(1)
    return scale_rows(tf_idf(log_tf(units.seeds), idf), inverse(norms(features.weighted(units.counts))))


def _are_present(seeds: SeedCounter, density: Csr, rows: Csr, weights: Array, topics: int) -> Array:
    contexts, centre = scale_rows(density, weights).T.tocsr(), (weights @ rows) / weights.sum()
    return np.array([is_present(topic, seeds, contexts, rows, centre) for topic in range(topics)], bool)


def _sampled(
    sets: Blocks[SegmentSets], features: Features, seeds: SeedCounter, guidance: Guidance, documents: Frequency
) -> Units:
    """A unit's chance rises with the rarity of its seeds and its classes, and its weight falls to match."""
    of_seeds = documents.texts * seeds.rarity(documents.df) / len(seeds.each)
    of_classes = documents.texts * inverse(guidance.labelled * np.count_nonzero(guidance.labelled))
    sample = sets.map_with(_sample, features, seeds, list(guidance.entries), of_seeds, of_classes).total()
    counts, seen, labels, priority, duplicate_weights = sample.columns
    chance = np.minimum(priority * (sample.ceiling or 2**_KEY_BITS) / 2**_KEY_BITS, 1)
    weights = np.maximum(duplicate_weights, 1e-6) / chance
    return Units(counts, seen, labels.toarray(), weights / weights.mean())


def _sample(
    sets: SegmentSets, features: Features, seeds: SeedCounter, names: list[str], of_seeds: Array, of_classes: Array
) -> Sample:
    segments, (units, bounds) = sets.segments, features.units(sets)
    counts, seen = canonical(units @ segments.counts), canonical(units @ seeds.counts(segments.counts))
    listed = segments.pieces.labels
    assert listed is not None
    labels = sparse(label_matrix(listed, names))[owners(bounds)]
    priority = 1 + seen.sign() @ of_seeds + labels @ of_classes
    # Copies may differ in their labels, and must then differ in their keys.
    spelled = hash_strings(pa.array(map("|".join, listed.to_pylist()), pa.string()))
    keys = mix(segments.pieces.part_keys(bounds) + spelled[owners(bounds)]) >> np.uint64(64 - _KEY_BITS)
    costs, used = np.maximum(np.diff(counts.indptr), _SAMPLE_VALUES // _SAMPLE_ROWS), np.diff(counts.indptr) > 0
    columns = (column[used] for column in (counts, seen, labels, priority, segments.duplicate_weights(units)))
    return Sample.of((keys / priority).astype(np.uint64)[used], costs[used], _SAMPLE_VALUES, *columns)


def _answers(units: Units, guidance: Guidance) -> tuple[Array, Array]:
    """Two of (units, topics): whether a unit has the class, and whether that is known."""
    answers, labelled = units.labels, units.labels.any(axis=1, keepdims=True)
    known = np.logical_and(answers.any(axis=0), labelled)
    if guidance.recalled is not None:
        recall = guidance.taught_before & (guidance.labelled == 0)
        answers = np.where(recall, guidance.recalled(units.counts), answers)
        known = known | (recall & answers.any(axis=0))
    return answers, known


def _from_words(rows: Csr, targets: Array, weights: Array) -> Linear:
    """Regress the seeds' (units, topics) `targets` on the (units, features) `rows`, and standardise the result."""
    weights = np.broadcast_to(weights[:, None], targets.shape)
    score = ridge(rows, targets, weights, _WORDS_PENALTY)
    means = mean_of(scores := score(rows), weights)
    factors = inverse(np.sqrt(mean_of((scores - means) ** 2, weights)))
    return score.scaled(factors, -means * factors)


def _from_labels(of_words: Linear, rows: Csr, answers: Array, known: Array, weights: Array) -> Linear:
    """The words' score, as far as the labels bear it out, and a regression on what it leaves unexplained."""
    # A class that every labelled document has is told from the unlabelled ones.
    known = known | (answers.any(axis=0) & (answers == known).all(axis=0))
    weights = known * weights[:, None] * inverse(mean_of(weights[:, None], known))
    scores, rate = of_words(rows), mean_of(answers, weights)
    centred = scores - mean_of(scores, weights)
    prior = _PRIOR_LABELS * _PRIOR_CORRELATION * np.sqrt(rate * (1 - rate))
    slope = ((weights * centred * answers).sum(axis=0) + prior) / ((weights * centred**2).sum(axis=0) + _PRIOR_LABELS)
    slope = np.where(prior > 0, np.maximum(slope, 0), 1)
    return of_words.scaled(slope, 0 * slope) + ridge(rows, answers - slope * scores, weights, _LABELS_PENALTY)


def _cut(scores: Array, answers: Array, known: Array, weights: Array) -> float:
    """Unlabelled units are cut where their scores part, and labelled ones halfway between the means of both answers."""
    if answers.all():
        return float(scores.min()) - 1
    unlabelled = upper_cut(scores[~known], weights[~known]) if not known.all() else 0
    if answers[known].all():
        return unlabelled
    between = np.mean([np.average(scores[side], weights=weights[side]) for side in (answers, known & ~answers)])
    share = weights[known].sum() / weights.sum()
    return float(share * between + (1 - share) * unlabelled)


def _learned(topic: int, guide: Guide, seeds: SeedCounter, vocabulary: Vocabulary) -> list[str]:
    """The words with the most weight, besides the user's own."""
    terms = guide.features.terms
    given = [term for seed in seeds.each if seed.topic == topic for slot in seed.slots for term in slot]
    weights = guide.score.weights[: len(terms), topic] * ~np.isin(terms, given) * ~vocabulary.general_terms()[terms]
    best = np.argsort(-weights, kind="stable")[:_LEARNED_WORDS]
    return vocabulary.readable(terms[best[weights[best] > 0]])
