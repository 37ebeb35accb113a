"""Getting data in. Heavy modules are imported by the method that needs them, so that `check` starts fast."""

from __future__ import annotations

from datetime import UTC, date, datetime
from typing import TYPE_CHECKING, Any

from ..contract import ContractLike, as_contract
from ..errors import WinnowError
from ..model import CheckReport, DatasetStatus, ScanResult
from .base import WorkspaceBase

if TYPE_CHECKING:
    from ..scan import Progress


class Scanning(WorkspaceBase):
    def check(self, source: Any, contract: ContractLike, at: datetime | date | str | None = None) -> CheckReport:
        """Runs a contract's rules on a file or DataFrame, and stores nothing."""
        from ..check import check

        self.user.require_admin("check files")
        return check(self._store, source, as_contract(contract), at)

    def scan(
        self,
        source: Any,
        dataset: str | None = None,
        contract: ContractLike | None = None,
        at: datetime | date | str | None = None,
        batch_by: str | None = None,
        replace: bool = False,
        append: bool = False,
        force: bool = False,
        progress: Progress | None = None,
    ) -> list[ScanResult]:
        """Runs all three tiers on a file or DataFrame, and stores each batch with its cards."""
        from ..review.rechecking import release_orphans
        from ..scan import ScanRequest, scan

        self.user.require_admin("scan data")
        if replace and append:
            raise WinnowError("--replace corrects a batch and --append adds to it. Choose one.")
        given = None if contract is None else as_contract(contract)
        request = ScanRequest(
            source, dataset, given, at, batch_by, "replace" if replace else "append" if append else None, force
        )
        results = scan(self._store, request, self.user.name, progress or (lambda done, total: None))
        if any(result.outcome != "unchanged" for result in results):
            release_orphans(self._store, results[0].dataset, self.user.name)
        return results

    def suggest(self, source: Any = None, dataset: str | None = None, contract: ContractLike | None = None) -> str:
        """A commented contract, learned from a file or DataFrame, or from a dataset's stored rows.

        Of `contract`, only the `read:` settings and the time zone are used.
        """
        from ..suggesting import suggested_contract

        self.user.require_admin("have a contract suggested")
        return suggested_contract(self._store, source, dataset, None if contract is None else as_contract(contract))

    def status(self, dataset: str | None = None, now: datetime | None = None) -> list[DatasetStatus]:
        """Whether each dataset's latest batch is fit to use."""
        from ..status import dataset_status

        with self._store.session():
            return [dataset_status(self._store, name, now or datetime.now(UTC)) for name in self._named_or_all(dataset)]

    def monitor(self, now: datetime | None = None) -> list[int]:
        """Raises a card for each dataset whose next batch is overdue. Returns the cards that are new or have grown."""
        from ..status import raise_overdue

        self.user.require_admin("run the monitor")
        return [card for name in self.datasets() for card in raise_overdue(self._store, name, now or datetime.now(UTC))]
