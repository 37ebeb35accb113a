"""Models that learn from decisions, and the contract changes that decisions suggest."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..errors import StaleCardError
from ..store.contracts import current_contract
from ..store.verdicts import decline_change
from .base import WorkspaceBase

if TYPE_CHECKING:
    from ..learning.alert_stats import Watch
    from ..learning.job import JobState
    from ..learning.proposals import Proposal
    from ..learning.retraining import LabelCounts, Progress, Retraining
    from ..learning.scores import Figures
    from ..learning.versions import Version
    from ..model.cards import Recheck


class Learning(WorkspaceBase):
    def labels(self) -> LabelCounts:
        """The decided cards that a retrain would learn from."""
        from ..learning.retraining import count_labels

        with self._store.session() as db:
            return count_labels(db)

    def retrain(self, progress: Progress | None = None) -> Retraining:
        """Trains on the decisions so far. The result goes live only if it does better than the current models."""
        from ..learning.job import Job
        from ..learning.retraining import too_few

        self.user.require_admin("retrain the models")
        if (counts := self.labels()).needed:
            return too_few(counts)
        return Job(self._store).run(self.user.name, progress or (lambda share, step: None))

    def start_retraining(self) -> None:
        """As `retrain`, in the background. `retraining` tells how it is going."""
        from ..learning.job import Job

        self.user.require_admin("retrain the models")
        Job(self._store).start(self.user.name)

    def retraining(self) -> JobState | None:
        """The retrain that is running in any process, else the last one."""
        from ..learning.job import Job

        return Job(self._store).state()

    def models(self) -> list[Version[Figures]]:
        """Every version, newest first."""
        from ..learning.retraining import card_versions

        with self._store.session() as db:
            return card_versions(db)

    def model_trouble(self) -> str | None:
        """Why the live version cannot be used, if it cannot."""
        from ..learning.files import UnloadableModelError
        from ..learning.versions import read_models

        try:
            with self._store.session() as db:
                read_models(db)
        except UnloadableModelError as error:
            return str(error)
        return None

    def roll_back(self, version: int | None = None) -> int:
        """Makes an earlier version live: by default the one that the live one replaced; 0 for the checks alone."""
        from ..learning.job import Job
        from ..learning.versions import read_models, switch_to, version_to_restore

        self.user.require_admin("roll a model back")
        with self._store.session() as db:
            models = read_models(db, version := version_to_restore(db, version))
        with Job(self._store).excluded(), self._store.transaction() as db:
            switch_to(db, models, self.user.name)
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
            return [one for name in self._named_or_all(dataset) if not self._mask(name) for one in propose(db, name)]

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

    def _proposal(self, proposal: str) -> Proposal:
        if found := next((one for one in self.proposals() if one.id == proposal), None):
            return found
        raise StaleCardError(
            f"There is no proposed change '{proposal}'. The contract or the decisions may have changed since you saw "
            "it: `winnow proposals` lists those that stand."
        )
