"""A metric's value in this batch, beside what its history led one to expect."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

from .baseline import Baseline, Point, Seasons, expect, middle
from .gauges import Gauge


@dataclass(frozen=True)
class Reading:
    gauge: Gauge
    value: float
    rows: float
    points: Sequence[Point]  # the sound history, on the gauge's scale
    baseline: Baseline

    @property
    def centre(self) -> float:
        """Of the values that are known to be normal, the nearest."""
        value = self.gauge.scaled(self.value)
        return min((self.baseline.centre, *self.baseline.others), key=lambda centre: abs(centre - value))

    @property
    def expected(self) -> float:
        return self.gauge.unscaled(self.centre)

    @property
    def shift(self) -> float:
        return self.gauge.scaled(self.value) - self.centre

    @property
    def deviation(self) -> float:
        return self.baseline.above if self.shift > 0 else self.baseline.below

    @property
    def z(self) -> float:
        return self.shift / self.deviation

    @property
    def change(self) -> float:
        """Relative for a size, and otherwise the difference."""
        return self.value / self.expected - 1 if self.gauge.kind.scale == "size" else self.value - self.expected

    @property
    def past_values(self) -> list[float]:
        return [self.gauge.unscaled(point.value) for point in self.points]

    @property
    def sentence(self) -> str:
        said = self.gauge.said
        return f"{self.gauge.label} is {said(self.value)}, where about {said(self.expected)} was expected."

    def limits(self, threshold: float, min_change: float) -> tuple[float, float]:
        """The range in which a value is either not significant or not large."""
        expected, gauge = self.expected, self.gauge
        margin = min_change * (expected if gauge.kind.scale == "size" else 1)
        low = min(gauge.unscaled(self.centre - threshold * self.baseline.below), expected - margin)
        high = max(gauge.unscaled(self.centre + threshold * self.baseline.above), expected + margin)
        if gauge.name in ("earliest", "latest", "nearly_latest"):
            return low, high
        return max(0, low), high if gauge.kind.scale == "size" else min(1, high)


def take_reading(
    gauge: Gauge, value: float, rows: float, points: Sequence[Point], seasons: Seasons, noise: float
) -> Reading | None:
    """None while the history is too short. `noise` is one row's sampling error, below which no limit goes."""
    if (baseline := expect(points, seasons)) is None:
        return None
    usual_rows = middle([point.rows for point in points])
    if gauge.name == "rows":
        widening, behind = 1.0, gauge.unscaled(baseline.centre)
    elif gauge.name in ("earliest", "latest", "nearly_latest", "total"):
        widening, behind = 1.0, usual_rows  # few rows are what these are to reveal, not an excuse
    else:
        # Only part of the usual scatter comes from sampling, so limits widen more slowly than its error would.
        widening, behind = max(1.0, usual_rows / max(1, rows)) ** (1 / 3), rows
    floor = max(1e-3, noise / math.sqrt(max(1, behind)))
    below, above = (max(floor, widening * side) for side in (baseline.below, baseline.above))
    return Reading(gauge, value, rows, points, Baseline(baseline.centre, below, above, baseline.others))
