"""What each answer to an open card would do, so that its page offers only those that work, with true counts."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field

from ..contract import Contract, name_key
from ..detectors.rules import stated_keys
from ..model.cards import MOST_VALUES_ALLOWED, NOT_LEARNED, SHORTFALLS, FlaggedValue
from ..store.batches import StoredBatch, load_batches
from ..store.card_rows import CardRows
from ..store.card_state import awaited_cards, withdraws_unasked


@dataclass(frozen=True)
class Prospects:
    released: int = 0  # rows that reach gold if it is rejected or kept
    at_most: bool = False  # its keys have yet to meet those of other batches
    held_by: list[int] = field(default_factory=list)  # the other cards that hold the rest
    repeating: int = 0  # rows that cannot pass, since gold has their key
    unreadable: bool = False  # its rows cannot pass as they are: they are malformed, or not of their stated type
    becomes_text: bool = False  # they can, but their column's inferred type gives way
    repeats: int = 0  # rows whose proposed fix is to drop them
    unfixed: int = 0  # rows with no proposed fix
    withdraws: bool = False  # accepting takes out whole batches
    batch_rows: int = 0  # all the rows of the batches that it is about as a whole
    blocks: bool = False
    stays_blocked: bool = False  # even when accepted: a bad snapshot must not replace a good one
    renames: dict[str, str] = field(default_factory=dict)  # a missing column, to the one that took its place
    can_empty: bool = False
    allowable: int = 0  # the values that the contract's list could take in
    can_mute: bool = False
    shortfall: bool = False  # it says that rows failed to come

    @property
    def can_pass(self) -> bool:
        return not self.unreadable and not (self.repeating and not self.released)


def read_prospects(rows: CardRows, contract: Contract, values: Sequence[FlaggedValue], distinct: int) -> Prospects:
    card, findings = rows.card, rows.findings
    rules = {one["rule"] for one in findings}
    whole = [one for one in findings if not one["has_rows"] and one["batch"]]
    batches = _standing(rows, {one["batch"] for one in whole})
    blocks = any(one["holds"] == "batch" for one in findings)
    renames = {old: new for one in findings for old, new in json.loads(one["renames"]).items()}
    withdraws = not renames and any(map(withdraws_unasked, findings))
    repeats = rows.repeats() if rows.has_rows and card.discards else 0
    stuck, repeating, held_by = rows.held_back()
    types = [one["written"] for one in findings if one["rule"] == "type"]
    return Prospects(
        released=max(0, card.held - stuck),
        at_most=(blocks and bool(list(stated_keys(contract)))) or (contract.load == "upsert" and _has_later(rows)),
        held_by=held_by,
        repeating=repeating,
        unreadable="malformed_row" in rules or any(types),
        becomes_text=bool(types),
        repeats=repeats,
        unfixed=max(0, card.anomalous_record_count - card.fixes - repeats) if rows.has_rows and not whole else 0,
        withdraws=withdraws,
        batch_rows=0
        if rows.has_rows or card.rule == "reconciliation"
        else sum(one.data_rows for one in batches if not one.pruned),
        blocks=blocks,
        stays_blocked=blocks and not (renames or withdraws) and any(one.reading.load == "snapshot" for one in batches),
        renames=renames,
        can_empty=_can_empty(rules, contract, values),
        allowable=distinct if rules in ({"allowed"}, {"references"}) and distinct <= MOST_VALUES_ALLOWED else 0,
        can_mute=not card.written and card.rule not in NOT_LEARNED and bool(rows.first["batch"]),
        shortfall=bool(batches) and any(one["tier"] == 3 and one["cause"] in SHORTFALLS for one in whole),
    )


def _has_later(rows: CardRows) -> bool:
    return load_batches(rows.db, rows.card.dataset)[-1].id != rows.findings[0]["batch"]


def awaits_rows(rows: CardRows) -> bool:
    """It is a confirmed shortfall, neither made up nor written off."""
    short = {one["batch"] for one in rows.findings if one["cause"] in SHORTFALLS and rows.card.status == "accepted"}
    standing = [one.id for one in _standing(rows, short)]
    return bool(standing) and (rows.card.dataset, rows.card.id) in awaited_cards(rows.db, standing)


def _standing(rows: CardRows, ids: set[int]) -> list[StoredBatch]:
    """Those of these batches whose place no later one has taken."""
    return (
        [one for one in load_batches(rows.db, rows.card.dataset) if one.id in ids and not one.discarded] if ids else []
    )


def _can_empty(rules: set[str], contract: Contract, values: Sequence[FlaggedValue]) -> bool:
    """One column is blamed, it has something in it, and the contract lets it be missing."""
    needed = {name_key(name) for name, stated in contract.columns.items() if stated.required}
    needed |= set(map(name_key, contract.key))
    if rules & {"required", "unique", "no_day", "malformed_row", "sql"} or not any(one.value for one in values):
        return False
    blamed = {name_key(one.column) for one in values}
    return len(blamed) == 1 and needed.isdisjoint(blamed)
