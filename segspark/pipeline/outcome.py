"""What a job hands over: lazy tables, facts and warnings."""

from dataclasses import asdict, dataclass, field
from typing import Any

import pyarrow as pa

from segspark.blocks.documents import Documents
from segspark.blocks.protocol import Blocks
from segspark.blocks.schemas import MEMBERSHIPS, PASSAGES, Tables
from segspark.model import ModelData
from segspark.pipeline.describe import topic_table
from segspark.pipeline.intake import Intake
from segspark.pipeline.summary import Totals

# A topic is a giant with this share of the text, and this many times an even share.
_GIANT_SHARE = 0.5
_GIANT_FACTOR = 1.7


@dataclass(frozen=True)
class Outcome:
    """Each block of `results` has a part of every table in `schemas`, for whole documents."""

    documents: Blocks[Documents]
    results: Blocks[Tables]
    schemas: dict[str, pa.Schema]
    intake: Intake
    facts: dict[str, Any]
    warnings: list[str] = field(default_factory=list)
    model: ModelData | None = None
    topics: pa.Table | None = None


def clustering_outcome(
    documents: Blocks[Documents],
    results: Blocks[Tables],
    intake: Intake,
    model: ModelData,
    totals: Totals,
    examples: list[list[dict]] | None,
    facts: dict[str, Any],
    warnings: list[str],
) -> Outcome:
    counts = totals.facts() | {"topics": len(model.topics), "terms": len(model.cutter.vocabulary)}
    cutter = {"language": model.cutter.language, "cut_by_shared_topics": model.cutter.word_scores is not None}
    facts = cutter | {"counts": counts, "fit": asdict(totals.fit())} | facts
    if lost := counts.get("documents_without_topic"):
        warnings = [*warnings, f"documents with no word that tells topics apart, and so with no topic: {lost:,}"]
    schemas = {"memberships": MEMBERSHIPS, "passages": PASSAGES}
    return Outcome(documents, results, schemas, intake, facts, warnings, model, topic_table(model, totals, examples))


def topic_warnings(model: ModelData, totals: Totals) -> list[str]:
    k, found, shares = model.settings.k, len(model.topics), totals.shares()
    warnings = []
    if isinstance(k, int) and found < k:
        warnings.append(f"asked for {k} topics, but the segment-sets differ enough for only {found}; lower -k")
    if shares.max() > max(_GIANT_SHARE, _GIANT_FACTOR / found):
        giant = model.topics[shares.argmax()]
        warnings.append(
            f"one giant topic, {giant.id} ({giant.title}), holds {shares.max():.0%} of the text; "
            "raise -k, or add its commonest words to --stop-words"
        )
    if unused := [str(topic.id) for topic, n in zip(model.topics, totals.passages, strict=True) if n == 0]:
        warnings.append(f"no passage is nearest to {len(unused)} of the topics, such as {unused[0]}; lower -k")
    return warnings
