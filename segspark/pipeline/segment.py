"""The `segment` job, with its account of what was read."""

from segspark.blocks.documents import Documents
from segspark.blocks.protocol import Blocks
from segspark.pipeline.intake import Intake
from segspark.pipeline.outcome import Outcome
from segspark.pipeline.segmenting import SEGMENTS, segment_documents
from segspark.settings.segmenting import Segmenting


def segment_collection(
    documents: Blocks[Documents], settings: Segmenting, lsa_documents: Blocks[Documents] | None, max_rejected: float = 1
) -> Outcome:
    engine = documents.engine
    with engine.stage("reading the documents"):
        intake = documents.keep().map(Intake.of).fold(Intake.__add__) or Intake()
        intake.check(max_rejected)
    segmented, facts = segment_documents(documents, settings, lsa_documents)
    with engine.stage("segmenting"):
        results = segmented.map(lambda block: {"segments": block.segments}).keep()
        facts["counts"] = {"segments": results.map(lambda block: len(block["segments"])).total()}
    return Outcome(documents, results, {"segments": SEGMENTS}, intake, facts)
