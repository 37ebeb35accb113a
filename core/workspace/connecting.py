"""The rest of the data platform."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path
from typing import TYPE_CHECKING

from ..contract import ContractLike, as_contract, parse_duration
from ..errors import WinnowError
from ..model.results import ScanResult
from ..store.cards import get_card
from .base import WorkspaceBase

if TYPE_CHECKING:
    from ..integrations.catalogues import Impact


@dataclass(frozen=True)
class Exported:
    rows: int
    revision: int  # pass it as `since` to get what changes after this export


class Connecting(WorkspaceBase):
    def impact(self, card: int) -> Impact:
        """What lies downstream of a card's dataset, and who has access to it.

        It asks Atlas and Ranger where the contract names them, which may take seconds: call it outside any session.
        """
        from ..integrations.catalogues import impact_of

        with self._store.session() as db:
            dataset = get_card(db, card).dataset
            contracts = {name: self.contract(name) for name in self.datasets()}
        return impact_of(dataset, contracts, with_access=self.user.owns(contracts[dataset]))

    def revision(self, dataset: str) -> int:
        """The latest revision that can have moved any of the dataset's rows."""
        from ..integrations.changes import last_change

        return last_change(self._store, dataset)

    def export_changes(
        self, dataset: str, since: int, to: Path | str, layer: str = "gold", raw: bool = False
    ) -> Exported:
        """Writes the rows that were added, changed or removed after a revision, each with its stable id."""
        from ..integrations.changes import write_changes

        self.user.require_admin("export changes")
        return Exported(*write_changes(self._store, dataset, layer, since, Path(to), raw))

    def report(self, folder: Path | str, file_format: str = "parquet") -> dict[str, int]:
        """Writes the star schema for BI tools, and its Power Query text. Returns each table's number of rows."""
        from ..integrations.report import write_report

        self.user.require_admin("write the report")
        return write_report(self._store, Path(folder), file_format)

    def stream(
        self,
        topic: str,
        dataset: str | None = None,
        contract: ContractLike | None = None,
        batch_size: int = 100_000,
        batch_time: timedelta | str = "5m",
        group: str = "winnow",
        until_caught_up: bool = False,
    ) -> Iterator[ScanResult]:
        """Scans a Kafka topic of JSON records, and yields each batch once it is stored."""
        from ..integrations.streaming import Stream
        from ..pipeline.batching import checked_name

        self.user.require_admin("scan data")
        given = None if contract is None else as_contract(contract)
        try:
            longest = parse_duration(batch_time)
        except ValueError as error:
            raise WinnowError(f"The batch's time: {error}.") from None
        name = checked_name(dataset or (given and given.dataset) or topic)
        return Stream(self._store, self.user.name, topic, name, given, batch_size, longest).run(group, until_caught_up)
