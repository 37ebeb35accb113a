"""Views that need earlier batches: which values are familiar, and what each product or place usually goes with."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

import numpy as np

from ...profiling.encoding import EncodedColumn
from ...profiling.robust import median
from .measures import Recorder
from .series import Series, text_hash

if TYPE_CHECKING:
    from .measuring import Table
    from .past import Past

HASHES_KEPT = 64  # of a column's values: those with the least hashes, so that each batch keeps the same ones
LOOK_BACK = 14  # batches
MOST_LOOKUPS, KEYS_KEPT, FEWEST_KEYS = 8, 40, 5
STRONG = 0.5  # a relation that is worth following key by key
LOYALTY = 0.2  # added to the strength of the key that is followed already


def _hashes(column: EncodedColumn, codes: np.ndarray | slice = slice(None)) -> np.ndarray:
    """Whole numbers below 2**32, as floats."""
    values = column.values[codes]
    if not column.is_numeric:
        return np.fromiter(map(text_hash, values), float, len(values))
    bits = (values + 0.0).view(np.uint64)
    for _ in range(2):
        bits = (bits ^ bits >> np.uint64(32)) * np.uint64(0x9E3779B97F4A7C15)
    return (bits >> np.uint64(32)).astype(float)


def add_familiar(found: Recorder, column: EncodedColumn, past: Past) -> None:
    key = f"values:{column.name}"
    ours = found.sketches[key] = np.sort(_hashes(column))[:HASHES_KEPT]
    earlier = [one.measures.sketches[key] for one in past.sound(column.name, LOOK_BACK) if key in one.measures.sketches]
    if len(earlier) >= LOOK_BACK / 2 and len(ours) >= FEWEST_KEYS:
        reaches = sorted(theirs[-1] if len(theirs) == HASHES_KEPT else math.inf for theirs in earlier)
        if len(judged := ours[ours <= reaches[len(reaches) // 4]]):
            known = np.sort(np.concatenate(earlier))
            seen = known[known.searchsorted(judged).clip(max=len(known) - 1)] == judged
            found.add("familiar", column.name, np.count_nonzero(seen) / len(judged), len(judged))


def add_lookups(found: Recorder, table: Table, related: dict[str, dict[str, float]], past: Past) -> None:
    """Follows a column key by key, as prices by product, where the day's mix cannot move it."""
    keys = [name for name in related if _may_be_key(table, name, past)]
    followed = 0
    for name, column in table.columns.items():
        if followed == MOST_LOOKUPS or not keys:
            break
        if table.roles[name] == "time" or not column.present:
            continue
        earlier = past.sound(name, LOOK_BACK)
        held = [by for by in table.columns if earlier and f"keys:{name}:{by}" in earlier[-1].measures.sketches]
        fits = {by: related[by].get(name, 0) + LOYALTY * (by in held) for by in keys}
        best = max(fits, key=lambda by: (fits[by], by))
        if chosen := [best] if fits[best] >= STRONG else held:
            followed += 1
            _add_lookup(found, table, column, table.columns[chosen[0]], past)


def _may_be_key(table: Table, name: str, past: Past) -> bool:
    """Its values return from batch to batch, as an order's number does not."""
    if table.is_measure(name) or table.roles[name] == "time" or len(table.columns[name].counts) < FEWEST_KEYS:
        return False
    familiar = [one.measures.get(Series("familiar", name)) for one in past.sound(name, 1)]
    return not familiar or familiar[0] is None or familiar[0][0] >= STRONG / 2


def _add_lookup(found: Recorder, table: Table, column: EncodedColumn, by: EncodedColumn, past: Past) -> None:
    both, width = (by.codes >= 0) & (column.codes >= 0), len(column.counts)
    counts = np.bincount(by.codes[both], minlength=len(by.counts))
    codes = np.argsort(-counts, kind="stable")[: min(KEYS_KEPT, np.count_nonzero(counts))]
    middles = np.sort(by.codes[both] * width + column.codes[both])[(counts.cumsum() - (counts + 1) // 2)[codes]] % width
    keys, told = _hashes(by, codes), column.values[middles] if column.is_numeric else _hashes(column, middles)
    key, index = f"keys:{column.name}:{by.name}", Series("like_for_like", column.name, by.name)
    found.sketches[key] = np.concatenate([keys, told])
    earlier = [one.measures for one in past.sound(column.name, LOOK_BACK) if key in one.measures.sketches]
    tables = [one.sketches[key].reshape(2, -1) for one in earlier]
    old_keys, old_told = np.concatenate([np.zeros((2, 0)), *tables], axis=1)
    ours, theirs = np.nonzero(keys[:, None] == old_keys)
    if len(earlier) >= LOOK_BACK / 2 and len(ours) and not table.updates:
        known = np.count_nonzero(np.bincount(ours))
        same = np.count_nonzero(np.bincount(ours[told[ours] == old_told[theirs]]))
        found.add("lookup", column.name, same / known, int(known), by.name)
    if table.is_measure(column.name):
        indexes = [(one.get(index) or [math.nan])[0] for one in earlier]
        with np.errstate(all="ignore"):
            links = np.log(told[ours] / old_told[theirs]) + np.repeat(indexes, [one.shape[1] for one in tables])[theirs]
        if len(links := links[np.isfinite(links)]) >= FEWEST_KEYS:
            found.add(index.name, column.name, math.exp(np.clip(median(links), -200, 200)), len(keys), by.name)
        elif len(keys) and np.isnan(indexes).all():
            found.add(index.name, column.name, 100, len(keys), by.name)
