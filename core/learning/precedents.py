"""When an alert may be lowered. A low probability is not enough: reviewers must have rejected its like."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from .cases import Case, Label

UNLIKELY = 1 / 3
FEWEST_REJECTED = 2
MOST_PRECEDENTS = 200  # the latest of each place
LEEWAY, SLACK = 0.2, 0.1  # beyond the rejected cards' range: a share of a measure's size, and an amount

Ranges = Mapping[str, tuple[float, float]]


class Precedents:
    """Decided cards, by kind, dataset, columns and segment. Each scan reads them afresh, so an undo counts at once."""

    def __init__(self, labels: Iterable[Label] = ()) -> None:
        self._by_place: dict[tuple[str, str], list[tuple[bool, dict[str, float]]]] = defaultdict(list)
        for label in labels:
            self.add(label)

    def add(self, label: Label) -> None:
        earlier = self._by_place[label.case.place, label.case.segment]
        earlier.append((label.real, label.case.measures))
        del earlier[:-MOST_PRECEDENTS]

    def lowers(self, case: Case, probability: float | None) -> bool:
        if not may_lower(case, probability):
            return False
        measures, earlier = case.measures, self._by_place[case.place, case.segment]
        rejected = [other for real, other in earlier if not real]
        if len(rejected) < FEWEST_REJECTED or not within(measures, ranges_of(rejected)):
            return False
        # A tie goes to the real problem.
        return not min(earlier, key=lambda one: (_distance(measures, one[1]), not one[0]))[0]


def may_lower(case: Case, probability: float | None) -> bool:
    return probability is not None and probability < UNLIKELY and case.severity == "high" and not case.stops_batch


def ranges_of(rejected: Sequence[Mapping[str, float]]) -> Ranges:
    """What some rejected cards vouch for. Rejecting dips of a fifth says nothing of a dip of two thirds."""
    ranges = {}
    for name in set(rejected[0]).intersection(*rejected):
        low, high = min(one[name] for one in rejected), max(one[name] for one in rejected)
        margin = LEEWAY * max(abs(low), abs(high)) + SLACK
        ranges[name] = low - margin, high + margin
    return ranges


def within(measures: Mapping[str, float], ranges: Ranges) -> bool:
    return all(low <= measures.get(name, 0) <= high for name, (low, high) in ranges.items())


def _distance(one: Mapping[str, float], other: Mapping[str, float]) -> float:
    return math.hypot(*(one.get(name, 0) - other.get(name, 0) for name in sorted({*one, *other})))
