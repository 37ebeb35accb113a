"""What a dataset's decisions have done to its limits, shown by judging its stored batches again."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from ...contract import Contract
from ...model.batch import Flag, PastBatch
from ...model.cards import REPORTED_MISS
from ...model.metric_keys import business_key
from ...model.teaching import Hindsight, Outcome
from .figures import read_figures
from .judging import Judgement
from .lessons import Lessons, is_false_alarm
from .measures import measures_of
from .measuring import Table
from .past import Past
from .series import BIN_MASK, VIEWS, view_id
from .volume import read_volume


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
    judged = Judgement(now, Table({}, {}, serial=profile.get("serial", ())), past, contract, lessons)
    alerting = {judged.stack.views[at] for at in judged.stack.owners[(judged.significance >= 1) & (judged.size >= 1)]}
    keys = {
        name if column is None else f"{name}:{column}" for name, column in alerting if name not in ("gold", "total")
    }
    volume = None if batch.late else read_volume(batch.rows, past, contract, lessons)
    keys |= {"rows"} if volume and volume.severity == "high" else set()
    for name, measured in profile.get("metrics", {}).items():
        keys |= {business_key(name) for one in read_figures(name, measured, past, contract, lessons) if one.is_odd}
    return any(bool(keys) if flag.rule == REPORTED_MISS else not keys.isdisjoint(flag.metrics) for flag in flags)
