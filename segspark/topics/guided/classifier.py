"""The guided topics of a model: which sentences are about each, and which documents are about it as a whole."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from segspark.blocks.arrays import Array, Csr, first_best, owners, reduce_runs, snap
from segspark.blocks.matrices import SPARSE_BITS, inverse, norms, scale_rows, sparse, sum_rows, unit
from segspark.blocks.neighbours import window
from segspark.blocks.stored import StoredForm
from segspark.segmentation.segments import Segments
from segspark.space.vectors import Space
from segspark.space.weights import log_tf, tf_idf
from segspark.topics.assignment import Assignment, Evidence, Passages
from segspark.topics.guided.ridge import Linear, mean_of
from segspark.topics.guided.seeds import Seed, Seeds
from segspark.topics.guided.sentences import Sentences

# A classifier reads so many of the commonest terms.
FEATURE_TERMS = 20_000
_LATENT_WEIGHT = 0.8
# A sentence that is more clearly about another topic loses this part of that topic's score.
_RIVALRY = 0.3
_STRONGEST_RIVAL = 4
_LEAST_SCORE = 0.01
# `Levels` multiply a language's scores by at most this.
MOST_LIFT = 2


class Vectors(NamedTuple):
    """What a classifier sees of some texts.

    words: (texts, some terms), unit tf-idf vectors. latent: (texts, d), from the space. seeds: (texts, seeds).
    """

    words: Csr
    latent: Array
    seeds: Csr

    def context(self) -> Csr:
        """The words and the latent features side by side, to train on."""
        return sp.hstack([self.words, sparse(self.latent)], format="csr")

    def scores(self, linear: Linear) -> Array:
        """(texts, topics). The weights have a row for each column of the three parts, in their order."""
        words, latent, seeds = np.split(linear.weights, np.cumsum([self.words.shape[1], self.latent.shape[1]]))
        # On a grid the dense product is exact, so that a row's score cannot depend on the rows beside it.
        exact = self.latent @ snap(latent.astype(np.float64), SPARSE_BITS)
        return self.words @ words + exact + self.seeds @ seeds + linear.bias

    def linear_in(self, part: str, weights: Array) -> Linear:
        """With these (rows, topics) weights from the first column of the named part on, and zeros elsewhere."""
        firsts = np.cumsum([0, *(each.shape[1] for each in self)])
        whole, first = np.zeros((firsts[-1], weights.shape[1])), firsts[self._fields.index(part)]
        whole[first : first + len(weights)] = weights
        return Linear(whole, np.zeros(weights.shape[1]))

    def standardised(self, linear: Linear, weights: Array) -> Linear:
        """So that its scores on these texts, which have these `weights`, have a mean of 0 and a deviation of 1."""
        means = mean_of(scores := self.scores(linear), weights[:, None])
        factors = inverse(np.sqrt(mean_of((scores - means) ** 2, weights[:, None])).round(12))
        return linear.scaled(factors, -means * factors)


@dataclass(frozen=True)
class Features:
    """Which `terms` a classifier reads, and their `idf`. If `by_density`, a seed counts less in a longer text."""

    terms: Array
    idf: Array
    by_density: bool

    def of(self, counts: Csr, hits: Csr, space: Space) -> Vectors:
        """From (texts, terms) counts and (texts, seeds) hits."""
        weighted, seeds = tf_idf(log_tf(counts[:, self.terms]), self.idf), hits.sign()
        if self.by_density:
            seeds = scale_rows(log_tf(hits), inverse(norms(weighted)))
        latent = snap(_LATENT_WEIGHT * space.latent_features(counts), SPARSE_BITS)
        return Vectors(unit(weighted), latent, seeds)


class Levels(NamedTuple):
    """Scores run higher in one language than in another. These (languages, topics) make them comparable."""

    factors: Array
    shifts: Array

    def applied(self, scores: Array, language: Array) -> Array:
        return scores * self.factors[language] + self.shifts[language]


@dataclass(frozen=True)
class Classifier:
    """In a model of one language, the `linear` part needs no `levels`."""

    features: Features
    linear: Linear
    levels: Levels | None = None

    @classmethod
    def levelled(cls, features: Features, linear: Linear, levels: Levels) -> "Classifier":
        if len(levels.factors) > 1:
            return cls(features, linear.as_stored(), levels)
        return cls(features, linear.scaled(levels.factors[0], levels.shifts[0]).as_stored())

    def scores(self, counts: Csr, hits: Csr, space: Space) -> Array:
        return self.scores_of(self.features.of(counts, hits, space), space.languages_of(counts))

    def scores_of(self, vectors: Vectors, language: Array) -> Array:
        scores = vectors.scores(self.linear)
        return scores if self.levels is None else self.levels.applied(scores, language)

    def stored(self, table: str) -> StoredForm:
        """The rows after those of the terms are for the latent features and the seeds."""
        padding = 0, len(self.linear.weights) - len(self.features.terms)
        arrays = {
            f"{table}.term": np.pad(self.features.terms, padding, constant_values=-1),
            f"{table}.idf": np.pad(self.features.idf, padding),
            f"{table}.weights": self.linear.weights,
        }
        levels = {f"{table}_levels": [each.tolist() for each in self.levels]} if self.levels else {}
        return StoredForm({f"{table}_bias": self.linear.bias.tolist()} | levels, arrays)

    @classmethod
    def restored(cls, form: StoredForm, table: str, by_density: bool) -> "Classifier":
        terms, weights, bias = (
            form.vector(f"{table}.term"),
            form.matrix(f"{table}.weights"),
            form.facts[f"{table}_bias"],
        )
        if weights is None or weights.shape[1] != len(bias):
            raise ValueError("it does not have weights for each guided topic")
        features = Features(terms[terms >= 0], form.vector(f"{table}.idf")[terms >= 0], by_density)
        levels = Levels(*map(np.array, stored)) if (stored := form.facts.get(f"{table}_levels")) else None
        return cls(features, Linear(weights, np.array(bias)), levels)


@dataclass(frozen=True)
class Guide:
    """Two classifiers, each with a column for each guided topic.

    of_documents: a document, or a part of `part_words` of a long one, is a member where this is above 0.
    of_sentences: ordinary text scores about 0, and text on the subject from about 1.
    thresholds: (topics,), what a sentence must score with its neighbours and after its rivals.
    taught: (topics,), which have learnt from labels.
    """

    seeds: Seeds
    of_documents: Classifier
    of_sentences: Classifier
    thresholds: Array
    part_words: int
    taught: Array

    def __len__(self) -> int:
        return len(self.taught)

    def assign(self, ids: Array, space: Space, passages: Passages, assignment: Assignment) -> Assignment:
        """The step that locates the guided topics, which have these `ids`, and says who their members are."""
        segments, sentences = passages.sets.segments, passages.sentences
        alone = self.of_sentences.scores(sentences.counts, sentences.hits, space)
        evidence, bounds = self.evidence(sentences, alone), part_bounds(segments, sentences, self.part_words)
        of_parts = self.document_scores(sum_rows(sentences.counts, bounds), sum_rows(sentences.hits, bounds), space)
        located = (evidence > 1) | best_of_members(evidence, bounds, of_parts > 0)
        of_documents = 1 + reduce_runs(np.maximum, of_parts, np.searchsorted(bounds, sentences.bounds)) / self._spread
        return replace(
            assignment,
            located=assignment.by_id(sparse(located_scores(evidence, located)), ids),
            binding=assignment.by_id(sparse(located & (of_parts > 0)[owners(bounds)]).astype(np.float64), ids),
            evidence=dict(zip(ids.tolist(), map(Evidence, evidence.T, alone.T, of_documents.T), strict=True)),
        )

    @property
    def _spread(self) -> Array:
        """How far ordinary documents lie below the threshold: in deviations, or in chances if labels taught it."""
        return np.where(self.taught, 0.4, 1.2)

    def evidence(self, sentences: Sentences, alone: Array) -> Array:
        """(sentences, topics): above 1 where a sentence is about a topic, and minus infinity where it cannot be.

        `alone` are the scores of `of_sentences`.
        """
        barred = self.seeds.excluded(sentences.hits) | is_empty(sentences.counts, sentences.hits)[:, None]
        return np.where(barred, -np.inf, less_rivals(window(sentences.links) @ alone) - self.thresholds + 1)

    def document_scores(self, counts: Csr, hits: Csr, space: Space) -> Array:
        """(texts, topics): above 0 where a text as a whole is about a topic."""
        return np.where(is_empty(counts, hits)[:, None], -np.inf, self.of_documents.scores(counts, hits, space))

    def stored(self) -> StoredForm:
        facts = {"part_words": self.part_words, "taught": self.taught.tolist(), "thresholds": self.thresholds.tolist()}
        facts["seeds"] = [seed._asdict() for seed in self.seeds.each]
        return (
            StoredForm({"guide": facts}, {}) | self.of_documents.stored("guide") | self.of_sentences.stored("locator")
        )

    @classmethod
    def restored(cls, form: StoredForm) -> "Guide":
        facts = form.facts["guide"]
        return cls(
            Seeds(tuple(map(Seed.restored, facts["seeds"])), len(facts["taught"])),
            Classifier.restored(form, "guide", by_density=True),
            Classifier.restored(form, "locator", by_density=False),
            np.array(facts["thresholds"]),
            facts["part_words"],
            np.array(facts["taught"]),
        )


def part_bounds(segments: Segments, sentences: Sentences, part_words: int) -> Array:
    """The bounds, in sentences, of the documents and of the parts of long ones."""
    return np.unique(np.searchsorted(sentences.segment, segments.parts(part_words)))


def is_empty(counts: Csr, hits: Csr) -> Array:
    return np.diff(counts.indptr) + np.diff(hits.indptr) == 0


def less_rivals(scores: Array) -> Array:
    """(sentences, topics) scores, each less a part of the highest score that another topic has there."""
    rivals, rows = scores.clip(0, _STRONGEST_RIVAL), np.arange(len(scores))
    best = rivals.argmax(axis=1)
    lessened = scores - _RIVALRY * rivals[rows, best, None]
    rivals[rows, best] = 0  # the best topic's rival is the second best
    lessened[rows, best] = scores[rows, best] - _RIVALRY * rivals[rows, rivals.argmax(axis=1)]
    return lessened


def located_scores(evidence: Array, located: Array) -> Array:
    """As the tables show them: between 0 and 1, with the threshold at a half; and 0 where nothing is located."""
    scores = located * np.maximum(evidence, _LEAST_SCORE)
    return scores / (1 + scores)


def best_of_members(evidence: Array, bounds: Array, members: Array) -> Array:
    """(sentences, topics): true at each member's best sentence, so that every member has a passage to show."""
    best = np.zeros(evidence.shape, bool)
    for topic in np.flatnonzero(members.any(axis=0)):
        best[first_best(evidence[:, topic], bounds)[members[:, topic]], topic] = True
    return best & np.isfinite(evidence)
