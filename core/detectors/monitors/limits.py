"""How far each series must stray to alert: by its view, the contract, reviewers' decisions and the budget."""

from __future__ import annotations

import math
from collections.abc import Collection
from dataclasses import dataclass
from functools import cache

import numpy as np

from ...contract import Contract
from ...contract.monitors import MetricName, MonitorSetting, tuning
from .lessons import Lessons, on_size
from .past import Past
from .series import BIN_MASK, BROADER, VIEWS, Series, bin_id
from .stacking import Stack

SERIES_ALLOWED_FOR = 500  # by the views' thresholds; a wider table has more chances to stray
BORDERLINE = 1.6  # times the significance that alerts; below it, an alert may well be false
LINGERING = 3  # times the thresholds: a sensor may stay at any value for hours, so its rows are few trials
_OF_VALUES = (
    "share",
    "commonest",
    "placeholder",
    "below",
    "above",
    "extreme",
    "rounding",
    "digits",
    "sign",
    "familiar",
)
ALLOWED, OVERSPENT = 1, 0.08  # such alerts among the profiled batches, and what each further one adds to all limits


@dataclass(frozen=True)
class Limits:
    """Each array has an entry for each series."""

    thresholds: np.ndarray  # in deviations
    changes: np.ndarray  # the least fall, and the least rise
    factors: np.ndarray  # that decisions have put on both
    allowances: np.ndarray  # on the thresholds, where a batch has few independent values
    tuned: np.ndarray  # the contract sets them
    noise: np.ndarray
    is_share: np.ndarray
    is_size: np.ndarray


def setting_for(contract: Contract, series: Series) -> MonitorSetting:
    """The owner's limits for a series. It is muted only when all the monitors that use its view are."""
    names = filter(None, [series.name, BROADER.get(series.name)])
    # Limits that were meant for the count of rows say nothing of hours.
    given = [one for one in contract.monitors if series.view.scale != "hours" or one.metric or one.mute]
    found = [[tuning(given, one, name, series.column) for one in series.view.monitors] for name in names]
    merged = {
        key: value for some in found[::-1] for one in some[::-1] for key, value in one if key in one.model_fields_set
    }
    merged["mute"] = any(all(one.mute for one in some) for some in found)
    return MonitorSetting.model_construct(**merged)


@cache
def _usual(name: MetricName) -> tuple[float, ...]:
    view = VIEWS[name]
    return view.threshold, view.fall, view.rise, 1, False, view.noise, view.scale == "share", view.scale == "size"


def read_limits(stack: Stack, contract: Contract, lessons: Lessons, serial: Collection[str]) -> Limits:
    table = np.array([_usual(name) for name, _ in stack.views], np.float32).reshape(-1, 8)
    table[:, 0] = np.sqrt(table[:, 0] ** 2 + 2 * math.log(max(1, len(stack.ids) / SERIES_ALLOWED_FOR)))
    for row, view in zip(table, stack.views, strict=True) if contract.monitors or lessons else ():
        series = Series(*view)
        row[3] = lessons.factor(series.view_key, series.column)
        if contract.monitors:
            setting = setting_for(contract, series)
            row[0], row[4] = setting.threshold or row[0], bool(setting.model_fields_set & {"threshold", "min_change"})
            if (change := math.inf if setting.mute else setting.min_change) is not None:
                row[1:3] = np.where(np.isfinite(row[1:3]), max(change, 1e-9), np.inf)
    thresholds, fall, rise, factors, tuned, noise, is_share, is_size = table[stack.owners].T
    for key, factor in lessons.wider.items():
        for at, (name, column) in enumerate(stack.views):
            if key.startswith(start := f"{name}:{column}:"):
                factors[(stack.owners == at) & (stack.ids & BIN_MASK == bin_id(key.removeprefix(start)))] *= factor
    changes = np.array([fall, rise]) * on_size(factors)
    lingers = np.array([column in serial and name in _OF_VALUES for name, column in stack.views], bool)[stack.owners]
    return Limits(
        thresholds, changes, factors, np.where(lingers, LINGERING, 1), tuned > 0, noise, is_share > 0, is_size > 0
    )


def budget(past: Past) -> float:
    """By how much all limits widen, when the recent batches have had more than their share of borderline alerts."""
    spent = sum(bool(one.profile.get("borderline")) and not one.excluded for one in past.profiled)
    return min(BORDERLINE, 1 + OVERSPENT * max(0, spent - ALLOWED))
