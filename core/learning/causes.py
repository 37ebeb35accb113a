"""The model of a card's cause: a classifier for each kind of card that reviewers have called something else."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from ..model.findings import CAUSES
from .cases import Case, Label
from .fitting import chances, fit

PRIOR_LABELS = 0.5  # what the check's own word is worth
UNSTATED = 1 / 3  # of a label, when the reviewer only let the card's cause stand
C = 1.0  # the inverse of the regression's penalty
SURE = 0.55  # of another cause, before the check's own is replaced


@dataclass(frozen=True)
class Causes:
    """With no kinds it is the checks alone."""

    # For each kind: how often each cause was the true one, and a classifier if the check's was not always.
    kinds: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    last_decision: int = 0

    def name(self, case: Case) -> tuple[str, float | None]:
        """The cause, and how sure it is. A kind that it has never seen keeps its check's."""
        if (known := self.kinds.get(case.kind)) is None:
            return case.cause, None
        counts = known["counts"]
        if known["classifier"] is None:
            return case.cause, (counts[case.cause] + 1) / (counts[case.cause] + 2)
        chance = chances(known["classifier"], case)
        best = max(chance, key=chance.__getitem__)
        # A new word is a way of speaking. One of Winnow's own may only mean that the check slipped once.
        attested = counts.get(best, 0) >= (2 if best in CAUSES else 1)
        cause = best if attested and chance[best] >= SURE else case.cause
        return cause, chance[cause]


def train_causes(labels: Sequence[Label]) -> Causes:
    by_kind: dict[str, list[Label]] = defaultdict(list)
    for label in labels:
        if label.cause:
            by_kind[label.case.kind].append(label)
    return Causes({kind: _learned(alike) for kind, alike in by_kind.items()}, labels[-1].decision if labels else 0)


def _learned(labels: Sequence[Label]) -> dict[str, Any]:
    own, counts = labels[0].case.cause, dict(Counter(label.cause for label in labels))
    if counts.keys() == {own}:
        return {"counts": counts, "classifier": None}
    answers = []
    for label in labels:
        answer: dict[str | None, float] = defaultdict(float, {own: PRIOR_LABELS / len(labels)})
        answer[label.cause] += 1 if label.stated else UNSTATED
        answers.append(answer)
    return {"counts": counts, "classifier": fit([label.case for label in labels], answers, C)}
