"""Rejected anomalies: their values, and levels near them, are normal in their segment from the next batch on."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence

import numpy as np
import pyarrow as pa

from ...model.batch import Batch, Lesson
from .attribution import RULES
from .cells import plain
from .checks import Band, Check, Range
from .scoring import Suspects


class Rejections:
    def __init__(self, batch: Batch, lessons: Sequence[Lesson]) -> None:
        # (column, the columns of its segment) to each rejected [value, *the segment's values]
        self.rejected: dict[tuple[str, tuple[str, ...]], list[list[str]]] = {}
        names = {column.name for column in batch.columns}
        mine = [one for one in lessons if one.verdict == "reject" and one.rule in RULES and one.column in names]
        if not mine:
            return
        parts = re.compile(f"(?:^|, )({'|'.join(map(re.escape, sorted(names, key=len, reverse=True)))})=")
        for lesson in mine:
            unknown, *segment = parts.split(lesson.segment or "")
            if not unknown and lesson.column and lesson.value is not None:
                self.rejected.setdefault((lesson.column, tuple(segment[::2])), []).append(
                    [lesson.value, *segment[1::2]]
                )

    @property
    def columns(self) -> set[str]:
        return {name for column, keys in self.rejected for name in (column, *keys)}

    def excuse(self, suspects: Suspects, checks: list[Check]) -> None:
        """Clears every objection to a rejected cell, whichever check raises it: a refit may have changed them."""
        overall = {
            check.target: Band(*(ends[0] for ends in check.bands))
            for check in checks
            if isinstance(check, Range) and not check.inputs
        }
        for (column, keys), rejected in self.rejected.items():
            about = [place for place, check in enumerate(checks) if column in check.columns]
            rows = np.flatnonzero(suspects.broken[:, about].any(axis=1))
            names = [column, *keys]
            # A formula's inputs are levels too: they seldom come again to the last digit.
            formula = any(not check.keys and set(check.columns) == set(names) for check in checks)
            levels = [overall.get(name) if formula or name == column else None for name in names]
            if len(rows):
                normal = _alike(suspects.cells.select(names).take(rows), rejected, levels)
                suspects.broken[np.ix_(rows[normal], about)] = False


def _alike(cells: pa.Table, rejected: list[list[str]], levels: list[Band | None]) -> np.ndarray:
    """Which rows match a rejected one: nearly in the columns that have a band in `levels`, and exactly in the rest."""
    exact = [place for place, band in enumerate(levels) if band is None]
    near = {place: band for place, band in enumerate(levels) if band}
    taught: dict[tuple[str, ...], list[list[float]]] = {}
    for texts in rejected:
        taught.setdefault(tuple(texts[place] for place in exact), []).append([_number(texts[place]) for place in near])
    members: dict[tuple[str, ...], list[int]] = {}
    columns: list[Iterable[str]] = [map(plain, cells[place].to_pylist()) for place in exact]
    for row, *texts in zip(range(len(cells)), *columns, strict=True):
        members.setdefault(tuple(texts), []).append(row)
    values = np.array([cells[place].to_numpy() for place in near]).reshape(len(near), len(cells)).T
    alike = np.zeros(len(cells), bool)
    for key in members.keys() & taught.keys():
        rows = np.array(members[key])
        for level, reach in zip(*_reaches(np.array(taught[key]), list(near.values())), strict=True):
            alike[rows] |= np.isclose(values[rows], level, rtol=1e-14, atol=reach).all(axis=1)
    return alike


def _reaches(levels: np.ndarray, bands: list[Band]) -> tuple[np.ndarray, np.ndarray]:
    """The distinct levels, and how far from each is near: 40% of it, or less in a column that varies little."""
    if not bands:
        return levels[:1], levels[:1]
    usual, width = np.array([(band.usual, band.high - band.low) for band in bands]).T
    reaches = np.nan_to_num(np.minimum(0.4 * np.abs(levels), np.maximum(width, 0.4 * np.abs(levels - usual))), posinf=0)
    # A card of a million rows may have been rejected, so one level stands for those that are very close to it.
    octaves = np.floor(np.log2(reaches + 1e-300))
    coarse = np.nan_to_num(np.hstack([octaves, np.round(levels / 2**octaves * 8)]))
    kept = np.unique(coarse, axis=0, return_index=True)[1]
    return levels[kept], reaches[kept]


def _number(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        return np.nan
