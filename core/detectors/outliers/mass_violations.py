"""Many rows that break one check may say more about the check, or the day, than about the rows."""

from __future__ import annotations

import numpy as np

from .checks import Check, Range, Row
from .scoring import Suspects

CROWD = 0.03  # of a batch
SETTLED_BATCHES = 21  # before this, a dependency or a formula may be a coincidence of the first weeks
_LOOKED_AT = 40
ONE_SIDED = 0.9  # the mean sign of a crowd that has shifted, and not scattered


def excuse_shifts(suspects: Suspects, checks: list[Check], batch_rows: int, batches: int) -> None:
    """Clears a crowd that is just beyond its limits, which is Tier 3's to judge. One far beyond them is an incident."""
    for place in np.flatnonzero(suspects.broken.sum(axis=0) > max(3, CROWD * batch_rows)):
        check, rows = checks[place], np.flatnonzero(suspects.broken[:, place])
        some = suspects.cells.select(check.columns).take(rows[:: max(1, len(rows) // _LOOKED_AT)]).to_pylist()
        young = batches < SETTLED_BATCHES and bool(check.inputs)
        if batches and (young or (isinstance(check, Range) and _just_beyond(check, some))):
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
    return bool(reaches) and bool(abs(np.mean(np.sign(reaches))) > ONE_SIDED and np.median(np.abs(reaches)) < 2)
