"""What a dataset's decisions have done to its limits, shown by judging its stored batches again."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from ...contract import Contract
from ...formatting import counted
from ...model.batch import Flag, PastBatch
from ...model.cards import REPORTED_MISS
from .figures import read_figures
from .judging import Judgement
from .lessons import Lessons, is_false_alarm
from .measures import measures_of
from .measuring import Table
from .past import Past
from .series import BIN_MASK, VIEWS, view_id
from .volume import read_volume


@dataclass(frozen=True)
class Outcome:
    batch: int
    time: datetime
    alerts_now: bool


@dataclass(frozen=True)
class Hindsight:
    """Batches whose alert was rejected, that were reported as missed, and whose alert was accepted."""

    false_alarms: list[Outcome]
    misses: list[Outcome]
    incidents: list[Outcome]

    @property
    def spared(self) -> int:
        return sum(not one.alerts_now for one in self.false_alarms)

    @property
    def caught(self) -> int:
        return sum(one.alerts_now for one in self.misses)

    @property
    def lost(self) -> int:
        return sum(not one.alerts_now for one in self.incidents)

    @property
    def sentence(self) -> str | None:
        """None while there is no false alarm or miss to tell of."""
        parts = [f"spared {self.spared} of {counted(len(self.false_alarms), 'false alarm')}"] * bool(self.false_alarms)
        if len(self.misses) == 1:
            parts.append(f"{'caught' if self.caught else 'still missed'} the one that you reported")
        elif self.misses:
            parts.append(f"caught {self.caught} of the {len(self.misses)} that you reported")
        parts += [f"missed {counted(self.lost, 'real incident')}"] * bool(self.lost and parts)
        return f"Today's limits would have {', and '.join(parts)}." if parts else None


def replay_decisions(contract: Contract, batches: Sequence[PastBatch]) -> Hindsight:
    """Judges each decided batch against the ones before it, under the limits that all the decisions have led to.

    A batch needs its own profile and those before it. Slow drift and missing batches are left out.
    """
    lessons, found = Lessons(batches), Hindsight([], [], [])
    for at, batch in enumerate(batches):
        flags = [flag for flag in batch.flags if flag.severity != "low" and _is_replayed(flag)]
        if "views" not in (batch.profile or {}) or not any(flag.verdict in ("accept", "reject") for flag in flags):
            continue
        outcome = Outcome(
            batch.id, batch.time, _alerts(contract, batch, Past(batches[:at], batch.time), lessons, flags)
        )
        if any(flag.rule == REPORTED_MISS for flag in flags):
            found.misses.append(outcome)
        else:
            (found.false_alarms if all(map(is_false_alarm, flags)) else found.incidents).append(outcome)
    return found


def _is_replayed(flag: Flag) -> bool:
    return flag.rule == REPORTED_MISS or (bool(flag.metrics) and flag.metrics[0].partition(":")[0] in VIEWS)


def _alerts(contract: Contract, batch: PastBatch, past: Past, lessons: Lessons, flags: list[Flag]) -> bool:
    profile = batch.profile or {}
    stored = measures_of(profile)
    views = {view_id(name, column): (name, column) for name in VIEWS for column in (None, *profile["columns"])}
    firsts = set((stored.ids & ~BIN_MASK).tolist())
    now = replace(stored, views={id_: views[id_] for id_ in firsts & views.keys()})
    judged = Judgement(now, Table({}, {}), past, contract, lessons)
    alerting = {judged.stack.views[at] for at in judged.stack.owners[(judged.significance >= 1) & (judged.size >= 1)]}
    keys = {
        name if column is None else f"{name}:{column}" for name, column in alerting if name not in ("gold", "total")
    }
    volume = None if batch.late else read_volume(batch.rows, past, contract, lessons)
    keys |= {"rows"} if volume and volume.severity == "high" else set()
    for name, measured in profile.get("metrics", {}).items():
        keys |= {f"metric:{name}" for one in read_figures(name, measured, past, contract, lessons) if one.is_odd}
    return any(bool(keys) if flag.rule == REPORTED_MISS else not keys.isdisjoint(flag.metrics) for flag in flags)
