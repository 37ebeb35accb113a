"""Rewrites what cards and findings show of their state, after a scan or a decision has changed it."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from datetime import UTC, datetime
from typing import Any

from ..engine.sql import Connection, literal, registered
from ..formatting import counted
from .batches import StoredBatch
from .database import among, records, revision, stored_time
from .state import state_sql

STATUS_AFTER = {"accept": "accepted", "reject": "rejected", "keep": "kept"}
Record = dict[str, Any]


def cards_of_batches(db: Connection, before: Sequence[StoredBatch], after: Sequence[StoredBatch]) -> set[int]:
    """The cards on batches whose standing has changed."""
    was = {batch.id: batch.standing for batch in before}
    moved = [batch.id for batch in after if was.get(batch.id, batch.standing) != batch.standing]
    if not moved:
        return set()
    return {card for (card,) in db.execute(f"SELECT card FROM findings WHERE {among('batch', moved)}").fetchall()}


def refresh_cards(db: Connection, dataset: str, cards: Collection[int], batches: Sequence[StoredBatch]) -> None:
    if not cards:
        return
    state = state_sql(dataset, among("card", cards))
    findings = records(
        db,
        f"""{state} SELECT id, card, batch, time, earliest, latest, tier, count, has_rows, withdraws, renames, status,
            id IN (SELECT id FROM live_findings) AS live, id IN (SELECT id FROM open_findings) AS open, verdict
        FROM findings LEFT JOIN (
            SELECT finding AS id, arg_max(verdict, decision) AS verdict FROM live_outcomes
            WHERE effect <> 'clear' GROUP BY finding
        ) USING (id) WHERE {among("card", cards)}""",
    )
    by_id = {batch.id: batch for batch in batches}
    changed = []
    of_card: dict[int, list[Record]] = defaultdict(list)
    for finding in findings:
        status = _finding_status(finding, by_id)
        if status != finding["status"]:
            changed.append({"id": finding["id"], "status": status})
        of_card[finding["card"]].append(finding | {"status": status})
    _update(db, "findings", changed)
    now = revision(db)
    summaries = [
        _card_state(card, of_card[card["id"]], by_id) | {"revision": now} for card in _tallies(db, state, cards)
    ]
    _update(db, "cards", summaries)


def _finding_status(finding: Record, batches: Mapping[int, StoredBatch]) -> str:
    if not finding["live"]:
        return "undone"
    if not finding["open"]:
        return STATUS_AFTER.get(finding["verdict"], "closed")
    if finding["batch"] is None:
        earliest, latest = (finding[edge].replace(tzinfo=UTC) for edge in ("earliest", "latest"))
        return "closed" if any(earliest <= one.time < latest and one.whole for one in batches.values()) else "open"
    batch = batches[finding["batch"]]
    # A newer snapshot replaces the rows, but the incident still happened.
    moot = batch.discarded and not (batch.standing == "superseded" and finding["tier"] == 3)
    return "closed" if moot else "open"


def _tallies(db: Connection, state: str, cards: Collection[int]) -> list[Record]:
    """For each card: its latest decision, and a count of its open rows (all its rows, once it is decided)."""
    return records(
        db,
        f"""{state}, open_cards AS (SELECT card FROM live_findings WHERE status = 'open'),
        shown AS MATERIALIZED (
            SELECT f.card, a.* FROM open_anomalies a JOIN live_findings f ON f.id = a.finding WHERE f.status = 'open'
            UNION ALL
            SELECT f.card, a.* FROM live_anomalies a JOIN live_findings f ON f.id = a.finding
            WHERE f.card NOT IN (FROM open_cards)
        ),
        row_tally AS (
            SELECT card AS id, count(*) AS rows, count_if(fixed AND NOT repeats) AS fixed, count_if(repeats) AS repeats
            FROM (
                SELECT card, bool_or(action IS NOT DISTINCT FROM 'set') AS fixed,
                    bool_or(action IS NOT DISTINCT FROM 'drop') AS repeats
                FROM shown GROUP BY card, batch, row
            ) GROUP BY card
        ),
        fix_tally AS (
            SELECT card AS id, count(*) AS pairs, arg_min([value, fix], (-times, value, fix)) AS commonest
            FROM (SELECT card, value, fix, count(*) AS times FROM shown WHERE action = 'set' GROUP BY ALL) GROUP BY card
        ),
        decided AS (
            SELECT card AS id, arg_max(verdict, id) AS verdict, arg_max(cause, id) AS cause FROM live_decisions
            WHERE verdict <> 'undo' GROUP BY card
        )
        SELECT id, raised_cause, advice, tier, row_tally.* EXCLUDE (id), pairs, commonest, verdict, decided.cause
        FROM cards LEFT JOIN row_tally USING (id) LEFT JOIN fix_tally USING (id) LEFT JOIN decided USING (id)
        WHERE {among("id", cards)}""",
    )


def _card_state(card: Record, findings: Sequence[Record], batches: Mapping[int, StoredBatch]) -> Record:
    live = [one for one in findings if one["status"] != "undone"]
    still_open = [one for one in live if one["status"] == "open"]
    shown = still_open or live
    rows, fixed = int(card["rows"] or 0), int(card["fixed"] or 0)
    withdrawn = {one["batch"] for one in shown if one["withdraws"] and one["renames"] == "{}"}
    whole = {one["batch"] or -one["id"]: one["count"] for one in shown if not one["has_rows"]}
    return {
        "id": card["id"],
        "status": "open" if still_open else STATUS_AFTER.get(card["verdict"], "closed") if live else "undone",
        "cause": card["cause"] or card["raised_cause"],
        "fix": card["advice"] or _fix_in_words(card),
        "count": max(rows, sum(whole.values())),
        "fixes": 0 if withdrawn else fixed,
        "discards": max(rows - fixed, sum(batches[batch].rows for batch in withdrawn)),
        "times": sorted({one["time"] for one in live}),
    }


def _fix_in_words(card: Record) -> str | None:
    if not card["pairs"]:
        return "Drop the exact repeats" if card["repeats"] else None
    value, fix = card["commonest"]
    first = f"Set {value} to missing" if fix is None else f"Replace {'a blank' if value is None else value} with {fix}"
    return first + (f", and correct {counted(card['pairs'] - 1, 'other value')}" if card["pairs"] > 1 else "")


def _update(db: Connection, table: str, rows: Sequence[Record]) -> None:
    import pyarrow as pa

    if rows:
        assignments = ", ".join(f"{name} = given.{name}" for name in rows[0] if name != "id")
        with registered(db, pa.Table.from_pylist(list(rows))) as given:
            db.execute(f"UPDATE {table} SET {assignments} FROM {given} given WHERE {table}.id = given.id")


def open_gap_cards(db: Connection, dataset: str, time: datetime) -> set[int]:
    """The cards that wait for a batch at this time."""
    query = f"""SELECT card FROM findings WHERE dataset = {literal(dataset)} AND status = 'open'
        AND {literal(stored_time(time))}::TIMESTAMP BETWEEN earliest AND latest"""
    return {card for (card,) in db.execute(query).fetchall()}
