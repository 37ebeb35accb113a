"""What is kept from someone who does not own a dataset: the values of its `sensitive` columns, wherever they show."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

from ..contract import ColumnRules, Contract, as_contract, clean_text, name_key
from ..contract.access import User, is_covered
from ..engine.sql import Connection
from ..formatting import listed
from ..model.cards import Anomaly, Card, Decision
from ..store.batches import load_batches
from ..store.contracts import current_contract
from ..store.database import Store
from ..store.exposure import CardWords, card_words, every_reading, misplaced_cells, swapped_columns

if TYPE_CHECKING:
    from .stored_strays import StoredStrays

HIDDEN = "•••"
HIDDEN_REASON = "The details are hidden, because they may show sensitive values"
_HARMLESS_MEASURES = ("kind", "missing", "missing_rate", "distinct")
_HARMLESS_SETTINGS = ("dataset", "owner", "load", "key", "hold", "calendar", "timezone", "min_rows", "atlas", "ranger")


@dataclass(frozen=True)
class Mask:
    """It is false when there is nothing to hide."""

    columns: frozenset[str] = frozenset()  # as `name_key` spells them
    strays: StoredStrays | None = None

    def __bool__(self) -> bool:
        return bool(self.columns)

    def hides(self, column: str | None) -> bool:
        return column is not None and is_covered(column, self.columns)

    def value(self, column: str | None, text: str | None) -> str | None:
        """A cell, unless its column is hidden or it holds a value that strayed from one that is."""
        strayed = self.strays and column and text and self.strays.holds(name_key(column), text.strip())
        return HIDDEN if strayed or self.hides(column) else text

    def cells(self, record: Mapping[str, str | None]) -> dict[str, str | None]:
        return {column: self.value(column, text) for column, text in record.items()}

    def touches(self, *said: Any) -> bool:
        """Whether texts, at any depth of lists and mappings, name a hidden column or quote a stray value."""
        return bool(self) and any(
            self._names.search(clean_text(text).casefold()) or (self.strays and self.strays.are_quoted_in(text))
            for text in _texts(said)
        )

    def decision(self, decision: Decision) -> Decision:
        """A note is free text, and may quote anything."""
        return replace(decision, note=HIDDEN) if self and decision.note else decision

    def measures(self, columns: dict[str, dict[str, Any]]) -> dict[str, dict[str, Any]]:
        """A profile's columns. One stray value may be another column's commonest or greatest."""
        strayed = set[str]().union(*self.strays.columns.values()) if self.strays else set()

        def shown(name: str, found: dict[str, Any]) -> dict[str, Any]:
            if self.hides(name) or name_key(name) in strayed:
                return {key: one for key, one in found.items() if key in _HARMLESS_MEASURES}
            if self and "top" in found:  # a pruned batch's strays are known only by their looks
                return found | {"top": [pair for pair in found["top"] if self.value(name, pair[0]) != HIDDEN]}
            return found

        return {name: shown(name, found) for name, found in columns.items()}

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
        return re.compile(rf"(?<!\w)(?:{'|'.join(names)})(?:_\d+)*(?!\w)")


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


def mask_for(store: Store, user: User, dataset: str) -> Mask:
    if user.role == "admin":
        return Mask()
    from .stored_strays import StoredStrays

    with store.session() as db:
        contract = current_contract(db, dataset)
        if user.owns(contract) or not contract.sensitive:
            return Mask()
        sensitive = set(map(name_key, contract.sensitive))
        hidden = frozenset(sensitive | _stand_ins(db, dataset, sensitive) | _swapped(db, dataset, sensitive))
        named, cells = Mask(hidden), misplaced_cells(db, dataset)
        rows = {(batch, row) for batch, row, column, _, detail in cells if named.hides(column) or named.touches(detail)}
        carded = [
            (batch, row, name_key(column), value)
            for batch, row, column, value, _ in cells
            if value and (batch, row) in rows and not named.hides(column)
        ]
        return Mask(hidden, StoredStrays(store.folder, load_batches(db, dataset), hidden, carded))


def _stand_ins(db: Connection, dataset: str, sensitive: set[str]) -> set[str]:
    """Columns seen only in batches that lack a sensitive one, which may be that one under another name."""
    readings = [one.columns for one in every_reading(db, dataset)]
    layouts = [{name_key(column.name) for column in columns} for columns in readings]
    renamed = {name_key(one.source) for columns in readings for one in columns if name_key(one.name) in sensitive}
    whole = [names for names in layouts if all(is_covered(one, names) for one in sensitive)]
    return renamed | (set().union(*layouts) - set().union(*whole))


def _swapped(db: Connection, dataset: str, sensitive: set[str]) -> set[str]:
    """Columns that an alert says have changed places with a sensitive one."""
    groups = [set(map(name_key, columns)) for columns in swapped_columns(db, dataset)]
    return set().union(*(group for group in groups if any(is_covered(one, sensitive) for one in group)))


def masked_cards(db: Connection, dataset: str, mask: Mask, ids: Collection[int] | None = None) -> set[int]:
    """The cards whose words or evidence may show a hidden value. A malformed line holds every column."""
    if not (strays := mask.strays):
        return set()

    def may_show(words: CardWords) -> bool:
        strayed = any(strays.may_be_in(batch, words.columns) for batch in words.batches)
        return strayed or any(map(mask.hides, words.columns)) or mask.touches(words.said)

    return {one.card for one in card_words(db, dataset, ids) if one.rule == "malformed_row" or may_show(one)}
