"""The jobs, written once for every engine.

    documents ─► terms ─► segments ─► segment-sets ─► space ─► topics ─► passages, memberships

`cluster` fits the model's four parts, `assign` applies them, and `segment` fits and applies the first two. `edit`
applies them with a user's corrections.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

import pyarrow as pa

from segspark import diagnosis
from segspark.blocks.documents import Documents
from segspark.blocks.intake import RecordCounts
from segspark.blocks.protocol import Blocks, add_each
from segspark.blocks.schemas import MEMBERSHIPS, PASSAGES, SEGMENTS, Tables
from segspark.clustering.points import coalesce
from segspark.clustering.sets import SegmentSets, group
from segspark.diagnosis import Diagnosis
from segspark.model import FittedModel
from segspark.segmentation.chapters import chapters
from segspark.segmentation.segments import Segments, SegmentsPart
from segspark.settings.method import Clustering, Segmenting
from segspark.space.vectors import CorpusFrequencies, SpacePart
from segspark.text.parse import parse
from segspark.text.terms import Corpus, TermsPart
from segspark.topics.centroids import TopicsPart
from segspark.topics.corrections import Corrections
from segspark.topics.describe import describe, topic_table
from segspark.topics.guided.fit import guidance_of, guided_topics
from segspark.topics.sizes import TopicSizes
from segspark.topics.twins import join, join_edited


@dataclass(frozen=True)
class JobOutput:
    """What a job hands over. Each block of `results` has a part of every table in `schemas`, for whole documents."""

    documents: Blocks[Documents]
    records: RecordCounts
    results: Blocks[Tables]
    schemas: dict[str, pa.Schema]
    diagnosis: Diagnosis
    model: FittedModel | None = None
    topics: pa.Table | None = None


_TOPIC_TABLES = {"memberships": MEMBERSHIPS, "shares": MEMBERSHIPS, "passages": PASSAGES}


def cluster(
    documents: Blocks[Documents],
    settings: Clustering,
    *,
    previous: FittedModel | None = None,
    lsa_corpus: Blocks[Documents] | None = None,
    strict: bool = False,
    max_rejected: float = 1,
) -> JobOutput:
    stage = documents.engine.stage
    with stage("reading the documents"):
        corpus = Corpus.read(documents.keep(), settings).with_distinct_ids(settings, strict)
        corpus.records.check(max_rejected)
        guidance = guidance_of(corpus, settings, previous)

    with stage("cutting segments"), _releasing(corpus.cache):
        k = settings.given_k or (len(previous.topics) if previous else None)
        terms, cutting, segments = cut(corpus, settings, lsa_corpus, k)
        terms.check()
        frequencies = CorpusFrequencies.of(segments.keep(), settings)

    with stage("grouping segment-sets"):
        sets = segments.map_with(group, frequencies.segment_idf(), settings).keep()
        space = SpacePart.fit(sets, frequencies, terms, cutting, settings, k, previous.space if previous else None)

    with stage("finding topics"), _releasing(segments):
        fitting = previous.before_edits(settings) if previous else settings
        if guidance is not None:
            topics = guided_topics(sets, guidance, frequencies, terms, space, fitting, previous)
        else:
            earlier = previous.topics_in(terms, space) if previous else None
            with _releasing(points := sets.map_with(space.points, settings).pipe(coalesce).keep()):
                topics = TopicsPart.fit(points, fitting, earlier, earlier.next_id if earlier else 0)

    with stage("joining topics to documents"), _releasing(sets):
        model = FittedModel(settings, terms, cutting, space, topics, origin=previous.family if previous else None)
        model, results, contents = join(model, sets)
        if previous and previous.edits:
            model, results, contents = join_edited(replace(model, edits=previous.edits_in(terms, space)), sets)
        model, examples = describe(model, contents, corpus.documents)

    found = diagnosis.of_fit(model, contents.sizes, corpus.documents, previous)
    table = topic_table(model.shown, contents.sizes, examples)
    return JobOutput(corpus.documents, corpus.records, results, _TOPIC_TABLES, found, model, table)


def edit(documents: Blocks[Documents], model: FittedModel, corrections: Corrections) -> JobOutput:
    """The fit of these documents, as it would be with the corrected model."""
    with documents.engine.stage("editing topics"):
        sets = documents.map_with(_grouped, model).keep_and_add()
        (records := sets.total or RecordCounts()).check(max_rejected=1)
        with _releasing(sets.cache):
            model, results, contents = join_edited(corrections.applied(model, sets.blocks), sets.blocks)
            model, examples = describe(model, contents, documents, afresh=False)
    found = diagnosis.of_fit(model, contents.sizes, documents, None)
    table = topic_table(model.shown, contents.sizes, examples)
    return JobOutput(documents, records, results, _TOPIC_TABLES, found, model, table)


def assign(documents: Blocks[Documents], model: FittedModel, *, max_rejected: float = 1) -> JobOutput:
    with documents.engine.stage("assigning topics"):
        results = documents.keep().map_with(_assigned, model).keep_and_add(add_each)
    records, sizes = results.total or (RecordCounts(), TopicSizes.empty(len(model.shown)))
    records.check(max_rejected, need_documents=False)
    found, table = diagnosis.of_batch(model, sizes), topic_table(model.shown, sizes, None)
    return JobOutput(documents, records, results.blocks, _TOPIC_TABLES, found, model, table)


def segment(
    documents: Blocks[Documents],
    settings: Segmenting,
    *,
    lsa_corpus: Blocks[Documents] | None = None,
    max_rejected: float = 1,
) -> JobOutput:
    stage = documents.engine.stage
    with stage("reading the documents"):
        corpus = Corpus.read(documents.keep(), settings, paired=True)
        corpus.records.check(max_rejected)

    with stage("cutting segments"), _releasing(corpus.cache):
        terms, cutting, _ = cut(corpus, settings, lsa_corpus)
        results = corpus.with_documents().map_with(chapters, terms, cutting, settings).keep_and_add()

    found = diagnosis.of_chapters(terms, cutting, settings, results.total)
    return JobOutput(documents, corpus.records, results.blocks, {"segments": SEGMENTS}, found)


def fit_segmenter(
    documents: Blocks[Documents], settings: Segmenting, lsa_corpus: Blocks[Documents] | None = None
) -> Callable[[Documents], pa.Table] | None:
    """A function from any block to the doc_id, start and end of its segments, or None if there are no documents."""
    corpus = Corpus.read(documents, settings)
    if not corpus.records.documents:
        return None
    terms, cutting, _ = cut(corpus, settings, lsa_corpus)
    return lambda block: cutting.apply(terms.apply(parse(block, settings, terms.version)), settings).spans()


def cut(
    corpus: Corpus,
    settings: Segmenting,
    lsa_corpus: Blocks[Documents] | None = None,
    k: int | None = None,
) -> tuple[TermsPart, SegmentsPart, Blocks[Segments]]:
    """The one way from text to counts: the first two parts, fitted and applied."""
    terms = TermsPart.fit(corpus, settings)
    cutting = SegmentsPart.fit(corpus, terms, settings, lsa_corpus, k)
    return terms, cutting, corpus.parsed.map_with(terms.apply).map_with(cutting.apply, settings)


def _grouped(documents: Documents, model: FittedModel) -> tuple[SegmentSets, RecordCounts]:
    return model.sets_of(documents), RecordCounts.of(documents)


def _assigned(documents: Documents, model: FittedModel) -> tuple[Tables, tuple[RecordCounts, TopicSizes]]:
    members = model.apply(documents)
    return members.tables(model.shown), (RecordCounts.of(documents), TopicSizes.of(members))


@contextmanager
def _releasing(*caches: Blocks[Any]) -> Iterator[None]:
    """For the last stage that needs these caches."""
    yield
    for blocks in caches:
        blocks.release()
