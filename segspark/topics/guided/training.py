"""How guided topics learn their two classifiers from bounded samples of the collection, and what is told of each."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from segspark.blocks.arrays import Array, Csr
from segspark.blocks.matrices import dense, inverse, scale_rows
from segspark.blocks.protocol import Blocks
from segspark.model import FittedModel
from segspark.segmentation.segments import Segments
from segspark.settings.files import SeedWords
from segspark.space.weights import CorpusFrequencies, Frequency
from segspark.text.vocabulary import Vocabulary
from segspark.topics.guided.classifier import FEATURE_TERMS, Features, Guide
from segspark.topics.guided.documents import document_classifier
from segspark.topics.guided.locator import sentence_classifier
from segspark.topics.guided.samples import SampledDocuments, SampledSentences, Texts, samples_of, total_hits
from segspark.topics.guided.seeds import Seeds
from segspark.topics.guided.support import support_of

_LEARNED_WORDS = 10


@dataclass(frozen=True)
class Guidance:
    """Each guided topic's seed words by its name, and the number of documents labelled with it.

    `recalled` gives (documents, topics) answers for term counts, for topics `taught_before` that have no labels now.
    """

    topics: Mapping[str, SeedWords]
    labelled: Array
    taught_before: Array
    recalled: Callable[[Csr], Array] | None = None

    @property
    def taught(self) -> Array:
        """(topics,): which learn from labels, now or in an earlier fit."""
        return (self.labelled > 0) | self.taught_before


def learn(
    segments: Blocks[Segments], guidance: Guidance, seeds: Seeds, frequencies: CorpusFrequencies, model: FittedModel
) -> tuple[Guide, list[dict[str, Any]]]:
    """The guide, and what run.json says of each topic."""
    vocabulary = model.terms.vocabulary
    hits, with_seed, all_sentences = total_hits(segments)
    seed_rarity = all_sentences * inverse(with_seed) / max(len(seeds), 1)
    class_rarity = frequencies.documents.texts * inverse(guidance.labelled * np.count_nonzero(guidance.labelled))
    documents, sentences = samples_of(
        segments, list(guidance.topics), seed_rarity, class_rarity, model.settings.part_words, model.space
    )
    guide, present = _guide(documents, sentences, guidance, seeds, frequencies, model)
    return guide, [
        {"name": name, "present": bool(present[j]), "labelled": int(guidance.labelled[j])}
        | _entries(j, seeds, hits, sought=bool(given.entries) or not guide.taught[j])
        | ({"translations": _translations(j, seeds, vocabulary)} if seeds.translated.any() else {})
        | {"learned": _learned(j, guide, vocabulary) if present[j] else []}
        for j, (name, given) in enumerate(guidance.topics.items())
    ]


def _guide(
    documents: SampledDocuments,
    sentences: SampledSentences,
    guidance: Guidance,
    seeds: Seeds,
    frequencies: CorpusFrequencies,
    model: FittedModel,
) -> tuple[Guide, Array]:
    """With (topics,) booleans, which are false for each topic that seems absent."""
    space = model.space
    terms = np.union1d(np.arange(min(len(model.terms.vocabulary), FEATURE_TERMS)), seeds.terms()).astype(np.int32)
    of_documents = Features(terms, frequencies.documents.idf(1).astype(np.float32)[terms], by_density=True)
    of_sentences = Features(terms, frequencies.segment_idf()[terms], by_density=False)
    vectors = of_sentences.of(sentences.counts, sentences.hits, space)

    answers, known = _answers(documents, guidance)
    labelled = np.asarray(answers.any(axis=0))
    contexts = space.company(sentences.counts, vectors.latent, seeds.terms())
    support = support_of(seeds, sentences, contexts if contexts.shape[1] else vectors.words)
    limits = support.limits(documents, sentences).lifted(labelled)

    # In a whole document, one broad word does less harm.
    seed_weights = _seed_weights(documents, seeds, np.sqrt(support.of_seeds))
    by_document = document_classifier(documents, of_documents, space, seed_weights, answers, known, limits.members)

    seed_weights = _seed_weights(sentences, seeds, support.of_seeds)
    of_labels = by_document.linear.scaled(labelled, 0) if labelled.any() else None
    locator, thresholds = sentence_classifier(
        sentences, of_sentences, vectors, seed_weights, seeds.translated, of_labels, limits.sentences
    )
    return Guide(seeds, by_document, locator, thresholds, model.settings.part_words, guidance.taught), limits.present


def _seed_weights(texts: Texts, seeds: Seeds, support: Array) -> Array:
    """(seeds, topics): a seed weighs more the rarer it is, and the better the other seeds bear it out."""
    idf = Frequency(texts.weights.sum(), texts.hits.sign().T @ texts.weights).idf(1)
    return dense(scale_rows(seeds.weights, idf * support))


def _answers(documents: SampledDocuments, guidance: Guidance) -> tuple[Array, Array]:
    """Two of (documents, topics): whether a document has the class, and whether that is known."""
    answers = documents.labels
    known = np.logical_and(answers.any(axis=0), documents.checked[:, None])
    if guidance.recalled is not None:
        recall = guidance.taught_before & (guidance.labelled == 0)
        answers = np.where(recall, guidance.recalled(documents.counts), answers)
        known = known | (recall & answers.any(axis=0))
    return answers, known


def _entries(topic: int, seeds: Seeds, hits: Array, sought: bool) -> dict[str, Any]:
    """Each entry's hits, and those entries of which no text has anything. The name of a class is not `sought`."""
    own = [(seed, int(count)) for seed, count in zip(seeds.each, hits, strict=True) if seed.topic == topic and sought]
    found = {seed.entry for seed, count in own if count}
    typed = [(seed, count) for seed, count in own if seed.source is None]
    return {
        "hits": {seed.entry: count for seed, count in typed if seed.kind in ("word", "name")},
        "excluded": {seed.entry: count for seed, count in own if seed.kind == "exclusion"},
        "not_found": list({seed.entry: 0 for seed, _ in own if seed.entry not in found and seed.kind != "exclusion"}),
    }


def _translations(topic: int, seeds: Seeds, vocabulary: Vocabulary) -> dict[str, list[str]]:
    """For each entry, the nearest word in each language that an encoder took it for."""
    found: dict[str, list[str]] = {}
    for seed in seeds.each:
        if seed.topic == topic and seed.source is not None and seed.kind in ("word", "name"):
            found.setdefault(seed.entry, []).extend(vocabulary.readable([seed.slots[0][0]]))
    return found


def _learned(topic: int, guide: Guide, vocabulary: Vocabulary) -> list[str]:
    """The words with the most weight in a sentence, besides the user's own."""
    terms = guide.of_sentences.features.terms
    given = [term for seed in guide.seeds.each if seed.topic == topic for slot in seed.slots for term in slot]
    weights = guide.of_sentences.linear.weights[: len(terms), topic]
    weights = weights * ~np.isin(terms, given) * ~vocabulary.general_terms()[terms]
    best = np.argsort(-weights, kind="stable")[:_LEARNED_WORDS]
    # A name is a term in each language.
    return list(dict.fromkeys(vocabulary.readable(terms[best[weights[best] > 0]])))
