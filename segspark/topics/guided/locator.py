"""How guided topics learn which sentences are about them.

The user's seeds give each sentence a rough score. Regressing that on all of its words spreads it to the words that keep
the seeds company.
"""

import numpy as np

from segspark.blocks.arrays import Array
from segspark.blocks.matrices import inverse, sparse
from segspark.topics.guided.classifier import MOST_LIFT, Classifier, Features, Levels, Vectors, less_rivals
from segspark.topics.guided.ridge import Linear, ridge
from segspark.topics.guided.samples import SampledSentences
from segspark.topics.guided.thresholds import capped, ordinary_score, power_threshold

_PENALTY = 5.0
# The weight of a sentence's nearness to the seeds in the space, beside its seeds and the regression.
_LATENT_WEIGHT = 0.7
# The chance that a sentence is on the subject grows with this power of its score.
_POWER = 1.5
# A translation's say in where the subject lies, beside that of a seed itself.
_TRANSLATED = 0.3
# A sentence that is so many deviations nearer to that place than others is as sure as any.
_SURE = 3


def sentence_classifier(
    sentences: SampledSentences,
    features: Features,
    vectors: Vectors,
    seed_weights: Array,
    translated: Array,
    of_labels: Linear | None,
    most: Array,
) -> tuple[Classifier, Array]:
    """With its (topics,) thresholds.

    seed_weights: (seeds, topics). translated: (seeds,) booleans. of_labels: what labelled documents have taught.
    most: (languages, topics), how many sentences each topic may take in each.
    """
    if translated.any():
        linear = _across_languages(sentences, vectors, seed_weights, translated)
    else:
        linear = _from_seeds(sentences, vectors, seed_weights)
    if of_labels is not None:
        linear = _with_labels(linear, of_labels, vectors, sentences.weights)
    return _calibrated(Classifier(features, linear), sentences, vectors, most)


def _from_seeds(sentences: SampledSentences, vectors: Vectors, seed_weights: Array) -> Linear:
    """The sum of three standardised scores: by the seeds, by the words near them, and by their place in the space."""
    rough, weights = vectors.seeds @ seed_weights, sentences.weights / sentences.weights.mean()
    by_words = ridge(vectors.words, np.sqrt(sentences.around @ rough), weights[:, None], _PENALTY).weights
    parts = {"words": by_words, "latent": _centroids(vectors.latent, rough, weights), "seeds": seed_weights}
    words, latent, seeds = (vectors.standardised(vectors.linear_in(*part), weights) for part in parts.items())
    return words + seeds + latent.scaled(_LATENT_WEIGHT, 0)


def _across_languages(sentences: SampledSentences, vectors: Vectors, seed_weights: Array, translated: Array) -> Linear:
    """With an encoder. The seeds show where the subject lies in the space, and that shows each language's words."""
    weights, around, languages = sentences.weights / sentences.weights.mean(), sentences.around, sentences.languages
    rough = (around @ (vectors.seeds @ (seed_weights * np.where(translated, _TRANSLATED, 1)[:, None]))) ** 2
    # A translation may have another sense, so the languages of the user's own words teach most.
    strength = (languages @ (weights[:, None] * rough)) * inverse(languages @ weights)[:, None]
    teaching = weights[:, None] * (languages.T @ (strength * inverse(strength.max(axis=0))) ** 2)
    by_latent = ridge(sparse(vectors.latent), rough, teaching, _PENALTY).weights
    latent = vectors.standardised(vectors.linear_in("latent", by_latent), weights)
    near = (around @ vectors.scores(latent)).clip(0, _SURE) ** 2
    parts = {"words": ridge(vectors.words, near, weights[:, None], _PENALTY).weights, "seeds": seed_weights}
    words, seeds = (vectors.standardised(vectors.linear_in(*part), weights) for part in parts.items())
    return latent + words + seeds


def _centroids(latent: Array, rough: Array, weights: Array) -> Array:
    """(d, topics): the mean of the sentences that have a `rough` score for each topic, less the mean of all."""
    pull = weights[:, None] * rough**2
    return latent.T @ (pull * inverse(pull.sum(axis=0)) - (weights / weights.sum())[:, None]) * pull.any(axis=0)


def _with_labels(of_seeds: Linear, of_documents: Linear, vectors: Vectors, weights: Array) -> Linear:
    """The words by which labels tell a document also tell its sentences."""
    context = vectors.linear_in("words", of_documents.weights[: len(of_documents.weights) - vectors.seeds.shape[1]])
    return vectors.standardised(of_seeds, weights) + vectors.standardised(context, weights)


def _calibrated(
    rough: Classifier, sentences: SampledSentences, vectors: Vectors, most: Array
) -> tuple[Classifier, Array]:
    """Scaled so that ordinary text scores 0 and the cut is at 1; and the thresholds that hold after `less_rivals`."""
    lengths, around, language = sentences.weights * np.maximum(sentences.words, 1), sentences.around, sentences.language

    def cuts(scores: Array, rows: Array | slice, most: Array) -> Array:
        pairs, own, weights = zip(scores[rows].T, most, strict=True), lengths[rows], sentences.weights[rows]
        return np.array([capped(power_threshold(each, own, _POWER), each, weights, n) for each, n in pairs])

    scores = around @ vectors.scores(rough.linear)
    ordinary = np.array([ordinary_score(each, lengths) for each in scores.T])
    overall = cuts(scores, slice(None), most.sum(axis=0)) - ordinary
    rise = np.tile(overall, (len(most), 1))
    for number in np.unique(language) if len(most) > 1 else ():
        # Seeds that were only translated score less. But a language may lack the subject, or be all about it.
        own = cuts(scores, np.flatnonzero(language == number), most[number]) - ordinary
        rise[number] = own.clip(overall / MOST_LIFT, overall)
    factors = inverse(rise) * (most >= 1)
    classifier = Classifier.levelled(rough.features, rough.linear, Levels(factors, -ordinary * factors))
    rivalled = less_rivals(around @ classifier.scores_of(vectors, language))
    return classifier, np.where(factors.any(axis=0), cuts(rivalled, slice(None), most.sum(axis=0)), 1)
