"""Getting data in. Heavy modules are imported by the method that needs them, so that `check` starts fast."""

from __future__ import annotations

from datetime import UTC, date, datetime
from typing import TYPE_CHECKING, Any

from ..contract import ContractLike, as_contract
from ..engine.spark.session import cluster_for
from ..errors import WinnowError
from ..model.results import CheckReport, DatasetStatus, ScanResult
from ..sources.databases import selection_of
from .base import WorkspaceBase

if TYPE_CHECKING:
    from pathlib import Path

    from ..pipeline.conflicts import Mode
    from ..pipeline.scan import Progress


class Scanning(WorkspaceBase):
    """A source is a file, a DataFrame, an Arrow table, or a database with its `table` or a `query`.

    `engine` is "duckdb", "spark", or a cluster's address. A Spark DataFrame runs on its own session.
    """

    def check(
        self,
        source: Any,
        contract: ContractLike,
        at: datetime | date | str | None = None,
        table: str | None = None,
        query: str | None = None,
        watermark: str | None = None,
        overlap: str | int | None = None,
        engine: str | None = None,
    ) -> CheckReport:
        """Runs a contract's rules on a source, and stores nothing. With `watermark`, on the rows a scan would take."""
        from ..pipeline.check import check

        self.user.require_admin("check files")
        stated, cluster = as_contract(contract), cluster_for(engine, source)
        selection = selection_of(source, table, query, watermark, overlap)
        if selection and watermark:
            from ..integrations.incremental.scanning import dataset_of
            from ..integrations.incremental.watermark import Pull

            source = Pull(self._store, dataset_of(selection, None, stated), selection).rows
            if not len(source):
                return CheckReport(0, True, [], ["There are no new rows."])
        elif selection:
            source = selection.read()
        return check(self._store, source, stated, at, cluster)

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
        table: str | None = None,
        query: str | None = None,
        watermark: str | None = None,
        overlap: str | int | None = None,
        engine: str | None = None,
        storage: str | Path | None = None,
    ) -> list[ScanResult]:
        """Runs all three tiers on a source, stores each batch with its cards, and sends their alerts.

        With `watermark`, only a database's new rows are scanned; if there are none, the list is empty.
        """
        from ..integrations.announcing import scan_and_announce
        from ..integrations.incremental.scanning import scan_database
        from ..pipeline.scan import ScanRequest

        self.user.require_admin("scan data")
        if replace and append:
            raise WinnowError("--replace corrects a batch and --append adds to it. Choose one.")
        given = None if contract is None else as_contract(contract)
        cluster = cluster_for(engine, source)
        if storage is not None and not cluster:
            raise WinnowError("--storage is where Spark keeps the rows. Add --engine spark, or leave it out.")
        mode: Mode = "replace" if replace else "append" if append else None
        folder = None if storage is None else str(storage)
        request = ScanRequest(source, dataset, given, at, batch_by, mode, force, cluster=cluster, storage=folder)
        if selection := selection_of(source, table, query, watermark, overlap):
            return scan_database(self._store, selection, request, self.user.name, progress)
        return scan_and_announce(self._store, request, self.user.name, progress)

    def suggest(
        self,
        source: Any = None,
        dataset: str | None = None,
        contract: ContractLike | None = None,
        table: str | None = None,
        query: str | None = None,
    ) -> str:
        """A commented contract, learned from a source or from a dataset's stored rows.

        Of `contract`, only the `read:` settings and the time zone are used.
        """
        from ..pipeline.suggest import suggested_contract

        self.user.require_admin("have a contract suggested")
        stated = None if contract is None else as_contract(contract)
        if selection := selection_of(source, table, query):
            source, dataset = selection.read(), dataset or (stated and stated.dataset) or selection.dataset
        return suggested_contract(self._store, source, dataset, stated)

    def status(self, dataset: str | None = None, now: datetime | None = None) -> list[DatasetStatus]:
        """Whether each dataset's latest batch is fit to use."""
        from ..pipeline.status import dataset_status

        with self._store.session():
            return [dataset_status(self._store, name, now or datetime.now(UTC)) for name in self._named_or_all(dataset)]

    def monitor(self, now: datetime | None = None) -> list[int]:
        """Raises a card for each dataset whose next batch is overdue, and sends pending alerts.

        Returns the cards that are new or have grown.
        """
        from ..integrations.announcing import send_pending
        from ..pipeline.status import raise_overdue

        self.user.require_admin("run the monitor")
        moment = now or datetime.now(UTC)
        try:
            return [card for name in self.datasets() for card in raise_overdue(self._store, name, moment)]
        finally:
            send_pending(self._store, moment)
