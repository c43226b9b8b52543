"""How guided topics learn which documents are about them as a whole: from the seeds, and then from any labels."""

import numpy as np

from segspark.blocks.arrays import Array, Csr
from segspark.blocks.matrices import inverse, one_hot, scale_rows, sparse
from segspark.space.vectors import Space
from segspark.topics.guided.classifier import MOST_LIFT, Classifier, Features, Levels, Vectors
from segspark.topics.guided.ridge import Linear, mean_of, ridge
from segspark.topics.guided.samples import SampledDocuments
from segspark.topics.guided.thresholds import capped, ordinary_score, peak_threshold, power_threshold

_WORDS_PENALTY = 8.0
_LABELS_PENALTY = 1.5
# The weight of a document's own seeds, beside the regression.
_SEEDS_WEIGHT = 0.15
# A shorter document is taken to have so many words.
_LEAST_WORDS = 100
# Before any label is seen, the words' score is taken to correlate so with the class, as firmly as so many labels say.
_PRIOR_CORRELATION = 0.6
_PRIOR_LABELS = 10


def document_classifier(
    documents: SampledDocuments,
    features: Features,
    space: Space,
    seed_weights: Array,
    answers: Array,
    known: Array,
    most: Array,
) -> Classifier:
    """seed_weights: (seeds, topics). answers, known: (documents, topics), whether each has the class, and whether that
    is known. most: (topics,), how many members each may have.
    """
    vectors = features.of(documents.counts, documents.hits, space)
    weights, context = documents.weights / documents.weights.mean(), vectors.context()
    density = scale_rows(documents.hits, 1 / np.maximum(documents.words, _LEAST_WORDS))
    rough = density.sqrt() @ seed_weights
    regressed = ridge(context, rough, weights[:, None], _WORDS_PENALTY).weights
    by_context = vectors.standardised(vectors.linear_in("words", regressed), weights)
    by_seeds = vectors.standardised(vectors.linear_in("seeds", seed_weights), weights)
    linear = vectors.standardised(by_context + by_seeds.scaled(_SEEDS_WEIGHT, 0), weights)
    if known.any():
        linear = _from_labels(linear, vectors, context, answers, known, weights, space.crosses_languages)
    scores, language = vectors.scores(linear), space.languages_of(documents.counts)
    levels = _levels(scores, weights, language, known, space.languages)
    scores = levels.applied(scores, language).T
    found = [_cut(*each, weights) for each in zip(scores, answers.T, known.T, strict=True)]
    cuts = np.array([capped(cut, each, documents.weights, n) for cut, each, n in zip(found, scores, most, strict=True)])
    # The margin keeps a score that is at the cut below it, whatever rounding does.
    shifts = np.where(most >= 1, levels.shifts - cuts - 1e-4, -1)
    return Classifier.levelled(features, linear, Levels(levels.factors * (most >= 1), shifts))


def _levels(scores: Array, weights: Array, language: Array, known: Array, languages: int) -> Levels:
    """They lift each language's scores to the spread of the widest, unless labels in it have set them.

    scores, known: (documents, topics). weights, language: (documents,).
    """
    ordinary, by_language = (
        np.array([ordinary_score(each, weights) for each in scores.T]),
        one_hot(language, languages).T,
    )
    excess = weights[:, None] * (scores - ordinary).clip(0) ** 2
    spread = np.sqrt((by_language @ excess) * inverse(by_language @ weights)[:, None])
    lifted = (spread > 0) & (by_language @ known == 0)
    factors = np.divide(spread.max(axis=0), spread, out=np.ones(spread.shape), where=lifted).clip(max=MOST_LIFT)
    return Levels(factors, ordinary * (1 - factors))


def _from_labels(
    of_words: Linear, vectors: Vectors, context: Csr, answers: Array, known: Array, weights: Array, crossing: bool
) -> Linear:
    """The words' score, as far as the labels bear it out, and a regression on what it leaves unexplained."""
    # A class that every labelled document has is told from the unlabelled ones.
    known = known | (answers.any(axis=0) & (answers == known).all(axis=0))
    weights = known * weights[:, None] * inverse(mean_of(weights[:, None], known))
    scores, rate = vectors.scores(of_words), mean_of(answers, weights)
    centred = scores - mean_of(scores, weights)
    prior = _PRIOR_LABELS * _PRIOR_CORRELATION * np.sqrt(rate * (1 - rate))
    slope = ((weights * centred * answers).sum(axis=0) + prior) / ((weights * centred**2).sum(axis=0) + _PRIOR_LABELS)
    slope = np.where(prior > 0, np.maximum(slope, 0), 1)
    linear, left = of_words.scaled(slope, 0), answers - slope * scores
    if crossing:  # the space explains all that it can, since only that reaches a language without labels
        shared = ridge(sparse(vectors.latent), left, weights, _LABELS_PENALTY)
        linear += vectors.linear_in("latent", shared.weights).scaled(1, shared.bias)
        left = answers - vectors.scores(linear)
    rest = ridge(context, left, weights, _LABELS_PENALTY)
    return linear + vectors.linear_in("words", rest.weights).scaled(1, rest.bias)


def _cut(scores: Array, answers: Array, known: Array, weights: Array) -> float:
    """Unlabelled documents are cut where their scores part, labelled ones halfway between the two answers' means."""
    if answers.all():
        return float(scores.min()) - 1
    unlabelled = power_threshold(scores[~known], weights[~known], power=1) if not known.all() else 0
    if not known.any():  # no label says how rare the subject is
        return max(unlabelled, peak_threshold(scores, weights))
    if answers[known].all():
        return unlabelled
    between = np.mean([np.average(scores[side], weights=weights[side]) for side in (answers, known & ~answers)])
    share = weights[known].sum() / weights.sum()
    return float(share * between + (1 - share) * unlabelled)
