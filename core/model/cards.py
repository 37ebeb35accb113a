"""Cards, their anomalies and the decisions on them, as the library returns them and `--json` prints them."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal

from ..formatting import counted, listed
from .findings import AnomalyType, Severity

Status = Literal["open", "accepted", "rejected", "kept", "closed"]
RowId = tuple[int, int]  # a batch's id, and the row's number in its source


@dataclass(frozen=True)
class Card:
    id: int
    dataset: str
    batch_times: list[datetime]
    tier: int
    type: AnomalyType
    rule: str
    columns: list[str]
    severity: Severity
    cause: str
    status: Status
    anomalous_record_count: int
    title: str
    fix: str | None
    fixes: int  # rows that accepting corrects
    discards: int  # rows that accepting takes out
    written: bool
    evidence: dict[str, Any]
    raised_at: datetime
    revision: int  # pass it with a decision, to decide only the card as it was seen

    @property
    def asks_load(self) -> bool:
        """It asks whether the dataset is a snapshot or an upsert, or was loaded twice."""
        return self.evidence.get("question") == "load"


@dataclass(frozen=True)
class Anomaly:
    card: int
    dataset: str
    batch: int
    row: int
    column: str | None
    value: str | None
    rule: str
    reason: str
    fix: dict[str, str | None] | None
    quarantined: bool
    status: Status
    evidence: str | None
    confidence: float | None


@dataclass(frozen=True)
class Edit:
    """A reviewer's own value, in place of the proposed one. None sets the cell to missing."""

    value: str | None
    column: str | None = None  # by default, the cell that the anomaly blames
    row: RowId | None = None  # by default, every row that is being decided


@dataclass(frozen=True)
class Decision:
    id: int
    dataset: str
    card: int | None
    verdict: Literal["accept", "reject", "keep", "undo", "recheck"]
    who: str
    decided_at: datetime
    cause: str | None
    note: str | None
    undone: bool
    fixed: int
    discarded: int
    released: int
    new_cards: list[int]  # on which rows that still fail are held

    @property
    def summary(self) -> str:
        done = {"accept": "Accepted", "reject": "Rejected", "keep": "Kept", "undo": "Undone", "recheck": "Rechecked"}
        counts = {"fixed": self.fixed, "discarded": self.discarded, "let through": self.released}
        effects = ", ".join(f"{counted(count, 'row')} {word}" for word, count in counts.items() if count)
        cards = listed([str(card) for card in self.new_cards])
        held = f" Rows that fail a rule stay held, on card {cards}." if cards else ""
        return f"{done[self.verdict]}{f': {effects}' if effects else ''}.{held}"


@dataclass(frozen=True)
class Recheck:
    dataset: str
    released: int
    still_held: int
    closed_cards: list[int]
    new_cards: list[int]
