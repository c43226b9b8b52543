"""Made-up collections whose topics are known."""

from itertools import product

import numpy as np

_SYLLABLES = [c + v for c, v in product("bdfgklmnprtvz", "aou")]
_GLUE = ["the", "of", "and", "in", "with", "that"]
TOPIC_WORDS = 60
COMMON_WORDS = 1500


def word(number):
    """A word that no stemmer changes and no stop list holds."""
    digits = [number // len(_SYLLABLES) ** place % len(_SYLLABLES) for place in range(3)]
    return "".join(_SYLLABLES[digit] for digit in digits) + "k"


def topic_words(topic):
    return [word(COMMON_WORDS + topic * TOPIC_WORDS + i) for i in range(TOPIC_WORDS)]


def _zipf(size):
    weights = 1 / (np.arange(size) + 5)
    return weights / weights.sum()


def paragraph(random, topic, sentences=4, noise=0.4):
    size = sentences * 10
    own = COMMON_WORDS + topic * TOPIC_WORDS + random.choice(TOPIC_WORDS, size, p=_zipf(TOPIC_WORDS))
    ids = np.where(random.random(size) < noise, random.choice(COMMON_WORDS, size, p=_zipf(COMMON_WORDS)), own)
    runs = (" ".join(map(word, run)) for run in ids.reshape(sentences, 10))
    return " ".join(f"{_GLUE[random.integers(len(_GLUE))].title()} {run} of the kind." for run in runs)


def collection(documents=60, topics=4, seed=0, each=2, paragraphs=3, noise=0.4, weights=None, joiner="\n\n", first=0):
    """Records with an id, a text, `labels`, and the topic of each paragraph in `parts`."""
    random, records = np.random.default_rng(seed), []
    chances = None if weights is None else np.divide(weights, np.sum(weights))
    for number in range(documents):
        labels = sorted((first + random.choice(topics, each, replace=False, p=chances)).tolist())
        parts = [label for label in random.permutation(labels).tolist() for _ in range(paragraphs)]
        text = joiner.join(paragraph(random, topic, noise=noise) for topic in parts)
        records.append({"id": f"s{seed}-{number:05}", "text": text, "labels": labels, "parts": parts})
    return records
