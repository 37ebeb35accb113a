"""Rewrites what cards and findings show of their state, after a scan or a decision has changed it."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from datetime import UTC, datetime
from typing import Any

from ..engine.sql import Connection, literal, literals, registered
from ..formatting import listed
from ..model.cards import SHORTFALLS
from .batches import StoredBatch
from .database import among, records, revision, stored_time
from .state import state_sql

STATUS_AFTER = {"reject": "rejected", "keep": "kept"} | dict.fromkeys(("accept", "correct", "report"), "accepted")
MOST_FIXES_NAMED = 3  # a card with more replacements gives their number; its page lists them all
TableRow = dict[str, Any]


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
            holds, cause,
            id IN (SELECT id FROM live_findings) AS live, id IN (SELECT id FROM open_findings) AS open, verdict
        FROM findings LEFT JOIN (
            SELECT finding AS id, arg_max(verdict, decision) AS verdict FROM live_outcomes
            WHERE effect <> 'clear' GROUP BY finding
        ) USING (id) WHERE {among("card", cards)}""",
    )
    by_id = {batch.id: batch for batch in batches}
    short = [one["batch"] for one in findings if one["cause"] in SHORTFALLS and one["batch"]]
    filled = {one for (one,) in db.execute(_filled_sql(among("id", short))).fetchall()} if short else set()
    changed = []
    of_card: dict[int, list[TableRow]] = defaultdict(list)
    for finding in findings:
        status = _finding_status(finding, by_id, filled)
        if status != finding["status"]:
            changed.append({"id": finding["id"], "status": status})
        of_card[finding["card"]].append(finding | {"status": status})
    _update(db, "findings", changed)
    now = revision(db)
    summaries = [
        _card_state(card, of_card[card["id"]], by_id) | {"revision": now} for card in _tallies(db, state, cards)
    ]
    _update(db, "cards", summaries)


def _finding_status(finding: TableRow, batches: Mapping[int, StoredBatch], filled: Collection[int]) -> str:
    if not finding["live"]:
        return "undone"
    if not finding["open"]:
        return STATUS_AFTER.get(finding["verdict"], "closed")
    if finding["batch"] is None and finding["earliest"] is None:
        return "open"  # it is about the dataset itself, such as its source
    if finding["batch"] is None:
        earliest, latest = (finding[edge].replace(tzinfo=UTC) for edge in ("earliest", "latest"))
        return "closed" if any(earliest <= one.time < latest and one.whole for one in batches.values()) else "open"
    batch = batches[finding["batch"]]
    # A newer snapshot replaces the rows, but the incident still happened.
    moot = batch.discarded and not (batch.standing == "superseded" and finding["tier"] == 3)
    made_up = finding["cause"] in SHORTFALLS and finding["holds"] == "nothing" and batch.id in filled
    return "closed" if moot or made_up else "open"


def _filled_sql(batches: str) -> str:
    """A query for those of some batches that later rows have brought up to the least expected of their time."""
    return f"""SELECT short.id FROM (FROM batches WHERE {batches}) short
        JOIN batches late ON (late.dataset, late.time) = (short.dataset, short.time) AND late.id > short.id
        LEFT JOIN (FROM metrics WHERE key = 'rows') usual ON usual.batch = short.id
        WHERE late.role = 'late' GROUP BY short.id, short.rows, usual.low
        HAVING short.rows + sum(late.rows) >= coalesce(usual.low, 0)"""


def awaited_cards(db: Connection, batches: Collection[int]) -> list[tuple[str, int]]:
    """Dataset and card, where a shortfall in these batches was confirmed, and neither made up nor written off."""
    shortfalls = f"status = 'accepted' AND tier = 3 AND cause IN ({literals(SHORTFALLS)}) AND NOT has_rows"
    return db.execute(f"""{state_sql(None, shortfalls, batches)} SELECT DISTINCT dataset, card FROM live_findings
        WHERE id NOT IN (SELECT finding FROM live_outcomes WHERE effect IN ('write_off', 'withdraw'))
            AND batch NOT IN ({_filled_sql("id IN (SELECT batch FROM live_findings)")}) ORDER BY card""").fetchall()


def _tallies(db: Connection, state: str, cards: Collection[int]) -> list[TableRow]:
    """For each card: its latest decision, and a count of its open rows (all its rows, once it is decided)."""
    return records(
        db,
        f"""{state}, open_cards AS (SELECT card FROM live_findings WHERE status = 'open'),
        shown AS MATERIALIZED (
            SELECT f.card, f.holds, a.* FROM open_anomalies a JOIN live_findings f ON f.id = a.finding
            WHERE f.status = 'open'
            UNION ALL
            SELECT f.card, f.holds, a.* FROM live_anomalies a JOIN live_findings f ON f.id = a.finding
            WHERE f.card NOT IN (FROM open_cards)
        ),
        row_tally AS (
            SELECT card AS id, count(*) AS rows, count_if(fixed AND NOT repeats) AS fixed, count_if(repeats) AS repeats,
                count_if(repeats OR (held AND NOT fixed)) AS dropped, count_if(held AND NOT blocked) AS held
            FROM (
                SELECT card, bool_or(action IS NOT DISTINCT FROM 'set') AS fixed,
                    bool_or(action IS NOT DISTINCT FROM 'drop') AS repeats, bool_or(holds <> 'nothing') AS held,
                    (card, batch) IN (SELECT (card, batch) FROM live_findings WHERE holds = 'batch') AS blocked
                FROM shown GROUP BY card, batch, row
            ) GROUP BY card
        ),
        fix_tally AS (
            SELECT card AS id, count(*) AS pairs,
                arg_min([value, fix], (-times, value, fix), {MOST_FIXES_NAMED}) AS commonest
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


def _card_state(card: TableRow, findings: Sequence[TableRow], batches: Mapping[int, StoredBatch]) -> TableRow:
    live = [one for one in findings if one["status"] != "undone"]
    still_open = [one for one in live if one["status"] == "open"]
    shown = still_open or live
    rows, fixed = int(card["rows"] or 0), int(card["fixed"] or 0)
    withdrawn = {one["batch"] for one in shown if withdraws_unasked(one) and one["renames"] == "{}"}
    blocked = {one["batch"] for one in still_open if one["holds"] == "batch" and one["batch"]}
    whole = {one["batch"] or -one["id"]: one["count"] for one in shown if not one["has_rows"]}
    return {
        "id": card["id"],
        "status": "open" if still_open else STATUS_AFTER.get(card["verdict"], "closed") if live else "undone",
        "cause": card["cause"] or card["raised_cause"],
        "fix": card["advice"] or _fix_in_words(card),
        "count": max(rows, sum(whole.values())),
        "fixes": 0 if withdrawn else fixed,
        "discards": max(int(card["dropped"] or 0), sum(batches[batch].data_rows for batch in withdrawn)),
        "held": int(card["held"] or 0) + sum(batches[batch].data_rows for batch in blocked) if still_open else 0,
        "times": sorted({one["time"] for one in live}),
    }


def withdraws_unasked(finding: TableRow) -> bool:
    """Accepting takes its batch out: a monitor proposes just that, or a rule holds the batch and has no fix."""
    return finding["withdraws"] and (finding["tier"] == 3 or finding["holds"] != "nothing")


def _fix_in_words(card: TableRow) -> str | None:
    if not card["pairs"]:
        return "Drop the exact repeats" if card["repeats"] else None
    if card["pairs"] > MOST_FIXES_NAMED:
        value, fix = card["commonest"][0]
        return f"Correct {card['pairs']:,} different values, such as {value or 'a blank'} to {fix or 'missing'}"
    emptied = listed([value or "a blank" for value, fix in card["commonest"] if fix is None])
    replaced = listed([f"{value or 'a blank'} with {fix}" for value, fix in card["commonest"] if fix is not None])
    if not replaced:
        return f"Set {emptied} to missing"
    return f"Replace {replaced}" + (f", and set {emptied} to missing" if emptied else "")


def _update(db: Connection, table: str, rows: Sequence[TableRow]) -> None:
    import pyarrow as pa

    if rows:
        assignments = ", ".join(f"{name} = given.{name}" for name in rows[0] if name != "id")
        with registered(db, pa.Table.from_pylist(list(rows))) as given:
            db.execute(f"UPDATE {table} SET {assignments} FROM {given} given WHERE {table}.id = given.id")


def open_gap_cards(db: Connection, dataset: str, time: datetime) -> set[int]:
    """The cards that wait for a batch at this time, or for more rows of it."""
    moment = f"{literal(stored_time(time))}::TIMESTAMP"
    query = f"""SELECT card FROM findings WHERE dataset = {literal(dataset)} AND status = 'open'
        AND ({moment} BETWEEN earliest AND latest OR (time = {moment} AND cause IN ({literals(SHORTFALLS)})))"""
    return {card for (card,) in db.execute(query).fetchall()}
