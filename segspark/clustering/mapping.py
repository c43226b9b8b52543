"""The three ways from topics back to documents: by graded shares, by any segment-set, or by whole documents."""

import math
from dataclasses import dataclass

from segspark.clustering import rules
from segspark.settings.method import Clustering

# A set of one stray segment does no harm where sets weigh by length. Where each counts as one, they should be alike.
_UNEVEN_SETS = 0.02
_EVEN_SETS = 0.3
# In a long document, a subject may fill pages and still have a small share.
_MIN_SHARE = 0.1
_MIN_WORDS = 500


@dataclass(frozen=True)
class TopicMapping:
    """`rule` shares a vector among the topics, which are `refined` by it unless they stay as they were bisected.

    With `by_set`, a passage has the topic of its segment-set, and each set counts as one in the fit. A document
    belongs to each topic that has `min_share` of it, or `min_ratio` times its largest share, or `min_words`.
    Unless a topic is `forced` on it, text that is on none of the subjects gets none.
    """

    rule: rules.Rule
    refined: bool
    by_set: bool
    min_share: float
    min_ratio: float
    forced: bool
    min_words: float = math.inf

    @classmethod
    def of(cls, settings: Clustering) -> "TopicMapping":
        forced, refined = settings.force_topic, settings.refine
        if settings.whole_documents:
            rule = rule_of_sets(settings)
            return cls(rule, True, by_set=False, min_share=1, min_ratio=rules.MEMBER_RATIO, forced=forced)
        if settings.mapping == "any":
            return cls(rules.nearest, refined, by_set=True, min_share=0, min_ratio=0, forced=forced)
        if settings.min_share is None:
            return cls(rules.graded, refined, False, _MIN_SHARE, min_ratio=1, forced=forced, min_words=_MIN_WORDS)
        return cls(rules.graded, refined, False, settings.min_share, min_ratio=1, forced=forced)

    @property
    def evenness(self) -> float:
        return _EVEN_SETS if self.by_set else _UNEVEN_SETS


def rule_of_sets(settings: Clustering) -> rules.Rule:
    return rules.rule_of(settings.algorithm, settings.tolerance, settings.fuzzifier)
