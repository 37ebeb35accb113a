"""What the Review and History pages read, and whose queue a card is in. Queries are imported on use."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, date, datetime, time
from pathlib import Path
from typing import TYPE_CHECKING

from ..engine.sql import connect, registered
from ..errors import StaleCardError, WinnowError
from ..formatting import listed
from ..model.cards import Card, RowId
from ..model.findings import CAUSES
from ..queries.masking import masked_cards
from ..store.card_rows import CardRows
from ..store.cards import assign_cards, assignees, get_card, list_cards, snooze_cards
from ..store.contracts import current_contract
from ..store.decisions import causes_in_use, reviewers
from .base import WorkspaceBase

if TYPE_CHECKING:
    from ..queries.detail import CardDetail
    from ..queries.log import Log
    from ..queries.queue import CardFilter, Queue


class Queueing(WorkspaceBase):
    def queue(
        self, wanted: CardFilter | None = None, limit: int = 1, offset: int = 0, last: Sequence[int] = ()
    ) -> Queue:
        """Some of the cards that match, most urgent first. Those in `last`, as when skipped, come after the rest."""
        from ..queries.queue import CardFilter, read_queue

        with self._store.session() as db:
            found = read_queue(db, wanted or CardFilter(), limit, offset, last)
            return replace(found, cards=self._shown(found.cards))

    def assign(self, cards: int | Sequence[int], to: str | None) -> list[Card]:
        """Moves open cards to one person's queue. With None, they return to all of their dataset's owners."""
        chosen, to = self._open_cards(cards), (to or "").strip() or None
        for dataset in {card.dataset for card in chosen}:
            owners = self.contract(dataset).owner
            if to and owners and to.lower() not in (name.lower() for name in (*owners, self.user.name)):
                raise WinnowError(
                    f"{to} is not an owner of {dataset}, and so could not decide its cards. "
                    f"Choose {listed(owners, 10, 'or')}, or add them to the contract's owners."
                )
        with self._store.transaction() as db:
            assign_cards(db, ids := [card.id for card in chosen], to)
            return list_cards(db, ids=ids)

    def snooze(self, cards: int | Sequence[int], until: datetime | date | str | None) -> list[Card]:
        """Takes open cards out of the queue until a time, by each dataset's clock. None brings them back now."""
        chosen = self._open_cards(cards)
        with self._store.transaction() as db:
            for card in chosen:
                snooze_cards(db, [card.id], self._future(until, card.dataset) if until else None)
            return list_cards(db, ids=[card.id for card in chosen])

    def card_detail(self, card: int, records: int = 5, offset: int = 0, seen: CardDetail | None = None) -> CardDetail:
        """A card with a few of its records. `seen` is an earlier answer to this call, of which much may still hold."""
        from ..queries.detail import masked_detail, read_detail, refreshed

        with self._store.session() as db:
            stored = get_card(db, card)
            contract, mask = current_contract(db, stored.dataset), self._mask(stored.dataset)
            unchanged = seen and (seen.card.id, seen.card.revision) == (card, stored.revision)
            if seen and unchanged and seen.may_decide and stored.status == "open":
                detail = refreshed(db, seen, stored, contract)
            else:
                detail = read_detail(db, self.folder, stored, contract, int(records), int(offset))
            if mask:
                detail = masked_detail(detail, mask, whole=bool(masked_cards(db, stored.dataset, mask, [card])))
            return replace(detail, card=self._shown([stored])[0], may_decide=self.user.owns(contract))

    def rows_released(self, card: int, rows: Sequence[RowId]) -> tuple[int, list[int]]:
        """How many of these held rows would reach gold if the card let them go, and the cards that hold the rest."""
        with self._store.session() as db:
            stuck, _, others = CardRows(db, get_card(db, card)).held_back([(int(one), int(row)) for one, row in rows])
        return len(rows) - stuck, others

    def assignees(self) -> list[str]:
        """Everyone who has been given an open card."""
        with self._store.session() as db:
            return assignees(db)

    def causes(self) -> list[str]:
        """Winnow's own, then those that reviewers have added."""
        with self._store.session() as db:
            return list(dict.fromkeys([*CAUSES, *sorted(causes_in_use(db))]))

    def log(
        self,
        dataset: str | None = None,
        who: str | None = None,
        verdict: str | None = None,
        limit: int | None = None,
        offset: int = 0,
    ) -> Log:
        """Who decided what, with each decision's card, batches, rows and changed values."""
        from ..queries.log import masked_entry, read_log

        with self._store.session() as db:
            found = read_log(db, dataset, who, verdict, limit, offset)
            cards = {
                one.id: one
                for one in list_cards(db, ids={one.decision.card or 0 for one in found.entries}, undone=True)
            }
            shown = {one.id: one for one in self._shown(list(cards.values()))}
            masks = {name: self._mask(name) for name in {one.decision.dataset for one in found.entries}}
        entries = []
        for entry in found.entries:
            card, mask = shown.get(entry.decision.card or 0), masks[entry.decision.dataset]
            entry = replace(
                entry, title=card.title if card else None, card_exists=bool(card and card.status != "undone")
            )
            entries.append(masked_entry(entry, mask, whole=bool(card and card != cards[card.id])) if mask else entry)
        return replace(found, entries=entries)

    def reviewers(self) -> list[str]:
        with self._store.session() as db:
            return reviewers(db)

    def export_log(
        self, to: Path, dataset: str | None = None, who: str | None = None, verdict: str | None = None
    ) -> int:
        """Writes the log as .csv, .xlsx or .parquet, and returns its number of decisions."""
        from ..writers import write_table

        with connect() as con, registered(con, self.log(dataset, who, verdict).table()) as lines:
            return write_table(con, f"FROM {lines}", to)

    def _own_cards(self, cards: int | Sequence[int]) -> list[Card]:
        """The cards, if this user may decide them all."""
        if not (ids := list(dict.fromkeys([cards] if isinstance(cards, int) else cards))):
            raise WinnowError("Name at least one card.")
        with self._store.session() as db:
            chosen = [get_card(db, card) for card in ids]
            self._require_owner(*{card.dataset for card in chosen})
        return chosen

    def _open_cards(self, cards: int | Sequence[int]) -> list[Card]:
        chosen = self._own_cards(cards)
        if done := next((card for card in chosen if card.status != "open"), None):
            raise StaleCardError(f"Card {done.id} is {done.status}, so it is in nobody's queue.")
        return chosen

    def _future(self, until: datetime | date | str, dataset: str) -> datetime:
        from ..contract.base import parse_duration

        if isinstance(until, str):
            try:
                until = datetime.fromisoformat(until.strip())
            except ValueError:
                try:
                    until = datetime.now(UTC) + parse_duration(until)
                except (ValueError, OverflowError):
                    raise WinnowError(f"'{until}' is not a time. Write one like 2025-03-04T09:00, or 3d.") from None
        moment = until if isinstance(until, datetime) else datetime.combine(until, time())
        moment = moment if moment.tzinfo else moment.replace(tzinfo=self.contract(dataset).zone)
        if moment <= datetime.now(UTC):
            raise WinnowError(f"{moment:%Y-%m-%d %H:%M %Z} is in the past. Snooze until a later time.")
        return moment
