"""Running totals that jump or fall, levels that leap, and rows that have stopped changing."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from ...formatting import counted, listed, number
from ...model.findings import Cause, Finding, anomaly_table
from ...model.segments import Segment
from ..protocol import Context, Detector, State
from .limits import FEWEST_STEPS, LEAST_JUMP, counter_limits, level_limits
from .panel import FEW, TOGETHER, Panel, read_panel

EITHER_WAY, SETTLED = 0.06, 14  # of the things leap each way, after so many batches, when rows are mixed up
STUCK_CHANCE = 1e-4  # that a row repeats itself so many times running by luck
IMPOSSIBLE = 5  # times: its limit: no running total grows so much in one step
PROBABLE, POSSIBLE = 0.95, 0.5
CHARTED = 5  # things


class OwnSeries(Detector):
    name, label, tier = "series", "each thing's own series", 2

    def score(self, context: Context, state: State | None) -> list[Finding]:
        if not (panel := read_panel(context)):
            return []
        may_hold = context.profile.shape == "panel"  # in a snapshot, a changed value is an update
        found = [_leaps(panel, name, context.profile.roles[name] == "counter", may_hold) for name in panel.past]
        for name in panel.past:
            found += _overstated(panel, name) if context.profile.roles[name] == "counter" else []
        return list(filter(None, [*found, _stuck(panel) if may_hold and panel.past else None]))


def _leaps(panel: Panel, name: str, is_counter: bool, may_hold: bool) -> Finding | None:
    column, past = panel.today.columns[name], panel.past[name]
    limits = (counter_limits if is_counter else level_limits)(past, panel.flagged, panel.ages, column.step)
    broken = limits.broken_by(column.numbers)
    if not len(odd := np.flatnonzero(broken)):
        return None
    values, (low, last, high) = column.numbers[odd], limits.nearest(column.numbers, odd)
    is_mixed_up = may_hold and _is_mixed_up(panel, values > last)
    if not (is_mixed_up or len(_unless_crowd(broken))):
        return None
    details = [_move(value, before, is_counter) for value, before in zip(values, last, strict=True)]
    if is_mixed_up:
        title = f"Looks like mixed-up rows: {name} no longer goes with {listed(panel.key)}"
        anomalies = _anomalies(panel, name, odd, details, POSSIBLE)
        return replace(_finding(panel, name, "sudden_change", title, anomalies, "broken_relation"), severity="high")
    wild = is_counter & may_hold & (last > 0) & (values > IMPOSSIBLE * high)
    what = (
        "a running total, but jumps or falls" if is_counter else f"far from its past for the same {listed(panel.key)}"
    )
    rule = "broken_total" if is_counter else "sudden_change"
    finding = _finding(
        panel,
        name,
        rule,
        f"{name} is {what}",
        _anomalies(panel, name, odd, details, np.where(wild, PROBABLE, POSSIBLE)),
    )
    finding.evidence["peers"] = [
        {"segment": panel.thing(position).label, "low": low[at], "usual": last[at], "high": high[at]}
        for at, position in enumerate(odd[:CHARTED])
    ]
    return finding


def _is_mixed_up(panel: Panel, rises: np.ndarray) -> bool:
    """Many things leap up as many others leap down. The batch as a whole may look as ever, so no monitor sees it."""
    fewer = int(min(rises.sum(), (~rises).sum()))
    return fewer >= max(FEW, EITHER_WAY * len(panel.today), len(rises) / 4) and len(panel.ages) >= SETTLED


def _move(value: float, before: float, is_counter: bool) -> str:
    if is_counter and value < before:
        return f"is down from {number(before)}, though it had only been rising"
    return f"is {'up' if value > before else 'down'} from {number(before)}; it usually changes far less"


def _overstated(panel: Panel, name: str) -> Iterator[Finding]:
    """When a total falls, either figure may be the wrong one. If it stays down, it was the one before the fall."""
    (peak, fallen), now = panel.past[name][-2:], panel.today.columns[name].numbers
    stayed = (fallen < (1 - LEAST_JUMP) * peak) & (fallen <= now) & (now < (peak + fallen) / 2)
    odd = _unless_crowd(stayed & panel.flagged[-1] & ~panel.flagged[-2])
    title = f"{name} is a running total, but was later revised down"
    for batch in np.unique(panel.batches[-2, odd]).tolist():
        some = odd[panel.batches[-2, odd] == batch]
        details = [f"was too high: it then fell to {number(fallen[at])}, and stayed down" for at in some]
        anomalies = _anomalies(panel, name, some, details, POSSIBLE, earlier=-2)
        yield replace(_finding(panel, name, "revised_total", title, anomalies), earlier_batch=batch)


def _stuck(panel: Panel) -> Finding | None:
    """Rows whose every measure has repeated, more times running than their own past makes likely."""
    names = sorted(panel.past)
    series = [np.vstack([panel.past[name], panel.today.columns[name].numbers]) for name in names]
    moves = np.array([np.abs(np.diff(one, axis=0)) for one in series])
    moves = np.where((moves > 0).any(axis=1, keepdims=True), moves, np.nan)  # a constant cannot get stuck
    known, changed = np.logical_or.reduce(moves >= 0), np.logical_or.reduce(moves > 0)
    run = np.cumprod((known & ~changed)[::-1], axis=0).sum(axis=0)
    steps, changes = known.sum(axis=0) - run, changed.sum(axis=0)
    chance = (steps - changes + 0.5) / (steps + 1)
    # A row that falls to nothing, and stays there, has closed.
    in_use = np.any([np.abs(one[-1]) > 0 for one in series], axis=0)
    if not len(odd := _unless_crowd((steps >= FEWEST_STEPS) & (chance**run < STUCK_CHANCE) & in_use)):
        return None
    busiest = names[int((moves[:, :, odd] > 0).sum(axis=(1, 2)).argmax())]
    details = [
        f"has not changed for {counted(int(run[at]), 'batch', 'batches')}, nor has any other figure in its row; "
        f"before that, the row changed {changes[at]} times in {steps[at]}"
        for at in odd
    ]
    title = f"Rows have stopped changing for some of {listed(panel.key)}"
    return _finding(
        panel, busiest, "stuck_row", title, _anomalies(panel, busiest, odd, details, POSSIBLE), "stale_data"
    )


def _unless_crowd(odd: np.ndarray) -> np.ndarray:
    positions = np.flatnonzero(odd)
    return positions if len(positions) <= max(FEW, TOGETHER * len(odd)) else positions[:0]


def _anomalies(
    panel: Panel, name: str, odd: np.ndarray, details: Sequence[str], probability: Any, earlier: int | None = None
) -> pa.Table:
    """On the batch in hand, or on the same things' rows in an `earlier` one."""
    rows = panel.today.rows if earlier is None else panel.rows[earlier]
    values = panel.today.columns[name].numbers if earlier is None else panel.past[name][earlier]
    things = [panel.thing(position) for position in odd]
    return anomaly_table(
        rows[odd],
        column=name,
        value=[None if np.isnan(value) else f"{value:.15g}" for value in values[odd]],
        segment=things,
        detail=[f"for {_named(thing)} {detail}" for thing, detail in zip(things, details, strict=True)],
        probability=probability,
    )


def _named(thing: Segment) -> str:
    return listed([f"{column} {value}" for column, value in thing.cells])


def _finding(panel: Panel, name: str, rule: str, title: str, anomalies: pa.Table, cause: Cause = "outlier") -> Finding:
    return Finding(
        tier=2,
        type="record",
        rule=rule,
        columns=(name,),
        cause=cause,
        title=title,
        reason="{value} {detail}",
        anomalies=anomalies,
        evidence={"mentions": sorted(panel.key)},
        features={"share": len(anomalies) / len(panel.today)},
    )
