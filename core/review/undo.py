"""Taking decisions back."""

from collections.abc import Sequence

from ..engine.sql import Connection, literal, scalar
from ..errors import StaleCardError, WinnowError
from ..model.cards import Card, Decision, RowId
from ..store.database import Store, among, equal
from ..store.state import state_sql
from .revalidate import rekeyed_by, settle
from .transaction import deciding, listed_rows


def undoable(db: Connection, card: Card, rows: Sequence[RowId] = ()) -> list[int]:
    """The card's latest decision, or those that decided these rows."""
    own = (
        f"{state_sql(card.dataset, 'false')} SELECT id FROM live_decisions WHERE card = {card.id} AND verdict <> 'undo'"
    )
    if rows:
        own += f" AND id IN (SELECT decision FROM outcomes SEMI JOIN {listed_rows(rows)} USING (batch, row))"
    found = [one for (one,) in db.execute(f"{own} ORDER BY id DESC").fetchall()]
    if not found:
        raise StaleCardError(f"Card {card.id} has no decision to undo{' on those rows' if rows else ''}.")
    outcomes = f"(SELECT batch, row FROM outcomes WHERE {among('decision', found)})"
    if rows and scalar(db, f"SELECT count(*) FROM {outcomes} ANTI JOIN {listed_rows(rows)} USING (batch, row)"):
        raise WinnowError(f"Those rows of card {card.id} were decided together with others. Undo without --row.")
    return found if rows else found[:1]


def undo_all(
    store: Store, db: Connection, groups: Sequence[Sequence[Decision]], who: str, note: str | None
) -> list[int]:
    """One undo for each group of decisions on a card, the latest first. Returns their ids."""
    for decision in (one for group in groups for one in group):
        _ensure_standing(decision)
    return [_undo(store, db, group, who, note) for group in sorted(groups, key=lambda group: -group[0].id)]


def _ensure_standing(decision: Decision) -> None:
    if decision.undone:
        raise StaleCardError(f"Decision {decision.id} was already undone.")
    if not decision.can_be_undone:
        step = "Decide the card again." if decision.verdict == "undo" else "Restore the earlier contract instead."
        raise WinnowError(f"Decision {decision.id} is of a kind that cannot be undone ({decision.verdict}). {step}")


def _undo(store: Store, db: Connection, decisions: Sequence[Decision], who: str, note: str | None) -> int:
    """Takes back decisions on one card, with the cards that they raised and whatever was decided on those."""
    dataset, card, undone = decisions[0].dataset, decisions[0].card, [one.id for one in decisions]
    dependent = f"""{state_sql(dataset, "false")} SELECT id FROM live_decisions WHERE verdict <> 'undo'
        AND (card IN (SELECT card FROM findings WHERE raised_by IN (SELECT unnest($undone)))
            OR (remedy = 'write_off' AND {equal("card", card or 0)} AND id > {min(undone)}))
        AND id NOT IN $undone"""
    while more := [one for (one,) in db.execute(dependent, {"undone": undone}).fetchall()]:
        undone += more
    theirs = f"SELECT batch FROM outcomes WHERE {among('decision', undone)}"
    if pruned := scalar(db, f"SELECT id FROM batches WHERE kept IS NOT NULL AND id IN ({theirs})"):
        raise WinnowError(f"The decision on card {card} cannot be undone: the rows of batch {pruned} were pruned.")
    with deciding(store, db, dataset, "undo", who, undone, card=card, note=note) as now:
        theirs = f"SELECT batch, row FROM outcomes WHERE {among('decision', undone)} AND row IS NOT NULL"
        follow_ups = f"SELECT id FROM findings WHERE {among('raised_by', undone)}"
        raised = f"SELECT batch, row FROM anomalies WHERE finding IN ({follow_ups})"
        changed = f"{theirs} AND effect IN ('set', 'drop') UNION ALL {raised}"
        rekeyed = f"{theirs} AND effect = 'drop' UNION ALL {raised} UNION ALL {rekeyed_by(now, undone)}"
        settle(now, undone, changed, rekeyed, "follow_ups")
        # Detectors may have been fitted on rows that the decision let through.
        db.execute(f"DELETE FROM fitted WHERE dataset = {literal(dataset)}")
    return now.id
