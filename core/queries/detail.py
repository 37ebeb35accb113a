"""One card in full: a few of its rows, its flagged values with their fixes, and what each answer would do."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from ..contract import Contract, name_key
from ..engine.sql import Connection
from ..model.cards import SHORTFALLS, Card, FlaggedValue, RowId
from ..review.prospects import Prospects, awaits_rows, read_prospects
from ..review.shown_rows import CellReader, Cells
from ..store.card_rows import CardRows
from .masking import HIDDEN, HIDDEN_REASON, Mask

MOST_VALUES = 200
EXAMPLES = 3  # of a batch's rows


@dataclass(frozen=True)
class Flaw:
    """What is said of one cell, or of the whole row when `column` is None."""

    column: str | None
    value: str | None
    action: str | None
    fix: str | None
    reason: str
    evidence: str | None = None
    confidence: float | None = None
    probability: float | None = None
    segment: str | None = None
    usual: tuple[float, float] | None = None  # the range of that segment


@dataclass(frozen=True)
class ShownRow:
    id: RowId
    cells: Cells  # as it arrived
    flaws: list[Flaw] = field(default_factory=list)
    held: bool = False  # by this card
    original: "ShownRow | None" = None  # the row that it repeats


@dataclass(frozen=True)
class Examples:
    """Some rows of a batch, for a card that names none."""

    label: str
    records: list[ShownRow]
    show_change: bool  # each of them is known to have it


@dataclass(frozen=True)
class CardDetail:
    card: Card
    reasons: list[str]  # the card's own first, then those of the findings that it explains
    latest: tuple[datetime, str] | None = None  # what a later batch said, where an incident goes on
    records: list[ShownRow] = field(default_factory=list)
    examples: list[Examples] = field(default_factory=list)
    values: list[FlaggedValue] = field(default_factory=list)  # those with a fix first, then the commonest
    distinct: int = 0  # values, with those that are not listed
    replaced: int = 0  # of those, the ones with a fix
    batch: int | None = None  # the latest that it covers
    has_rows: bool = False
    prospects: Prospects = field(default_factory=Prospects)  # while it is open
    awaits_rows: bool = False
    masked: bool = False
    may_decide: bool = False


def read_detail(db: Connection, folder: Path, card: Card, contract: Contract, limit: int, offset: int) -> CardDetail:
    rows, reader = CardRows(db, card), CellReader(db, folder, contract.timezone)
    shown = _records(rows, reader, limit, offset) if rows.has_rows and limit else []
    newest = max(rows.findings, key=lambda one: (one["time"], -one["id"]))
    reasons = _reasons([one for one in rows.findings if one["time"] == rows.first["time"]] or [rows.first])
    later = [one for one in _reasons([newest]) if one not in reasons]
    found = rows.values(newest["batch"], MOST_VALUES) if rows.has_rows else []
    values = [FlaggedValue(**{name: one[name] for name in FlaggedValue.__annotations__}) for one in found]
    distinct = found[0]["distinct"] if found else 0
    batches = [one["batch"] for one in rows.findings if one["batch"]]
    return CardDetail(
        card=card,
        reasons=reasons or [flaw.reason for record in shown[:1] for flaw in record.flaws[:1]],
        latest=(newest["time"].replace(tzinfo=UTC).astimezone(contract.zone), later[0]) if later else None,
        records=shown,
        examples=_examples(rows, reader) if limit and not rows.has_rows else [],
        values=values,
        distinct=distinct,
        replaced=int(found[0]["replaced"]) if found else 0,
        batch=newest["batch"] or max(batches, default=None),
        has_rows=rows.has_rows,
        prospects=read_prospects(rows, contract, values, distinct) if card.status == "open" else Prospects(),
        awaits_rows=awaits_rows(rows),
    )


def refreshed(db: Connection, seen: CardDetail, card: Card, contract: Contract) -> CardDetail:
    """An open card's rows change only with its revision. What its answers would do depends on other cards too."""
    return replace(seen, card=card, prospects=read_prospects(CardRows(db, card), contract, seen.values, seen.distinct))


def masked_detail(detail: CardDetail, mask: Mask, whole: bool) -> CardDetail:
    """`whole`: the card itself concerns a hidden column, so nothing that it says of any cell is shown."""

    def covered(flaw: Flaw) -> Flaw:
        hidden = whole or mask.hides(flaw.column)
        return Flaw(flaw.column, HIDDEN, flaw.action, HIDDEN, HIDDEN_REASON) if hidden else flaw

    def of(record: ShownRow) -> ShownRow:
        blamed = {*detail.card.columns, *(flaw.column for flaw in record.flaws)} if whole else set()
        hidden = {name: HIDDEN for name in record.cells if detail.card.rule == "malformed_row" or name in blamed}
        cells, flaws = mask.cells(record.cells) | hidden, list(map(covered, record.flaws))
        return replace(record, cells=cells, flaws=flaws, original=record.original and of(record.original))

    return replace(
        detail,
        reasons=[HIDDEN_REASON] if whole else detail.reasons,
        latest=None if whole else detail.latest,
        records=list(map(of, detail.records)),
        examples=[replace(one, records=list(map(of, one.records))) for one in detail.examples],
        values=[one for one in detail.values if not whole and mask.value(one.column, one.value) != HIDDEN],
        masked=whole,
    )


def _reasons(findings: Sequence[dict[str, Any]]) -> list[str]:
    """Those that speak of a batch, not of each row."""
    said = (one["reason"] for one in findings if not one["has_rows"] or one["tier"] == 3)
    return list(dict.fromkeys(one for one in said if not any(slot in one for slot in ("{value}", "{fix}", "{detail}"))))


def _records(rows: CardRows, reader: CellReader, limit: int, offset: int) -> list[ShownRow]:
    page = rows.page(limit, offset)
    anomalies, cells = rows.anomalies(page), reader.cells(page, ask_cluster=True)
    applied = None if rows.card.status == "open" else rows.values_set(page)
    peers = {one["id"]: one["evidence"].get("peers", ()) for one in rows.findings}
    records, originals = [], {}
    for row in page:
        own = [one for one in anomalies if (one["batch"], one["row"]) == row]
        found = cells.get(row, {})
        flaws = [_flaw(one, found, peers[one["finding"]], applied) for one in own]
        records.append(ShownRow(row, found, flaws, any(one["held"] for one in own)))
        originals[row] = next((one["original"] for one in own if one["original"] and one["original"][1]), None)
        if not originals[row] and limit <= EXAMPLES * 2 and any(one["action"] == "drop" for one in own):
            originals[row] = reader.original_of(row, found)
    known = reader.cells([one for one in originals.values() if one])
    return [
        replace(one, original=ShownRow(first, known[first])) if (first := originals[one.id]) in known and first else one
        for one in records
    ]


def _flaw(found: dict[str, Any], cells: Cells, peers: Sequence[dict[str, Any]], applied: dict[Any, Any] | None) -> Flaw:
    """On a decided card it has the fix that was made, in place of the one that was proposed."""
    column, action, fix = found["column"], found["action"], found["fix"]
    if applied is not None:
        cell = (found["batch"], found["row"], column)
        action, fix = "set" if cell in applied else None, applied.get(cell)
    spelt = {name_key(name): name for name in cells}
    usual = next(
        ((one["low"], one["high"]) for one in peers if (one["segment"] or None) == (found["segment"] or None)), None
    )
    return Flaw(
        column=column and spelt.get(name_key(column), column),
        action=action,
        fix=fix,
        evidence=found["detail"] if found["action"] else None,
        usual=usual,
        **{name: found[name] for name in ("value", "reason", "confidence", "probability", "segment")},
    )


def _examples(rows: CardRows, reader: CellReader) -> list[Examples]:
    """Rows that show what changed in the card's columns, beside ordinary ones."""
    card, batch = rows.card, rows.first["batch"]
    given, segment = card.evidence.get("examples") or {}, card.evidence.get("segment")
    if (
        not batch
        or card.rule == "reconciliation"
        or not (given or card.columns or segment or card.cause == "stale_data")
    ):
        return []
    where = {segment["column"]: str(segment["value"])} if segment else {}
    changed, ordinary = (
        reader.cells([(batch, row) for row in given.get(name, ())[:EXAMPLES]]) for name in ("changed", "ordinary")
    )
    if card.cause in SHORTFALLS or not given:
        changed = {} if card.cause in SHORTFALLS else reader.first_rows(batch, EXAMPLES, where)
    before = {} if ordinary and changed else reader.first_rows(reader.before(batch), EXAMPLES, where)
    groups = (("Changed" if given else "This batch", changed), ("Before", before) if before else ("Ordinary", ordinary))
    if not (changed or (segment and before)):
        return []
    return [
        Examples(
            label,
            [ShownRow(*one) for one in sorted(found.items())][: EXAMPLES - bool(place and changed)],
            label == "Changed",
        )
        for place, (label, found) in enumerate(groups)
        if found
    ]
