"""One card in full: a few of its records, its commonest values, and what each answer would move."""

import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from ..contract import name_key
from ..engine.execution import collect
from ..engine.sql import ROW, Connection, connect, ident, literal, scalar
from ..model.cards import Card, RowId
from ..sources import Column
from ..store.batches import BatchSchema, Remote, StoredBatch
from ..store.bronze import bronze_relation
from ..store.database import among, records
from ..store.state import reason_sql, state_sql
from .masking import HIDDEN, HIDDEN_REASON, Mask

LONGEST_CELL = 500
MOST_VALUES = 6


@dataclass(frozen=True)
class Flaw:
    """What is said of one cell, or of the whole row when `column` is None."""

    column: str | None
    value: str | None
    action: str | None
    fix: str | None
    reason: str
    evidence: str | None
    confidence: float | None
    segment: str | None


@dataclass(frozen=True)
class Record:
    id: RowId
    cells: dict[str, str | None]  # as it arrived
    flaws: list[Flaw]


@dataclass(frozen=True)
class FlaggedValue:
    column: str
    value: str | None
    rows: int


@dataclass(frozen=True)
class CardDetail:
    card: Card
    reasons: list[str]  # the card's own first, then those of the findings that it explains
    records: list[Record] = field(default_factory=list)
    values: list[FlaggedValue] = field(default_factory=list)  # the commonest in `batch`
    batch: int | None = None  # the latest that it covers
    held: int = 0  # the rows that wait on it
    blocks: bool = False
    stays_blocked: bool = False  # even when accepted: a bad snapshot must not replace a good one
    renames: dict[str, str] = field(default_factory=dict)  # a missing column, to the one that took its place
    has_rows: bool = False
    masked: bool = False
    may_decide: bool = False


def read_detail(db: Connection, folder: Path, card: Card, limit: int, offset: int = 0) -> CardDetail:
    """An open card shows the rows that still wait; a decided one, all that it had."""
    is_open = card.status == "open"
    scope = f"card = {card.id} AND status {'=' if is_open else '<>'} '{'open' if is_open else 'undone'}'"
    findings = records(db, f"FROM findings WHERE {scope} ORDER BY time DESC, id")
    with_rows = [one["id"] for one in findings if one["has_rows"]]
    state = state_sql(card.dataset, among("id", with_rows))
    anomalies = f"(FROM {'open' if is_open else 'live'}_anomalies WHERE {among('finding', with_rows)})"
    shown = _records(db, folder, card, state, anomalies, limit, offset) if with_rows else []
    latest = [one for one in findings if one["time"] == findings[0]["time"]]
    reasons = [one["reason"] for one in latest if not one["has_rows"] or one["tier"] == 3]
    reasons = [one for one in reasons if not any(slot in one for slot in ("{value}", "{fix}", "{detail}"))]
    batch = next((one["batch"] for one in findings if one["batch"]), None)
    blocked = {one["batch"] for one in findings if one["holds"] == "batch"}
    if blocked:
        held = scalar(db, f"SELECT sum(rows)::BIGINT FROM batches WHERE {among('id', blocked)}")
    else:
        held = card.anomalous_record_count if any(one["holds"] == "rows" for one in findings) else 0
    renames = {old: new for one in findings for old, new in json.loads(one["renames"]).items()}
    snapshot = any(one.reading.load == "snapshot" for one in _batches(db, list(blocked)))
    return CardDetail(
        card=card,
        reasons=list(dict.fromkeys(reasons or [flaw.reason for record in shown[:1] for flaw in record.flaws[:1]])),
        records=shown,
        values=_values(db, state, f"(FROM {anomalies} WHERE batch = {batch})") if with_rows else [],
        batch=batch,
        held=held,
        blocks=bool(blocked),
        stays_blocked=snapshot and not (renames or with_rows or card.discards),
        renames=renames,
        has_rows=bool(with_rows),
    )


def masked_detail(detail: CardDetail, mask: Mask, whole: bool) -> CardDetail:
    """`whole`: the card itself concerns a hidden column, so nothing that it says of any cell is shown."""

    def covered(flaw: Flaw) -> Flaw:
        if not (whole or mask.hides(flaw.column)):
            return flaw
        return Flaw(flaw.column, HIDDEN, flaw.action, HIDDEN, HIDDEN_REASON, None, None, None)

    def of(record: Record) -> Record:
        blamed = {flaw.column for flaw in record.flaws if whole}
        everything = detail.card.rule == "malformed_row"
        hidden = {name: HIDDEN for name in record.cells if everything or name in blamed}
        return Record(record.id, mask.cells(record.cells) | hidden, list(map(covered, record.flaws)))

    values = [one for one in detail.values if not (whole or mask.hides(one.column))]
    reasons = [HIDDEN_REASON] if whole else detail.reasons
    return replace(detail, reasons=reasons, records=list(map(of, detail.records)), values=values, masked=whole)


def _records(
    db: Connection, folder: Path, card: Card, state: str, anomalies: str, limit: int, offset: int
) -> list[Record]:
    # A row seldom has more than a few anomalies, so the first ones hold the first rows, with no grouping of them all.
    first = f"SELECT batch, row FROM {anomalies} ORDER BY batch DESC, row LIMIT {(limit + offset) * 8}"
    page = f"SELECT DISTINCT batch, row FROM ({first}) ORDER BY batch DESC, row LIMIT {limit} OFFSET {offset}"
    flaws: dict[RowId, list[Flaw]] = {row: [] for row in db.execute(f"{state} {page}").fetchall()}
    near = f"{among('a.batch', {batch for batch, _ in flaws})} AND {among('a.row', {row for _, row in flaws})}"
    found = db.execute(f"""{state} SELECT a.batch, a.row, a."column", a.value, a.action, a.fix, {reason_sql()},
            CASE WHEN a.action NOTNULL THEN a.detail END, a.confidence, a.segment
        FROM {anomalies} a JOIN live_findings f ON f.id = a.finding WHERE {near} ORDER BY f.id""").fetchall()
    for batch, row, *flaw in found:
        if (batch, row) in flaws:
            flaws[batch, row].append(Flaw(*flaw))
    if card.status != "open":
        done = f"""{state} SELECT batch, row, "column", value FROM live_outcomes a WHERE effect = 'set' AND {near}"""
        flaws = _as_decided(flaws, {(batch, row, name): new for batch, row, name, new in db.execute(done).fetchall()})
    cells = _cells(db, folder, list(flaws), str(card.raised_at.tzinfo))
    return [Record(row, cells[row], [_spelt(flaw, cells[row]) for flaw in flaws[row]]) for row in flaws]


def _as_decided(flaws: dict[RowId, list[Flaw]], applied: dict[Any, str | None]) -> dict[RowId, list[Flaw]]:
    """With the fixes that were made, in place of those that were proposed."""

    def decided(flaw: Flaw, cell: Any) -> Flaw:
        return replace(flaw, action="set" if cell in applied else None, fix=applied.get(cell))

    return {row: [decided(flaw, (*row, flaw.column)) for flaw in own] for row, own in flaws.items()}


def _spelt(flaw: Flaw, cells: dict[str, str | None]) -> Flaw:
    """With its column spelt as the record has it."""
    names = {name_key(name): name for name in cells}
    return replace(flaw, column=flaw.column and names.get(name_key(flaw.column), flaw.column))


def _batches(db: Connection, ids: Sequence[int]) -> list[StoredBatch]:
    """Those that still have their rows. It is quicker than loading all of a dataset's."""
    if not ids:
        return []
    found = db.execute(f"""SELECT id, time, rows, file, numbered, role, storage, engine,
            arg_max(reading, coalesce(decision, 0))
        FROM batches JOIN readings ON id = batch
        WHERE {among("id", ids)} AND {among("batch", ids)} AND kept IS NULL
            AND (decision IS NULL OR decision IN (SELECT id FROM standing_decisions))
        GROUP BY ALL""").fetchall()
    return [
        StoredBatch(id, time, rows, file, numbered, role, BatchSchema.from_json(text), remote=at and Remote(at, engine))
        for id, time, rows, file, numbered, role, at, engine, text in found
    ]


def _cells(db: Connection, folder: Path, rows: Sequence[RowId], zone: str) -> dict[RowId, dict[str, Any]]:
    wanted = defaultdict(list)
    for batch, row in rows:
        wanted[batch].append(row)
    found: dict[RowId, dict[str, Any]] = defaultdict(dict)
    for stored in _batches(db, list(wanted)):
        names = [column.name for column in stored.reading.columns]
        texts = _texts(db, folder, stored.excerpt, wanted[stored.id], zone)
        if stored.remote and len(texts) < len(wanted[stored.id]):  # a later check put them on the card
            with connect() as con:
                texts = _texts(con, folder, stored, wanted[stored.id], zone)
        for row, *cells in texts:
            found[stored.id, row] = dict(zip(names, cells, strict=True))
    return found


def _texts(con: Connection, folder: Path, batch: StoredBatch, rows: Sequence[int], zone: str) -> list[tuple[Any, ...]]:
    cells = ", ".join([ROW, *(_as_text(column, zone) for column in batch.reading.columns)])
    query = f"SELECT {cells} FROM {bronze_relation(con, folder, [batch])} WHERE {among(ROW, rows)}"
    return con.execute(f"FROM {collect(con, query)}" if batch.remote else query).fetchall()


def _as_text(column: Column, zone: str) -> str:
    cell = ident(column.source)
    if column.source_type in ("TIMESTAMP WITH TIME ZONE", "TIMESTAMPTZ"):
        cell = f"timezone({literal(zone)}, {cell})"
    return f"left({cell}::VARCHAR, {LONGEST_CELL})"


def _values(db: Connection, state: str, anomalies: str) -> list[FlaggedValue]:
    found = db.execute(f"""{state} SELECT "column", value, count(*) FROM {anomalies} WHERE "column" NOTNULL
        GROUP BY ALL ORDER BY 3 DESC, 2 LIMIT {MOST_VALUES}""").fetchall()
    return [FlaggedValue(*row) for row in found]
