"""Models that learn from decisions, and the contract changes that decisions suggest."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from ..errors import StaleCardError
from ..store.contracts import current_contract
from ..store.models import save_switch
from ..store.verdicts import decline_change
from .teaching import Teaching

if TYPE_CHECKING:
    from ..learning.alert_stats import Watch
    from ..learning.job import JobState
    from ..learning.proposals import Proposal
    from ..learning.retraining import LabelCounts, Progress, Retraining
    from ..learning.scores import Figures
    from ..learning.teaching import Reader
    from ..learning.versions import Version
    from ..model.cards import Recheck


class Learning(Teaching):
    def labels(self) -> LabelCounts:
        """The decided cards that a retrain would learn from."""
        from ..learning.retraining import count_labels

        with self._store.session() as db:
            return count_labels(db)

    def can_retrain(self) -> bool:
        """Whether there are enough decided cards, or any labelled cells."""
        from ..learning.retraining import has_labels

        with self._store.session() as db:
            return has_labels(db)

    def retrain(self, progress: Progress | None = None) -> Retraining:
        """Trains on the decisions so far. Each model goes live only if it does better than the one in use."""
        from ..learning.job import Job
        from ..learning.retraining import too_few

        self.user.require_admin("retrain the models")
        if not self.can_retrain():
            return too_few(self.labels())
        return Job(self._store).run(self.user.name, progress or (lambda share, step: None), self._reader())

    def start_retraining(self) -> None:
        """As `retrain`, in the background. `retraining` tells how it is going."""
        from ..learning.job import Job

        self.user.require_admin("retrain the models")
        Job(self._store).start(self.user.name, self._reader())

    def retraining(self) -> JobState | None:
        """The retrain that is running in any process, else the last one."""
        from ..learning.job import Job

        return Job(self._store).state()

    def models(self) -> list[Version[Figures]]:
        """Every version of the models of cards, newest first."""
        from ..learning.retraining import card_versions

        with self._store.session() as db:
            return card_versions(db)

    def model_trouble(self, dataset: str | None = None) -> str | None:
        """Why the live models of cards, or a dataset's live model, cannot be used."""
        from ..learning.cell_models import live_cell_model
        from ..learning.files import UnloadableModelError
        from ..learning.versions import read_models

        try:
            with self._store.session() as db:
                read_models(db) if dataset is None else live_cell_model(db, dataset)
        except UnloadableModelError as error:
            return str(error)
        return None

    def roll_back(self, version: int | None = None, dataset: str | None = None) -> int:
        """Makes an earlier version live: by default the one that the live one replaced; 0 for the checks alone.

        With a dataset it is that dataset's model of wrong cells, and otherwise the models of cards.
        """
        from ..learning.cell_models import read_cell_model
        from ..learning.job import Job
        from ..learning.versions import read_models, switch_to, version_to_restore

        self.user.require_admin("roll a model back")
        with self._store.session() as db:
            self._named_or_all(dataset)
            version = version_to_restore(db, version, dataset)
        with Job(self._store).excluded(), self._store.transaction() as db:
            if dataset is None:
                switch_to(db, read_models(db, version), self.user.name)
            else:
                read_cell_model(db, dataset, version)  # refuses a damaged one
                save_switch(db, version, self.user.name, dataset)
        return version

    def watch(self, dataset: str | None = None, rule: str | None = None) -> Watch:
        """Alert volume, acceptance and time to resolution, by week, dataset and rule."""
        from ..learning.alert_stats import read_watch

        with self._store.session() as db:
            self._named_or_all(dataset)
            return read_watch(db, dataset, rule)

    def proposals(self, dataset: str | None = None) -> list[Proposal]:
        """Changes to written rules that keep being rejected. They quote values, so none shows where any is masked."""
        from ..learning.proposals import propose

        with self._store.session() as db:
            names = sorted({*self._named_or_all(dataset)} & {*self.disputed_datasets()})
            return [one for name in names if not self._mask(name) for one in propose(db, name)]

    def approve(self, proposal: str) -> Recheck:
        """Saves the proposed contract, and checks the held rows again under it."""
        from ..contract import parse_contract
        from ..review.recheck import recheck

        self.user.require_admin("change a contract")
        with self._store.session() as db:
            chosen = self._proposal(proposal)
            contract = parse_contract(chosen.text, current_contract(db, chosen.dataset).folder)
        return recheck(self._store, chosen.dataset, contract, self.user.name, given=False, preview=False)

    def decline(self, proposal: str) -> None:
        """Leaves the rule as written. Only later rejections count towards another proposal."""
        self.user.require_admin("decline a change to a contract")
        with self._store.session():
            chosen = self._proposal(proposal)
            with self._store.transaction() as db:
                decline_change(db, chosen.dataset, chosen.rule, self.user.name)

    def _reader(self) -> Reader:
        from ..pipeline.revisit import revisiting

        return partial(revisiting, self._store, as_arrived=True)

    def _proposal(self, proposal: str) -> Proposal:
        if found := next((one for one in self.proposals() if one.id == proposal), None):
            return found
        raise StaleCardError(
            f"There is no proposed change '{proposal}'. The contract or the decisions may have changed since you saw "
            "it: `winnow proposals` lists those that stand."
        )
