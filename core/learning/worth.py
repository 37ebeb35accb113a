"""The model of whether a card is a real problem."""

from collections.abc import Sequence
from dataclasses import dataclass

from .cases import Case, Label
from .fitting import Classifier, chances, fit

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

    def probabilities(self, cases: Sequence[Case]) -> list[float | None]:
        """None for a written rule's card, and for a kind that it has never seen."""
        known = [not case.written and case.kind in self.kinds for case in cases]
        found = iter(chances(self.classifier, [case for case, one in zip(cases, known, strict=True) if one]))
        return [next(found)[True] if one else None for one in known]

    def influences(self, cases: Sequence[Case]) -> list[tuple[str, float]]:
        """The inputs that move its answers most: each one's weight times its spread. Positive means real."""
        from sklearn.preprocessing import StandardScaler

        if self.classifier is None:
            return []
        vectorizer, regression = (step for _, step in self.classifier.steps)
        inputs = vectorizer.transform([case.inputs for case in cases])
        pulls = regression.coef_[0] * StandardScaler(with_mean=False).fit(inputs).var_ ** 0.5
        ranked = sorted(zip(vectorizer.feature_names_, pulls.tolist(), strict=True), key=lambda pair: -abs(pair[1]))
        return [(name, round(pull, 4)) for name, pull in ranked[:MOST_INFLUENCES]]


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
    return Worth(fit(cases, answers, FREEDOM), sorted({case.kind for case in cases}), labels[-1].decision)
