"""The model of whether a card is a real problem."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from .cases import Case, Label
from .fitting import Classifier, chances, fit
from .precedents import Ranges, ranges_of, within

PRIOR_LABELS = 3  # what the signatures' own opinion is worth
FREEDOM = 3.0
MOST_INFLUENCES = 8


def prior(case: Case) -> float:
    """How far a signature is believed before any decision."""
    return 0.5 if case.severity == "low" else 0.9


@dataclass(frozen=True)
class Worth:
    """Without a classifier it is the signatures alone."""

    classifier: Classifier | None = None
    kinds: Sequence[str] = ()  # those that it was trained on
    last_decision: int = 0
    rejected: Mapping[str, Ranges] = field(default_factory=dict)  # by place

    def probabilities(self, cases: Sequence[Case]) -> list[float | None]:
        """None for a written rule's card, and for a kind that it has never seen."""
        known = [not case.written and case.kind in self.kinds for case in cases]
        found = iter(chances(self.classifier, [case for case, one in zip(cases, known, strict=True) if one]))
        return [self._bounded(case, next(found)[True]) if one else None for case, one in zip(cases, known, strict=True)]

    def _bounded(self, case: Case, probability: float) -> float:
        """A regression would carry its doubt far beyond the cards that gave rise to it."""
        return probability if within(case.measures, self.rejected.get(case.place, {})) else max(probability, 0.5)

    def influences(self, cases: Sequence[Case]) -> list[tuple[str, float]]:
        """The inputs that move its answers most: each one's weight times its spread. Positive means real."""
        from sklearn.preprocessing import StandardScaler

        if self.classifier is None:
            return []
        vectorizer, regression = (step for _, step in self.classifier.steps)
        inputs = vectorizer.transform([case.inputs for case in cases])
        pulls = regression.coef_[0] * StandardScaler(with_mean=False).fit(inputs).var_ ** 0.5
        # Inputs that always go together have one pull, and the fullest name stands for them.
        named = sorted(zip(vectorizer.feature_names_, pulls.tolist(), strict=True), key=lambda pair: len(pair[0]))
        names = {round(pull, 6): name for name, pull in named}
        return [(names[pull], pull) for pull in sorted(names, key=abs, reverse=True)[:MOST_INFLUENCES]]


def train_worth(labels: Sequence[Label]) -> Worth:
    learned = [label for label in labels if not label.case.written]
    if not learned:
        return Worth()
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
    return Worth(fit(cases, answers, FREEDOM), sorted({case.kind for case in cases}), labels[-1].decision, ranges)
