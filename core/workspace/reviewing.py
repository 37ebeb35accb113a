"""Cards, and decisions on them."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import get_args

from ..contract import ContractLike, Load, as_contract
from ..errors import StaleCardError, WinnowError
from ..formatting import listed
from ..model.batch import Verdict
from ..model.cards import Anomaly, Card, Decision, Edit, Recheck, RowId, Status
from ..queries.masking import masked_cards, without_values
from ..store.cards import anomaly_rows, as_anomalies, get_card, list_cards
from ..store.decisions import list_decisions
from .base import WorkspaceBase


class Reviewing(WorkspaceBase):
    def cards(self, dataset: str | None = None, status: Status | str = "open") -> list[Card]:
        """Most urgent first. `status` may also be "all"."""
        if status not in (known := (*get_args(Status), "all")):
            raise WinnowError(f"'{status}' is not a card's status. Choose {listed(known, 9, 'or')}.")
        with self._store.session() as db:
            self._named_or_all(dataset)
            return self._shown(list_cards(db, dataset, None if status == "all" else status))

    def card(self, card: int) -> Card:
        with self._store.session() as db:
            return self._shown([get_card(db, card)])[0]

    def anomalies(self, dataset: str | None = None, card: int | None = None) -> Iterator[Anomaly]:
        """Every row-level anomaly, decided ones too."""
        with self._store.session() as db:
            names = [name for name in self._named_or_all(dataset) if card is None or name == self.card(card).dataset]
            tables = [anomaly_rows(db, name, card) for name in names]
            masks = {name: self._mask(name) for name in names}
            hidden = {one for name, mask in masks.items() for one in masked_cards(db, name, mask)}
        return (
            without_values(one) if one.card in hidden or masks[one.dataset].hides(one.column) else one
            for table in tables
            for one in as_anomalies(table)
        )

    def decisions(self, dataset: str | None = None, card: int | None = None) -> list[Decision]:
        """Who decided what, newest first."""
        with self._store.session() as db:
            self._named_or_all(dataset)
            return self._noted(list_decisions(db, dataset, card))

    def decide(
        self,
        verdict: Verdict,
        cards: int | Sequence[int],
        rows: Sequence[RowId] = (),
        cause: str | None = None,
        note: str | None = None,
        edits: Sequence[Edit] = (),
        load: Load | None = None,
        revisions: Mapping[int, int] | None = None,
    ) -> list[Decision]:
        """Accepts, rejects or keeps cards, all or none. With `revisions`, only if they are still as they were seen."""
        from ..review.decisions import Answer, decide, ensure_as_seen

        if verdict not in get_args(Verdict):
            raise WinnowError(f"'{verdict}' is not a verdict. Choose accept, reject or keep.")
        chosen = self._cards_to_decide(cards, one_only=bool(rows or edits))
        answer = Answer(verdict, rows, cause, note, edits, load)
        made = []
        with self._store.transaction() as db:
            for card in chosen:
                ensure_as_seen(db, get_card(db, card.id), (revisions or {}).get(card.id))
            for card in chosen:
                # Deciding one card can close another, such as by discarding its rows.
                if (current := get_card(db, card.id)).status == "open":
                    made.append(decide(self._store, db, current, answer, self.user.name))
        return self._concluded(made, chosen)

    def undo(
        self,
        cards: int | Sequence[int],
        rows: Sequence[RowId] = (),
        note: str | None = None,
        only: Collection[int] | None = None,
    ) -> list[Decision]:
        """Takes back each card's latest decision, or those on these rows of it. With `only`, if it is one of these."""
        from ..review.decisions import undo, undoable

        chosen = self._cards_to_decide(cards, one_only=bool(rows))
        with self._store.transaction() as db:
            latest_first = sorted(((undoable(db, card, rows), card) for card in chosen), key=lambda pair: -pair[0][0])
            for decisions, card in latest_first:
                if only is not None and decisions[0] not in only:
                    (newer,) = list_decisions(db, ids=decisions[:1])
                    raise StaleCardError(f"{newer.who} has decided card {card.id} since. Open it to see how.")
            made = [undo(self._store, db, card, decisions, self.user.name, note) for decisions, card in latest_first]
        return self._concluded(made, chosen)

    def recheck(self, dataset: str, contract: ContractLike | None = None, preview: bool = False) -> Recheck:
        """Checks held rows again, under a new contract if one is given. A preview stores nothing."""
        from ..review.recheck import recheck, release_orphans
        from ..store.reference_copies import current_values, server_references

        self.user.require_admin("change a contract or recheck a dataset")
        given = None if contract is None else as_contract(contract)
        for reference in server_references(given or self.contract(dataset)):
            current_values(self._store, reference)  # first, since the check itself locks the store
        result = recheck(self._store, dataset, given, self.user.name, given=True, preview=preview)
        if result.released and not preview:
            release_orphans(self._store, dataset, self.user.name)
        return result

    def _cards_to_decide(self, cards: int | Sequence[int], one_only: bool) -> list[Card]:
        ids = list(dict.fromkeys([cards] if isinstance(cards, int) else cards))
        if not ids or (one_only and len(ids) > 1):
            raise WinnowError("Name one card, or several when no single rows or values are given.")
        with self._store.session() as db:
            chosen = [get_card(db, card) for card in ids]
            for dataset in {card.dataset for card in chosen}:
                self.user.require_owner(dataset, self.contract(dataset))
        return chosen

    def _concluded(self, decisions: Sequence[int], cards: Sequence[Card]) -> list[Decision]:
        from ..review.recheck import release_orphans

        with self._store.session() as db:
            for dataset in sorted({card.dataset for card in cards}):
                release_orphans(self._store, dataset, self.user.name)
            return list_decisions(db, ids=decisions)[::-1]
