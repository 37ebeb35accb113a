"""Verdicts on cells to findings: one for each column and fault, with and without a fix."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ...formatting import listed
from ...model.findings import Finding, anomaly_table
from .diagnoses import Diagnosis, Fault, Marks

MOST_FINDINGS = 32  # leaves room for the other tiers' cards


@dataclass(frozen=True)
class Cells:
    """Cells of one column that belong on one card."""

    column: str
    rows: np.ndarray
    values: Sequence[str | None]
    diagnoses: Sequence[Diagnosis]


def wrong_cells(marks: Marks, rows: np.ndarray, start: int = 0) -> Iterator[Cells]:
    """The marked cells from position `start` on."""
    wrong = marks.wrong
    wrong = wrong[wrong >= start]
    if not len(wrong):
        return
    cards: dict[tuple[Fault, str | None], int] = {}
    card_of = np.array([cards.setdefault((one.fault, one.action), len(cards)) for one in marks.diagnoses])
    values, diagnoses = np.array([*marks.field.texts, None], object), np.array(marks.diagnoses, object)
    for card in range(len(cards)):
        if len(chosen := wrong[card_of[marks.cells[wrong]] == card]):
            texts = values[marks.field.codes[chosen]].tolist()
            yield Cells(marks.field.name, rows[chosen], texts, diagnoses[marks.cells[chosen]].tolist())


def findings_of(found: Sequence[Cells], batch_rows: int) -> list[Finding]:
    cards: dict[tuple[Fault, str | None, str | None], list[Cells]] = defaultdict(list)
    for cells in found:
        fault, action = cells.diagnoses[0].fault, cells.diagnoses[0].action
        # Both ends of a move share a card, so that they are decided together.
        cards[fault, action, None if fault == Fault.misplaced_value else cells.column].append(cells)
    # Past the limit, the smallest share a card with others of their fault.
    for fault, action, column in sorted(cards, key=lambda key: sum(len(cells.rows) for cells in cards[key])):
        if len(cards) > MOST_FINDINGS and column is not None:
            cards[fault, action, None] += cards.pop((fault, action, column))
    return [_finding(fault, action, parts, batch_rows) for (fault, action, _), parts in cards.items()]


def _reason(values: Sequence[str | None]) -> str:
    if None not in values:
        return "{value} looks wrong: {detail}"
    return "This cell is empty, and {detail}" if set(values) == {None} else "This cell looks wrong: {detail}"


def _finding(fault: Fault, action: str | None, parts: list[Cells], batch_rows: int) -> Finding:
    columns = tuple(dict.fromkeys(part.column for part in parts))
    diagnoses = [diagnosis for part in parts for diagnosis in part.diagnoses]
    values = [value for part in parts for value in part.values]
    confidences = [diagnosis.confidence for diagnosis in diagnoses]
    anomalies = anomaly_table(
        np.concatenate([part.rows for part in parts]),
        column=[part.column for part in parts for _ in part.values],
        value=values,
        action=action,
        fix=[diagnosis.fix for diagnosis in diagnoses],
        detail=[diagnosis.detail for diagnosis in diagnoses],
        segment=[diagnosis.segment for diagnosis in diagnoses],
        confidence=confidences,
        probability=[diagnosis.probability for diagnosis in diagnoses],
    )
    mentions = sorted(
        {name for names in {diagnosis.mentions for diagnosis in diagnoses} for name in names} - set(columns)
    )
    return Finding(
        tier=1,
        type="record",
        rule=fault.name,
        columns=columns,
        cause=fault.cause,
        title=fault.title.format(columns[0] if len(columns) == 1 else f"Each of {listed(columns, 3)}"),
        reason=_reason(values),
        fix=fault.remedy if action else None,
        anomalies=anomalies.sort_by("row"),
        variant="" if action else "no fix",
        evidence={"mentions": mentions} if mentions else {},
        features={
            "share_of_rows": len(values) / len(columns) / batch_rows,
            "distinct_share": len(set(values)) / len(values),
            "has_fix": float(action is not None),
            "confidence": sum(filter(None, confidences)) / len(values),
        },
    )
