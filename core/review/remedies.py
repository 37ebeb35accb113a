"""Answers that also change the contract, so that the same card is not raised again. An undo takes the change back."""

from ..contract.editing import Append, Change, edited
from ..errors import WinnowError
from ..learning.proposals.relaxing import locate
from ..model.cards import MOST_VALUES_ALLOWED, NOT_LEARNED, Card
from ..store.contracts import current_contract, save_contract
from ..store.database import records
from .transaction import DecisionTransaction


def allow_values(now: DecisionTransaction, card: Card, chosen: str, who: str) -> None:
    """Adds the chosen values to their `allowed` list, or to those that a referenced table is known to lack."""
    found = records(
        now.db,
        f"""SELECT rule, columns, variant, list(DISTINCT a.value ORDER BY a.value) AS listed
        FROM {chosen} a GROUP BY ALL""",
    )
    if len(found) != 1 or found[0]["rule"] not in ("allowed", "references"):
        raise WinnowError(f"Card {card.id} is not about a list of values, so there is none to add to.")
    rule, columns, variant, values = found[0].values()
    if len(values) > MOST_VALUES_ALLOWED:
        raise WinnowError(f"Card {card.id} has {len(values):,} values, too many to list. Change the rule instead.")
    if not (place := locate(current_contract(now.db, now.dataset), rule, columns, variant)):
        raise WinnowError(f"The contract no longer has the rule of card {card.id}. Run `winnow recheck`.")
    path = (*place[0], "also") if rule == "references" else place[0]
    _change_contract(now, Append(path, values), who)


def mute_check(now: DecisionTransaction, card: Card, who: str) -> None:
    """Silences the check that raised the card, on the card's columns only."""
    if card.written or card.rule in NOT_LEARNED:
        raise WinnowError(f"Card {card.id} comes from a rule, not a learned check. Change the contract instead.")
    places = [{"column": name} for name in card.columns] or [{}]
    _change_contract(now, Append(("monitors",), [{"rule": card.rule, **one, "mute": True} for one in places]), who)


def _change_contract(now: DecisionTransaction, change: Change, who: str) -> None:
    contract = edited(current_contract(now.db, now.dataset), change)
    save_contract(now.db, now.dataset, contract, who, given=False, decision=now.id)
