"""The `cluster` job: documents, segments, segment-sets, vectors, topics, and back to the documents."""

from operator import itemgetter

from segspark.blocks.documents import Documents
from segspark.blocks.protocol import Blocks
from segspark.blocks.schemas import Tables
from segspark.blocks.segments import SegmentSets
from segspark.kmeans.points import coalesce
from segspark.model import ModelData
from segspark.pipeline.cut import cut, with_lsa
from segspark.pipeline.describe import describe
from segspark.pipeline.group import group, points
from segspark.pipeline.join import join, tables
from segspark.pipeline.outcome import Outcome, clustering_outcome, topic_warnings
from segspark.pipeline.previous import continue_topics
from segspark.pipeline.recut import shared_space, with_shared_topics
from segspark.pipeline.summary import Summary
from segspark.pipeline.survey import learn_cutter, survey
from segspark.pipeline.topics import find_topics
from segspark.pipeline.weigh import count_terms, learn_space
from segspark.settings.clustering import Clustering


def cluster_documents(
    documents: Blocks[Documents],
    settings: Clustering,
    previous: ModelData | None = None,
    strict: bool = False,
    max_rejected: float = 1,
) -> Outcome:
    engine = documents.engine

    with engine.stage("reading the documents"):
        read = survey(documents.keep(), settings, strict)
        read.intake.check(max_rejected)
        documents, parsed = read.documents, read.parsed.map(itemgetter(0))

    with engine.stage("cutting segments"):
        cutter = with_lsa(learn_cutter(read, settings), documents)
        if settings.segmenter == "auto" and settings.shared_topics and read.lacks_paragraphs:
            cutter = with_shared_topics(cutter, parsed)
        segments = parsed.map_with(cut, cutter).keep()
        counted = count_terms(segments)
        read.parsed.release()

    with engine.stage("grouping segment-sets"):
        segment_weights = counted.segment_weights()
        sets = segments.map_with(group, settings, segment_weights).keep()
        space = shared_space(cutter) or learn_space(sets, counted, settings)

    with engine.stage("finding topics"):
        vectors = sets.map_with(points, settings, space).pipe(coalesce).keep()
        if previous is None:
            found = find_topics(vectors, settings)
        else:
            found = continue_topics(vectors, settings, previous, cutter.vocabulary, space)
        segments.release()
        vectors.release()

    with engine.stage("joining topics to documents"):
        model = ModelData(cutter, segment_weights, space, found.tree, found.topics, found.next_id)
        joined = sets.map_with(_join, model).keep()
        summary = joined.map(itemgetter(1)).total()
        sets.release()
        model, examples = describe(model, summary, documents)

    results = joined.map(itemgetter(0))
    warnings = topic_warnings(model, summary.totals)
    return clustering_outcome(documents, results, read.intake, model, summary.totals, examples, found.facts, warnings)


def _join(sets: SegmentSets, model: ModelData) -> tuple[Tables, Summary]:
    joined = join(sets, model)
    return tables(joined, model), Summary.of(joined)
