"""What a run tells about itself: the facts of run.json, and the warnings."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from typing import Any

from segspark.pipeline.model import FittedModel
from segspark.pipeline.segments import SegmentsPart
from segspark.pipeline.sizes import TopicSizes
from segspark.pipeline.space import shares_its_space
from segspark.pipeline.terms import TermsPart

# A topic is a giant with this share of the text, and this many times an even share.
_GIANT_SHARE = 0.5
_GIANT_FACTOR = 1.7
# Drift draws a warning when unknown words rise by this share of all words, or scores fall to this ratio.
_UNKNOWN_RISE = 0.1
_SCORE_RATIO = 0.8


@dataclass(frozen=True)
class Diagnosis:
    facts: dict[str, Any]
    warnings: list[str] = field(default_factory=list)


def of_fit(model: FittedModel, sizes: TopicSizes) -> Diagnosis:
    facts = _facts(model, sizes) | model.topics.facts
    return Diagnosis(facts, [*_of_topics(model, sizes), *_of_coverage(sizes)])


def of_batch(model: FittedModel, sizes: TopicSizes) -> Diagnosis:
    now, fitted = sizes.quality(), model.quality
    ratio = round(now.mean_score / fitted.mean_score, 4) if fitted.mean_score > 0 else 1.0
    drift = {
        "unknown_words": now.unknown_words,
        "unknown_words_in_fit": fitted.unknown_words,
        "mean_score": now.mean_score,
        "mean_score_in_fit": fitted.mean_score,
        "score_ratio": ratio,
    }
    warnings = []
    if sizes.counts.get("segments") and (
        now.unknown_words - fitted.unknown_words > _UNKNOWN_RISE or ratio < _SCORE_RATIO
    ):
        warnings.append(
            f"these documents have drifted from the model's: {now.unknown_words:.0%} of their words are unknown, "
            f"and their passages score {ratio:.2f} times as well; refit with cluster --previous"
        )
    return Diagnosis(_facts(model, sizes) | {"drift": drift}, [*warnings, *_of_coverage(sizes)])


def of_cutting(terms: TermsPart, cutting: SegmentsPart) -> dict[str, Any]:
    return {"language": terms.language, "cut_by_shared_topics": cutting.kind == "shared-topics"} | cutting.facts


def _facts(model: FittedModel, sizes: TopicSizes) -> dict[str, Any]:
    return of_cutting(model.terms, model.segments) | {
        "counts": sizes.counts | {"topics": len(model.topics), "terms": len(model.terms.vocabulary)},
        "fit": asdict(sizes.quality()),
    }


def _of_topics(model: FittedModel, sizes: TopicSizes) -> Iterator[str]:
    k, found, shares = model.settings.given_k, len(model.topics), sizes.shares()
    if k and found < k:
        yield f"asked for {k} topics, but the segment-sets differ enough for only {found}; lower -k"
    if shares.max() > max(_GIANT_SHARE, _GIANT_FACTOR / found):
        giant = model.topics.topics[shares.argmax()]
        yield (
            f"one giant topic, {giant.id} ({giant.title}), holds {shares.max():.0%} of the text; "
            "raise -k, or add its commonest words to --stop-words"
        )
    if unused := [topic.id for topic, passages in zip(model.topics, sizes.passages, strict=True) if passages == 0]:
        yield f"no passage is nearest to {len(unused)} of the topics, such as {unused[0]}; lower -k"
    if model.settings.weighting != "spread" and shares_its_space(model.segments, model.settings):
        yield (
            f"the documents share topics, whose words were used in place of the weights of {model.settings.weighting}; "
            "to use those, add --no-shared-topics"
        )


def _of_coverage(sizes: TopicSizes) -> Iterator[str]:
    if lost := sizes.counts.get("documents_without_topic"):
        yield f"documents with no word that tells topics apart, and so with no topic: {lost:,}"
