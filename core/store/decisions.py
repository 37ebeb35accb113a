"""The log of who decided what."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from datetime import UTC, datetime
from typing import Any

from ..engine.sql import Connection, scalar
from ..model.cards import Change, Decision, RowId
from .batches import load_batches
from .card_state import refresh_cards
from .contracts import dataset_zones
from .database import among, equal, insert, next_id, records, revision, stored_time
from .outcomes import append_outcomes


def record_decision(
    db: Connection, dataset: str, verdict: str, who: str, undoes: Sequence[int] = (), **facts: Any
) -> int:
    """Returns its id. Call it inside a transaction."""
    decision = next_id(db, "decisions")
    row = {"id": decision, "dataset": dataset, "verdict": verdict, "who": who, "undoes": list(undoes), "whole": True}
    insert(db, "decisions", [row | {"decided_at": stored_time(), "revision": revision(db)} | facts])
    return decision


def close_findings(db: Connection, dataset: str, findings: Collection[int], note: str) -> None:
    """Ends open findings that name no rows and no longer apply, as when a source that failed answers again."""
    chosen = f"FROM findings WHERE {among('id', findings)} AND status = 'open' AND NOT has_rows"
    if cards := {card for (card,) in db.execute(f"SELECT card {chosen}").fetchall()}:
        decision = record_decision(db, dataset, "recheck", "winnow", note=note)
        append_outcomes(db, decision, f"SELECT id AS finding, batch, 'clear' AS effect {chosen}")
        refresh_cards(db, dataset, cards, load_batches(db, dataset))


def list_decisions(
    db: Connection, dataset: str | None = None, card: int | None = None, ids: Collection[int] | None = None
) -> list[Decision]:
    """Newest first."""
    counts = ", ".join(f"coalesce({name}, 0) AS {name}" for name in ("fixed", "discarded", "released", "held"))
    found = records(
        db,
        f"""SELECT id, dataset, card, verdict, who, decided_at, cause, note, remedy, revision, {counts},
            id NOT IN (SELECT id FROM standing_decisions) AS undone,
            list_filter(coalesce(raised.cards, []), lambda one: one IS DISTINCT FROM card) AS new_cards,
            coalesce(held_by, []) AS held_by
        FROM decisions LEFT JOIN (
            SELECT raised_by AS id, list(DISTINCT card ORDER BY card) AS cards FROM findings
            WHERE raised_by NOTNULL GROUP BY raised_by
        ) raised USING (id)
        WHERE {equal("dataset", dataset)} AND {equal("card", card)} AND {among("id", ids)} ORDER BY id DESC""",
    )
    zones = dataset_zones(db)
    return [
        Decision(**one | {"decided_at": one["decided_at"].replace(tzinfo=UTC).astimezone(zones[one["dataset"]])})
        for one in found
    ]


def decisions_page(
    db: Connection, dataset: str | None, who: str | None, verdict: str | None, limit: int | None, offset: int
) -> tuple[list[int], int]:
    """Some ids, newest first, and how many match in all."""
    chosen = f"FROM decisions WHERE {equal('dataset', dataset)} AND {equal('who', who)} AND {equal('verdict', verdict)}"
    page = f"LIMIT {'ALL' if limit is None else int(limit)} OFFSET {int(offset)}"
    ids = [one for (one,) in db.execute(f"SELECT id {chosen} ORDER BY id DESC {page}").fetchall()]
    return ids, scalar(db, f"SELECT count(*) {chosen}")


def made_together(db: Connection) -> dict[int, list[int]]:
    """By revision, the decisions that were made in one go and still stand."""
    found = db.execute("""SELECT revision, list(id ORDER BY id) FROM standing_decisions
        WHERE verdict NOT IN ('undo', 'recheck') GROUP BY revision HAVING count(*) > 1""")
    return dict(found.fetchall())


def reviewers(db: Connection) -> list[str]:
    return [name for (name,) in db.execute("SELECT DISTINCT who FROM decisions ORDER BY 1").fetchall()]


def causes_in_use(db: Connection) -> list[str]:
    return [cause for (cause,) in db.execute("SELECT DISTINCT cause FROM decisions WHERE cause NOTNULL").fetchall()]


def outcomes_sql(decisions: Collection[int]) -> str:
    """A relation of these decisions' outcomes. An undo has those of the decisions that it took back."""
    return f"""(SELECT own.decision, o.* EXCLUDE (decision) FROM outcomes o JOIN (
        SELECT id AS decision, unnest(list_append(undoes, id)) AS source FROM decisions WHERE {among("id", decisions)}
    ) own ON own.source = o.decision)"""


def decided_rows_sql(decision: int) -> str:
    """A query for the rows (batch, row) that a decision was about. `row` is NULL where that was a whole batch."""
    return f"SELECT DISTINCT batch, row FROM {outcomes_sql([decision])} WHERE batch IS NOT NULL"


def decided_places(
    db: Connection, decisions: Collection[int], most: int
) -> dict[int, tuple[dict[int, datetime], list[RowId], int]]:
    """For each decision: its batches with their times, up to `most` of its rows, and how many rows there are."""
    found = db.execute(f"""SELECT decision, list(DISTINCT (batch, time)),
            min((batch, row), {most}) FILTER (row NOTNULL), count(row)
        FROM (SELECT DISTINCT decision, batch, row FROM {outcomes_sql(decisions)}) JOIN batches ON id = batch
        GROUP BY decision""").fetchall()
    return {decision: (dict(sorted(batches)), rows or [], count) for decision, batches, rows, count in found}


def changed_values(db: Connection, decisions: Collection[int], most: int) -> dict[int, list[Change]]:
    """For each decision, up to `most` of the replacements that it made: typed ones first, then the commonest."""
    found = db.execute(f"""SELECT decision, "column", old, new, count(*) AS rows, bool_or(typed) AS typed FROM (
            SELECT o.decision, o."column", any_value(a.value) AS old, any_value(o.value) AS new,
                NOT bool_or(a.action IS NOT DISTINCT FROM 'set' AND a.fix IS NOT DISTINCT FROM o.value) AS typed
            FROM (FROM outcomes WHERE {among("decision", decisions)} AND effect = 'set') o
            LEFT JOIN anomalies a USING (finding, row, "column") GROUP BY o.decision, o.batch, o.row, o."column"
        ) GROUP BY decision, "column", old, new
        QUALIFY row_number() OVER (PARTITION BY decision ORDER BY bool_or(typed) DESC, rows DESC, old, new) <= {most}
        ORDER BY typed DESC, rows DESC, old, new""")
    changes = defaultdict(list)
    for decision, *change in found.fetchall():
        changes[decision].append(Change(*change))
    return dict(changes)
