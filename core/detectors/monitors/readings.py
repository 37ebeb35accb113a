"""A series' value in this batch, beside what its history led one to expect."""

from __future__ import annotations

import math
from dataclasses import dataclass

from ...model.findings import Severity
from .series import Series

WORTH_A_LOOK = 0.5  # of the size that alerts


@dataclass(frozen=True)
class Reading:
    series: Series
    value: float
    expected: float
    rows: float  # behind the value
    z: float  # its error, in this series' own ordinary errors
    deviation: float  # one such error, on the view's scale
    significance: float  # 1 is enough to alert
    size: float  # 1 is enough to alert
    least: float  # of the sound history
    most: float
    points: int  # in that history
    tuned: bool = False  # the owner's own limits replace the monitors' second thoughts
    precedents: int = 0  # batches of a like size that went as far

    @property
    def score(self) -> float:
        return min(self.significance, self.size)

    @property
    def severity(self) -> Severity | None:
        """An alert is significant and large: a big batch makes any change significant."""
        if self.significance < 1 or self.size < (1 if self.tuned else WORTH_A_LOOK):
            return None
        return "high" if self.size >= 1 else "low"

    @property
    def shift(self) -> float:
        """On the view's scale."""
        return math.log(self.value / self.expected) if self.series.view.scale == "size" else self.value - self.expected

    @property
    def change(self) -> float:
        """Relative for a size, and otherwise the difference."""
        return self.value / self.expected - 1 if self.series.view.scale == "size" else self.value - self.expected
