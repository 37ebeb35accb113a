"""An Isolation Forest over the stored profiles: the net for metrics that are odd only together."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from ...formatting import listed
from .context import MonitorContext
from .readings import Reading

REFIT_EVERY = 28  # batches
FEWEST_BATCHES = 42
TREES, MOST_METRICS = 60, 100
ODD = 2.5  # standard deviations

Forest = dict[str, Any]


def isolation_forest(case: MonitorContext, readings: list[Reading], fitted: dict[str, Any], batches: int) -> None:
    forest = fitted.get("monitors", {}).get("forest")
    if len(case.past.profiled) < FEWEST_BATCHES or case.batch.late:
        return
    if forest is None or forest["period"] != batches // REFIT_EVERY:
        forest = _fit(case, readings) | {"period": batches // REFIT_EVERY}
        fitted["monitors"] = {"forest": forest}
    known = {reading.gauge.key: reading for reading in readings}
    odd = sorted((r for key in forest["keys"] if (r := known.get(key)) and abs(r.z) >= ODD), key=lambda r: -abs(r.z))
    odd = [reading for reading in odd if abs(reading.change) >= reading.gauge.kind.min_change / 4]
    columns = list(dict.fromkeys(reading.gauge.column or "the row count" for reading in odd))
    rejected = any("isolation_forest" in one.rejected for one in case.past.usable[-REFIT_EVERY:])
    if case.findings or case.explained_keys or case.special or rejected or len(columns) < 3:
        return
    row = [
        known[key].value if key in known else usual for key, usual in zip(forest["keys"], forest["usual"], strict=True)
    ]
    if (depth := mean_depth(forest["trees"], row)) < forest["shallowest"]:
        case.report(
            "isolation_forest", "other", "low", odd, metrics=["isolation_forest"],
            title=f"The batch is unlike any recent one in {listed(columns, 3)} together",
            reason=f"No metric is beyond its own limits, but {depth:.1f} random cuts set this batch apart, "
            f"and the oddest earlier one took {forest['shallowest']:.1f}.",
            fix="Look over the metrics named here", evidence={"points": [reading.sentence for reading in odd[:4]]},
        )  # fmt: skip


def _fit(case: MonitorContext, readings: list[Reading]) -> Forest:
    gauges = [r.gauge for r in readings if len({point.value for point in r.points}) > 5]
    gauges = [g for g in gauges if g.name != "total" and not case.setting("isolation_forest", g).mute][:MOST_METRICS]
    sound = [one.profile for one in case.past.profiled if not one.tainted]
    table = np.array([[(gauge.read(profile) or [np.nan])[0] for gauge in gauges] for profile in sound], float)
    if len(sound) < FEWEST_BATCHES / 2 or len(gauges) < 3 or np.isnan(table).all(axis=0).any():
        return {"keys": []}
    usual = np.nanmedian(table, axis=0)
    table = np.clip(np.where(np.isnan(table), usual, table), -1e30, 1e30)
    trees = grow(table)
    shallowest = min(mean_depth(trees, row) for row in table.tolist())
    return {"keys": [gauge.key for gauge in gauges], "usual": usual.tolist(), "trees": trees, "shallowest": shallowest}


def grow(table: np.ndarray) -> list[Any]:
    """The trees as nested lists, [metric, cut, below, above], so that scoring needs no scikit-learn."""
    from sklearn.ensemble import IsolationForest

    def branch(tree: Any, node: int, depth: int) -> Any:
        if tree.children_left[node] < 0:
            return round(depth + _unbuilt_depth(int(tree.n_node_samples[node])), 3)
        sides = [branch(tree, side[node], depth + 1) for side in (tree.children_left, tree.children_right)]
        return [int(tree.feature[node]), float(f"{tree.threshold[node]:.7g}"), *sides]

    forest = IsolationForest(n_estimators=TREES, random_state=0).fit(table)
    return [branch(estimator.tree_, 0, 0) for estimator in forest.estimators_]


def _unbuilt_depth(rows: int) -> float:
    """The further cuts that a leaf of so many rows would take, on average."""
    return rows - 1 if rows <= 2 else 2 * (math.log(rows - 1) + np.euler_gamma) - 2 * (rows - 1) / rows


def mean_depth(trees: list[Any], row: list[float]) -> float:
    total = 0.0
    for node in trees:
        while isinstance(node, list):
            node = node[2] if row[node[0]] <= node[1] else node[3]
        total += node
    return total / len(trees)
