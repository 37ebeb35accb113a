"""Judges every view of a batch against its own history, under one budget of false alarms."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterable, Sequence
from functools import cached_property
from itertools import chain

import numpy as np

from ...contract import Contract
from .baseline import deviance, deviations, excused, forecast, records, share_at
from .lessons import Lessons
from .limits import budget, read_limits
from .measures import Measures
from .measuring import MOST_COUNTED, Table, common_texts, segments_of
from .past import FEWEST_POINTS, Past
from .readings import WORTH_A_LOOK, Reading
from .series import BIN_MASK, VIEWS, Series, bin_id
from .stacking import stack

FEWEST_CHANGED = 5  # rows or values; fewer are for the checks of single rows
HANDFUL = 10  # rows; fewer with an ordinary value, or in an ordinary range, raise no alert
NEXT_TO_NONE = 0.1  # of a share
LARGER = 1.5  # times the usual rows: a batch beyond that most often has a burst in it, and is no more exact for it
STRAYED = 3  # deviations, beyond which an incident is taken to have touched a series
VIEW_RECORD = 3.2  # deviations, at which the two worst errors in all the bins of a view are expected to lie
BY_CHANCE = 6.5  # an empty bin alerts when, even at its least share so far, this many rows were due
TO_NOTHING, SIZEABLE = 3.5, 0.1  # the deviations that it takes otherwise, for a bin that usually has this share
SURGE, GREAT, NO_CHANCE = 5, 0.3, 7  # a rare form is common at this many times its share, this gain, and these errors
LONG, OUTDONE = 28, 0.9  # the batches that make a record, and how much of it none of them reached
TOGETHER, MOVED_TOGETHER = 4.5, 0.2  # the deviations, and the share of the values, by which a view's bins move in all
_DIVISIONS = ("at_length", "opening", "closing")  # views in which each value is in just one bin
NEARLY = 0.7  # of the significance that alerts: such a series is shown to the causes too


class Judgement:
    """Arrays have a row for each batch, the one in hand last, or else just that batch's value of each series.

    Only the views that have stirred are forecast, and those that are `wanted`. The rest are expected at their mean.
    """

    def __init__(
        self,
        now: Measures,
        table: Table,
        past: Past,
        contract: Contract,
        lessons: Lessons,
        wanted: Collection[str] = (),
    ) -> None:
        self.table, self.past = table, past
        self.stack = found = stack([*(one.measures for one in past.profiled), now])
        self.limits = read_limits(found, contract, lessons, table.serial)
        self.seasons = [past.seasons(time) for time in (*(one.batch.time for one in past.profiled), past.now)]
        sound, rejected = past.reviewed(found.views)
        self.sound = sound = sound[:, found.owners] & (found.sizes > 0)
        self.points, weights = np.count_nonzero(sound, axis=0), found.sizes * sound
        self.judged = (self.points >= FEWEST_POINTS) & (found.sizes[-1] > 0)
        self.most_rows = np.minimum(LARGER * weights.sum(axis=0) / self.points.clip(min=1), MOST_COUNTED, dtype="f4")
        self.floor = (1 / np.maximum(weights.sum(axis=0), 4)).clip(min=1e-5)  # of an expected share
        self.widening = self.limits.factors * np.where(self.limits.tuned, 1, budget(past) * self.limits.allowances)
        self.z, self.significance, self.size = np.zeros((3, len(found.ids)))
        self.below, self.above = np.ones((2, len(found.ids)))
        self.expected, stirred = self._at_a_glance(weights)
        chosen = np.array([name in wanted for name, _ in found.views], bool)
        chosen[found.owners[stirred & self.judged]] = True
        self.moving = np.flatnonzero(chosen[found.owners] & self.judged & (found.values != found.values[0]).any(axis=0))
        self.plain = self.errors = np.zeros((len(sound), 0))
        if len(self.moving):
            self._judge(self.moving, rejected[:, found.owners[self.moving]])

    def _at_a_glance(self, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each series' mean; and whether it is far from that, from its season's, or from that of the latest batches."""
        ages = np.arange(len(weights))[::-1]
        alike = [season[-1:] == self.seasons[-1][-1:] for season in self.seasons]
        choices = np.array([ages >= 0, alike, 0.5**ages], np.float32) + np.float32(1e-4)
        centres = choices @ (weights * self.stack.values) / np.maximum(choices @ weights, 1e-30)
        errors, size = self._errors(self.stack.values[-1:], centres, self.stack.sizes[-1:], slice(None))
        return centres[0], ((np.abs(errors) >= STRAYED) & (size >= WORTH_A_LOOK)).any(axis=0)

    def _errors(
        self, values: np.ndarray, expected: np.ndarray, sizes: np.ndarray, at: np.ndarray | slice
    ) -> tuple[np.ndarray, np.ndarray]:
        """In units of sampling noise, and in units of the least change that alerts."""
        limits, shift, rows = self.limits, values - expected, np.minimum(sizes, self.most_rows[at])
        shares = deviance(values, np.clip(expected, self.floor[at], 1 - self.floor[at]), rows)
        errors = np.where(limits.is_share[at], shares, shift * np.sqrt(rows) / limits.noise[at])
        change = np.where(limits.is_size[at], np.expm1(shift.clip(-50, 50)), shift)
        size = np.abs(change) / np.where(shift < 0, *limits.changes[:, at])
        return errors, size * (~limits.is_share[at] | (np.abs(shift) * sizes >= FEWEST_CHANGED))

    def _judge(self, at: np.ndarray, rejected: np.ndarray) -> None:
        values, sizes, sound = self.stack.values[:, at], self.stack.sizes[:, at], self.sound[:, at]
        forecasts = forecast(values, np.minimum(sizes, self.most_rows[at]) * sound, self.seasons)
        expected = np.where(self.limits.is_share[at], np.clip(forecasts.expected, 0, 1), forecasts.expected)
        errors, size = self._errors(values, expected, sizes, at)
        ordinary = np.array(deviations(errors, sound))
        least = excused(errors, rejected & sound, ordinary[:, -1]) / self.limits.thresholds[at]
        below, above = np.maximum(ordinary, least[:, None])
        z = errors / np.where(errors < 0, below, above)
        self.plain, self.errors = values - forecasts.seasonal, z
        self.expected[at], self.z[at], self.size[at] = expected[-1], z[-1], size[-1]

        # A view in which some bin or other often strays, as when each day has its own large customer, asks for more.
        fresh = np.diff(self.stack.owners[at], prepend=-1) > 0
        telling, core = z * (size >= WORTH_A_LOOK) * (sound & ~rejected), np.minimum(below[-1], above[-1])
        for found, own, sign in ((self.below, below, -1), (self.above, above, 1)):
            worst = np.maximum.reduceat(sign * telling, np.flatnonzero(fresh), axis=1).clip(min=0)
            found[at] = np.maximum(own[-1], core * records(worst)[-1, fresh.cumsum() - 1] / VIEW_RECORD)
        deviation = np.where(errors[-1] < 0, self.below[at], self.above[at])
        significance = np.abs(errors[-1]) / deviation / self.limits.thresholds[at]
        self.significance[at] = significance / self.widening[at]
        self._judge_records(at, errors[-1])
        self._judge_together(at, z * (sound | (np.arange(len(z)) == len(z) - 1)[:, None]), (values - expected)[-1])
        may_empty = self.limits.tuned[at] | (rejected & sound & (values == 0)).any(axis=0)
        empty = at[self.limits.is_share[at] & (values[-1] == 0) & (expected[-1] > 0) & ~may_empty]
        self.significance[empty] = np.maximum(self.significance[empty], self._emptied(empty))

    def _judge_records(self, at: np.ndarray, errors: np.ndarray) -> None:
        """A few wild days widen the limits a long way. A rare form that outdoes them all still alerts."""
        values, expected, limits = self.stack.values[:, at], self.expected[at], self.limits
        is_common = values[-1] >= np.maximum(SURGE * expected, expected + GREAT * limits.factors[at])
        is_record = (values * self.sound[:, at]).max(axis=0) < OUTDONE * values[-1]
        is_open = limits.is_share[at] & ~limits.tuned[at] & (self.points[at] >= LONG) & (self.significance[at] < 1)
        is_open &= limits.allowances[at] == 1
        for place in at[is_common & is_record & is_open & (errors >= NO_CHANCE)]:
            name, column = self.stack.views[self.stack.owners[place]]
            if column and not VIEWS[name].natural:
                self._close_in(place, 1 / OUTDONE)

    def _close_in(self, at: int, significance: float) -> None:
        """Raises a series' significance by narrowing its limits, so that its chart agrees with the verdict."""
        closer = min(1, self.significance[at] / significance)
        self.below[at], self.above[at] = self.below[at] * closer, self.above[at] * closer
        self.significance[at] /= closer

    def _judge_together(self, at: np.ndarray, z: np.ndarray, shifts: np.ndarray) -> None:
        """Many bins of a view may each move a little. The one that moved most then speaks for them all."""
        starts = np.flatnonzero(np.diff(self.stack.owners[at], prepend=-1))
        distances, sound = np.sqrt(np.add.reduceat(z * z, starts, axis=1)), self.sound[:, at[starts]]
        errors = distances - (distances * sound).sum(axis=0) / self.points[at[starts]]
        scores = errors[-1] / deviations(errors, sound)[1][-1] / TOGETHER
        moved = np.add.reduceat(np.abs(shifts), starts) / 2 / MOVED_TOGETHER
        for view in np.flatnonzero((scores >= 1) & (moved >= 1)).tolist():
            bins = at[self.stack.owners[at] == self.stack.owners[at[starts[view]]]]
            lead = bins[np.argmax(self.significance[bins] * np.minimum(self.size[bins], 1))]
            ours = self.stack.views[self.stack.owners[lead]][0] in _DIVISIONS and not self.limits.tuned[lead]
            if ours and self.size[lead] >= WORTH_A_LOOK and (gain := scores[view] / self.widening[lead]) >= 1:
                self._close_in(lead, gain)
                self.limits.changes[:, lead] *= min(1, self.size[lead] / moved[view])
                self.size[lead] = max(self.size[lead], moved[view])

    def _emptied(self, at: np.ndarray) -> np.ndarray:
        """The significance of bins that have no rows. A share can swing widely, and yet never come near zero."""
        sizes, expected = self.stack.sizes[:, at], self.expected[at]
        alike = self.sound[:, at] & (sizes >= sizes[-1] / 2)
        count, ordered = alike.sum(axis=0), np.sort(np.where(alike, self.stack.values[:, at], 1), axis=0)
        least = ordered[count // 25, np.arange(len(at))]
        due = -np.minimum(sizes[-1], MOST_COUNTED) * np.log1p(-least.clip(max=0.999))
        # One value's rows may come in bursts, and still come every day. Elsewhere bursts make for fewer chances.
        segments = np.array([self.stack.views[owner][0] == "share" for owner in self.stack.owners[at]], bool)
        due /= np.where(segments, 1, self.below[at] ** 1.5)
        always = np.sqrt(due / BY_CHANCE) * (least >= expected * NEXT_TO_NONE)
        is_regular = ordered[count // 10, np.arange(len(at))] > 0
        far = -self.z[at] / TO_NOTHING * (expected >= SIZEABLE) * is_regular
        return (
            np.maximum(always, far) * (count >= 2 * FEWEST_POINTS) / (self.limits.factors * self.limits.allowances)[at]
        )

    @cached_property
    def strayed(self) -> list[Reading]:
        """What is out of the ordinary, however slightly; the most significant first."""
        odd = np.flatnonzero(((np.abs(self.z) >= STRAYED) | (self.significance >= NEARLY)) & (self.size > 0))
        found = (self.reading_at(at) for at in odd[np.argsort(-self.significance[odd], kind="stable")].tolist())
        return [reading for reading in found if reading]

    def place(self, series: Series, learned: bool = True) -> int | None:
        ids = self.stack.ids
        wanted = self._tail_ids.get(series, series.id)
        at = int(ids.searchsorted(wanted))
        return at if at < len(ids) and ids[at] == wanted and (self.judged[at] or not learned) else None

    @cached_property
    def _tail_ids(self) -> dict[Series, int]:
        return {series: id_ for id_, series in self.stack.tails.items()}

    def read(self, series: Series) -> Reading | None:
        """None where the series does not apply, or its history is too short."""
        return None if (at := self.place(series)) is None else self.reading_at(at, series)

    def series_at(self, at: int) -> Series | None:
        """None for a bin whose name is not in this batch, nor in any recent profile."""
        id_, (name, column) = int(self.stack.ids[at]), self.stack.views[self.stack.owners[at]]
        if id_ in self.stack.tails:
            return self.stack.tails[id_]
        if VIEWS[name].numbered:
            return Series(name, column, value=str(id_ & BIN_MASK))
        if name == "share":
            texts = (text for usual in self.past.usual(column or "", 14)[::-1] for text, _ in usual["top"])
            bins: Iterable[tuple] = ((None, text) for text in chain(common_texts(self.table, column or ""), texts))
        elif name == "segment_level":
            bins = ((by.name, text) for by in self.table.dividers for text in segments_of(by).values())
        else:
            bins = ((by, None) for by in (None, *self.table.columns))
        return next((Series(name, column, *one) for one in bins if bin_id(*one) == id_ & BIN_MASK), None)

    def reading_at(self, at: int, series: Series | None = None) -> Reading | None:
        if (series := series or self.series_at(at)) is None:
            return None
        limits, values, rows = self.limits, self.stack.values[:, at], float(self.stack.sizes[-1, at])
        earlier = values[self.sound[:, at]]
        alike = values[self.sound[:, at] & (self.stack.sizes[:, at] >= rows / 2)]
        precedents = np.count_nonzero((alike - values[-1]) * self.z[at] >= 0)
        figures = [float(one) for one in (values[-1], self.expected[at], earlier.min(), earlier.max())]
        value, expected, least, most = map(math.exp, figures) if limits.is_size[at] else figures
        noise = (0.5 if limits.is_share[at] else limits.noise[at]) / math.sqrt(max(1, min(rows, self.most_rows[at])))
        deviation = float((self.above if self.z[at] > 0 else self.below)[at] * noise)
        return Reading(
            series, value, expected, rows, float(self.z[at]), deviation, float(self.significance[at]),
            float(self.size[at]), least, most, int(self.points[at]), bool(limits.tuned[at]), int(precedents),
        )  # fmt: skip

    def ranges(self, places: Sequence[int]) -> np.ndarray:
        """For each series: its value, the expected one, and the range in which nothing alerts."""
        at, limits = np.array(places, int), self.limits
        values, expected = self.stack.values[-1, at].astype(float), self.expected[at].astype(float)
        is_share, is_size = limits.is_share[at], limits.is_size[at]
        rows = np.minimum(self.stack.sizes[-1, at], self.most_rows[at]).clip(min=1)
        errors = np.array([-self.below[at], self.above[at]]) * limits.thresholds[at] * self.widening[at]
        shares = share_at(errors, np.clip(expected, self.floor[at], 1 - self.floor[at]), rows)
        edges = np.where(is_share, shares, expected + errors * limits.noise[at] / np.sqrt(rows))
        values, edges, expected = (
            np.where(is_size, np.exp(one.clip(-600, 600)), one) for one in (values, edges, expected)
        )
        margins = np.nan_to_num(limits.changes[:, at], posinf=0) * np.where(is_size, expected, 1)
        margins = np.maximum(margins, is_share * FEWEST_CHANGED / self.stack.sizes[-1, at].clip(min=1))
        # What is only worth a look is drawn outside its range too, and so is a bin that is empty against the odds.
        margins *= np.where((self.significance[at] >= 1) & (self.size[at] < 1) & ~limits.tuned[at], WORTH_A_LOOK, 1)
        low, high = np.minimum(edges[0], expected - margins[0]), np.maximum(edges[1], expected + margins[1])
        low = np.where(
            is_share & (values == 0) & (self.significance[at] >= 1), np.maximum(low, expected * NEXT_TO_NONE), low
        )
        low, high = np.where(is_share | is_size, low.clip(min=0), low), np.where(is_share, high.clip(max=1), high)
        return np.array([values, expected, low, high]).T
