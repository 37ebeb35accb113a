"""Cards, and decisions on them."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, get_args

from ..contract import ContractLike, Load, as_contract
from ..errors import WinnowError
from ..formatting import listed
from ..model.batch import Verdict
from ..model.cards import Anomaly, Card, Decision, Edit, Recheck, Remedy, RowId, Status, Trial
from ..queries.masking import masked_cards, without_values
from ..store.cards import anomaly_rows, as_anomalies, count_anomalies, get_card, list_cards
from ..store.decisions import changed_values, list_decisions
from .correcting import Correcting
from .queueing import Queueing

CHANGES_TRIED = 4  # the replacements that a trial gives as examples


class Reviewing(Queueing, Correcting):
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

    def anomalies(
        self, dataset: str | None = None, card: int | None = None, limit: int | None = None
    ) -> Iterator[Anomaly]:
        """Every row-level anomaly, decided ones too; or the first `limit` of them."""
        with self._store.session() as db:
            tables, masks = [], {}
            for name in self._datasets_with(dataset, card):
                if limit is None or limit > 0:
                    tables.append(anomaly_rows(db, name, card, limit))
                    masks[name], limit = self._mask(name), limit and limit - len(tables[-1])
            hidden = {one for name, mask in masks.items() for one in masked_cards(db, name, mask)}
        return (
            without_values(one) if one.card in hidden or masks[one.dataset].hides(one.column) else one
            for table in tables
            for one in as_anomalies(table)
        )

    def count_anomalies(self, dataset: str | None = None, card: int | None = None) -> int:
        with self._store.session() as db:
            return sum(count_anomalies(db, name, card) for name in self._datasets_with(dataset, card))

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
        remedy: Remedy | None = None,
    ) -> list[Decision]:
        """Accepts, rejects or keeps cards, all or none. With `revisions`, only if they are still as they were seen."""
        from ..review.decisions import Answer, decide_all

        answer = Answer(verdict, rows, cause, note, edits, load, remedy)
        with self._store.session():  # one that spans both, so that the cards stay as they are read
            chosen = self._own_cards(cards)
            with self._store.transaction() as db:
                made = decide_all(self._store, db, chosen, answer, revisions or {}, self.user.name)
        return self._concluded(made)

    def try_answer(self, verdict: Verdict, card: int, **answer: Any) -> Trial:
        """What `decide` would do, or its refusal. Nothing is stored."""
        from ..review.decisions import Answer, decide_all
        from ..review.transaction import attempt

        self.card(card)  # refuses an unknown one before a workspace is made for it
        with attempt(self._store, preview=True) as db:
            (made,) = decide_all(self._store, db, self._own_cards(card), Answer(verdict, **answer), {}, self.user.name)
            (decision,), changes = list_decisions(db, ids=[made]), changed_values(db, [made], CHANGES_TRIED)
        return Trial(decision, changes.get(made, []))

    def undo(self, cards: int | Sequence[int], rows: Sequence[RowId] = (), note: str | None = None) -> list[Decision]:
        """Takes back each card's latest decision, or those on these rows of it."""
        from ..review.undo import undo_all, undoable

        chosen = self._own_cards(cards)
        if rows and len(chosen) > 1:
            raise WinnowError("Name one card, or several when no single rows are given.")
        with self._store.transaction() as db:
            groups = [list_decisions(db, ids=undoable(db, card, rows)) for card in chosen]
            made = undo_all(self._store, db, groups, self.user.name, note)
        return self._concluded(made)

    def undo_decisions(self, decisions: int | Sequence[int], note: str | None = None) -> list[Decision]:
        """Takes back decisions by their own ids, however old, all or none."""
        from ..review.undo import undo_all

        ids = {decisions} if isinstance(decisions, int) else set(decisions)
        with self._store.session() as db:
            found = list_decisions(db, ids=[one for one in ids if 0 < one < 2**63])
        if unknown := ids - {one.id for one in found}:
            raise WinnowError(f"There is no decision {min(unknown)}. `winnow decisions` lists them.")
        self._require_owner(*{one.dataset for one in found})
        with self._store.transaction() as db:
            made = undo_all(self._store, db, [[one] for one in list_decisions(db, ids=ids)], self.user.name, note)
        return self._concluded(made)

    def recheck(
        self,
        dataset: str,
        contract: ContractLike | None = None,
        preview: bool = False,
        gold: bool = False,
        progress: Callable[[int, int], None] | None = None,
    ) -> Recheck:
        """Checks held rows again, under a new contract if one is given. A preview stores nothing.

        With `gold`, the learned checks look at all stored rows again instead, and that can be undone.
        """
        if gold:
            from ..review.rescan import rescan

            if contract is not None:
                raise WinnowError("Change the contract first, and then look at the stored rows again.")
            self._require_owner(dataset)
            return rescan(self._store, dataset, self.user.name, preview, progress)

        from ..review.recheck import recheck
        from ..store.reference_copies import current_values, server_references

        self.user.require_admin("change a contract or recheck a dataset")
        given = None if contract is None else as_contract(contract)
        for reference in server_references(given or self.contract(dataset)):
            current_values(self._store, reference)  # first, since the check itself locks the store
        return recheck(self._store, dataset, given, self.user.name, given=True, preview=preview)

    def _datasets_with(self, dataset: str | None, card: int | None) -> list[str]:
        return [name for name in self._named_or_all(dataset) if card is None or name == self.card(card).dataset]
