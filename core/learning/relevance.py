"""The model of whether a card is a real problem."""

import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from .cases import Case, Label
from .fitting import Classifier, chances, fit
from .precedents import Ranges, ranges_of, within

PRIOR_LABELS = 3  # what the checks' own opinion is worth
C = 3.0  # the inverse of the regression's penalty


def prior(case: Case) -> float:
    """How far a check is believed before any decision."""
    return 0.5 if case.severity == "low" else 0.9


@dataclass(frozen=True)
class Relevance:
    """Without a classifier it is the checks alone."""

    classifier: Classifier | None = None
    kinds: Sequence[str] = ()  # those that it was trained on
    last_decision: int = 0
    rejected: Mapping[str, Ranges] = field(default_factory=dict)  # by place
    segments: Sequence[str] | None = None  # those of the rejected cards; None in a model that 0.2.0 stored

    def probability(self, case: Case) -> float | None:
        """None for a written rule's card, and for a kind that it has never seen."""
        if self.classifier is None or case.written or case.kind not in self.kinds:
            return None
        chance = chances(self.classifier, case)[True]
        # A regression would carry its doubt far beyond the cards that gave rise to it.
        if not self._had_rejects(case):
            return max(chance, prior(case))
        return chance if within(case.measures, self.rejected.get(case.place, {})) else max(chance, 0.5)

    def _had_rejects(self, case: Case) -> bool:
        """In this dataset and segment, of this kind. Rejects elsewhere cast no doubt on a card."""
        if case.segment and self.segments is not None and case.segment not in self.segments:
            return False
        return any(json.loads(place)[:2] == [case.kind, case.dataset] for place in self.rejected)


def train_relevance(labels: Sequence[Label]) -> Relevance:
    learned = [label for label in labels if not label.case.written]
    if not learned:
        return Relevance()
    share = PRIOR_LABELS / len(learned)
    answers = [
        {True: label.real + share * prior(label.case), False: (not label.real) + share * (1 - prior(label.case))}
        for label in learned
    ]
    cases = [label.case for label in learned]
    rejected = defaultdict(list)
    for label in learned:
        if not label.real:
            rejected[label.case.place].append(label.case.measures)
    ranges = {place: ranges_of(alike) for place, alike in rejected.items()}
    kinds, segments = {case.kind for case in cases}, {label.case.segment for label in learned if not label.real}
    return Relevance(fit(cases, answers, C), sorted(kinds), labels[-1].decision, ranges, sorted(segments))
