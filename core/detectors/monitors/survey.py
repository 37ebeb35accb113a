"""A batch's full profile: the description, and all that the monitors will later compare."""

from __future__ import annotations

import math
from datetime import UTC, datetime

import numpy as np

from ...model.batch import Batch
from ...sources.columns import NUMBERS
from .association import strengths
from .baseline import middle
from .fingerprints import fingerprint
from .past import Past
from .profile import FEW_VALUES, LONGEST_TEXT, Profile, describe, short
from .sample import Cells, Sample
from .traits import distance, log_sizes, traits, trimmed_mean

MOST_SEGMENT_COLUMNS, MOST_SEGMENTS, MOST_MEASURES = 6, 16, 20
SMALLEST_SEGMENT = 0.025  # of the batch
MOST_BASKETS, BASKET_SIZE = 4, 40


def survey(batch: Batch, read: Sample, past: Past) -> Profile:
    profile, sample = describe(batch, read), read.columns
    start = batch.time if past.intraday else datetime.combine(batch.time.date(), datetime.min.time())
    profile["origin"] = start.replace(tzinfo=UTC).timestamp()
    blanks = sum(cells.codes < 0 for cells in sample.values() if past.usually_filled(cells.column.name))
    for name, column in profile["columns"].items():
        if column["missing"] and profile["sampled"] and past.usually_filled(name):
            column["alone"] = short(((sample[name].codes < 0) & (blanks == 1)).mean(), 3)
        column |= traits(sample[name], batch.time, profile["origin"])
        if column["present"] and (usual := past.usual(name)):
            # The nearest of the last week's batches, so that a weekend is compared with a weekend.
            column["change"] = round(min(distance(column, earlier) for earlier in usual), 3)
    profile |= fingerprint(read, past)
    profile["relations"] = strengths(sample)
    measures = [name for name, cells in sample.items() if cells.column.kind in NUMBERS and past.is_measure(name)]
    public = {name: cells for name, cells in sample.items() if name not in batch.contract.sensitive}
    logs = {name: log_sizes(sample[name].numbers) for name in measures[:MOST_MEASURES]}
    profile["measures"] = list(logs)
    profile["segments"] = {cells.column.name: _segments(cells, logs) for cells in _dividers(public, measures)}
    profile["baskets"] = _baskets(profile, public, logs, past)
    return profile


def _dividers(sample: dict[str, Cells], measures: list[str]) -> list[Cells]:
    """The columns that split the batch into a few large groups; texts before numbered codes."""

    def divides(cells: Cells) -> bool:
        if cells.column.kind == "integer":
            return 1 < len(cells.values) <= (8 if cells.column.name in measures else FEW_VALUES)
        large = cells.present and cells.counts.max() >= SMALLEST_SEGMENT * cells.present
        return cells.column.kind in ("text", "boolean") and bool(large) and len(cells.values) <= cells.present / 4

    found = [cells for cells in sample.values() if divides(cells)]
    return sorted(found, key=lambda cells: (cells.column.kind == "integer", len(cells.values)))[:MOST_SEGMENT_COLUMNS]


def _segments(cells: Cells, logs: dict[str, np.ndarray]) -> dict[str, list[float | None]]:
    """Each large group's row count, then its level of each measure."""
    large = [c for c in cells.commonest[:MOST_SEGMENTS] if cells.counts[c] >= max(3, SMALLEST_SEGMENT * cells.present)]
    found: dict[int, list[float | None]] = {code: [int(cells.counts[code])] for code in large}
    members = {code: np.flatnonzero(cells.codes == code) for code in large}
    for name, sizes in logs.items():
        for code, rows in members.items():
            own = sizes[rows][~np.isnan(sizes[rows])]
            measurable = len(own) >= 3 and name != cells.column.name
            found[code].append(short(math.exp(trimmed_mean(own)), 4) if measurable else None)
    return {cells.text(code)[:LONGEST_TEXT]: levels for code, levels in found.items()}


def _baskets(profile: Profile, sample: dict[str, Cells], logs: dict[str, np.ndarray], past: Past) -> Profile:
    """Like-for-like indexes, as for prices: a measure followed item by item, so that the mix cannot move it."""
    recent = [profile, *(one.profile for one in past.profiled[-7:])]
    items = [name for name in profile["relations"] if name in sample and sample[name].column.kind == "text"]
    baskets: Profile = {}
    for measure, sizes in logs.items():
        held = recent[-1].get("baskets", {}).get(measure, {}).get("by")
        fits = {
            name: middle([one["relations"].get(name, {}).get(measure, 0) for one in recent]) + 0.2 * (name == held)
            for name in items
        }
        if len(baskets) < MOST_BASKETS and fits and fits[by := max(fits, key=fits.__getitem__)] >= 0.5:
            baskets[measure] = _basket(sample[by], measure, sizes, past)
    return baskets


def _basket(cells: Cells, measure: str, sizes: np.ndarray, past: Past) -> Profile:
    levels = {}
    for code in cells.commonest[:BASKET_SIZE]:
        if own := sizes[(cells.codes == code) & ~np.isnan(sizes)].tolist():
            levels[cells.text(code)[:LONGEST_TEXT]] = round(middle(own), 3)
    earlier = [
        basket
        for one in past.profiled
        if (basket := one.profile["baskets"].get(measure)) and basket["by"] == cells.column.name and basket["index"]
        if not {measure, cells.column.name} & one.broken
    ][-28:]
    links = [
        np.log(basket["index"]) + level - basket["levels"][item]
        for basket in earlier[::-2]
        for item, level in levels.items()
        if item in basket["levels"]
    ]
    index = short(np.exp(middle(links)), 4) if len(links) >= 3 else None if earlier else 100.0
    return {"by": cells.column.name, "levels": levels, "index": index}
