"""How likely a suspect cell is to be a real error, and not just one of the data's oddities.

The odds start as those of an error against the check's false alarms, which were measured when it was learned. Each
sign that an honest oddity would seldom show then multiplies them.
"""

from __future__ import annotations

import math

from .attribution import Culprit
from .checks import Range, Row

ERROR_RATE = 0.0005  # of a column's cells, assumed before looking
FEWEST_ALARMS = 0.0003  # no check is trusted to be better than this, however clean its trial was
SURE_REPAIR = 30  # one value makes the whole row ordinary, and luck is ruled out
POSSIBLE_REPAIR = 4  # the decimal point, or the rest of the row, gives such a value, but it may be luck
FURTHER_CHECK = 4  # for each other check that the cell breaks
TENFOLD_BEYOND = 10  # for each power of ten by which it is over its limit
DISPUTED = 0.5  # other rows agree with it, or it is a new kind of row, so the history may be what is out of date


def probability(row: Row, culprit: Culprit) -> float:
    check = culprit.check
    odds = ERROR_RATE / max(check.alarms, FEWEST_ALARMS) * FURTHER_CHECK ** (culprit.broken - 1)
    odds *= SURE_REPAIR if culprit.repair else POSSIBLE_REPAIR if culprit.repairable else 1
    if isinstance(check, Range) and check.target == culprit.column and (band := check.band(row)):
        value = row[check.target]
        room = abs((band.most if value > band.usual else band.least) - band.usual)
        odds *= TENFOLD_BEYOND ** min(6, math.log10(max(1, abs(value - band.usual) / max(room, 1e-100))))
    return min(odds / (1 + odds), DISPUTED if culprit.is_new_kind else 1)
