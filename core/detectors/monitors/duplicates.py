"""Rows that came twice: in an earlier batch, or within this one."""

from __future__ import annotations

from datetime import datetime

import numpy as np

from ...engine.sql import ROW, ident
from ...formatting import counted, day, percent
from ...model.findings import Repair
from .context import MonitorContext
from .judging import STRAYED
from .measuring import row_prints
from .profile import row_hash
from .readings import Reading
from .series import Series

MOST_TO_SEARCH = 500_000  # rows, on suspicion alone
MOST_TRACED = 25_000_000  # rows; telling the copies from the originals takes about 100 bytes for each
SHORTEST_RUN = 20
FEWEST_TO_MATCH = 10  # distinct rows, below which two batches may be the same by chance
_COLLAPSES = ("missing", "placeholder", "commonest", "at_length", "rounding", "extreme")
STEADY = 0.9  # of a snapshot's rows usually stay as they were, when it may well stand still for a day
RESENT = 0.97  # of the rows; the estimate of an overlap is no finer
MOSTLY = 0.5  # of a column's cells
SPARE = 0.01  # of the rows may still repeat after a repair, beyond the most that ever did
LEAST_RUN = 0.05  # of the batch


def stale(context: MonitorContext) -> None:
    profile, load = context.profile, context.batch.contract.load
    if (reading := context.read(Series("overlap"))) is None:
        return
    earlier = day(datetime.fromisoformat(profile["overlaps"]))
    severity = reading.severity
    if profile["identical"] and len(profile["sketch"]) >= FEWEST_TO_MATCH and _always_changed(context):
        severity = "high" if load != "snapshot" or reading.expected < STEADY else None
    elif load in ("snapshot", "upsert"):
        return
    # Rows whose values have been wiped are alike from batch to batch, and yet are not the same rows.
    if severity is None or any(one.change > MOSTLY for one in context.changes("missing", "placeholder")):
        return
    if reading.value >= RESENT:
        context.report(
            "stale", "stale_data", severity, [reading], whole_batch=True, withdraws=profile["identical"],
            title="Looks like old data sent again: the rows are those of an earlier batch",
            reason=f"Apart from their dates and times, the rows are those of {earlier}.",
            fix=f"{'Remove this batch, and ask' if profile['identical'] else 'Ask'} "
            f"for {day(context.batch.time)} again",
        )  # fmt: skip
    else:
        context.report(
            "stale", "duplicate_load", severity, [reading], whole_batch=True, variant="earlier",
            title="Looks like an overlapping load: many rows were in an earlier batch too",
            reason=f"About {percent(reading.value)} of the rows came on {earlier} too; "
            f"{percent(reading.expected)} is usual.",
            fix=f"Ask for {day(context.batch.time)} again, without the rows of {earlier}",
            count=round(reading.change * context.batch.rows),
        )  # fmt: skip


def _always_changed(context: MonitorContext) -> bool:
    return not any(one.profile.get("identical") and "overlap" not in one.excluded for one in context.past.profiled)


def duplicates(context: MonitorContext) -> None:
    reading = context.read(Series("repeated"))
    if reading is None or reading.value < reading.series.view.rise / 2:
        return
    severity = reading.severity
    # Where rows often repeat by chance, a long run that repeats in order still tells.
    if severity is None and (reading.tuned or not _may_hide_a_run(context, reading)):
        return
    repair, count, in_order = _surplus(context, reading)
    flags = (flag for one in context.past.profiled for flag in one.batch.flags)
    rejected = any(flag.rule == "duplicates" and flag.verdict == "reject" for flag in flags)
    if in_order and count >= max(SHORTEST_RUN, LEAST_RUN * context.batch.rows) and not rejected:
        severity = severity or "high"
    if severity is None or (not repair and _columns_collapsed(context)):
        return
    count = count or round(reading.change / max(0.01, 1 - reading.expected) * context.batch.rows)
    again = f"Ask for {day(context.batch.time)} again: the copies cannot be told from rows that repeat by right"
    context.report(
        "duplicates", "duplicate_load", severity, [reading], whole_batch=True, repair=repair, count=count,
        title="Looks like a duplicate load: rows appear twice in the batch",
        fix=f"Drop the {counted(count, 'repeated row')}" if repair else again,
    )  # fmt: skip


def _may_hide_a_run(context: MonitorContext, reading: Reading) -> bool:
    if context.table.rows < context.batch.rows:
        return reading.z >= 1 and reading.expected >= reading.series.view.rise and context.batch.rows <= MOST_TO_SEARCH
    start, end = _repeated_run(row_prints(context.table)[-1])
    return end - start >= SHORTEST_RUN


def _columns_collapsed(context: MonitorContext) -> bool:
    """Rows also come to look alike when the column that set them apart is blanked or cut. That adds no rows."""
    has_surplus = context.volume is not None and context.volume.z >= STRAYED
    return not has_surplus and any(one.shift > 0 for one in context.changes(*_COLLAPSES))


def _surplus(context: MonitorContext, reading: Reading) -> tuple[Repair | None, int, bool]:
    """The repair that drops just the copies, how many those are, and whether they came as one run."""
    batch = context.batch
    names = [column.name for column in batch.columns]
    if batch.rows > MOST_TRACED:
        return None, 0, False
    found = batch.gather(f"SELECT {ROW}, {row_hash(names)} AS print FROM {batch.arrived}", order=ROW)
    rows, hashes = found[ROW].to_numpy(), found["print"].to_numpy()
    counts = np.unique(hashes, return_counts=True)[1]
    start, end = _repeated_run(hashes)
    left = np.concatenate([hashes[:start], hashes[end:]])
    remaining = 1 - len(np.unique(left)) / len(left)
    never_repeats = reading.most == 0
    usual_again = remaining == 0 if never_repeats else remaining <= reading.most + SPARE
    in_order = len(np.unique(hashes[start:end])) >= min(FEWEST_TO_MATCH, len(counts))
    if end > start and in_order and usual_again:
        return Repair(f"{ROW} BETWEEN {rows[start]} AND {rows[end - 1]}"), end - start, True
    same = f"PARTITION BY {', '.join(map(ident, names))}"
    copy = f"row_number() OVER ({same} ORDER BY {ROW})"
    if never_repeats and not _columns_collapsed(context):
        return Repair(f"{copy} > 1", among=names), len(hashes) - len(counts), False
    if (times := int(np.gcd.reduce(counts))) > 1 and len(counts) >= FEWEST_TO_MATCH:
        surplus = f"{copy} * {times} > count(*) OVER ({same})"
        return Repair(surplus, among=names), len(hashes) - len(hashes) // times, False
    return None, 0, False


def _repeated_run(hashes: np.ndarray) -> tuple[int, int]:
    """The longest stretch of rows that repeats, in order, the rows a fixed distance before it."""
    order = np.argsort(hashes, kind="stable")
    ranked = hashes[order]
    lags = np.concatenate([(order[n:] - order[:-n])[ranked[n:] == ranked[:-n]] for n in (1, 2, 3)])
    distinct, votes = np.unique(lags[lags > 1], return_counts=True)
    # Where most rows repeat by chance the votes are lost, so returns of the opening rows are tried too.
    opening = np.ones(max(0, len(hashes) - 12), bool)
    for offset in range(12 if len(opening) else 0):
        opening &= hashes[offset : offset + len(opening)] == hashes[offset]
    best = (0, 0)
    for lag in [*distinct[np.argsort(-votes, kind="stable")[:5]], *np.flatnonzero(opening)[1:4]]:
        edges = np.flatnonzero(np.diff(np.concatenate([[False], hashes[lag:] == hashes[:-lag], [False]])))
        longest = int(np.argmax(edges[1::2] - edges[::2]))
        run = (int(edges[2 * longest] + lag), int(edges[2 * longest + 1] + lag))
        best = max(best, run, key=lambda one: one[1] - one[0])
    return best
