"""The three ways from topics back to documents: by graded shares, by any segment-set, or by whole documents."""

from dataclasses import dataclass

from segspark.kmeans import rules
from segspark.settings.groups import Clustering

# A set of one stray segment does no harm where sets weigh by length. Where each counts as one, they should be alike.
_UNEVEN_SETS = 0.02
_EVEN_SETS = 0.3


@dataclass(frozen=True)
class TopicMapping:
    """`rule` shares a vector among the topics, which are `refined` by it unless they stay as they were bisected.

    With `by_set`, a passage has the topic of its segment-set, and each set counts as one in the fit. A document
    belongs to each topic that has `min_share` of it, or `min_ratio` times its largest share.
    """

    rule: rules.Rule
    refined: bool
    by_set: bool
    min_share: float
    min_ratio: float

    @classmethod
    def of(cls, settings: Clustering) -> "TopicMapping":
        if settings.whole_documents:
            return cls(rule_of_sets(settings), True, by_set=False, min_share=1, min_ratio=rules.MEMBER_RATIO)
        if settings.mapping == "any":
            return cls(rules.nearest, settings.refine, by_set=True, min_share=0, min_ratio=0)
        return cls(rules.graded, settings.refine, by_set=False, min_share=settings.min_share, min_ratio=1)

    @property
    def evenness(self) -> float:
        return _EVEN_SETS if self.by_set else _UNEVEN_SETS


def rule_of_sets(settings: Clustering) -> rules.Rule:
    return rules.rule_of(settings.algorithm, settings.tolerance, settings.fuzzifier)
