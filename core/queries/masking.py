"""What is kept from someone who does not own a dataset: the values of its `sensitive` columns, wherever they show."""

import json
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from ..contract import ColumnRules, Contract, as_contract, clean_text, name_key
from ..contract.access import User
from ..engine.sql import Connection, literal
from ..formatting import listed
from ..model.cards import Anomaly, Card, Decision
from ..store.batches import BatchSchema
from ..store.contracts import current_contract
from ..store.database import among

HIDDEN = "•••"
HIDDEN_REASON = "The details are hidden, because they may show sensitive values"
_HARMLESS_MEASURES = ("kind", "missing", "missing_rate", "distinct")
_HARMLESS_SETTINGS = ("dataset", "owner", "load", "key", "calendar", "timezone", "min_rows", "atlas", "ranger")


@dataclass(frozen=True)
class Mask:
    """It is false when there is nothing to hide."""

    columns: frozenset[str] = frozenset()  # as `name_key` spells them

    def __bool__(self) -> bool:
        return bool(self.columns)

    def hides(self, column: str | None) -> bool:
        return column is not None and name_key(column) in self.columns

    def touches(self, *said: Any) -> bool:
        """Whether texts, at any depth of lists and mappings, name a hidden column, and so may quote its values."""
        return bool(self) and any(self._names.search(clean_text(text).casefold()) for text in _texts(said))

    def decision(self, decision: Decision) -> Decision:
        """A note is free text, and may quote anything."""
        return replace(decision, note=HIDDEN) if self and decision.note else decision

    def measures(self, columns: dict[str, dict[str, Any]]) -> dict[str, dict[str, Any]]:
        """A profile's columns."""
        return {
            name: {key: one for key, one in found.items() if key in _HARMLESS_MEASURES or not self.hides(name)}
            for name, found in columns.items()
        }

    def contract(self, contract: Contract) -> Contract:
        """Without the limits, lists and comments, which may give the very values."""
        if not self:
            return contract
        kept = contract.model_dump(mode="json", include=set(_HARMLESS_SETTINGS), exclude_defaults=True)
        harmless: Any = {"type": True, "sensitive": True, "required": True, "unique": True}
        kept["columns"] = {
            name: rules.model_dump(include=harmless | _reference(rules), exclude_defaults=True)
            for name, rules in contract.columns.items()
        }
        return as_contract(kept)

    @cached_property
    def _names(self) -> re.Pattern[str]:
        names = (r"[\s_]+".join(map(re.escape, key.split("_"))) for key in sorted(self.columns))
        return re.compile(rf"(?<!\w)(?:{'|'.join(names)})(?!\w)")


def _reference(rules: ColumnRules) -> dict[str, bool]:
    """One to a dataset is lineage; one to a source may be an address."""
    return {"references": True} if rules.references and rules.references.dataset else {}


def _texts(said: Any) -> Iterator[str]:
    if isinstance(said, str):
        yield said
    elif isinstance(said, dict | list | tuple):
        for part in said.values() if isinstance(said, dict) else said:
            yield from _texts(part)


def without_details(card: Card) -> Card:
    place = f" in {listed(card.columns)}" if card.columns else ""
    title = f"{card.cause.replace('_', ' ').capitalize()}{place} (details hidden)"
    return replace(card, title=title, fix=None, evidence={})


def without_values(anomaly: Anomaly) -> Anomaly:
    fix = anomaly.fix and anomaly.fix | ({"value": HIDDEN} if "value" in anomaly.fix else {})
    return replace(anomaly, value=HIDDEN, reason=HIDDEN_REASON, fix=fix, evidence=None)


def mask_for(db: Connection, user: User, dataset: str) -> Mask:
    if user.role == "admin":
        return Mask()
    contract = current_contract(db, dataset)
    if user.owns(contract) or not contract.sensitive:
        return Mask()
    sensitive = set(map(name_key, contract.sensitive))
    return Mask(frozenset(sensitive | _stand_ins(db, dataset, sensitive) | _swapped(db, dataset, sensitive)))


def _stand_ins(db: Connection, dataset: str, sensitive: set[str]) -> set[str]:
    """Columns seen only in batches that lack a sensitive one, which may be that one under another name."""
    ours = f"SELECT id FROM batches WHERE dataset = {literal(dataset)}"
    found = db.execute(f"SELECT DISTINCT reading FROM readings WHERE batch IN ({ours})").fetchall()
    readings = [BatchSchema.from_json(text).columns for (text,) in found]
    layouts = [{name_key(column.name) for column in columns} for columns in readings]
    renamed = {name_key(one.source) for columns in readings for one in columns if name_key(one.name) in sensitive}
    return renamed | (set().union(*layouts) - set().union(*(names for names in layouts if sensitive <= names)))


def _swapped(db: Connection, dataset: str, sensitive: set[str]) -> set[str]:
    """Columns into which sensitive values have strayed."""
    found = db.execute(f"""SELECT DISTINCT columns, evidence FROM findings WHERE dataset = {literal(dataset)}
        AND cause = 'swapped_columns' AND status <> 'rejected'""").fetchall()
    groups = [set(map(name_key, [*columns, *json.loads(evidence).get("mentions", ())])) for columns, evidence in found]
    return set().union(*(group for group in groups if group & sensitive))


def masked_cards(db: Connection, dataset: str, mask: Mask, ids: Collection[int] | None = None) -> set[int]:
    """The cards whose words or evidence may show a hidden value. A malformed line holds every column."""
    if not mask:
        return set()
    found = db.execute(f"""SELECT DISTINCT card, f.rule, f.evidence, f.columns, [f.reason, f.variant, title, advice]
        FROM findings f JOIN cards ON cards.id = f.card
        WHERE f.dataset = {literal(dataset)} AND {among("card", ids)}""").fetchall()
    return {
        card
        for card, rule, evidence, *said in found
        if rule == "malformed_row" or mask.touches(json.loads(evidence), said)
    }
