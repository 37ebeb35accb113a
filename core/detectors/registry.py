"""Every learned detector, in the order in which they run. Where two doubt one cell, the earlier one speaks."""

from ..model.findings import Finding
from .cells import find_wrong_cells
from .monitors import Monitors
from .outliers.detector import UnusualRows
from .protocol import Context, Detector, State
from .series.detector import OwnSeries


class WrongCells(Detector):
    name, label, tier = "wrong_cells", "wrong cells", 1

    def score(self, context: Context, state: State | None) -> list[Finding]:
        return find_wrong_cells(context.batch, context.history)


DETECTORS: tuple[Detector, ...] = (WrongCells(), OwnSeries(), UnusualRows(), Monitors())


def of_tier(tier: int) -> list[Detector]:
    return [detector for detector in DETECTORS if detector.tier == tier]
