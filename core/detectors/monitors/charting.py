"""Series for charts. Only the main ones are stored with their ranges; any other is read from the profiles."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime

import numpy as np

from ...contract import Contract
from ...model.batch import PastBatch
from .baseline import deviance, deviations, forecast, share_at
from .limits import setting_for
from .measures import HISTORY_DEPTH, Measures, measures_of
from .measuring import MOST_COUNTED
from .past import FEWEST_POINTS, Past, Seasons
from .profile import Profile
from .series import VIEWS, Series
from .stacking import tail_shares
from .wording import label

Point = tuple[float | None, float | None, float | None, float | None]  # the value, and the expected one, low and high


@dataclass(frozen=True)
class Chart:
    key: str
    label: str
    column: str | None
    segment: str | None
    series: Series

    @property
    def unit(self) -> str:
        """`share`, `number`, or `hours` from the batch's midnight."""
        return self.series.view.scale if self.series.view.scale in ("share", "hours") else "number"


def segment_metrics(profile: Profile) -> Iterator[Chart]:
    """Each large segment's share of the rows, and its level of each measure."""
    for by, values in profile.get("segments", {}).items():
        for value in values:
            levels = [Series("segment_level", name, by, value) for name in profile["measures"] if name != by]
            for series in (Series("share", by, value=value), *levels):
                yield Chart(series.key, label(series), series.column, series.segment, series)


def metric_of(key: str, name: str, column: str | None, segment: str | None) -> Chart | None:
    """The series that a stored metric came from. Names may hold colons, so its segment settles how the key splits."""
    view = next((view for view in VIEWS if view == key.partition(":")[0] and view != "metric"), None)
    if view is None:
        return None
    rest = key.removeprefix(f"{view}:{column}:")
    if view == "segment_level":
        splits = (Series(view, column, rest[:at], rest[at + 1 :]) for at, sign in enumerate(rest) if sign == ":")
        series = next((one for one in splits if one.segment == segment), None)
    elif rest == key:
        series = Series(view, column)
    else:
        series = Series(view, column, rest) if VIEWS[view].listed else Series(view, column, value=rest)
    return Chart(key, name, column, segment, series) if series and series.key == key else None


def history_of(chart: Chart, contract: Contract, profiles: Sequence[tuple[datetime, Profile]]) -> list[Point]:
    """A point for each profile, oldest first. Its range comes from this series' earlier points alone."""
    series, points = chart.series, list[Point]()
    if not profiles:
        return points
    past = Past([PastBatch(0, time, 0, False, False, None) for time, _ in profiles], profiles[-1][0])
    known: list[tuple[float, float]] = []
    seasons: list[Seasons] = []
    for time, profile in profiles:
        if (measured := _measured(series, measures_of(profile))) is None:
            points.append((None, None, None, None))
            continue
        known, seasons = [*known[-HISTORY_DEPTH:], measured], [*seasons[-HISTORY_DEPTH:], past.seasons(time)]
        value = math.exp(measured[0]) if series.view.scale == "size" else measured[0]
        points.append(
            (value, *_range(series, contract, known, seasons))
            if len(known) > FEWEST_POINTS
            else (value, None, None, None)
        )
    return points


def _measured(series: Series, measures: Measures) -> tuple[float, float] | None:
    if series.name not in ("below", "above"):
        return measures.get(series)
    sketch, whole = measures.sketches.get(f"order:{series.column}"), measures.get(Series("commonest", series.column))
    if sketch is None or whole is None:
        return None
    return float(tail_shares(series.name, sketch, np.array([float(series.value or 0)]))[0]), whole[1]


def _range(
    series: Series, contract: Contract, known: list[tuple[float, float]], seasons: list[Seasons]
) -> tuple[float, float, float]:
    view, setting = series.view, setting_for(contract, series)
    values, rows = np.array(known).T[:, :, None]
    rows, sound = rows.clip(1, MOST_COUNTED), np.arange(len(known))[:, None] < len(known) - 1
    centre = forecast(values, rows * sound, seasons).expected
    if view.scale == "share":
        centre = centre.clip(1 / (rows.sum() + 2), 1 - 1 / (rows.sum() + 2))
    errors = deviance(values, centre, rows) if view.scale == "share" else (values - centre) * np.sqrt(rows) / view.noise
    below, above = deviations(errors, sound)
    reach = np.array([-below[-1, 0], above[-1, 0]]) * (setting.threshold or view.threshold)
    edges = (
        share_at(reach, centre[-1], rows[-1])
        if view.scale == "share"
        else centre[-1] + reach * view.noise / np.sqrt(rows[-1])
    )
    expected, low, high = (
        math.exp(min(one, 600)) if view.scale == "size" else float(one) for one in (centre[-1, 0], *edges)
    )
    fall, rise = (
        (side if setting.min_change is None else setting.min_change) * (expected if view.scale == "size" else 1)
        if math.isfinite(side) else 0
        for side in (view.fall, view.rise)
    )  # fmt: skip
    low, high = min(low, expected - fall), max(high, expected + rise)
    return expected, low if view.scale == "hours" else max(0, low), min(1, high) if view.scale == "share" else high
