"""Cards, their anomalies and the decisions on them, as the library returns them and `--json` prints them."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal

from ..formatting import counted, listed
from .findings import AnomalyType, Severity

Status = Literal["open", "accepted", "rejected", "kept", "closed"]
RowId = tuple[int, int]  # a batch's id, and the row's number in its source
Remedy = Literal["fix", "empty", "remove", "write_off", "allow", "mute", "new_normal"]
# Each remedy is one way to accept, or to reject.
VERDICT_OF: dict[str, str] = dict.fromkeys(("fix", "empty", "remove", "write_off"), "accept") | dict.fromkeys(
    ("allow", "mute", "new_normal"), "reject"
)
# The rules of the cards that owners raise themselves.
CORRECTION, REPORTED_MISS = "correction", "reported_miss"
MOST_VALUES_ALLOWED = 500  # that one answer adds to a contract; a longer list belongs in a table of its own
# Not from the contract's text, yet not learned checks either: they cannot be muted.
NOT_LEARNED = ("type", "malformed_row", "no_day", "unique")
# The causes of a batch that lacks rows, which may yet come.
SHORTFALLS = ("partial_load", "missing_segment")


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
    held: int = 0  # rows that it keeps out of gold; its other rows are only flagged
    assignee: str | None = None
    snoozed_until: datetime | None = None  # while that is still to come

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
    confidence: float | None  # that the fix is right, where that was measured
    probability: float | None = None  # that the value is wrong, for a learned finding


@dataclass(frozen=True)
class FlaggedValue:
    """One value on a card, with its proposed fix."""

    column: str
    value: str | None
    fixed: bool
    fix: str | None
    rows: int
    latest: int  # of those rows, the ones in the card's latest batch


@dataclass(frozen=True)
class Edit:
    """A reviewer's own value, in place of the proposed one. None sets the cell to missing."""

    value: str | None = None
    column: str | None = None  # by default, the cell that the anomaly blames
    row: RowId | None = None  # by default, every row that is being decided
    was: str | None = None  # only where the flagged value is this one; "" for a missing one
    formula: str | None = None  # in place of `value`: SQL over the row, such as `amount / 100`


@dataclass(frozen=True)
class Change:
    """One value replaced by another, in some rows."""

    column: str
    old: str | None
    new: str | None
    rows: int
    typed: bool = False  # by a reviewer, rather than proposed


_DONE = {
    "accept": "Accepted", "reject": "Rejected", "keep": "Kept", "correct": "Corrected", "report": "Marked as bad",
    "undo": "Undone", "recheck": "Rechecked", "write_off": "Written off", "allow": "Values allowed",
    "mute": "Check muted", "new_normal": "Taken as the new normal", "rescan": "Looked again",
}  # fmt: skip


@dataclass(frozen=True)
class Decision:
    id: int
    dataset: str
    card: int | None
    verdict: Literal["accept", "reject", "keep", "correct", "report", "undo", "recheck", "rescan"]
    who: str
    decided_at: datetime
    cause: str | None
    note: str | None
    undone: bool
    fixed: int  # rows that were given new values
    discarded: int
    released: int  # rows that reached gold unchanged
    new_cards: list[int]  # for the rows that now fail a rule
    held: int  # rows that it was about, and that are in quarantine after it
    held_by: list[int]  # the cards that hold those
    remedy: Remedy | None
    revision: int  # decisions that were made together share it

    @property
    def action(self) -> str:
        """`Accepted`, or `Check muted`."""
        return _DONE.get(self.remedy or "") or _DONE[self.verdict]

    @property
    def can_be_undone(self) -> bool:
        return not self.undone and self.verdict not in ("undo", "recheck")

    @property
    def summary(self) -> str:
        return summarise(self.action, [self])


def rows_moved(decisions: Sequence[Decision]) -> str:
    """`2 rows fixed, 1 row discarded`, or nothing."""
    words = {"fixed": "fixed", "discarded": "discarded", "released": "let through"}
    totals = {word: sum(getattr(one, name) for one in decisions) for name, word in words.items()}
    return ", ".join(f"{counted(count, 'row')} {word}" for word, count in totals.items() if count)


def summarise(action: str, decisions: Sequence[Decision]) -> str:
    """What decisions that were made together did, and which cards hold the rest of their rows."""
    moved, undoing = rows_moved(decisions), decisions[0].verdict == "undo"
    # A card that was decided in the same breath holds nothing any more.
    together = set() if undoing or len(decisions) == 1 else {one.card for one in decisions}
    waiting = [one for one in decisions if one.held and not (one.held_by and together.issuperset(one.held_by))]
    if not waiting:
        return f"{action}: {moved}." if moved else f"{action}. No row moved."
    cards = sorted({card for one in waiting for card in one.held_by} - together)
    place = f", on card{'s' * (len(cards) > 1)} {listed([str(card) for card in cards])}" if cards else ""
    rows, one_row = counted(waiting[0].held, "row") if len(waiting) == 1 else "Some rows", waiting[0].held == 1
    verbs = ("are held again", "is held again") if undoing else ("stay held", "stays held")
    return f"{action}{f': {moved}' if moved else ''}. {rows} {verbs[one_row and len(waiting) == 1]}{place}."


@dataclass(frozen=True)
class Trial:
    """An answer that was tried, and not stored."""

    decision: Decision
    changes: list[Change]  # a few of them


@dataclass(frozen=True)
class Correction:
    """What a file of corrected rows did, or would do."""

    dataset: str
    decision: int | None  # None in a preview
    rows: int
    changed_rows: int
    changed_cells: int
    confirmed_cells: int  # left as they were, and so labelled as right
    refused: list[str]  # a sentence for each cell or row that could not be taken

    @property
    def summary(self) -> str:
        changed = f"{counted(self.changed_cells, 'cell')} in {counted(self.changed_rows, 'row')}"
        confirmed = f"{counted(self.confirmed_cells, 'cell')} as right"
        if self.decision is None:
            return f"This would correct {changed}, and confirm {confirmed}."
        return f"Corrected {changed}, and confirmed {confirmed}."


@dataclass(frozen=True)
class Recheck:
    dataset: str
    released: int
    still_held: int
    closed_cards: list[int]
    new_cards: list[int]
    released_rows: list[RowId] = field(default_factory=list)  # the first few hundred
    flagged: int = 0  # by a look at stored rows: cells that are newly doubted,
    cleared: int = 0  # those that no longer are,
    refixed: int = 0  # and those that have a new fix
    decision: int | None = None  # which can be undone

    @property
    def summary(self) -> str:
        """Of a look at stored rows."""
        if not (self.flagged or self.cleared or self.refixed):
            return "Nothing new was found, and every open finding still stands."
        fixes = f", {self.refixed:,} with a new fix" * bool(self.refixed)
        return f"{counted(self.flagged, 'value')} newly flagged, {self.cleared:,} no longer flagged{fixes}."
