"""The live models at work in a scan."""

from dataclasses import replace
from datetime import UTC

from ..contract import Contract, name_key
from ..engine.sql import Connection, literal, scalar
from ..model.findings import Draft
from ..store.card_writer import joinable_cards
from ..store.contracts import current_contract
from ..store.database import Store, stored_time
from .cases import Case, read_labels
from .models import Models, UnloadableModelError, is_silent
from .precedents import Precedents
from .versions import read_models


class Assessor:
    """Lets the live models speak on the cards of one scan. Make it outside any transaction: loading is slow."""

    def __init__(self, store: Store, dataset: str) -> None:
        self.notes: list[str] = []
        self._dataset, self._models, self._precedents = dataset, Models(), Precedents()
        try:
            self._models = read_models(store)
        except UnloadableModelError as error:
            self.notes.append(f"{error} Until then, cards come from the signatures alone.")
        if self._models.worth.classifier is not None:
            with store.session() as db:
                self._precedents = Precedents(read_labels(db, dataset))

    def __call__(self, db: Connection, drafts: list[Draft]) -> list[Draft]:
        """The same drafts, none left out: scored, perhaps named otherwise, perhaps lowered."""
        cases = [Case.of(self._dataset, draft) for draft in drafts]
        assessed = []
        for draft, case, opinion in zip(drafts, cases, self._models.opinions(cases), strict=True):
            if self._precedents.lowers(case, opinion["probability"]) and not self._must_alert(db, draft):
                # The findings go with their card, since no row may wait on an alert that nobody gets.
                lowered = [replace(finding, severity="low") for finding in draft.findings]
                draft = replace(draft, lead=replace(draft.lead, severity="low"), findings=lowered)
            if not is_silent(opinion):
                lead = replace(draft.lead, evidence=draft.lead.evidence | {"model": opinion})
                draft = replace(draft, lead=lead, cause=opinion["cause"])
            assessed.append(draft)
        return assessed

    def _must_alert(self, db: Connection, draft: Draft) -> bool:
        """It asks a question, is high by the contract's wish, or continues an alert that is open."""
        if "question" in draft.lead.evidence or _set_high(current_contract(db, self._dataset), draft):
            return True
        earlier = f"dataset = {literal(self._dataset)} AND time < {literal(stored_time(draft.time))}::TIMESTAMP"
        since = scalar(db, f"SELECT max(time) FROM batches WHERE {earlier}")
        return draft.signature in joinable_cards(db, self._dataset, since and since.replace(tzinfo=UTC))


def _set_high(contract: Contract, draft: Draft) -> bool:
    columns = set(map(name_key, draft.lead.columns))
    return any(
        one.severity == "high"
        and one.monitor in (None, draft.lead.rule)
        and (not one.column or name_key(one.column) in columns)
        for one in contract.monitors
    )
