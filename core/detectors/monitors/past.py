"""A dataset's earlier batches, as evidence of what is normal."""

from __future__ import annotations

from calendar import SATURDAY
from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property
from itertools import pairwise
from statistics import median

import numpy as np

from ...contract import ColumnRole
from ...contract.monitors import MetricName
from ...model.batch import Flag, PastBatch
from ...sources.columns import TIMES
from .measures import HISTORY_DEPTH, Measures, measures_of
from .profile import Profile
from .series import Series

Seasons = tuple[Hashable, ...]  # where a time falls in each cycle that might matter, coarsest first

FEWEST_POINTS = 7  # batches, from which the monitors judge
MOST_BATCHES = 1500
# An undecided alert is the dataset's way if it comes back this often on one weekday or, in the very same bin, on any.
HABIT, HABIT_DAYS = 3, 35
# A change with no known cause is normal once it has gone undecided so long, and for so many batches.
LAPSE, LAPSE_BATCHES = timedelta(days=7), 7
_MAY_BE_RHYTHM = ("partial_load", "volume_spike", "missing_segment", "drift", "other")
_OF_ROWS = ("partial_load", "volume_spike", "missing_segment", "duplicate_load", "stale_data")
INTRADAY, WEEKLY = 18, 96  # hours between batches: below these, a feed has a daily or a weekly rhythm
MONTHLY = 500  # hours; such a batch is dated 1 January, but it is no holiday's
ONE_A_BATCH, TURNS = 0.7, 3  # of a label's batches have one value, which has changed so often if it is of a period
MOSTLY_DATED = 0.8  # of a column's batches name their date, when it follows the clock


@dataclass(frozen=True)
class Earlier:
    """An earlier batch that was not blocked."""

    batch: PastBatch
    excluded: frozenset[str] = frozenset()  # the metrics that an incident touched
    broken: frozenset[str] = frozenset()  # the columns whose cells an incident touched
    rejected: frozenset[str] = frozenset()  # the metrics of alerts that were called false

    @property
    def profile(self) -> Profile:
        """Empty when the batch is too old to have one."""
        return self.batch.profile or {}

    @cached_property
    def measures(self) -> Measures:
        return measures_of(self.profile)


def still_learning(past: Sequence[PastBatch]) -> bool:
    return sum(not (batch.late or batch.blocked) for batch in past) < FEWEST_POINTS


class Past:
    def __init__(self, batches: Sequence[PastBatch], now: datetime) -> None:
        self.batches, self.now = batches[-MOST_BATCHES:], now
        times = sorted({batch.time for batch in batches[-30:]} | {now})
        gaps = [(later - earlier) / timedelta(hours=1) for earlier, later in pairwise(times)]
        self.hours_apart = median(gaps) if gaps else 24.0
        self.intraday = self.hours_apart < INTRADAY
        self.on_time = [batch for batch in self.batches if not batch.late]
        self._sound: dict[str, list[Earlier]] = {}
        self._usual: dict[tuple[str, int], list[Profile]] = {}
        self._filled: dict[str, bool] = {}
        habits, lapsed = self._learn_habits(), self._lapsed()
        self.usable = [_earlier(batch, habits, lapsed) for batch in self.batches if not batch.blocked]
        self.profiled = [one for one in self.usable[-HISTORY_DEPTH:] if one.profile and not one.batch.late]

    def seasons(self, time: datetime) -> Seasons:
        weekend = time.weekday() >= SATURDAY
        if self.intraday:
            return time.hour, (weekend, time.hour), (time.weekday(), time.hour)
        return (weekend, time.weekday()) if self.hours_apart < WEEKLY else ()

    def has_seen_the_like(self, times: Sequence[datetime]) -> bool:
        """The first Saturday, or the first night, says nothing yet."""
        now = self.seasons(self.now)[1:2]
        return any(self.seasons(time)[1:2] == now for time in reversed(times))

    def _learn_habits(self) -> set[tuple]:
        onsets = [
            (batch, flag)
            for before, batch in pairwise(self.on_time[-HABIT_DAYS * max(1, round(24 / max(1, self.hours_apart))) :])
            for flag in batch.flags
            if flag.cause in _MAY_BE_RHYTHM and flag.verdict is None and flag.severity != "low"
            if not any((earlier.cause, earlier.columns) == (flag.cause, flag.columns) for earlier in before.flags)
        ]
        counts = Counter(habit for batch, flag in onsets for habit in _habits(batch, flag))
        return {habit for habit, count in counts.items() if count >= HABIT}

    def _lapsed(self) -> set[tuple[int, Flag]]:
        """The alerts, each with its batch, of changes that have lasted until they are the dataset's new way."""
        runs: dict[tuple[str, ...], list[tuple[PastBatch, Flag]]] = {}
        lapsed = set()
        times = [*(batch.time for batch in self.on_time), self.now]
        for batch, following in zip(self.on_time, times[1:], strict=True):
            waiting = (one for one in batch.flags if one.cause == "other" and one.is_standing_alert and not one.verdict)
            runs = {one.columns: [*runs.get(one.columns, ()), (batch, one)] for one in waiting if one.metrics}
            for run in runs.values():
                if len(run) >= LAPSE_BATCHES and following - run[0][0].time >= LAPSE:
                    lapsed |= {(one.id, flag) for one, flag in run}
        return lapsed

    def running(self, key: str) -> list[Flag]:
        """The alerts, latest first, that have covered a metric in every batch up to this one."""
        flags = []
        for batch in reversed(self.on_time):
            alerts = [f for f in batch.flags if key in f.metrics and f.is_standing_alert]
            if not alerts:
                break
            flags.append(alerts[0])
        return flags

    def reviewed(self, views: Sequence[tuple[MetricName, str | None]]) -> tuple[np.ndarray, np.ndarray]:
        """For each profiled batch, and one more, the views to learn from; and those that raised a false alarm."""
        sound, rejected = np.ones((2, len(self.profiled) + 1, len(views)), bool)
        sound[-1] = rejected[:] = False
        flagged = [(row, one) for row, one in enumerate(self.profiled) if one.excluded or one.rejected or one.broken]
        places = {Series(*view).view_key: at for at, view in enumerate(views if flagged else ())}
        columns = np.array([column for _, column in views], object)
        for row, one in flagged:
            sound[row, [places[key] for key in one.excluded if key in places]] = False
            rejected[row, [places[key] for key in one.rejected if key in places]] = True
            for name in one.broken:
                sound[row, columns == name] = False
        return sound, rejected

    def sound(self, name: str, most: int) -> list[Earlier]:
        """The latest batches in which a column was sound, oldest first."""
        if name not in self._sound:
            self._sound[name] = [one for one in self.profiled if name not in one.broken]
        return self._sound[name][-most:]

    def usual(self, name: str, most: int = 7) -> list[Profile]:
        """The column's descriptions in those batches, where it had values."""
        if (name, most) not in self._usual:
            columns = (one.profile["columns"].get(name) for one in self.sound(name, most))
            self._usual[name, most] = [column for column in columns if column and column["present"]]
        return self._usual[name, most]

    def usually_filled(self, name: str) -> bool:
        if name not in self._filled:
            self._filled[name] = sum(column["present"] - 3 * column["missing"] for column in self.usual(name)) >= 0
        return self._filled[name]

    def labels(self, name: str) -> list[str]:
        """Each batch's value of a column that has one to a batch, such as a week or a version; otherwise none."""
        if sum(column["distinct"] == 1 for column in self.usual(name)) <= len(self.usual(name)) / 2:
            return []
        usual = self.usual(name, 28)
        is_label = sum(column["distinct"] == 1 for column in usual) >= ONE_A_BATCH * len(usual)
        return [column["top"][0][0] if column["top"] else "" for column in usual] if is_label else []

    def follows_clock(self, name: str, now: Profile, role: ColumnRole) -> bool:
        """Its values name the batch's date, as `month` or a fiscal week does, so that change is their nature."""
        labels = self.labels(name) if now["kind"] not in TIMES else []
        if labels and (role == "time" or sum(one != other for one, other in pairwise(labels)) >= TURNS):
            return True
        if not any("clock" in column for column in self.usual(name)):
            return False
        usual = self.usual(name, 28)
        # Midnight and January go by the same names as "none" and "yes", until they move on with the date.
        values = {text for column in (*usual, now) if "clock" in column for text, _ in column["top"][:1]}
        return values not in ({"0"}, {"1"}) and sum("clock" in column for column in usual) >= MOSTLY_DATED * len(usual)


def _earlier(batch: PastBatch, habits: set[tuple], lapsed: set[tuple[int, Flag]]) -> Earlier:
    if not batch.flags:
        return Earlier(batch)
    # A borderline alert that nobody decides is learned from. Otherwise a feed could never outgrow its first limits.
    borderline = (batch.profile or {}).get("borderline", ())
    flags = [flag for flag in batch.flags if flag.verdict or not set(flag.metrics[:1]).intersection(borderline)]
    normal = [flag for flag in batch.flags if flag.verdict == "reject" or (batch.id, flag) in lapsed]
    incidents = [
        flag
        for flag in flags
        if flag not in normal and (flag.verdict or (flag.severity != "low" and habits.isdisjoint(_habits(batch, flag))))
    ]
    return Earlier(
        batch,
        frozenset(key for flag in incidents for key in flag.metrics),
        frozenset(
            name for flag in incidents if flag.cause not in _OF_ROWS and flag.rule != "drift" for name in flag.columns
        ),
        frozenset(key for flag in normal for key in flag.metrics),
    )


def _habits(batch: PastBatch, flag: Flag) -> list[tuple]:
    weekly = flag.cause, flag.columns, flag.variant, batch.time.weekday()
    mix = flag.cause == "other" and flag.rule == "categories" and flag.metrics
    return [weekly, (flag.metrics[0],)] if mix else [weekly]
