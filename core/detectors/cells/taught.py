"""A dataset's own model of wrong cells, as it is used in a scan. `teaching.py` makes it."""

from dataclasses import replace
from typing import Any

import numpy as np

from ...formatting import counted
from ...sources import NUMBERS
from .column_checks import Features
from .diagnoses import RIGHT, Diagnosis, Fault
from .examine import Examined
from .features import describe, matrix
from .learned_fixes import LearnedFix
from .model import MOST_CERTAIN, NOT_HELD, starting_model
from .table import Field
from .trees import Trees

VERSION = 1
# A few labels make rough trees. These shares of them must call a cell wrong, to flag it and to hold its row.
CONVINCED, UNANIMOUS = 0.73, 0.98


class TaughtModel:
    def __init__(self, data: dict[str, Any]) -> None:
        self.features: list[str] = data["features"]
        self.columns: dict[str, dict[str, Any]] = data["columns"]
        self.fixes = [LearnedFix(**fix) for fix in data["fixes"]]
        self._trees = Trees(data["trees"])

    def looks_for_more(self, column: str) -> bool:
        """Whether every cell of the column is to be judged, and not only those that a check suspects."""
        return bool(self.columns.get(column, {}).get("wrong")) or any(
            fix.column == column and fix.finds for fix in self.fixes
        )

    def probability(self, column: str, features: Features, starting: np.ndarray) -> np.ndarray:
        """The starting model's word stands in a column until a reviewer disagrees with it there."""
        if column not in self.columns:
            return starting
        labels = self.columns[column]
        votes = self._trees(matrix(features | {f"in {column}": 1.0}, self.features, len(starting)))
        votes = np.where(starting > 0, np.maximum(votes, (votes + starting) / 2), votes)
        most = np.minimum(certainty(labels["wrong"]), np.where(votes >= UNANIMOUS, 1, NOT_HELD))
        own = np.where(votes >= CONVINCED, np.minimum(votes, most), 0)
        if labels["overruled"]:
            return np.where(votes >= CONVINCED, np.maximum(own, np.minimum(votes, starting)), 0)
        return np.maximum(own, starting)

    def fix_for(self, column: str, value: str | None, is_flagged: bool) -> LearnedFix | None:
        fixes = (fix for fix in self.fixes if fix.column == column and (is_flagged or fix.finds))
        return next((fix for fix in fixes if fix.apply(value) != value), None) if value is not None else None

    def diagnosis(
        self, field: Field, value: str | None, said: Diagnosis | None, probability: float
    ) -> Diagnosis | None:
        """`said` is the checks' diagnosis, and `probability` is 0 for a cell that is not flagged so far."""
        labels = self.columns.get(field.name, {})
        if probability and not said:
            detail = f"it is like the {counted(labels['wrong'], 'value')} that reviewers called wrong here"
            said = Diagnosis(Fault.taught_error, detail, probability=round(probability, 3))
        if (said and said.confidence) or not (fix := self.fix_for(field.name, value, bool(probability))):
            return said
        detail = f"reviewers corrected {counted(fix.examples, 'value')} like it: {fix.sentence}"
        probability = round(max(probability, certainty(fix.examples)), 3)
        diagnosis = Diagnosis(Fault.taught_error, detail, "set", fix.apply(value or ""), probability=probability)
        if diagnosis.fix is None or not field.from_text or field.column.kind == "text":
            return diagnosis
        (plain,) = field.read([diagnosis.fix])
        return replace(diagnosis, fix=plain) if plain else said


def taught_model(data: dict[str, Any] | None) -> TaughtModel | None:
    """One from another release is not used until the dataset is retrained."""
    return TaughtModel(data) if data and data.get("version") == VERSION else None


def certainty(examples: int) -> float:
    """The chance that one more would agree, by Laplace's rule. It takes eight examples to hold a row."""
    return min(MOST_CERTAIN, (examples + 1) / (examples + 2))


def described(
    examined: Examined, place: int, positions: np.ndarray, sequence: np.ndarray | None = None
) -> tuple[Features, np.ndarray, np.ndarray]:
    """Some cells' features by name, the same as the starting model takes them, and its probability for each."""
    model, features = starting_model(), describe(examined, place, positions)
    grid, field = matrix(features, model.features, len(positions)), examined.table.fields[place]
    is_suspect, starting = examined.sheet[place].cells[positions] != RIGHT, np.zeros(len(positions))
    starting[is_suspect] = model.probability(grid[is_suspect])
    if field.column.kind in NUMBERS and not field.sensitive:
        amounts = np.nan_to_num(np.append(field.amounts, 0)[field.codes[positions]])
        features["amount"] = np.arcsinh(amounts)
    if sequence is not None:
        features["out_of_sequence"] = sequence[positions]
    return features | {"starting": starting}, grid, starting
