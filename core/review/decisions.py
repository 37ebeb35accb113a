"""Accept, reject, keep and undo."""

import json
from collections.abc import Sequence
from dataclasses import dataclass

from ..contract import Load, clean_text, name_key
from ..engine.sql import Connection, fresh_name, literal, scalar
from ..errors import StaleCardError, WinnowError
from ..formatting import listed
from ..model.batch import Verdict
from ..model.cards import Card, Edit, RowId
from ..store.batches import remembered_columns
from ..store.database import Store, among
from ..store.decisions import list_decisions
from ..store.state import state_sql
from .revalidate import rekeyed_by, settle
from .schema_updates import answer_load, let_pass_unchanged, rename_columns
from .transaction import DecisionTransaction, deciding


@dataclass(frozen=True)
class Answer:
    verdict: Verdict
    rows: Sequence[RowId] = ()  # by default, the whole card
    cause: str | None = None
    note: str | None = None
    edits: Sequence[Edit] = ()
    load: Load | None = None


def ensure_as_seen(db: Connection, card: Card, revision: int | None) -> None:
    if card.status == "open":
        if revision in (None, card.revision):
            return
        raise StaleCardError(f"Card {card.id} has changed since you saw it. Look at it again.")
    latest = next((one for one in list_decisions(db, card=card.id) if not one.undone and one.verdict != "undo"), None)
    if latest is None:
        raise StaleCardError(f"Card {card.id} is closed, because it no longer applies. There is nothing to decide.")
    raise StaleCardError(
        f"Card {card.id} was already {card.status} by {latest.who} at {latest.decided_at:%H:%M on %Y-%m-%d}. "
        "Undo that first to decide it differently."
    )


def decide(store: Store, db: Connection, card: Card, answer: Answer, who: str) -> int:
    """Returns the decision's id."""
    if answer.verdict != "accept" and (answer.edits or answer.load):
        raise WinnowError(f"A {answer.verdict} changes nothing. Accept the card to give a value or a load mode.")
    if answer.load and (not card.asks_load or answer.rows or answer.edits):
        raise WinnowError(f"Card {card.id} does not ask how the dataset loads, or not of single rows. Drop --load.")
    cause = answer.cause and name_key(answer.cause)
    facts = {"card": card.id, "card_revision": card.revision, "whole": not answer.rows, "note": answer.note}
    with deciding(store, db, card.dataset, answer.verdict, who, (), cause=cause or None, **facts) as now:
        chosen = _chosen_anomalies(now, card, answer.rows)
        if answer.load:
            answer_load(now, answer.load, card.columns, who)
        if answer.verdict == "accept" and not answer.load:
            _accept_rows(now, card, chosen, answer.edits)
        else:
            let_pass_unchanged(now, card.id, chosen)
            now.append(f"SELECT DISTINCT finding, batch, row, 'release' AS effect FROM {chosen}")
        if not answer.rows:
            _decide_batches(now, card, accepting=answer.verdict == "accept" and not answer.load)
        changed = f"SELECT batch, row FROM outcomes WHERE decision = {now.id} AND effect = 'set'"
        settle(now, [now.id], changed, rekeyed_by(now, [now.id]), "checked")
    return now.id


def _listed(rows: Sequence[RowId]) -> str:
    pairs = ", ".join(f"({int(batch)}, {int(row)})" for batch, row in rows)
    return f"(SELECT batch::BIGINT AS batch, row::BIGINT AS row FROM (VALUES {pairs}) pairs(batch, row))"


def _chosen_anomalies(now: DecisionTransaction, card: Card, rows: Sequence[RowId]) -> str:
    table = fresh_name("chosen")
    among_rows = f"SEMI JOIN {_listed(rows)} USING (batch, row)" if rows else ""
    state = now.state(f"card = {card.id} AND status = 'open'")
    now.db.execute(f"CREATE TEMP TABLE {table} AS {state} FROM open_anomalies {among_rows}")
    _ensure_rows_on(now, card, table, rows)
    return table


def _ensure_rows_on(now: DecisionTransaction, card: Card, chosen: str, rows: Sequence[RowId]) -> None:
    if not rows:
        return
    if stray := scalar(
        now.db, f"SELECT batch || ':' || row FROM {_listed(rows)} ANTI JOIN {chosen} USING (batch, row)"
    ):
        raise StaleCardError(f"Row {stray} is not waiting on card {card.id}. `winnow anomalies --card` lists its rows.")


def _accept_rows(now: DecisionTransaction, card: Card, chosen: str, edits: Sequence[Edit]) -> None:
    """A row with any fix is fixed, and then checked again. Any other wrong row is discarded."""
    typed = _typed_values(now, card, chosen, edits)
    fates = fresh_name("fates")
    now.db.execute(f"""CREATE TEMP TABLE {fates} AS
        SELECT *, NOT typed_on AND (bool_or(action IS NOT DISTINCT FROM 'drop') OVER same_row
            OR NOT bool_or(action IS NOT DISTINCT FROM 'set') OVER same_row) AS dropped
        FROM (SELECT *, (batch, row) IN (SELECT (batch, row) FROM {typed}) AS typed_on FROM {chosen})
        WINDOW same_row AS (PARTITION BY batch, row)""")
    now.append(f"""SELECT finding, batch, row, 'set' AS effect, "column", value FROM {typed}
        UNION ALL SELECT finding, batch, row, 'set', "column", fix FROM {fates}
            ANTI JOIN {typed} USING (batch, row, "column") WHERE action = 'set' AND NOT dropped
        UNION ALL SELECT DISTINCT finding, batch, row, 'drop', NULL, NULL FROM {fates} WHERE dropped""")
    # What else is said of these rows ends here: on this card always, and on other cards if the row is gone.
    mine = f"(SELECT finding, batch, row FROM outcomes WHERE decision = {now.id})"
    now.append(
        f"SELECT DISTINCT finding, batch, row, 'clear' AS effect FROM {fates} ANTI JOIN {mine} USING (finding, row)"
    )
    batches = [one for (one,) in now.db.execute(f"SELECT DISTINCT batch FROM {fates} WHERE dropped").fetchall()]
    if batches:
        now.append(
            f"""SELECT DISTINCT finding, batch, row, 'clear' AS effect FROM open_anomalies
            SEMI JOIN (FROM {fates} WHERE dropped) USING (batch, row)""",
            now.state(batches=batches),
        )


def _typed_values(now: DecisionTransaction, card: Card, chosen: str, edits: Sequence[Edit]) -> str:
    """A table of the cells for which the reviewer gave a value. A later edit of a cell wins."""
    table = fresh_name("typed")
    _ensure_rows_on(now, card, chosen, [edit.row for edit in edits if edit.row])
    names = {name_key(column.name): column.name for column in remembered_columns(now.before)}
    given = ["(0, NULL::BIGINT, NULL::BIGINT, NULL::VARCHAR, NULL::VARCHAR)"]
    for turn, edit in enumerate(edits, 1):
        if edit.column is not None and name_key(edit.column) not in names:
            raise WinnowError(f"There is no column {edit.column}. The columns are {listed([*names.values()], 20)}.")
        batch, row = map(int, edit.row) if edit.row else ("NULL", "NULL")
        column = "NULL" if edit.column is None else literal(names[name_key(edit.column)])
        value = literal(text) if (text := clean_text(edit.value or "")) else "NULL"
        given.append(f"({turn}, {batch}, {row}, {column}, {value})")
    now.db.execute(f"""CREATE TEMP TABLE {table} AS
        WITH given(turn, batch, row, "column", value) AS (VALUES {", ".join(given)}), cells AS (
            SELECT a.finding, a.batch, a.row, a."column" AS blamed, g."column" AS named, g.value, g.turn
            FROM {chosen} a JOIN given g USING (batch, row)
            UNION ALL SELECT a.finding, a.batch, a.row, a."column", g."column", g.value, g.turn
            FROM {chosen} a, given g WHERE g.turn > 0 AND g.row IS NULL
        )
        SELECT arg_min(finding, (blamed IS DISTINCT FROM coalesce(named, blamed), finding)) AS finding, batch, row,
            coalesce(named, blamed) AS "column", arg_max_null(value, turn) AS value, bool_or(named IS NULL) AS guessed
        FROM cells GROUP BY batch, row, coalesce(named, blamed)""")
    unclear = f"""SELECT 1 FROM {table} WHERE guessed GROUP BY batch, row HAVING count("column") <> 1 OR count(*) > 1"""
    if edits and (scalar(now.db, unclear) or not scalar(now.db, f"SELECT count(*) FROM {table}")):
        raise WinnowError(f"Card {card.id} does not blame one cell in each row. Name the column that gets the value.")
    malformed = f"SELECT 1 FROM {table} t JOIN findings f ON f.id = t.finding WHERE f.rule = 'malformed_row'"
    if edits and scalar(now.db, malformed):
        raise WinnowError(f"The rows of card {card.id} have no cells to edit. Correct the file and use --replace.")
    return table


def _decide_batches(now: DecisionTransaction, card: Card, accepting: bool) -> None:
    """The findings that name no rows."""
    query = f"SELECT id, batch, holds, withdraws, renames FROM findings WHERE card = {card.id} AND status = 'open'"
    snapshots = {one.id for one in now.before if one.reading.load == "snapshot"}
    effects: dict[str, list[int]] = {}
    renames: dict[int, dict[str, str]] = {}
    for finding, batch, holds, withdraws, mapping in now.db.execute(f"{query} AND NOT has_rows").fetchall():
        effect = "release"
        if accepting and json.loads(mapping):
            renames.setdefault(batch, {}).update(json.loads(mapping))
        elif accepting and withdraws:
            effect = "withdraw"
        elif accepting and holds == "batch" and batch in snapshots:
            effect = "hold"  # a snapshot known to be short or stale must not replace the good one before it
        effects.setdefault(effect, []).append(finding)
    for effect, findings in effects.items():
        now.append(f"SELECT id AS finding, batch, '{effect}' AS effect FROM findings WHERE {among('id', findings)}")
    if renames:
        rename_columns(now, renames)


def undoable(db: Connection, card: Card, rows: Sequence[RowId] = ()) -> list[int]:
    """The card's latest decision, or those that decided these rows."""
    own = (
        f"{state_sql(card.dataset, 'false')} SELECT id FROM live_decisions WHERE card = {card.id} AND verdict <> 'undo'"
    )
    if rows:
        own += f" AND id IN (SELECT decision FROM outcomes SEMI JOIN {_listed(rows)} USING (batch, row))"
    found = [one for (one,) in db.execute(f"{own} ORDER BY id DESC").fetchall()]
    if not found:
        raise StaleCardError(f"Card {card.id} has no decision to undo{' on those rows' if rows else ''}.")
    outcomes = f"(SELECT batch, row FROM outcomes WHERE {among('decision', found)})"
    if rows and scalar(db, f"SELECT count(*) FROM {outcomes} ANTI JOIN {_listed(rows)} USING (batch, row)"):
        raise WinnowError(f"Those rows of card {card.id} were decided together with others. Undo without --row.")
    return found if rows else found[:1]


def undo(store: Store, db: Connection, card: Card, decisions: Sequence[int], who: str, note: str | None) -> int:
    """Takes decisions back, with the cards that they raised and whatever was decided on those."""
    undone = list(decisions)
    dependent = f"""{state_sql(card.dataset, "false")} SELECT id FROM live_decisions WHERE verdict <> 'undo'
        AND card IN (SELECT card FROM findings WHERE raised_by IN (SELECT unnest($undone))) AND id NOT IN $undone"""
    while more := [one for (one,) in db.execute(dependent, {"undone": undone}).fetchall()]:
        undone += more
    theirs = f"SELECT batch FROM outcomes WHERE {among('decision', undone)}"
    if pruned := scalar(db, f"SELECT id FROM batches WHERE kept IS NOT NULL AND id IN ({theirs})"):
        raise WinnowError(f"The decision on card {card.id} cannot be undone: the rows of batch {pruned} were pruned.")
    facts = {"card": card.id, "card_revision": card.revision, "note": note}
    with deciding(store, db, card.dataset, "undo", who, undone, **facts) as now:
        theirs = f"SELECT batch, row FROM outcomes WHERE {among('decision', undone)} AND row IS NOT NULL"
        follow_ups = f"SELECT id FROM findings WHERE {among('raised_by', undone)}"
        raised = f"SELECT batch, row FROM anomalies WHERE finding IN ({follow_ups})"
        changed = f"{theirs} AND effect IN ('set', 'drop') UNION ALL {raised}"
        rekeyed = f"{theirs} AND effect = 'drop' UNION ALL {raised} UNION ALL {rekeyed_by(now, undone)}"
        settle(now, undone, changed, rekeyed, "follow_ups")
        # Detectors may have been fitted on rows that the decision let through.
        db.execute(f"DELETE FROM fitted WHERE dataset = {literal(card.dataset)}")
    return now.id
