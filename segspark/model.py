"""The fitted model: its settings and its four parts. Every table is a function of one document and this."""

import hashlib
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property, reduce
from operator import or_
from typing import Any

from segspark.blocks.documents import Documents
from segspark.blocks.matrices import Matrix, unit
from segspark.blocks.schemas import Tables
from segspark.blocks.stored import StoredForm
from segspark.clustering.mapping import TopicMapping
from segspark.clustering.sets import SegmentSets, group
from segspark.clustering.warm_start import translated
from segspark.errors import SettingsError
from segspark.segmentation.segments import SegmentsPart
from segspark.settings.method import Clustering
from segspark.space.vectors import Passages, SpacePart
from segspark.text.parse import parse
from segspark.text.terms import TermsPart
from segspark.topics.centroids import Scores, Topic, TopicsPart
from segspark.topics.edits import Edits
from segspark.topics.memberships import Members

PARTS: dict[str, Any] = {"terms": TermsPart, "segments": SegmentsPart, "space": SpacePart, "topics": TopicsPart}
# A model has this only once a user has corrected it.
OPTIONAL_PARTS: dict[str, Any] = {"edits": Edits}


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
    edits: Edits = field(default_factory=Edits)

    @cached_property
    def checksum(self) -> str:
        """Of the centroids and the edits, so naming a topic or saving the model does not change it."""
        sums = self.topics.stored().arrays["centroids.sums"].flatten().to_numpy()
        steps = "".join(f"{step.sources}{[topic.id for topic in step.results]}" for step in self.edits.steps)
        return hashlib.sha256(sums.astype("<f4").tobytes() + steps.encode()).hexdigest()[:16]

    @property
    def family(self) -> str:
        """In all models of a family, an id means the same topic."""
        return self.origin or self.checksum

    @cached_property
    def shown(self) -> tuple[Topic, ...]:
        """The topics that the tables have: the fitted ones, as edited."""
        return self.edits.shown(self.topics.topics)

    def topic(self, wanted: Any) -> Topic:
        if found := [topic for topic in self.shown if topic.id == wanted]:
            return found[0]
        raise SettingsError(no_such_topic(wanted, [topic.id for topic in self.shown], self.former))

    @property
    def former(self) -> list[dict[str, Any]]:
        return self.edits.former(self.topics.topics)

    def apply(self, documents: Documents) -> Members:
        return self.members_of(self.sets_of(documents))

    def tables_of(self, documents: Documents) -> Tables:
        """The rows of `memberships`, `shares` and `passages` for one block."""
        return self.apply(documents).tables(self.shown)

    def sets_of(self, documents: Documents) -> SegmentSets:
        counts = self.terms.apply(parse(documents, self.settings, self.terms.version))
        return group(self.segments.apply(counts, self.settings), self.space.segment_idf, self.settings)

    def scores_of(self, passages: Passages) -> Scores:
        scores = self.topics.apply(passages, TopicMapping.of(self.settings), self.space)
        return self.edits.apply(scores, passages.vectors, self.topics)

    def members_of(self, sets: SegmentSets) -> Members:
        passages = self.space.apply(sets)
        return Members.of(passages, self.scores_of(passages), TopicMapping.of(self.settings))

    def with_topics(self, topics: Iterable[Topic]) -> "FittedModel":
        """With other labels or names for some of the shown topics."""
        edits, rest = self.edits.with_topics({topic.id: topic for topic in topics})
        fitted = tuple(rest.get(topic.id, topic) for topic in self.topics)
        return replace(self, topics=replace(self.topics, topics=fitted), edits=edits)

    def named(self, names: Mapping[int, str | None]) -> "FittedModel":
        """None or "" brings a topic's own label back."""
        for topic, name in names.items():
            if not isinstance(name, str | None):
                raise SettingsError(f"the name of topic {topic} cannot be {name!r}; give text")
        return self.with_topics([replace(self.topic(topic), name=name or None) for topic, name in names.items()])

    def before_edits(self, settings: Clustering) -> Clustering:
        """The settings of a refit, whose k counts the shown topics, with the k of the centroids behind those."""
        if settings.given_k is None:
            return settings
        return replace(settings, k=max(settings.given_k + len(self.topics) - len(self.shown), len(settings.sought), 1))

    def edits_in(self, terms: TermsPart, space: SpacePart) -> Edits:
        """This model's edits, moved to the space of a new fit."""
        return self.edits.moved(lambda centroids: unit(self._translated(centroids, terms, space)))

    def _translated(self, centroids: Matrix, terms: TermsPart, space: SpacePart) -> Matrix:
        return translated(centroids, (self.terms, self.space), (terms, space))

    def topics_in(self, terms: TermsPart, space: SpacePart) -> TopicsPart:
        """This model's topics, moved to the space of a new fit."""
        moved = self._translated(self.topics.sums.centroids(), terms, space)
        return replace(self.topics, sums=replace(self.topics.sums, vectors=moved))

    def stored(self) -> StoredForm:
        parts = {name: getattr(self, name) for name in PARTS} | ({"edits": self.edits} if self.edits else {})
        facts = {
            "parts": {name: {"kind": part.kind, "version": part.version} for name, part in parts.items()},
            "settings": asdict(self.settings),
            "fit": asdict(self.quality),
        } | ({"origin": self.origin} if self.origin else {})
        return reduce(or_, (part.stored() for part in parts.values()), StoredForm(facts, {}))

    @classmethod
    def restored(cls, form: StoredForm, settings: Clustering) -> "FittedModel":
        version = {name: part["version"] for name, part in form.facts["parts"].items()}
        space = SpacePart.restored(form, version["space"], settings)
        return cls(
            settings,
            TermsPart.restored(form, version["terms"]),
            SegmentsPart.restored(form, version["segments"]),
            space,
            TopicsPart.restored(form, version["topics"], space),
            FitQuality(**form.facts["fit"]),
            form.facts.get("origin"),
            Edits.restored(form, version["edits"], space) if "edits" in version else Edits(),
        )


def no_such_topic(wanted: Any, ids: Iterable[int], former: Iterable[Mapping[str, Any]]) -> str:
    for topic in former:
        if topic["topic"] == wanted:
            into = f" into {', '.join(map(str, topic['into']))}" if topic["into"] else ""
            return f"topic {wanted} ({topic['label']}) was {topic['fate']}{into}; give a topic that is still there"
    return f"the model has no topic {wanted!r}; its ids are {', '.join(map(str, sorted(ids)))}"
