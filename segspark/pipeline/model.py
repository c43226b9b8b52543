"""The fitted model: its settings and its four parts. Every table is a function of one document and this."""

import hashlib
from collections.abc import Iterable
from dataclasses import asdict, dataclass, replace
from functools import cached_property, reduce
from operator import or_
from typing import Any

from segspark.blocks.documents import Documents
from segspark.pipeline.mapping import TopicMapping
from segspark.pipeline.members import Members
from segspark.pipeline.parse import parse
from segspark.pipeline.refit import translated
from segspark.pipeline.segments import SegmentsPart
from segspark.pipeline.sets import SegmentSets, group
from segspark.pipeline.space import SpacePart
from segspark.pipeline.stored import StoredForm
from segspark.pipeline.terms import TermsPart
from segspark.pipeline.topics import Topic, TopicsPart
from segspark.settings.groups import Clustering

PARTS: dict[str, Any] = {"terms": TermsPart, "segments": SegmentsPart, "space": SpacePart, "topics": TopicsPart}


@dataclass(frozen=True)
class FitQuality:
    """How well a model suits some documents: its passages' mean score, and the share of words that it lacks."""

    mean_score: float = 0
    unknown_words: float = 0


@dataclass(frozen=True)
class FittedModel:
    settings: Clustering
    terms: TermsPart
    segments: SegmentsPart
    space: SpacePart
    topics: TopicsPart
    quality: FitQuality = FitQuality()
    # The checksum of the first fit, in a model that was made from another and keeps its topics' ids.
    origin: str | None = None

    @cached_property
    def checksum(self) -> str:
        """Of the centroids, so naming a topic or saving the model does not change it."""
        sums = self.topics.stored().arrays["centroids.sums"].flatten().to_numpy()
        return hashlib.sha256(sums.astype("<f4").tobytes()).hexdigest()[:16]

    @property
    def family(self) -> str:
        """In all models of a family, an id means the same topic."""
        return self.origin or self.checksum

    def apply(self, documents: Documents) -> Members:
        counts = self.terms.apply(parse(documents, self.settings, self.terms.version))
        segments = self.segments.apply(counts, self.settings)
        return self.members_of(group(segments, self.space.segment_idf, self.settings))

    def members_of(self, sets: SegmentSets) -> Members:
        passages, mapping = self.space.apply(sets), TopicMapping.of(self.settings)
        return Members.of(passages, self.topics.apply(passages, mapping, self.space), mapping)

    def with_topics(self, topics: Iterable[Topic]) -> "FittedModel":
        """With other labels or names for the same topics."""
        return replace(self, topics=replace(self.topics, topics=tuple(topics)))

    def topics_in(self, terms: TermsPart, space: SpacePart) -> TopicsPart:
        """This model's topics, moved to the space of a new fit."""
        moved = translated(self.topics.sums.centroids(), (self.terms, self.space), (terms, space))
        return replace(self.topics, sums=replace(self.topics.sums, vectors=moved))

    def stored(self) -> StoredForm:
        parts = {name: getattr(self, name) for name in PARTS}
        facts = {
            "parts": {name: {"kind": part.kind, "version": part.version} for name, part in parts.items()},
            "settings": asdict(self.settings),
            "fit": asdict(self.quality),
        } | ({"origin": self.origin} if self.origin else {})
        return reduce(or_, (part.stored() for part in parts.values()), StoredForm(facts, {}))

    @classmethod
    def restored(cls, form: StoredForm, settings: Clustering) -> "FittedModel":
        version = {name: form.facts["parts"][name]["version"] for name in PARTS}
        space = SpacePart.restored(form, version["space"], settings)
        return cls(
            settings,
            TermsPart.restored(form, version["terms"]),
            SegmentsPart.restored(form, version["segments"]),
            space,
            TopicsPart.restored(form, version["topics"], space),
            FitQuality(**form.facts["fit"]),
            form.facts.get("origin"),
        )
