"""Many rows that break one check may say more about the check, or the day, than about the rows."""

from __future__ import annotations

import numpy as np

from .checks import Check, Range, Row
from .scoring import Suspects

_CROWD = 0.03  # of a batch
_SETTLED_BATCHES = 21
_LOOKED_AT = 40


def excuse_crowds(suspects: Suspects, checks: list[Check], batch_rows: int, batches: int) -> None:
    """Clears a crowd where the check is young, or where a level has moved a little, which is Tier 3's to judge."""
    for place in np.flatnonzero(suspects.broken.sum(axis=0) > max(3, _CROWD * batch_rows)):
        check, rows = checks[place], np.flatnonzero(suspects.broken[:, place])
        some = suspects.cells.select(check.columns).take(rows[:: max(1, len(rows) // _LOOKED_AT)]).to_pylist()
        if 0 < batches < _SETTLED_BATCHES or (batches and isinstance(check, Range) and _just_beyond(check, some)):
            suspects.broken[:, place] = False


def _just_beyond(check: Range, rows: list[Row]) -> bool:
    """True if the rows are nearly all on one side, and most are less than twice as far out as the limit."""
    reaches = []
    for row in rows:
        if band := check.band(row):
            value = row[check.target]
            limit = band.most if value > band.usual else band.least
            ends = np.array([value, limit, band.usual])
            value, limit, usual = np.log(ends) if check.ratios and (ends > 0).all() else ends
            reaches.append((value - usual) / max(abs(limit - usual), 1e-100))
    return bool(reaches) and bool(abs(np.mean(np.sign(reaches))) > 0.9 and np.median(np.abs(reaches)) < 2)
