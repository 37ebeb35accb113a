"""What decisions append, and the questions that they ask of it. A name that ends in `_sql` gives a query."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

from ..engine.sql import Connection, literal, literals, scalar
from .batches import BatchSchema
from .database import among, equal, insert, records


def append_outcomes(db: Connection, decision: int, query: str, state: str = "") -> None:
    db.execute(f"INSERT INTO outcomes BY NAME {state} SELECT {decision} AS decision, * FROM ({query})")


def whole_findings_sql(findings: Collection[int], effect: str) -> str:
    """Outcomes for findings that name no rows."""
    return f"SELECT id AS finding, batch, {literal(effect)} AS effect FROM findings WHERE {among('id', findings)}"


def save_readings(db: Connection, decision: int, readings: Mapping[int, BatchSchema]) -> None:
    db.execute(f"DELETE FROM readings WHERE decision = {decision} AND {among('batch', readings)}")
    rows = [{"batch": batch, "reading": one.to_json(), "decision": decision} for batch, one in readings.items()]
    insert(db, "readings", rows)


def decided_sql(decisions: Collection[int], *effects: str) -> str:
    """The finding, batch and row of these decisions' outcomes; by default, whatever their effect."""
    chosen = f"effect IN ({literals(effects)})" if effects else "true"
    return f"SELECT finding, batch, row FROM outcomes WHERE {among('decision', decisions)} AND {chosen}"


def has_outcomes(db: Connection, decision: int) -> bool:
    return bool(scalar(db, f"SELECT count(*) FROM outcomes WHERE decision = {decision}"))


def raised_findings(db: Connection, decisions: Collection[int]) -> dict[int, int]:
    """The findings that these decisions raised, each with its card."""
    return dict(db.execute(f"SELECT id, card FROM findings WHERE {among('raised_by', decisions)}").fetchall())


def anomalies_sql(findings: Collection[int]) -> str:
    return f"FROM anomalies WHERE {among('finding', findings)}"


def _touched_sql(decisions: Collection[int]) -> str:
    """The findings that these decisions ended or raised."""
    return (
        f"FROM findings WHERE {among('raised_by', decisions)} OR id IN (SELECT finding FROM ({decided_sql(decisions)}))"
    )


def touched_cards(db: Connection, decisions: Collection[int]) -> set[int]:
    return {card for (card,) in db.execute(f"SELECT DISTINCT card {_touched_sql(decisions)}").fetchall()}


def touched_columns(db: Connection, decisions: Collection[int]) -> set[str]:
    """Those of the findings that the decisions ended or raised."""
    return {name for (name,) in db.execute(f"SELECT DISTINCT unnest(columns) {_touched_sql(decisions)}").fetchall()}


def edited_columns(db: Connection, decisions: Collection[int]) -> set[str]:
    query = f"""SELECT DISTINCT "column" FROM outcomes WHERE {among("decision", decisions)} AND effect = 'set'"""
    return {name for (name,) in db.execute(query).fetchall()}


def rekeyed_sql(decisions: Collection[int], keys: Collection[str]) -> str:
    """The rows in which these decisions changed one of the columns `keys`, or that they took off a `unique` card."""
    return f"""SELECT batch, row FROM outcomes WHERE {among("decision", decisions)} AND row IS NOT NULL
        AND (list_contains([{literals(keys)}]::VARCHAR[], "column")
            OR finding IN (SELECT id FROM findings WHERE rule = 'unique'))"""


def standing_on_card(db: Connection, card: int, rows: str | None = None) -> list[int]:
    """The card's decisions that can be undone, newest first; with a relation of `rows`, those on any of them."""
    theirs = f"id IN (SELECT decision FROM outcomes SEMI JOIN {rows} USING (batch, row))" if rows else "true"
    query = f"SELECT id FROM standing_decisions WHERE card = {card} AND verdict <> 'undo' AND {theirs} ORDER BY id DESC"
    return [one for (one,) in db.execute(query).fetchall()]


def with_dependents(db: Connection, decisions: Sequence[int], card: int | None) -> list[int]:
    """Decisions on one card, and those that rest on them: on the cards that they raised, or a later write-off."""
    found = list(decisions)
    while more := db.execute(f"""SELECT id FROM standing_decisions WHERE verdict <> 'undo' AND NOT {among("id", found)}
        AND (card IN (SELECT card FROM findings WHERE {among("raised_by", found)})
            OR (remedy = 'write_off' AND {equal("card", card or 0)} AND id > {min(found)}))""").fetchall():
        found += [one for (one,) in more]
    return found


def pruned_batch_of(db: Connection, decisions: Collection[int]) -> int | None:
    theirs = f"SELECT batch FROM ({decided_sql(decisions)})"
    return scalar(db, f"SELECT id FROM batches WHERE kept IS NOT NULL AND id IN ({theirs})")


def forget_fits(db: Connection, dataset: str) -> None:
    db.execute(f"DELETE FROM fitted WHERE dataset = {literal(dataset)}")


def set_card_of(db: Connection, decision: int, card: int) -> None:
    """For a decision that raises its own card."""
    db.execute(f"UPDATE decisions SET card = {card} WHERE id = {decision}")


def batch_findings_on(db: Connection, card: int, *statuses: str) -> list[dict[str, Any]]:
    """A card's findings that name no rows."""
    return records(db, f"FROM findings WHERE card = {card} AND NOT has_rows AND status IN ({literals(statuses)})")


def stored_cards(db: Connection, cards: Collection[int]) -> list[dict[str, Any]]:
    return records(db, f"FROM cards WHERE {among('id', cards)}")


def datasets_with_orphans(db: Connection) -> list[str]:
    query = "SELECT DISTINCT dataset FROM findings WHERE rule = 'references' AND status = 'open' ORDER BY 1"
    return [name for (name,) in db.execute(query).fetchall()]


def metric_named(db: Connection, batch: int, key: str) -> tuple[str | None, str | None]:
    """A stored metric's label and column."""
    found = db.execute(f'SELECT label, "column" FROM metrics WHERE batch = {batch} AND key = {literal(key)}').fetchall()
    return found[0] if found else (None, None)
