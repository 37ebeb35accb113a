"""Batches that were due and did not come."""

from collections.abc import Sequence
from datetime import datetime
from itertools import islice
from statistics import median

from ...contract import Contract
from ...contract.monitors import tuning
from ...formatting import counted, day
from ...model.batch import PastBatch
from ...model.findings import Due, Finding
from .cadence import DAY, Cadence, learn_cadence, wall_clock
from .wording import roughly

SURELY_DUE = 9  # rows: chance leaves out so many once in 8,000 times
MOST_GAPS = 100  # reported after one batch; a longer silence is the same news


def next_due(contract: Contract, past: Sequence[PastBatch]) -> datetime | None:
    """When the batch after the latest one is due; None without a regular cadence."""
    cadence = learn_cadence(contract, past)
    if cadence is None or (slot := next(cadence.coming(), None)) is None:
        return None
    return cadence.grid.due(slot).replace(tzinfo=contract.zone)


def missing_batches(contract: Contract, past: Sequence[PastBatch], until: datetime, arriving: bool) -> list[Finding]:
    """A finding for each due time since the latest batch. `until` is the time of an arriving batch, or else now."""
    if tuning(contract.monitors, "missing_batch").mute or (cadence := learn_cadence(contract, past)) is None:
        return []
    now, grid = wall_clock(contract, until), cadence.grid
    if arriving:
        skipped = cadence.coming(before=grid.slot(now))
    else:
        started = cadence.coming(before=grid.slot(now) + 1)
        skipped = (slot for slot in started if grid.due(slot) + cadence.grace <= now)
    slots = list(islice(skipped, MOST_GAPS))
    if not contract.expect_every and _may_be_chance(cadence, slots, past):
        return []
    return [_missing(cadence, slot, past) for slot in slots]


def _may_be_chance(cadence: Cadence, slots: Sequence[int], past: Sequence[PastBatch]) -> bool:
    """A feed whose quiet days bring a few rows, and not always as many, will sometimes have none."""
    if len({batch.rows for batch in past[-28:] if not batch.late}) < 2:
        return False
    usual = (sorted(_counts_like(cadence, slot, past)[-8:]) for slot in slots)
    return sum(counts[len(counts) // 4] for counts in usual) < SURELY_DUE


def _missing(cadence: Cadence, slot: int, past: Sequence[PastBatch]) -> Finding:
    contract, grid = cadence.contract, cadence.grid
    due = grid.due(slot).replace(tzinfo=contract.zone)
    when = day(due) if grid.step >= DAY else f"{day(due)} at {due:%H:%M}"
    rows = roughly(median(_counts_like(cadence, slot, past)[-5:]))
    source = "The contract expects a batch" if contract.expect_every else "A batch usually comes"
    return Finding(
        tier=3,
        type="batch",
        rule="missing_batch",
        columns=(),
        cause="missing_batch",
        title=f"No batch came for {when}",
        reason=f"{source} then, and the last one before it was for {day(max(batch.time for batch in past))}.",
        severity=tuning(contract.monitors, "missing_batch").severity or "high",
        fix=f"Ask for {when} again: about {counted(rows, 'row')} {'is' if rows == 1 else 'are'} missing",
        count=rows,
        due=Due(due, due - grid.lead, grid.due(slot + 1).replace(tzinfo=contract.zone) - grid.lead),
        written=contract.expect_every is not None,
        evidence={"metric": "rows"},
        features={"signature_missing_batch": 1.0, "history": min(1.0, len(past) / 56)},
    )


def _counts_like(cadence: Cadence, slot: int, past: Sequence[PastBatch]) -> list[int]:
    """The rows of the latest batches at the same point of the week, or of the day."""
    due, by_hour = cadence.grid.due(slot), cadence.grid.step < DAY
    recent = [batch for batch in past[-200:] if not batch.late] or list(past)
    alike = [b for b in recent if (b.time.hour == due.hour if by_hour else b.time.weekday() == due.weekday())]
    return [batch.rows for batch in alike or recent]
