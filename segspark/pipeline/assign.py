"""The `assign` job: the stages of `cluster` without its reductions, as one map."""

from operator import itemgetter

from segspark.blocks.documents import Documents
from segspark.blocks.protocol import Blocks, add_each
from segspark.blocks.schemas import Tables
from segspark.model import Fit, ModelData
from segspark.pipeline.cut import cut
from segspark.pipeline.group import group
from segspark.pipeline.intake import Intake
from segspark.pipeline.join import join, tables
from segspark.pipeline.outcome import Outcome, clustering_outcome
from segspark.pipeline.parse import parse
from segspark.pipeline.summary import Totals

# Drift draws a warning when unknown words rise by this share of all words, or scores fall to this ratio.
_UNKNOWN_RISE = 0.1
_SCORE_RATIO = 0.8


def assign_documents(documents: Blocks[Documents], model: ModelData, max_rejected: float = 1) -> Outcome:
    with documents.engine.stage("assigning topics"):
        assigned = documents.keep().map_with(assign_block, model).keep()
        counted = assigned.map(itemgetter(1, 2)).fold(add_each)
    intake, totals = counted or (Intake(), Totals.empty(len(model.topics)))
    intake.check(max_rejected, need_documents=False)
    drift = _drift(totals.fit(), model.fit)
    warnings = []
    rise = drift["unknown_words"] - drift["unknown_words_in_fit"]
    if intake.documents and (rise > _UNKNOWN_RISE or drift["score_ratio"] < _SCORE_RATIO):
        warnings.append(
            f"these documents have drifted from the model's: {drift['unknown_words']:.0%} of their words are unknown, "
            f"and their passages score {drift['score_ratio']:.2f} times as well; refit with cluster --previous"
        )
    results = assigned.map(itemgetter(0))
    return clustering_outcome(documents, results, intake, model, totals, None, {"drift": drift}, warnings)


def assign_block(documents: Documents, model: ModelData) -> tuple[Tables, Intake, Totals]:
    segments = cut(parse(documents, model.settings), model.cutter)
    joined = join(group(segments, model.settings, model.segment_weights), model)
    return tables(joined, model), Intake.of(documents), Totals.of(joined)


def _drift(now: Fit, trained: Fit) -> dict[str, float]:
    return {
        "unknown_words": now.unknown_words,
        "unknown_words_in_fit": trained.unknown_words,
        "mean_score": now.mean_score,
        "mean_score_in_fit": trained.mean_score,
        "score_ratio": round(now.mean_score / trained.mean_score, 4) if trained.mean_score > 0 else 1.0,
    }
