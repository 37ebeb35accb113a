"""Every learned detector, in the order in which they run. Where two doubt one cell, the earlier one speaks."""

from .cells import WrongCells
from .monitors import Monitors
from .outliers.detector import UnusualRows
from .protocol import Detector
from .series.detector import OwnSeries

DETECTORS: tuple[Detector, ...] = (WrongCells(), OwnSeries(), UnusualRows(), Monitors())


def of_tier(tier: int) -> list[Detector]:
    return [detector for detector in DETECTORS if detector.tier == tier]
