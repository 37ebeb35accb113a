"""The two ways to compare a measure's values: as ratios, or as differences."""

from __future__ import annotations

from functools import cached_property

import numpy as np

from .sample import Field, TrainingRows

_FEWEST_NEGATIVES = 3  # fewer may be mistakes
# A measure crosses zero if this share is below it, or only by this share of its size.
_OFTEN_NEGATIVE, _SHALLOW = 0.1, 0.3
_LONG_TAIL = 12  # interquartile ranges; a measure that spans more is compared by ratios all the same
_FEW, _FAR = 0.025, 10  # of the rows; and how many times larger or smaller than all the others they are
_OFTEN_ZERO = 0.2  # of the values, for zero to be set apart where they are compared by differences


class Scale:
    """A measure as the logarithm of its size (if `ratios`) or as itself, with errors planted in it."""

    def __init__(
        self, sample: TrainingRows, field: Field, ratios: bool, numbers: np.ndarray, exempt: dict[str, list]
    ) -> None:
        self.sample, self.field, self.ratios, self.numbers, self.exempt = sample, field, ratios, numbers, exempt
        self.known = self.numbers[~np.isnan(self.numbers)]
        some = max(3, 0.001 * len(self.known))
        self.zero = bool(np.count_nonzero(self.known == 0) >= (some if ratios else _OFTEN_ZERO * len(self.known)))
        self.signed = ratios and bool(np.count_nonzero(self.known < 0) >= some)
        self.tiny = field.step / 2 or 1e-100  # stands for the values that have no logarithm

    @cached_property
    def values(self) -> np.ndarray:
        return self._of(self.numbers)

    @cached_property
    def width(self) -> float:
        """About one standard deviation."""
        known = self.values[~np.isnan(self.values)]
        return float(np.ptp(np.quantile(known, [0.05, 0.95]))) / 3.3 if len(known) else 0.0

    @cached_property
    def order(self) -> np.ndarray:
        return np.argsort(self.values)

    @cached_property
    def planted(self) -> tuple[np.ndarray, np.ndarray]:
        """Rows, and a wrong value for each: a slipped decimal point, or another row's value if it is far off."""
        rows, donors = self.sample.planted
        right, turn = self.numbers[rows], np.arange(len(rows)) % 7
        wrong = np.select([turn < 3, turn < 4], [right * 10, right / 10], self.numbers[donors])
        matters = np.abs(wrong - right) > 0.5 * np.maximum(np.abs(wrong), np.abs(right))
        return rows[matters], self._of(wrong[matters])

    def _of(self, numbers: np.ndarray) -> np.ndarray:
        numbers = np.where(numbers == 0, np.nan, numbers) if self.zero else numbers
        return np.log(np.maximum(np.abs(numbers) if self.signed else numbers, self.tiny)) if self.ratios else numbers


def both_scales(sample: TrainingRows, field: Field) -> dict[bool, Scale]:
    """Without the few rows that are on a scale of their own, which would stretch the limits of all the others."""
    assert field.numbers is not None
    numbers, exempt = field.numbers, sample.exemptions(_far_off(field), ())
    for name, values in exempt.items():
        other = sample.fields[name]
        numbers = np.where(np.append(np.isin(other.values, values), False)[other.codes], np.nan, numbers)
    return {ratios: Scale(sample, field, ratios, numbers, exempt) for ratios in (True, False)}


def _far_off(field: Field) -> np.ndarray:
    values, cells = field.values, field.cells
    low, high = values[cells.counts.cumsum().searchsorted(np.array([_FEW, 1 - _FEW]) * cells.present)]
    is_far = ((high > 0) & (values > _FAR * high)) | ((values > 0) & (values < low / _FAR))
    return np.append(is_far, False)[field.codes]


def natural_scale(scales: dict[bool, Scale]) -> Scale:
    """Ratios for amounts, and differences for measures that range either side of zero."""
    known = scales[True].known
    below, above = -known[known < 0], known[known > 0]
    if len(below) < _FEWEST_NEGATIVES or not len(above):
        return scales[True]
    low, first, third, high = np.quantile(known, [0.02, 0.25, 0.75, 0.98])
    # Refunds mirror the amounts; a temperature or a balance dips just below zero.
    crosses = len(below) > _OFTEN_NEGATIVE * len(known) or np.median(below) < _SHALLOW * np.median(above)
    return scales[not (crosses and high - low < _LONG_TAIL * (third - first))]
