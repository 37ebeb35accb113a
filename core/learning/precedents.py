"""When an alert may be lowered. A low probability is not enough: reviewers must have rejected its like."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from .cases import Case, Label

UNLIKELY = 1 / 3
FEWEST_REJECTED = 2
MOST_PRECEDENTS = 200  # the latest of each place
LEEWAY, SLACK = 0.2, 0.1  # beyond the rejected cards' range: a share of a measure's size, and an amount


class Precedents:
    """Decided cards, by kind, dataset and columns. They are read afresh for each scan, so an undo counts at once."""

    def __init__(self, labels: Iterable[Label] = ()) -> None:
        self._by_place: dict[tuple, list[tuple[bool, dict[str, float]]]] = defaultdict(list)
        for label in labels:
            self.add(label)

    def add(self, label: Label) -> None:
        earlier = self._by_place[label.case.place]
        earlier.append((label.real, label.case.measures))
        del earlier[:-MOST_PRECEDENTS]

    def lowers(self, case: Case, probability: float | None) -> bool:
        if probability is None or probability >= UNLIKELY or case.severity != "high" or case.stops_batch:
            return False
        measures, earlier = case.measures, self._by_place[case.place]
        rejected = [other for real, other in earlier if not real]
        if len(rejected) < FEWEST_REJECTED or not _within(measures, rejected):
            return False
        # A tie goes to the real problem.
        return not min(earlier, key=lambda one: (_distance(measures, one[1]), not one[0]))[0]


def _within(measures: Mapping[str, float], rejected: Sequence[Mapping[str, float]]) -> bool:
    """Rejecting dips of a fifth says nothing of a dip of two thirds."""
    for name in set(rejected[0]).intersection(*rejected):
        low, high = min(one[name] for one in rejected), max(one[name] for one in rejected)
        margin = LEEWAY * max(abs(low), abs(high)) + SLACK
        if not low - margin <= measures.get(name, 0) <= high + margin:
            return False
    return True


def _distance(one: Mapping[str, float], other: Mapping[str, float]) -> float:
    return math.hypot(*(one.get(name, 0) - other.get(name, 0) for name in sorted({*one, *other})))
