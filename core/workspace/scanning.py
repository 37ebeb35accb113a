"""Getting data in. Heavy modules are imported by the method that needs them, so that `check` starts fast."""

from __future__ import annotations

from datetime import UTC, date, datetime
from typing import TYPE_CHECKING, Any

from ..contract import ContractLike, as_contract
from ..engine.spark.session import cluster_for
from ..engine.sql import connect
from ..errors import WinnowError
from ..integrations.reading import located, readable
from ..model.results import BatchSummary, CheckReport, DatasetStatus, ScanResult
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
        with (
            located(source, table, query, watermark, overlap, on_cluster=bool(cluster)) as found,
            readable(self._store, found, stated) as rows,
        ):
            if rows is None:
                return CheckReport(0, True, [], ["There are no new rows."])
            return check(self._store, rows, stated, at, cluster)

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
        with located(source, table, query, watermark, overlap, on_cluster=bool(cluster)) as found:
            if found.selection:
                from ..integrations.incremental.scanning import scan_database

                return scan_database(self._store, found.selection, request, self.user.name, progress)
            return scan_and_announce(self._store, found.applied(request), self.user.name, progress, found.origin)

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
        with located(source, table, query) as found, readable(self._store, found) as rows:
            if found.selection:
                dataset = dataset or (stated and stated.dataset) or found.selection.dataset
            return suggested_contract(self._store, rows, dataset, stated)

    def status(self, dataset: str | None = None, now: datetime | None = None) -> list[DatasetStatus]:
        """Whether each dataset is fit to use and, if it is not, why."""
        from ..pipeline.status import dataset_statuses

        self._store.ensure_exists()
        with self._store.session():
            return dataset_statuses(self._store, self._named_or_all(dataset), now or datetime.now(UTC))

    def batches(self, dataset: str) -> list[BatchSummary]:
        """Every batch, oldest first, with its rows in each layer."""
        from ..store.batch_facts import batch_facts
        from ..store.layers import Layers

        zone = self.contract(dataset).zone
        with self._store.explained(), connect(zone.key) as con:
            with self._store.session() as db:
                layers, facts = Layers(self._store, con, dataset), batch_facts(db, dataset)
                hidden: dict[str, Any] = {"notes": []} if self._mask(dataset) else {}  # a note may quote a cell
            counts = layers.counts()
        return [
            BatchSummary(
                dataset,
                one.id,
                one.time.astimezone(zone),
                one.rows,
                counts[one.id].gold,
                counts[one.id].quarantine,
                counts[one.id].discarded,
                one.standing,
                one.reading.contract_version,
                **facts[one.id] | hidden,
            )
            for one in layers.batches
        ]

    def profile(self, dataset: str, batch: int | None = None) -> dict[str, Any]:
        """What was measured of a batch, by default the latest, and its change from the batch before."""
        from ..queries.profiles import described
        from ..store.batch_facts import latest_profiles

        zone = self.contract(dataset).zone
        with self._store.session() as db:
            latest = latest_profiles(db, dataset, batch)
        if not latest or batch not in (None, latest[0][0]):
            which = "no profile yet" if batch is None else f"no profile of batch {batch}"
            raise WinnowError(f"{dataset} has {which}. `winnow batches` lists its batches.")
        (found, time, stored), mask = latest[0], self._mask(dataset)
        profile, layout = described(*(one for *_, one in latest)), stored.get("layout", {})
        for part in filter(None, (profile, profile["change"])):
            part["columns"] = mask.measures(part["columns"])
        for name, column in profile["columns"].items():
            column["role"] = layout.get("roles", {}).get(name)
        facts = {"dataset": dataset, "batch": found, "batch_time": time.astimezone(zone), "shape": layout.get("shape")}
        return facts | profile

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
