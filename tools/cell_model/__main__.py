"""Trains the starting model of wrong cells on errors planted in generated tables, and writes it into the package.

usage: python -m tools.cell_model [TABLES]

Run it after any change to the checks or the features. It takes a few minutes.
"""

import gzip
import json
import sys

import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier

from core.detectors.cells.features import matrix
from core.detectors.cells.model import MOST_CERTAIN, PATH
from core.detectors.cells.trees import Trees, as_data, logistic

from .examples import examples_of

TABLES = 2_400  # untidy ones; there are a third as many tidy exports
HELD_OUT = 5  # one table in this many is kept from training, to measure on
BANDS = [0.7, 0.8, 0.9, 0.95, 0.98]  # of the chance that a fix is right
# What must hold of any data, so that the model cannot learn the opposite from a quirk of the generator.
RISING = [
    "near_ratio",
    "near_slips",
    "word_values",
    "column_slips",
    "table_slips",
    "column_word_slips",
    "word_readability_gained",
    "group_against",
    "support",
    "number_gap",
]
FALLING = [
    "near_is_another",
    "group_own_share",
    "group_support",
    "group_bunching",
    "shape_share",
    "form_share",
    "number_shoulder",
    "word_readability",
    "near_crowding",
]


def boosted(grid, labels, weights, names, rounds):
    directions = [(name in RISING) - (name in FALLING) for name in names]
    # scikit-learn is very slow to choose bins for weighted rows, so it is given the bins' numbers.
    edges = [np.unique(np.quantile(column, np.linspace(0, 1, 250), method="lower")) for column in grid.T]
    edges = [few if len(few := np.unique(column)) <= 250 else cuts for column, cuts in zip(grid.T, edges, strict=True)]
    bins = np.stack([np.searchsorted(cuts, column) for column, cuts in zip(grid.T, edges, strict=True)], axis=1)
    model = HistGradientBoostingClassifier(
        max_iter=rounds, learning_rate=0.08, max_depth=6, max_leaf_nodes=28, min_samples_leaf=60, l2_regularization=5,
        max_features=0.3, monotonic_cst=directions, early_stopping=False, random_state=0,
    ).fit(bins, labels, sample_weight=weights)  # fmt: skip

    def node_of(node):
        if node["is_leaf"]:
            return -1, node["value"], 0, 0
        feature = node["feature_idx"]
        return feature, float(edges[feature][int(node["num_threshold"])]), node["left"], node["right"]

    trees = (list(map(node_of, tree.nodes)) for (tree,) in model._predictors)
    data = as_data(trees, float(model._baseline_prediction.item()))
    # scikit-learn has no public view of these trees, so check that they were read rightly.
    assert np.allclose(Trees(data)(grid[:2000]), model.decision_function(bins[:2000]), atol=0.01)
    return data


def trained(tables):
    """`tables` has each table's examples."""
    columns = [(number, *column) for number, table in enumerate(tables) for column in table]
    names = sorted({name for _, features, *_ in columns for name in features})
    grid = np.concatenate([matrix(features, names, len(wrong)) for _, features, wrong, *_ in columns])
    wrong, fixed, weights = (np.concatenate([column[place] for column in columns]) for place in (2, 3, 4))
    apart = np.concatenate([np.full(len(column[2]), column[0] % HELD_OUT == 0) for column in columns])
    has_fix = ~np.isnan(fixed)
    some = ~apart & wrong & has_fix
    data = {
        "features": names,
        "wrong": boosted(grid[~apart], wrong[~apart], weights[~apart], names, 220),
        "fix": boosted(grid[some], fixed[some], weights[some], names, 80),
        "bands": BANDS,
    }
    chances, fix_chances = (logistic(Trees(data[name])(grid[apart])) for name in ("wrong", "fix"))
    print(f"{len(wrong):,} suspect cells, {wrong.mean():.0%} of them wrong. In the tables held out:")
    for low, high in ((0, 0.3), (0.3, 0.6), (0.6, 0.75), (0.75, 0.9), (0.9, 0.97), (0.97, 1)):
        band = (low <= chances) & (chances < high)
        share = np.average(wrong[apart][band], weights=weights[apart][band])
        print(f"  probability {low} to {high}: {band.sum():,} cells, {share:.1%} wrong")
    bands = np.searchsorted(BANDS, np.minimum(chances, MOST_CERTAIN) * fix_chances, "right")
    right = (wrong & (fixed == 1))[apart]
    shares = [right[has_fix[apart] & (bands == band)].mean() for band in range(len(BANDS) + 1)]
    data["shares_right"] = [min(MOST_CERTAIN, np.floor(100 * share) / 100) for share in shares]
    print("  fixes right, by band:", *data["shares_right"])
    return data


def save(data):
    PATH.write_bytes(gzip.compress(json.dumps(data, separators=(",", ":")).encode(), mtime=0))


if __name__ == "__main__":
    count = int(sys.argv[1]) if len(sys.argv) > 1 else TABLES
    save(trained([*map(examples_of, range(count)), *(examples_of(seed, is_export=True) for seed in range(count // 3))]))
