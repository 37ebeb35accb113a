"""The log of decisions, a page at a time."""

from __future__ import annotations

from dataclasses import asdict, dataclass, replace
from datetime import UTC, datetime
from typing import TYPE_CHECKING

from ..engine.sql import Connection
from ..model.cards import Change, Decision, RowId
from ..store.decisions import changed_values, decided_places, decisions_page, list_decisions, made_together
from .masking import HIDDEN, Mask

if TYPE_CHECKING:
    import pyarrow as pa

MOST_NAMED = 4  # rows, and changed values, of one decision
_EXPORTED = (
    "id", "decided_at", "who", "verdict", "dataset", "card", "title", "fixed", "discarded", "released", "cause", "note",
    "undone", "remedy", "held", "batches", "changes",
)  # fmt: skip


@dataclass(frozen=True)
class Entry:
    decision: Decision
    batches: dict[int, datetime]  # that it was about, with their times
    rows: list[RowId]  # the first few
    row_count: int
    changes: list[Change]  # the first few
    together: list[int]  # the decisions that were made in one go with it, itself among them, and that still stand
    title: str | None = None  # of its card
    card_exists: bool = False  # an undo takes away the cards that its decision raised


@dataclass(frozen=True)
class Log:
    entries: list[Entry]  # newest first
    total: int

    def table(self) -> pa.Table:
        import pyarrow as pa

        lines = [
            asdict(one.decision)
            | {
                "title": one.title,
                "decided_at": one.decision.decided_at.isoformat("T", "seconds"),
                "batches": ", ".join(map(str, one.batches)),
                "changes": "; ".join(f"{to.column}: {to.old or ''} -> {to.new or ''}" for to in one.changes),
            }
            for one in self.entries
        ]
        return pa.table({name: [line[name] for line in lines] for name in _EXPORTED})


def read_log(
    db: Connection, dataset: str | None, who: str | None, verdict: str | None, limit: int | None, offset: int
) -> Log:
    ids, total = decisions_page(db, dataset, who, verdict, limit, offset)
    places, changes = decided_places(db, ids, MOST_NAMED), changed_values(db, ids, MOST_NAMED)
    groups = made_together(db)
    entries = []
    for one in list_decisions(db, ids=ids):
        batches, rows, count = places.get(one.id, ({}, [], 0))
        times = {batch: time.replace(tzinfo=UTC).astimezone(one.decided_at.tzinfo) for batch, time in batches.items()}
        entries.append(Entry(one, times, rows, count, changes.get(one.id, []), groups.get(one.revision, [one.id])))
    return Log(entries, total)


def masked_entry(entry: Entry, mask: Mask, whole: bool) -> Entry:
    """`whole`: its card concerns a hidden column."""

    def shown(column: str, text: str | None) -> str | None:
        return HIDDEN if whole else mask.value(column, text)

    changes = [replace(one, old=shown(one.column, one.old), new=shown(one.column, one.new)) for one in entry.changes]
    return replace(entry, decision=mask.decision(entry.decision), changes=changes)
