"""What is odd about the values of a column of numbers."""

from functools import cached_property

import numpy as np

from ...formatting import counted
from .diagnoses import Diagnosis, Fault, suspected
from .spread import FEWEST_ROWS, Spread
from .table import Field

FEWEST_STRAYS = 3  # fewer are for the outlier detectors, which these would otherwise blind by their number
EXTRA_DIGITS = 4  # beyond what most of the column has, before a number looks computed and not recorded
MOST_PRECISE = 0.3


class OddNumbers:
    def __init__(self, field: Field) -> None:
        self.field = field

    @cached_property
    def _spread(self) -> Spread:
        return Spread(self.field.amounts, self.field.counts)

    @cached_property
    def _lengths(self) -> np.ndarray:
        import pyarrow.compute as pc

        return np.asarray(pc.binary_length(self.field.distinct))

    @cached_property
    def _places(self) -> np.ndarray:
        return np.array([len(value.partition(".")[2].rstrip("0")) for value in self.field.texts])

    def diagnoses(self) -> dict[str, Diagnosis]:
        """With history, the outlier detectors and the monitors know a column's numbers better."""
        field = self.field
        if field.past.rows or field.filled < FEWEST_ROWS:
            return {}
        found = self._too_precise()
        strays = self._spread.strays()
        if field.counts[strays].sum() >= FEWEST_STRAYS:
            usual = field.texts[int(np.argmax(field.counts))] if not self._spread.width else None
            diagnosis = suspected(Fault.stray_number, f"most values are {self._spread.usual}", usual)
            found |= {field.texts[code]: diagnosis for code in strays.tolist()}
        return found

    def _too_precise(self) -> dict[str, Diagnosis]:
        field = self.field
        if not field.from_text or self._lengths.max() - self._lengths.min() < EXTRA_DIGITS:
            return {}
        rows = np.cumsum(np.bincount(self._places, field.counts))
        usual = int(np.searchsorted(rows, (1 - MOST_PRECISE) * rows[-1]))
        diagnosis = suspected(Fault.stray_number, f"most values have no more than {counted(usual, 'decimal place')}")
        return {field.texts[code]: diagnosis for code in np.flatnonzero(self._places >= usual + EXTRA_DIGITS).tolist()}

    def features(self, codes: np.ndarray) -> dict[str, np.ndarray | float]:
        field, places = self.field, self._places
        rows = np.bincount(places, field.counts) / max(1, field.counts.sum())
        usual = int(np.searchsorted(np.cumsum(rows), 0.5))
        return {f"number_{name}": values[codes] for name, values in self._spread.features().items()} | {
            "number_extra_places": places[codes] - usual,
            "number_places_share": np.cumsum(rows[::-1])[::-1][places[codes]],
            "number_places_between": float(rows[usual + 1 : usual + EXTRA_DIGITS].sum()),
        }
