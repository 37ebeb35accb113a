"""Taking decisions back."""

from collections.abc import Sequence

from ..engine.sql import Connection, scalar
from ..errors import StaleCardError, WinnowError
from ..model.cards import Card, Decision, RowId
from ..store.database import Store
from ..store.outcomes import (
    anomalies_sql,
    decided_sql,
    forget_fits,
    pruned_batch_of,
    raised_findings,
    standing_on_card,
    with_dependents,
)
from .revalidate import rekeyed_by, settle
from .transaction import deciding, listed_rows


def undoable(db: Connection, card: Card, rows: Sequence[RowId] = ()) -> list[int]:
    """The card's latest decision, or those that decided these rows."""
    found = standing_on_card(db, card.id, listed_rows(rows) if rows else None)
    if not found:
        raise StaleCardError(f"Card {card.id} has no decision to undo{' on those rows' if rows else ''}.")
    outcomes = f"({decided_sql(found)})"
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
    dataset, card = decisions[0].dataset, decisions[0].card
    undone = with_dependents(db, [one.id for one in decisions], card)
    if pruned := pruned_batch_of(db, undone):
        raise WinnowError(f"The decision on card {card} cannot be undone: the rows of batch {pruned} were pruned.")
    with deciding(store, db, dataset, "undo", who, undone, card=card, note=note) as now:
        raised = f"SELECT batch, row FROM ({anomalies_sql(raised_findings(db, undone))})"
        edited, dropped = (f"SELECT batch, row FROM ({decided_sql(undone, effect)})" for effect in ("set", "drop"))
        changed = f"{edited} UNION ALL {dropped} UNION ALL {raised}"
        rekeyed = f"{dropped} UNION ALL {raised} UNION ALL {rekeyed_by(now, undone)}"
        settle(now, undone, changed, rekeyed, "follow_ups")
        # Detectors may have been fitted on rows that the decision let through.
        forget_fits(db, dataset)
    return now.id
