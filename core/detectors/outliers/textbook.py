"""The named methods' formulas. Each of one column gives the fences outside which a value is an outlier."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

from ...contract.outliers import OutlierRule

if TYPE_CHECKING:
    import numpy as np
    import pyarrow as pa

NEIGHBOURS = 5
_SAMPLE_POINTS = 20_000


def fences_sql(rule: OutlierRule) -> str:
    """A query for each segment's (segment, low, usual, high), over `measured` (segment, x)."""
    limit = f"{rule.limit!r}::DOUBLE"
    source = "measured"
    if rule.method == "zscore":
        # Rounding leaves a constant column a spread of almost nothing, and a mean just off its value.
        usual = "CASE WHEN min(x) = max(x) THEN min(x) ELSE avg(x) END"
        low, high = (f"{usual} {sign} {limit} * stddev_pop(x)" for sign in "-+")
    elif rule.method == "iqr":
        usual, first, third = "median(x)", "quantile_cont(x, 0.25)", "quantile_cont(x, 0.75)"
        low, high = f"{first} - {limit} * ({third} - {first})", f"{third} + {limit} * ({third} - {first})"
    elif rule.method == "percentile":
        usual = "median(x)"
        low, high = (f"quantile_cont(x, {bound / 100!r})" for bound in rule.percentiles)
    else:
        source = (
            """measured JOIN (SELECT segment, median(x) AS centre FROM measured GROUP BY segment) USING (segment)"""
        )
        scaled = 1 / 0.6745 if rule.method == "modified_zscore" else 1.4826
        # Where over half the values are equal, the mean absolute deviation stands in for a MAD of zero.
        spread = f"coalesce(nullif(median(abs(x - centre)), 0) * {scaled!r}, avg(abs(x - centre)) * 1.253314)"
        usual = "min(centre)"
        low, high = (f"{usual} {sign} {limit} * {spread}" for sign in "-+")
    return (
        f"SELECT segment, {low} AS low, {usual} AS usual, {high} AS high FROM {source} "
        f"GROUP BY segment HAVING count(*) >= {rule.min_samples}"
    )


def _segments(table: pa.Table, at_least: int) -> list[tuple[str, np.ndarray]]:
    """Each large enough segment, with the positions of its rows in the table."""
    import numpy as np

    coded = table["segment"].combine_chunks().dictionary_encode()
    codes = coded.indices.to_numpy()
    members = np.split(np.argsort(codes, kind="stable"), np.cumsum(np.bincount(codes))[:-1])
    return [pair for pair in zip(coded.dictionary.to_pylist(), members, strict=False) if len(pair[1]) >= at_least]


def grubbs_table(measured: pa.Table, alpha: float, at_least: int) -> pa.Table:
    """What `fences_sql` gives for the other methods."""
    import numpy as np
    import pyarrow as pa

    values, segments = measured["x"].to_numpy(), _segments(measured, at_least)
    fences = np.reshape([grubbs_fences(np.sort(values[rows]), alpha) for _, rows in segments], (-1, 3))
    names = pa.array([name for name, _ in segments], pa.string())
    return pa.table([names, *fences.T], ["segment", "low", "usual", "high"])


def dbscan_table(measured: pa.Table, eps: float, neighbours: int, at_least: int) -> pa.Table:
    """Of (position, segment, and each measure), the positions of each segment's noise."""
    import numpy as np

    points = np.column_stack([column.to_numpy() for column in measured.columns[2:]])
    noise = np.zeros(len(points), bool)
    for _, rows in _segments(measured, at_least):
        noise[rows[dbscan_noise(points[rows], eps, neighbours)]] = True
    return measured.select(["position"]).filter(noise)


def grubbs_fences(ordered: np.ndarray, alpha: float) -> tuple[float, float, float]:
    """The least, middle and greatest of the sorted values that Grubbs's two-sided test leaves, when repeated."""
    from scipy.special import stdtrit

    start, end = 0, len(ordered)
    squares = exact_squares = mean = 0.0
    while (count := end - start) > 2 and ordered[start] < ordered[end - 1]:
        if squares <= exact_squares * 1e-4:  # taking out a huge value leaves the running sums imprecise
            mean = float(ordered[start:end].mean())
            squares = exact_squares = float(((ordered[start:end] - mean) ** 2).sum())
        lowest = mean - ordered[start] > ordered[end - 1] - mean
        gap = float(ordered[start if lowest else end - 1]) - mean
        t = stdtrit(count - 2, alpha / (2 * count))
        critical = (count - 1) / math.sqrt(count) * math.sqrt(t**2 / (count - 2 + t**2))
        if abs(gap) <= critical * math.sqrt(squares / (count - 1)):
            break
        start, end = (start + 1, end) if lowest else (start, end - 1)
        mean -= gap / (count - 1)
        squares -= gap * gap * count / (count - 1)
    return float(ordered[start]), float(ordered[(start + end) // 2]), float(ordered[end - 1])


def dbscan_noise(points: np.ndarray, eps: float, neighbours: int) -> np.ndarray:
    """The positions of the points that DBSCAN leaves out of every cluster, once each column is standardised.

    A core point of a sample is a core point of the whole, so a sample clears most points, and the result is exact.
    """
    import numpy as np
    from scipy.spatial import KDTree

    spread = points.std(axis=0)
    points = (points - points.mean(axis=0)) / np.where(spread > 0, spread, 1)
    reach = np.nextafter(eps, np.inf)

    def within_reach(tree: KDTree, asked: np.ndarray, count: int) -> np.ndarray:
        return np.isfinite(tree.query(asked, k=[count], distance_upper_bound=reach)[0][:, 0])

    sample = points[:: math.ceil(len(points) / _SAMPLE_POINTS)]
    cores = np.unique(sample[within_reach(KDTree(sample), sample, neighbours)], axis=0)
    doubtful = np.flatnonzero(~within_reach(KDTree(cores), points, 1))
    if len(sample) == len(points) or not len(doubtful):
        return doubtful
    whole = KDTree(points, balanced_tree=False)
    sparse = doubtful[~within_reach(whole, points[doubtful], neighbours)]
    near = np.unique(whole.query(points[sparse], k=neighbours, distance_upper_bound=reach)[1])
    near = points[near[near < len(points)]]
    return sparse[~within_reach(KDTree(near[within_reach(whole, near, neighbours)]), points[sparse], 1)]
