"""The measures of many batches as one matrix: a row for each batch, and a column for each series."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...contract.monitors import MetricName
from ...profiling.robust import median
from .measures import Measures
from .past import FEWEST_POINTS
from .series import BIN_BITS, VIEWS, Series, view_id

MARKED, FEWEST_ROWS = 0.04, 3  # a bin that is empty now is followed if it once held this share, and this many rows
TAILS: dict[MetricName, tuple[float, ...]] = {"below": (0.02, 0.1, 0.25, 0.5), "above": (0.5, 0.75, 0.9, 0.98)}
RELATED = 0.65
SMOOTH = 0.7  # steps between batches, over distances from their middle: about 1.4 where batches are independent
WANDERS = 0.15  # of the spread within a batch


@dataclass(frozen=True)
class Stack:
    ids: np.ndarray  # in rising order
    values: np.ndarray
    sizes: np.ndarray  # 0 where it was not measured
    views: list[tuple[MetricName, str | None]]
    owners: np.ndarray  # each series' place in `views`
    named: dict[int, Series]


def stack(batches: Sequence[Measures]) -> Stack:
    """The last batch says which views there are."""
    now, count = batches[-1], len(batches)
    ids, values, sizes = (
        np.concatenate([getattr(one, part) for one in batches]) for part in ("ids", "values", "sizes")
    )
    rows = np.arange(count).repeat([len(one.ids) for one in batches])
    firsts = np.array(sorted(now.views), np.int64)
    listed = np.array([VIEWS[now.views[first][0]].listed for first in firsts.tolist()], bool)
    owners, wanted = _places(firsts, ids >> BIN_BITS << BIN_BITS)
    marked = wanted & ~listed[owners] & (values >= MARKED) & (values * sizes >= FEWEST_ROWS)
    # Most pairs of columns have nothing to do with each other, and never had.
    related = np.array([now.views[first][0] == "relation" for first in firsts.tolist()], bool)[owners] & wanted
    marked |= related & (values >= RELATED)
    kept = np.sort(ids[marked | (~related & (rows == count - 1))])
    kept = kept[np.diff(kept, prepend=-1) > 0]
    kept_owners = firsts.searchsorted(kept, "right") - 1

    by_view = np.zeros((count, len(firsts)), np.float32)
    by_view[rows[wanted], owners[wanted]] = sizes[wanted]
    all_sizes = (by_view * ~listed)[:, kept_owners]
    all_values = np.zeros_like(all_sizes)
    places, found = _places(kept, ids)
    at = rows[found], places[found]
    all_values[at], all_sizes[at] = values[found], sizes[found]

    named, views, blocks = dict(now.named), dict(now.views), [(kept, all_values, all_sizes)]
    for first, (name, column) in now.views.items():
        if name == "commonest" and column is not None and f"order:{column}" in now.sketches:
            for series, block in _tails(batches, column, by_view[:, firsts.searchsorted(first)]):
                named |= dict(zip(block[0].tolist(), series, strict=True))
                views[view_id(series[0].name, column)] = series[0].name, column
                blocks.append(block)
    ids, values, sizes = (np.concatenate(parts, axis=-1) for parts in zip(*blocks, strict=True))
    order, firsts = ids.argsort(kind="stable"), np.array(sorted(views), np.int64)
    ids = ids[order]
    firsts = firsts[_places(ids >> BIN_BITS << BIN_BITS, firsts)[1]]
    owned = [views[first] for first in firsts.tolist()]
    owners = firsts.searchsorted(ids, "right") - 1
    return Stack(ids, values[:, order], sizes[:, order], owned, owners, named)


def _places(ordered: np.ndarray, wanted: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    places = ordered.searchsorted(wanted).clip(max=len(ordered) - 1)
    return places, ordered[places] == wanted


def tail_shares(name: MetricName, sketches: np.ndarray, edges: np.ndarray) -> np.ndarray:
    beyond = np.less if name == "below" else np.greater
    return beyond(sketches[..., None, :], edges[:, None]).mean(axis=-1, dtype=np.float32)


def _tails(batches: Sequence[Measures], column: str, sizes: np.ndarray) -> list[tuple[list[Series], tuple]]:
    """The shares of a column that lie beyond what are usually its quantiles."""
    key = f"order:{column}"
    have = np.array([key in one.sketches for one in batches]) & (sizes > 0)
    if have.sum() <= FEWEST_POINTS:
        return []
    sketches = np.array([one.sketches.get(key, batches[-1].sketches[key]) for one in batches])
    if _wanders(earlier := sketches[have][:-1]):
        return []
    pooled, found = np.sort(earlier[:, 1::3], axis=None), []
    for name, quantiles in TAILS.items():
        edges = pooled[(np.array(quantiles) * len(pooled)).astype(int)]
        series = [Series(name, column, value=f"{edge:.15g}") for edge in edges.tolist()]
        ids = view_id(name, column) + np.arange(len(edges))
        found.append((series, (ids, tail_shares(name, sketches, edges), (sizes * have)[:, None].repeat(len(edges), 1))))
    return found


def _wanders(sketches: np.ndarray) -> bool:
    """Serial numbers, running totals and share prices have no usual range."""
    lower, middles, upper = (sketches[:, sketches.shape[1] * part // 4] for part in (1, 2, 3))
    distance = np.abs(middles - middles.mean()).mean()
    return bool(np.abs(np.diff(middles)).mean() < SMOOTH * distance and distance > WANDERS * median(upper - lower))
