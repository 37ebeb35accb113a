"""The live models at work in a scan."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from ..contract import Contract, name_key
from ..engine.sql import Connection
from ..model.findings import Draft
from ..store.card_writer import joinable_cards
from ..store.contracts import current_contract
from ..store.database import Store
from ..store.verdicts import batch_time_before
from .cases import Case, read_labels
from .cell_models import live_cell_model
from .files import UnloadableModelError
from .models import Models, is_silent
from .precedents import Precedents, may_lower
from .versions import read_models


class Assessor:
    """Lets the live models speak on the cards of one scan."""

    def __init__(self, store: Store, dataset: str) -> None:
        self.notes: list[str] = []
        self.taught: dict[str, Any] | None = None  # the dataset's own model of wrong cells
        self._dataset, self._models = dataset, Models()
        self._precedents: Precedents | None = None
        with store.session() as db:
            with self._noted():
                self._models = read_models(db)
            with self._noted():
                self.taught = live_cell_model(db, dataset)

    def __call__(self, db: Connection, drafts: list[Draft]) -> list[Draft]:
        """The same drafts, none left out: scored, perhaps named otherwise, perhaps lowered."""
        assessed = []
        for draft in drafts:
            opinion = self._models.opinion(case := Case.of(self._dataset, draft))
            if self._has_precedents(db, case, opinion["probability"]) and not self._must_alert(db, draft):
                # The findings go with their card, since no row may wait on an alert that nobody gets.
                mark = {"lowered_by": self._models.version}
                lowered = [replace(one, severity="low", evidence=one.evidence | mark) for one in draft.findings]
                draft = replace(draft, lead=replace(draft.lead, severity="low"), findings=lowered)
            if not is_silent(opinion):
                lead = replace(draft.lead, evidence=draft.lead.evidence | {"model": opinion})
                draft = replace(draft, lead=lead, cause=opinion["cause"])
            assessed.append(draft)
        return assessed

    @contextmanager
    def _noted(self) -> Iterator[None]:
        try:
            yield
        except UnloadableModelError as error:
            self.notes.append(f"{error} Until then, scans do without it.")

    def _has_precedents(self, db: Connection, case: Case, probability: float | None) -> bool:
        if not may_lower(case, probability):
            return False  # most scans end here, and read no decision
        self._precedents = self._precedents or Precedents(read_labels(db, self._dataset))
        return self._precedents.lowers(case, probability)

    def _must_alert(self, db: Connection, draft: Draft) -> bool:
        """It asks a question, is high by the contract's wish, or continues an alert that is open."""
        if "question" in draft.lead.evidence or _set_high(current_contract(db, self._dataset), draft):
            return True
        return draft.signature in joinable_cards(db, self._dataset, batch_time_before(db, self._dataset, draft.time))


def _set_high(contract: Contract, draft: Draft) -> bool:
    columns = set(map(name_key, draft.lead.columns))
    return any(
        one.severity == "high"
        and one.monitor in (None, draft.lead.rule)
        and (not one.column or name_key(one.column) in columns)
        for one in contract.monitors
    )
