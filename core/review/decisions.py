"""Accept, reject and keep."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import get_args

from ..contract import Load, name_key
from ..engine.sql import Connection, fresh_name, scalar
from ..errors import StaleCardError, WinnowError
from ..formatting import listed
from ..model.batch import Verdict
from ..model.cards import SHORTFALLS, VERDICT_OF, Card, Edit, Remedy, RowId
from ..store.card_rows import CardRows
from ..store.card_state import withdraws_unasked
from ..store.cards import get_card
from ..store.database import Store
from ..store.decisions import list_decisions
from ..store.outcomes import batch_findings_on, decided_sql
from .prospects import awaits_rows
from .remedies import allow_values, mute_check
from .revalidate import rekeyed_by, settle
from .schema_updates import answer_load, let_pass_unchanged, rename_columns
from .transaction import DecisionTransaction, deciding, listed_rows
from .typed_values import emptied_cells, ensure_passing, typed_cells


@dataclass(frozen=True)
class Answer:
    verdict: Verdict
    rows: Sequence[RowId] = ()  # by default, the whole card
    cause: str | None = None
    note: str | None = None
    edits: Sequence[Edit] = ()
    load: Load | None = None
    remedy: Remedy | None = None


def decide_all(
    store: Store, db: Connection, cards: Sequence[Card], answer: Answer, revisions: Mapping[int, int], who: str
) -> list[int]:
    """Returns the decisions' ids. `revisions` are those at which the cards were seen."""
    if answer.verdict not in get_args(Verdict):
        raise WinnowError(f"'{answer.verdict}' is not a verdict. Choose accept, reject or keep.")
    if len(cards) > 1 and (answer.rows or answer.edits):
        raise WinnowError("Name one card, or several when no single rows or values are given.")
    for card in cards:
        _ensure_as_seen(db, card, answer, revisions.get(card.id))
    made: list[int] = []
    for card in cards:
        # Deciding one card can close another, such as by discarding its rows.
        if _can_answer(db, card := get_card(db, card.id) if made else card, answer):
            made.append(_decide(store, db, card, answer, who))
    return made


def _can_answer(db: Connection, card: Card, answer: Answer) -> bool:
    """An open card takes any answer. A confirmed shortfall takes one more: that its rows will never come."""
    return card.status == "open" or (answer.remedy == "write_off" and awaits_rows(CardRows(db, card)))


def _ensure_as_seen(db: Connection, card: Card, answer: Answer, revision: int | None) -> None:
    if _can_answer(db, card, answer):
        if revision in (None, card.revision):
            return
        raise StaleCardError(f"Card {card.id} has changed since you saw it. Look at it again.")
    latest = next((one for one in list_decisions(db, card=card.id) if one.can_be_undone), None)
    if latest is None or card.status == "closed":
        raise StaleCardError(f"Card {card.id} is closed, because it no longer applies. There is nothing to decide.")
    raise StaleCardError(
        f"Card {card.id} was already {card.status} by {latest.who} at {latest.decided_at:%H:%M %Z on %Y-%m-%d}. "
        "Undo that first to decide it differently."
    )


def _decide(store: Store, db: Connection, card: Card, answer: Answer, who: str) -> int:
    _ensure_coherent(card, answer)
    accepting = answer.verdict == "accept" and not answer.load
    whole = not answer.rows and answer.remedy != "fix"
    facts = {"card": card.id, "card_revision": card.revision, "note": answer.note, "remedy": answer.remedy}
    cause = answer.cause and name_key(answer.cause)
    with deciding(store, db, card.dataset, answer.verdict, who, (), cause=cause or None, whole=whole, **facts) as now:
        chosen = _chosen_anomalies(now, card, answer.rows)
        _ensure_rows_on(now, card, chosen, [*answer.rows, *(edit.row for edit in answer.edits if edit.row)])
        if answer.load:
            answer_load(now, answer.load, card.columns, who)
        elif answer.remedy == "allow":
            allow_values(now, card, chosen, who)
        elif answer.remedy == "mute":
            mute_check(now, card, who)
        if accepting:
            emptying = answer.remedy == "empty"
            typed = emptied_cells(now, card, chosen) if emptying else typed_cells(now, card, chosen, answer.edits)
            _accept_rows(now, card, chosen, typed, answer.remedy)
        else:
            let_pass_unchanged(now, card.id, chosen)
            now.append(f"SELECT DISTINCT finding, batch, row, 'release' AS effect FROM {chosen}")
        if whole or not scalar(db, f"{now.state(_open_on(card))} SELECT count(*) FROM open_anomalies"):
            _decide_batches(now, card, accepting, answer.remedy)
        changed = decided_sql([now.id], "set")
        settle(now, [now.id], changed, rekeyed_by(now, [now.id]), "checked")
        if answer.edits or answer.remedy == "empty":
            ensure_passing(now, typed)
    return now.id


def _ensure_coherent(card: Card, answer: Answer) -> None:
    remedy = answer.remedy
    if answer.verdict != "accept" and (answer.edits or answer.load):
        raise WinnowError(f"A {answer.verdict} changes nothing. Accept the card to give a value or a load mode.")
    if answer.load and (not card.asks_load or answer.rows or answer.edits or remedy):
        raise WinnowError(f"Card {card.id} does not ask how the dataset loads, or not of single rows. Drop --load.")
    if remedy and remedy not in VERDICT_OF:
        raise WinnowError(f"'{remedy}' is not a remedy. Choose {listed(list(VERDICT_OF), 9, 'or')}.")
    if remedy and VERDICT_OF[remedy] != answer.verdict:
        raise WinnowError(f"The remedy {remedy} goes with {VERDICT_OF[remedy]}, not with {answer.verdict}.")
    if answer.edits and remedy not in (None, "fix"):
        raise WinnowError(f"The remedy {remedy} takes no value. Give one or the other.")
    if remedy == "new_normal" and card.tier < 3:
        raise WinnowError(f"Card {card.id} is about single rows, not a change in the dataset. Reject or keep it.")


def _open_on(card: Card) -> str:
    return f"card = {card.id} AND status = 'open'"


def _chosen_anomalies(now: DecisionTransaction, card: Card, rows: Sequence[RowId]) -> str:
    table = fresh_name("chosen")
    among_rows = f"SEMI JOIN {listed_rows(rows)} USING (batch, row)" if rows else ""
    now.db.execute(f"""CREATE TEMP TABLE {table} AS {now.state(_open_on(card))}
        SELECT a.*, f.rule, f.columns, f.variant, f.holds <> 'nothing' AS held
        FROM (FROM open_anomalies {among_rows}) a JOIN live_findings f ON f.id = a.finding""")
    return table


def _ensure_rows_on(now: DecisionTransaction, card: Card, chosen: str, rows: Sequence[RowId]) -> None:
    strays = f"SELECT batch || ':' || row FROM {listed_rows(rows)} ANTI JOIN {chosen} USING (batch, row)"
    if rows and (stray := scalar(now.db, strays)):
        raise StaleCardError(f"Row {stray} is not waiting on card {card.id}. `winnow anomalies --card` lists its rows.")


def _accept_rows(now: DecisionTransaction, card: Card, chosen: str, typed: str, remedy: Remedy | None) -> None:
    """A row with any fix is fixed. One with none is discarded if it was held, and stays in gold if it was not."""
    unfixed = "'open'" if remedy == "fix" else "if(bool_or(held) OVER same_row, 'drop', 'release')"
    fates = fresh_name("fates")
    now.db.execute(f"""CREATE TEMP TABLE {fates} AS SELECT *, CASE
            WHEN {remedy == "remove"} THEN 'drop'
            WHEN (batch, row) IN (SELECT (batch, row) FROM {typed}) THEN 'set'
            WHEN bool_or(action = 'drop') OVER same_row THEN 'drop'
            WHEN bool_or(action = 'set') OVER same_row THEN 'set'
            ELSE {unfixed} END AS fate
        FROM {chosen} WINDOW same_row AS (PARTITION BY batch, row)""")
    if remedy == "fix" and not scalar(now.db, f"SELECT count(*) FROM {fates} WHERE fate <> 'open'"):
        raise WinnowError(f"No row of card {card.id} that you chose has a fix. Give a value, or choose another remedy.")
    now.append(f"""SELECT finding, batch, row, 'set' AS effect, "column", value FROM {typed}
        UNION ALL SELECT finding, batch, row, 'set', "column", fix FROM {fates}
            ANTI JOIN {typed} USING (batch, row, "column") WHERE action = 'set' AND fate = 'set'
        UNION ALL SELECT DISTINCT finding, batch, row, fate, NULL, NULL FROM {fates}
            WHERE fate IN ('drop', 'release')""")
    # What else this card says of a fixed row ends here too.
    mine = f"({decided_sql([now.id])})"
    now.clear(f"FROM {fates} ANTI JOIN {mine} USING (finding, row) WHERE fate = 'set'")
    now.clear_discarded()


def _decide_batches(now: DecisionTransaction, card: Card, accepting: bool, remedy: Remedy | None) -> None:
    """The findings that name no rows."""
    snapshots = {one.id for one in now.before if one.reading.load == "snapshot"}
    effects: dict[str, list[int]] = {}
    renames: dict[int, dict[str, str]] = {}
    for finding in batch_findings_on(now.db, card.id, "open"):
        effect, batch = "release", finding["batch"]
        if remedy == "remove" and batch:
            effect = "withdraw"
        elif accepting and (mapping := json.loads(finding["renames"])):
            renames.setdefault(batch, {}).update(mapping)
        elif accepting and withdraws_unasked(finding):
            effect = "withdraw"
        elif accepting and finding["holds"] == "batch" and batch in snapshots:
            effect = "hold"  # a snapshot known to be short or stale must not replace the good one before it
        effects.setdefault(effect, []).append(finding["id"])
    if remedy == "write_off":
        effects["write_off"] = _shortfalls(now, card)
    for effect, findings in effects.items():
        now.end(findings, effect)
    if renames:
        rename_columns(now, renames)


def _shortfalls(now: DecisionTransaction, card: Card) -> list[int]:
    found = batch_findings_on(now.db, card.id, "open", "accepted")
    if short := [one["id"] for one in found if one["cause"] in SHORTFALLS]:
        return short
    raise WinnowError(f"Card {card.id} is not about rows that failed to come, so there is nothing to write off.")
