"""Judges every view of a batch against its own history, under one budget of false alarms."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from ...contract import Contract
from ...contract.monitors import MonitorSetting, tuning
from .baseline import deviance, deviations, forecast, records, share_at
from .lessons import Lessons
from .measures import Measures
from .measuring import MOST_COUNTED
from .past import FEWEST_POINTS, Past
from .readings import WORTH_A_LOOK, Reading
from .series import BROADER, VIEWS, Series, bin_id
from .stacking import stack

STIRS = 0.02  # a share that has never moved by this much needs no forecast
FEWEST_CHANGED = 6  # rows or values; fewer are for the checks of single rows
VIEW_RECORD = 3.2  # deviations, at which the two worst errors in all the bins of a view are expected to lie
SERIES_ALLOWED_FOR = 500  # by the thresholds; a wider table has more chances to stray
BY_CHANCE = 6.5  # an empty bin alerts when, even at its least share so far, this many rows were due
TO_NOTHING = 3.8  # deviations; falling to no rows at all is rare in life, so it takes less than other changes
SIZEABLE = 0.1  # the least share for which that holds; among many small bins, one is often empty
LARGER = 1.5
STRAYED = 3  # deviations, beyond which an incident is taken to have touched a series
BORDERLINE, SPARE = 1.6, 1.05  # see `_budget`


def setting_for(contract: Contract, series: Series) -> MonitorSetting:
    """The owner's limits for a series. A view is muted only when all the monitors that use it are."""
    if not contract.monitors:
        return tuning((), "")
    names = [series.name, *filter(None, [BROADER.get(series.name)])]
    found = [
        tuning(contract.monitors, monitor, name, series.column) for monitor in series.view.monitors for name in names
    ]
    merged = {key: value for one in reversed(found) for key, value in one.model_dump(exclude_unset=True).items()}
    muted = any(all(one.mute for one in found[at :: len(names)]) for at in range(len(names)))
    return MonitorSetting.model_construct(**merged | {"mute": muted})


class Judgement:
    """Arrays have a row for each batch, the one in hand last, or else just that batch's value of each series."""

    def __init__(self, now: Measures, past: Past, contract: Contract, lessons: Lessons) -> None:
        self.past = past
        self.stack = found = stack([*(one.measures for one in past.profiled), now])
        self._read_limits(contract, lessons)
        sound, rejected = self._reviewed()
        self.sound = sound = sound[:, found.owners] & (found.sizes > 0)
        self.points = sound.sum(axis=0)
        usual_rows = (found.sizes * sound).sum(axis=0) / np.maximum(self.points, 1)
        # A batch that is larger than usual is most often one with a burst in it, and no more exact for that.
        self.rows = np.minimum(found.sizes, np.minimum(LARGER * usual_rows, MOST_COUNTED), dtype=np.float32)
        self.judged = (self.points >= FEWEST_POINTS) & (found.sizes[-1] > 0)
        self.least = np.where(sound, found.values, np.inf).min(axis=0)
        self.most = np.where(sound, found.values, -np.inf).max(axis=0)
        self.floor = (0.5 / np.maximum(usual_rows * self.points / 2, 2)).clip(min=1e-5).astype(np.float32)
        self.expected = np.where(self.judged, (self.least.clip(-1e30, 1e30) + self.most.clip(-1e30, 1e30)) / 2, 0)
        self.z, self.significance, self.size = np.zeros((3, len(found.ids)))
        self.below, self.above = np.ones((2, len(found.ids)))
        reach = np.maximum(self.most, found.values[-1]) - np.minimum(self.least, found.values[-1])
        self.moving = np.flatnonzero(self.judged & (reach >= STIRS * np.minimum(1, 20 * self.changes.min(axis=0))))
        self.plain = self.errors = np.zeros((len(sound), 0))
        if len(self.moving):
            self._judge(self.moving, rejected[:, found.owners[self.moving]])

    def _read_limits(self, contract: Contract, lessons: Lessons) -> None:
        found, table = self.stack, []
        crowd = 2 * math.log(max(1, len(found.ids) / SERIES_ALLOWED_FOR))
        usual = {
            name: (math.sqrt(view.threshold**2 + crowd), view.fall, view.rise, view.noise, view.scale == "share",
                   view.scale == "size", False, 1.0)
            for name, view in VIEWS.items()
        }  # fmt: skip
        for name, column in found.views:
            threshold, fall, rise, *facts, tuned, _ = row = usual[name]
            if contract.monitors or lessons:
                setting = setting_for(contract, series := Series(name, column))
                if (change := math.inf if setting.mute else setting.min_change) is not None:
                    fall, rise = (max(change, 1e-9) if math.isfinite(side) else side for side in (fall, rise))
                tuned = setting.threshold is not None or setting.min_change is not None
                row = (
                    setting.threshold or threshold,
                    fall,
                    rise,
                    *facts,
                    tuned,
                    lessons.factor(series.view_key, column),
                )
            table.append(row)
        columns = np.array(table, np.float32).reshape(-1, 8)[found.owners].T
        self.thresholds, self.changes, self.noise, self.factors = columns[0], columns[1:3], columns[3], columns[7]
        self.is_share, self.is_size, self.tuned = columns[4:7] > 0
        for at, (name, column) in enumerate(found.views if lessons.wider else ()):
            start = f"{name}:{column}:"
            for key in (key for key in lessons.wider if key.startswith(start)):
                self.factors[(found.owners == at) & (found.ids & 0xFFFFFFFF == bin_id(key[len(start) :]))] *= (
                    lessons.wider[key]
                )

    def _reviewed(self) -> tuple[np.ndarray, np.ndarray]:
        """For each view, the batches to learn from, and those of them that raised a false alarm."""
        views = self.stack.views
        sound, rejected = np.ones((len(self.past.profiled) + 1, len(views)), bool), None
        rejected, sound[-1] = ~sound, False
        places: dict[str, int] = {}
        by_column: dict[str | None, list[int]] = {}
        for row, one in enumerate(self.past.profiled):
            if not places and (one.tainted or one.rejected or one.broken):
                for at, (name, column) in enumerate(views):
                    places[Series(name, column).view_key] = at
                    by_column.setdefault(column, []).append(at)
            if one.tainted or one.rejected or one.broken:
                sound[row, [places[key] for key in one.tainted if key in places]] = False
                sound[row, [at for name in one.broken for at in by_column.get(name, ())]] = False
                rejected[row, [places[key] for key in one.rejected if key in places]] = True
        return sound, rejected

    def _judge(self, at: np.ndarray, rejected: np.ndarray) -> None:
        values, rows, sound, is_share = self.stack.values[:, at], self.rows[:, at], self.sound[:, at], self.is_share[at]
        times = [*(one.batch.time for one in self.past.profiled), self.past.now]
        forecasts = forecast(values, rows * sound, [self.past.seasons(time) for time in times])
        within = np.clip(forecasts.expected, self.floor[at], 1 - self.floor[at])
        expected = np.where(is_share, np.clip(forecasts.expected, 0, 1), forecasts.expected)
        shift = values - expected
        errors = np.where(is_share, deviance(values, within, rows), shift * np.sqrt(rows) / self.noise[at])
        below, above = deviations(errors, sound, rejected)
        z = errors / np.where(errors < 0, below, above)
        change = np.where(self.is_size[at], np.expm1(shift.clip(-50, 50)), shift)
        size = np.abs(change) / np.where(shift < 0, *self.changes[:, at])
        size *= ~is_share | (np.abs(shift) * self.stack.sizes[:, at] >= FEWEST_CHANGED)

        # A view in which some bin or other often strays, as when each day has its own large customer, asks for more.
        owners = self.stack.owners[at]
        fresh = np.diff(owners, prepend=-1) > 0
        telling, core = z * (size >= WORTH_A_LOOK) * (sound & ~rejected), np.minimum(below, above)
        for side, sign in ((below, -1), (above, 1)):
            worst = np.maximum.reduceat(sign * telling, np.flatnonzero(fresh), axis=1).clip(min=0)
            np.maximum(side, core * (records(worst) / VIEW_RECORD)[:, fresh.cumsum() - 1], out=side)
        significance = np.abs(errors) / np.where(errors < 0, below, above) / self.thresholds[at]

        self.expected[at], self.z[at], self.below[at], self.above[at] = expected[-1], z[-1], below[-1], above[-1]
        self.plain, self.errors = values - forecasts.seasonal, z
        budget = _budget((significance * (size >= 1) * sound)[:-1].max(axis=1))
        self.thresholds = self.thresholds * self.factors * np.where(self.tuned, 1, budget)
        budgeted = significance[-1] / np.where(self.tuned[at], 1, budget)
        self.significance[at] = np.maximum(budgeted, self._emptied(at, expected[-1])) / self.factors[at]
        self.changes = self.changes * np.minimum(self.factors, 1)
        self.size[at] = size[-1] / np.minimum(self.factors[at], 1)

    def _emptied(self, at: np.ndarray, expected: np.ndarray) -> np.ndarray:
        """A bin that has always had rows, and has none. A share can swing widely, and yet never come near zero."""
        found, values = np.zeros(len(at)), self.stack.values[:, at]
        empty = np.flatnonzero(self.is_share[at] & (values[-1] == 0) & (expected > 0) & ~self.tuned[at])
        sizes = self.stack.sizes[:, at[empty]]
        alike = self.sound[:, at[empty]] & (sizes >= sizes[-1] / 2)
        count = alike.sum(axis=0)
        least = np.take_along_axis(np.sort(np.where(alike, values[:, empty], 1), axis=0), count[None] // 25, 0)[0]
        due = -np.minimum(sizes[-1], MOST_COUNTED) * np.log1p(-least.clip(max=0.999))
        # One value's rows may come in bursts, and still come every day. Elsewhere bursts make for fewer chances.
        segments = np.array([self.stack.views[owner][0] == "share" for owner in self.stack.owners[at[empty]]], bool)
        due /= np.where(segments, 1, self.below[at[empty]] ** 1.5)
        always = np.sqrt(due / BY_CHANCE) * (least >= 0.1 * expected[empty])
        found[empty] = np.maximum(always, -self.z[at[empty]] / TO_NOTHING * (expected[empty] >= SIZEABLE)) * (
            count >= 2 * FEWEST_POINTS
        )
        return found

    @cached_property
    def strayed(self) -> list[Reading]:
        """What is out of the ordinary, however slightly; the most significant first."""
        odd = np.flatnonzero(((np.abs(self.z) >= STRAYED) | (self.significance >= 0.7)) & (self.size > 0))
        found = (self.reading_at(at) for at in odd[np.argsort(-self.significance[odd], kind="stable")].tolist())
        return [reading for reading in found if reading]

    def place(self, series: Series, learned: bool = True) -> int | None:
        ids = self.stack.ids
        wanted = self._tail_ids.get(series, series.id)
        at = int(ids.searchsorted(wanted))
        return at if at < len(ids) and ids[at] == wanted and (self.judged[at] or not learned) else None

    @cached_property
    def _tail_ids(self) -> dict[Series, int]:
        return {series: id_ for id_, series in self.stack.named.items() if series.name in ("below", "above")}

    def read(self, series: Series) -> Reading | None:
        """None where the series does not apply, or its history is too short."""
        return None if (at := self.place(series)) is None else self.reading_at(at, series)

    def series_at(self, at: int) -> Series | None:
        """None for a bin that is empty now, and whose name no recent profile has."""
        id_, (name, column) = int(self.stack.ids[at]), self.stack.views[self.stack.owners[at]]
        if id_ in self.stack.named:
            return self.stack.named[id_]
        if VIEWS[name].numbered:
            return Series(name, column, value=str(id_ & 0xFFFF))
        if name == "share":
            texts = (text for usual in self.past.usual(column or "", 14)[::-1] for text, _ in usual["top"])
            return next((Series(name, column, value=t) for t in texts if bin_id(t) == id_ & 0xFFFFFFFF), None)
        if name == "relation":
            others = (other for _, other in self.stack.views if other and bin_id(other) == id_ & 0xFFFFFFFF)
            return next((Series(name, column, other) for other in others), None)
        return Series(name, column)

    def reading_at(self, at: int, series: Series | None = None) -> Reading | None:
        if (series := series or self.series_at(at)) is None:
            return None
        figures = [float(one[at]) for one in (self.stack.values[-1], self.expected, self.least, self.most)]
        noise = 0.5 if self.is_share[at] else self.noise[at]
        deviation = (self.above if self.z[at] > 0 else self.below)[at] * noise / math.sqrt(max(1, self.rows[-1, at]))
        value, expected, least, most = map(math.exp, figures) if self.is_size[at] else figures
        return Reading(
            series, value, expected, float(self.stack.sizes[-1, at]), float(self.z[at]), float(deviation),
            float(self.significance[at]), float(self.size[at]), least, most, int(self.points[at]), bool(self.tuned[at]),
        )  # fmt: skip

    def limits(self, places: Sequence[int]) -> np.ndarray:
        """For each series: its value, the expected one, and the range in which nothing alerts."""
        at, signs = np.array(places, int), np.array([[-1], [1]])
        expected, rows, is_share = self.expected[at].astype(float), self.rows[-1, at].clip(min=1), self.is_share[at]
        errors = signs * np.array([self.below[at], self.above[at]]) * self.thresholds[at]
        shares = share_at(errors, np.clip(expected, self.floor[at], 1 - self.floor[at]), rows)
        edges = np.where(is_share, shares, expected + errors * self.noise[at] / np.sqrt(rows))
        figures = (self.stack.values[-1, at].astype(float), edges, expected)
        values, edges, expected = (np.where(self.is_size[at], np.exp(one.clip(-600, 600)), one) for one in figures)
        margins = np.nan_to_num(self.changes[:, at], posinf=0) * np.where(self.is_size[at], expected, 1)
        low, high = np.minimum(edges[0], expected - margins[0]), np.maximum(edges[1], expected + margins[1])
        # An empty bin can alert though its share swings widely.
        emptied = (self.stack.values[-1, at] == 0) & (self.significance[at] >= 1) & is_share
        low = np.where(emptied, np.maximum(low, self.least[at].clip(min=expected / 10) / 2), low)
        low = np.where(is_share | self.is_size[at], low.clip(min=0), low)
        return np.array([values, expected, low, np.where(is_share, high.clip(max=1), high)]).T


def _budget(worst: np.ndarray) -> float:
    """By how much all limits widen, so that at most one of the earlier batches would have been a borderline alert."""
    borderline = np.sort(worst[worst < BORDERLINE])
    return max(1.0, SPARE * float(borderline[-2])) if len(borderline) > 1 else 1.0
