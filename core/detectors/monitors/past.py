"""A dataset's earlier batches, as evidence of what is normal."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property
from itertools import pairwise

from ...model.batch import Flag, PastBatch
from .baseline import Seasons, middle
from .profile import Profile
from .traits import named_as_identifier

HISTORY_DEPTH = 84
# Undecided alerts of these kinds that come back on the same weekday are the dataset's rhythm.
_MAY_BE_RHYTHM = ("partial_load", "volume_spike", "missing_segment", "drift")


@dataclass(frozen=True)
class Earlier:
    """An earlier batch that was not blocked."""

    batch: PastBatch
    profile: Profile  # empty when it is too old to have one
    seasons: Seasons
    tainted: frozenset[str]  # the metrics that an incident touched
    rejected: frozenset[str]
    broken: frozenset[str]  # the columns that an incident touched


class Past:
    def __init__(self, batches: Sequence[PastBatch], now: datetime) -> None:
        self.batches = batches[-1500:]
        times = sorted({batch.time for batch in batches[-30:]} | {now})
        gaps = [(later - earlier) / timedelta(hours=1) for earlier, later in pairwise(times)]
        self.hours_apart = middle(gaps) if gaps else 24.0
        self.intraday = self.hours_apart < 18
        self.on_time = [batch for batch in self.batches if not batch.late]
        self._usual: dict[str, list[Profile]] = {}
        self._clocks: dict[str, bool] = {}
        habits = self._habits()
        self.usable = [self._earlier(batch, habits) for batch in self.batches if not batch.blocked]
        self.profiled = [one for one in self.usable[-HISTORY_DEPTH:] if one.profile and not one.batch.late]

    def seasons(self, time: datetime) -> Seasons:
        if self.intraday:
            return time.hour, (time.weekday() >= 5, time.hour), (time.weekday(), time.hour)
        return (time.weekday(),) if self.hours_apart < 96 else ()

    def _earlier(self, batch: PastBatch, habits: set[tuple]) -> Earlier:
        incidents = [
            flag
            for flag in batch.flags
            if flag.verdict in ("accept", "keep")
            or (flag.verdict is None and flag.severity != "low" and _habit(batch, flag) not in habits)
        ]
        return Earlier(
            batch,
            batch.profile or {},
            self.seasons(batch.time),
            frozenset(key for flag in incidents for key in flag.metrics),
            frozenset(key for flag in batch.flags if flag.verdict == "reject" for key in flag.metrics),
            frozenset(column for flag in incidents for column in flag.columns),
        )

    def _habits(self) -> set[tuple]:
        onsets = Counter(
            _habit(batch, flag)
            for before, batch in pairwise(self.on_time[-35 * max(1, round(24 / max(1, self.hours_apart))) :])
            for flag in batch.flags
            if flag.cause in _MAY_BE_RHYTHM and flag.verdict is None and flag.severity != "low"
            if not any(earlier.cause == flag.cause for earlier in before.flags)
        )
        return {habit for habit, count in onsets.items() if count >= 3}

    def running(self, key: str) -> list[Flag]:
        """The alerts, latest first, that have covered a metric in every batch up to this one."""
        flags = []
        for batch in reversed(self.on_time):
            alerts = [f for f in batch.flags if key in f.metrics and f.severity != "low" and f.verdict != "reject"]
            if not alerts:
                break
            flags.append(alerts[0])
        return flags

    def usual(self, name: str, most: int = 7) -> list[Profile]:
        """A column's latest profiles from batches in which it was sound, oldest first."""
        if name not in self._usual:
            columns = (one.profile["columns"].get(name) for one in self.profiled if name not in one.broken)
            self._usual[name] = [column for column in columns if column and column["present"]]
        return self._usual[name][-most:]

    def usually_filled(self, name: str) -> bool:
        usual = self.usual(name)
        return 3 * sum(column["missing"] for column in usual) <= sum(column["present"] for column in usual)

    @cached_property
    def landmarks(self) -> list[Profile]:
        """A few profiles from across the history, to tell cheaply what is worth a closer look."""
        sound = [one.profile for one in self.profiled[-57:] if not one.tainted]
        sound = sound or [one.profile for one in self.profiled if not one.tainted]
        return [*sound[:-1][:: max(1, len(sound) // 4)][:4], *(one.profile for one in self.profiled[-1:])]

    def follows_clock(self, name: str) -> bool:
        """Its values name the date, or count up from batch to batch, so that change is their nature."""
        if name not in self._clocks:
            self._clocks[name] = _follow_clock(self.usual(name, 28))
        return self._clocks[name]

    def is_measure(self, name: str) -> bool:
        return not named_as_identifier(name) and not self.follows_clock(name)


def _habit(batch: PastBatch, flag: Flag) -> tuple:
    return flag.cause, flag.columns, batch.time.weekday()


def _follow_clock(usual: list[Profile]) -> bool:
    if usual and sum("clock" in column for column in usual) >= 0.8 * len(usual):
        return True
    steps = list(pairwise(column for column in usual if column.get("quantiles")))
    rising = sum(later["quantiles"]["0.25"] > earlier["quantiles"]["0.75"] for earlier, later in steps)
    return len(steps) >= 3 and rising >= 0.85 * len(steps)
