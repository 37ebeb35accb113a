"""The model that every dataset starts with. `tools/cell_model` trains it on planted errors."""

import gzip
import json
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from .trees import Trees, logistic

PATH = Path(__file__).with_name("data") / "model.json.gz"
MOST_CERTAIN = 0.99
NOT_HELD = 0.85  # the most that is claimed for a cell which may be meant so; triage holds rows from 0.9


class StartingModel:
    def __init__(self, data: dict[str, Any]) -> None:
        self.features: list[str] = data["features"]
        self._wrong, self._fix = Trees(data["wrong"]), Trees(data["fix"])
        self._bands, self._shares_right = np.array(data["bands"]), np.array(data["shares_right"])

    def probability(self, grid: np.ndarray) -> np.ndarray:
        """That each cell is wrong."""
        return np.minimum(MOST_CERTAIN, logistic(self._wrong(grid)))

    def fix_chance(self, grid: np.ndarray) -> np.ndarray:
        """That its fix is the right value, if it is wrong."""
        return logistic(self._fix(grid))

    def confidence(self, chances: np.ndarray) -> np.ndarray:
        """The share of fixes with such a chance that were right, in tables which the model was not trained on."""
        return np.asarray(self._shares_right[np.searchsorted(self._bands, chances, "right")])


@cache
def starting_model() -> StartingModel:
    return StartingModel(json.loads(gzip.decompress(PATH.read_bytes())))
