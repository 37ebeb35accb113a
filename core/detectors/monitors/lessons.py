"""How reviewers' decisions move the limits of one dataset."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from ...model.batch import Flag, PastBatch
from ...model.cards import REPORTED_MISS
from ...model.metric_keys import BUSINESS, is_within

WIDER, WIDEST = 1.3, 2.0  # for each rejected alert, and at most
TIGHTER, TIGHTEST = 0.85, 0.5  # for a reported miss at least, and at most
MARGIN = 0.85  # of a missed batch's score, so that a slightly smaller fault is caught too
SCATTERED = 3  # rejected values of one view, from which its other values are excused too
_BY_VALUE = ("share:", "segment_level:", BUSINESS)


class Lessons:
    """Factors on the limits. They are keyed by a view, such as `missing:amount`, or by one of its values."""

    def __init__(self, batches: Sequence[PastBatch]) -> None:
        rejects: Counter[str] = Counter()
        values: dict[str, set[str]] = defaultdict(set)
        self._tighter: dict[str, float] = {}
        self._columns: set[str] = set()
        for before, batch in pairwise([None, *batches]):
            for flag in batch.flags if batch else ():
                if batch and flag.rule == REPORTED_MISS:
                    self._tighten(flag, (batch.profile or {}).get("scores", {}))
                elif is_false_alarm(flag) and not (before and any(_same(flag, one) for one in before.flags)):
                    lead, view = flag.metrics[0], _view_of(flag)
                    by_value = lead.startswith(_BY_VALUE) and lead != view
                    rejects[lead if by_value else view] += 1
                    values[view] |= {lead} if by_value else set()
        rejects.update({view: len(keys) + 1 - SCATTERED for view, keys in values.items() if len(keys) >= SCATTERED})
        self.wider = {key: min(WIDEST, WIDER**count) for key, count in rejects.items()}

    def __bool__(self) -> bool:
        return bool(self.wider or self._tighter or self._columns)

    def factor(self, key: str, column: str | None = None) -> float:
        """A miss weighs more than a false alarm."""
        if key in self._tighter:
            return self._tighter[key]
        return self.wider.get(key, 1.0) * (TIGHTER if column in self._columns else 1)

    def _tighten(self, flag: Flag, scores: dict[str, list]) -> None:
        """The view that came nearest to an alert, among the columns that were named, now alerts at that point."""
        named = {key: score for key, (score, column) in scores.items() if not flag.columns or column in flag.columns}
        self._columns.update(flag.columns)
        self._tighter |= {key: TIGHTER for key in flag.metrics if key not in self._tighter}
        if named:
            nearest = max(named, key=named.__getitem__)
            self._tighter[nearest] = max(TIGHTEST, min(self._tighter.get(nearest, TIGHTER), MARGIN * named[nearest]))


def on_size(factor: Any) -> Any:
    """A factor on the significance that alerts, as one on the size. That widens more slowly, so large faults stay."""
    return np.minimum(factor, np.sqrt(factor))


def is_false_alarm(flag: Flag) -> bool:
    return flag.verdict == "reject" and flag.severity != "low" and bool(flag.metrics)


def _same(flag: Flag, other: Flag) -> bool:
    """One card over several batches is one alarm."""
    return (flag.cause, flag.columns, flag.variant, flag.verdict) == (
        other.cause,
        other.columns,
        other.variant,
        other.verdict,
    )


def _view_of(flag: Flag) -> str:
    """A finding lists the series that it leads with, and then the views that it touched."""
    return min((key for key in flag.metrics if is_within(flag.metrics[0], key)), key=len)
