"""The measures of many batches as one matrix: a row for each batch, and a column for each series."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...contract.monitors import MetricName
from ...profiling.robust import trimmed_mean
from .measures import Measures
from .past import FEWEST_POINTS
from .series import BIN_BITS, BIN_MASK, VIEWS, Series, view_id

MARKED, FEWEST_ROWS = 0.04, 3  # a bin that is empty now is followed if it once held this share, and this many rows
TAILS: dict[MetricName, tuple[float, ...]] = {"below": (0.02, 0.1, 0.25, 0.5), "above": (0.5, 0.75, 0.9, 0.98)}
RELATED = 0.65  # see `measuring._add_relations`
_LAST_ID = 2**63 - 1
SMOOTH = 0.7  # steps between batches, over distances from their middle: about 1.4 where batches are independent
WANDERS, LEAPS = 0.15, 1  # of the spread within a batch: how far the middle must move, smoothly or at all


@dataclass(frozen=True)
class Stack:
    ids: np.ndarray  # in rising order
    values: np.ndarray
    sizes: np.ndarray  # 0 where it was not measured
    views: list[tuple[MetricName, str | None]]
    owners: np.ndarray  # each series' place in `views`
    tails: dict[int, Series]  # by id, which does not say where their edges lie


def stack(batches: Sequence[Measures]) -> Stack:
    """The last batch says which views there are."""
    now, count = batches[-1], len(batches)
    ids, values, sizes = (
        np.concatenate([getattr(one, part) for one in batches]) for part in ("ids", "values", "sizes")
    )
    rows = np.arange(count).repeat([len(one.ids) for one in batches])
    firsts = np.array(sorted(now.views), np.int64)
    names = [now.views[first][0] for first in firsts.tolist()]
    listed, relations = np.array([[VIEWS[name].listed, name == "relation"] for name in names], bool).T
    # One entry of each view in each batch says how many rows were behind it.
    heads = np.flatnonzero(np.diff(ids >> BIN_BITS, prepend=-1) | np.diff(rows, prepend=-1))
    owners, wanted = _places(firsts, ids[heads] & ~BIN_MASK)
    by_view = np.zeros((count, len(firsts)), np.float32)
    by_view[rows[heads[wanted]], owners[wanted]] = sizes[heads[wanted]]

    places, found = _places(now.ids, ids)
    gone = np.flatnonzero(~found)
    marked = ids[gone[(values[gone] >= MARKED) & (values[gone] * sizes[gone] >= FEWEST_ROWS)]]
    owners, wanted = _places(firsts, marked & ~BIN_MASK)
    extra = np.append(np.unique(marked[wanted & ~listed[owners]]), _LAST_ID)
    more, found[gone] = _places(extra, ids[gone])
    places[gone] = len(now.ids) + more
    kept = np.concatenate([now.ids, extra[:-1]])
    owners = firsts.searchsorted(kept, "right") - 1
    all_sizes = (by_view * ~listed).take(owners, axis=1)
    all_values, cells = np.zeros_like(all_sizes), (rows * len(kept) + places)[found]
    all_values.put(cells, values[found])
    all_sizes.put(cells, sizes[found])
    # Most pairs of columns have nothing to do with each other, and never had.
    telling = ~relations[owners] | (all_values.max(axis=0) >= RELATED)
    kept, all_values, all_sizes = kept[telling], all_values[:, telling], all_sizes[:, telling]

    named: dict[int, Series] = {}
    views, blocks = dict(now.views), [(kept, all_values, all_sizes)]
    for first, (name, column) in now.views.items():
        if name == "commonest" and column is not None and f"order:{column}" in now.sketches:
            for series, block in _tails(batches, column, by_view[:, firsts.searchsorted(first)]):
                named |= dict(zip(block[0].tolist(), series, strict=True))
                views[view_id(series[0].name, column)] = series[0].name, column
                blocks.append(block)
    ids, values, sizes = (np.concatenate(parts, axis=-1) for parts in zip(*blocks, strict=True))
    order, firsts = ids.argsort(kind="stable"), np.array(sorted(views), np.int64)
    ids = ids[order]
    firsts = firsts[_places(ids & ~BIN_MASK, firsts)[1]]
    owned = [views[first] for first in firsts.tolist()]
    owners = firsts.searchsorted(ids, "right") - 1
    return Stack(ids, values[:, order], sizes[:, order], owned, owners, named)


def _places(ordered: np.ndarray, wanted: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    places = ordered.searchsorted(wanted).clip(max=len(ordered) - 1)
    return places, ordered[places] == wanted


def tail_shares(name: MetricName, sketches: np.ndarray, edges: np.ndarray) -> np.ndarray:
    beyond = np.less if name == "below" else np.greater
    return beyond(sketches[..., None, :], edges[:, None]).sum(axis=-1, dtype=np.uint8) / np.float32(sketches.shape[-1])


def _tails(batches: Sequence[Measures], column: str, sizes: np.ndarray) -> list[tuple[list[Series], tuple]]:
    """The shares of a column that lie beyond what are usually its quantiles."""
    key = f"order:{column}"
    have = np.array([key in one.sketches for one in batches]) & (sizes > 0)
    if have.sum() <= FEWEST_POINTS:
        return []
    sketches = np.array([one.sketches.get(key, batches[-1].sketches[key]) for one in batches])
    if _wanders(earlier := sketches[have][:-1]):
        return []
    pooled, found = np.sort(earlier[::-1][:: 1 + len(earlier) // 20], axis=None), []
    # Round edges read better, and are nobody's own value.
    spread = pooled[len(pooled) * 3 // 4] - pooled[len(pooled) // 4]
    places = 1 - math.floor(math.log10(spread)) if 1e-12 < spread < 1e15 else 12
    for name, quantiles in TAILS.items():
        edges = np.round(pooled[(np.array(quantiles) * len(pooled)).astype(int)], places)
        series = [Series(name, column, value=f"{edge:.15g}") for edge in edges.tolist()]
        ids = view_id(name, column) + np.arange(len(edges))
        found.append((series, (ids, tail_shares(name, sketches, edges), (sizes * have)[:, None].repeat(len(edges), 1))))
    return found


def _wanders(sketches: np.ndarray) -> bool:
    """Serial numbers, running totals and the weather have no usual range. A few wild batches do not make it so."""
    lower, middles, upper = (sketches[:, sketches.shape[1] * part // 4] for part in (1, 2, 3))
    middles = middles.clip(*np.sort(middles)[[len(middles) // 10, -1 - len(middles) // 10]])
    distance = np.abs(middles - middles.mean()).mean()
    smooth = np.abs(np.diff(middles)).mean() < SMOOTH * distance
    return bool(distance > (WANDERS if smooth else LEAPS) * trimmed_mean(upper - lower))
