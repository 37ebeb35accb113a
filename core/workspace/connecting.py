"""The rest of the data platform."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..contract import ContractLike, as_contract, parse_duration
from ..errors import WinnowError
from ..model.results import ScanResult
from ..store.cards import get_card
from .base import WorkspaceBase

if TYPE_CHECKING:
    from ..integrations.catalogues import Impact
    from ..integrations.running.adding import Added, Offer
    from ..integrations.running.runner import Run, RunResult
    from ..integrations.running.states import SourceState


@dataclass(frozen=True)
class Exported:
    rows: int
    revision: int  # pass it as `since` to get what changes after this export


class Connecting(WorkspaceBase):
    def add(self, source: str | Path, tables: str | Sequence[str] = (), schedule: str | None = None) -> list[Added]:
        """Sets up a dataset for each table of a database, or each family of files in a folder. `run` reads them.

        `source` is an address, a path, a connection's name, or a contract file that has a `source`.
        """
        from ..integrations.running.adding import add_contract, add_matching, place_named

        self.user.require_admin("add a source")
        if re.fullmatch(r"(?i)(?!.*://).*\.ya?ml", str(source)):
            return [add_contract(self._store, Path(source), self.user.name)]
        patterns = [tables] if isinstance(tables, str) else tables
        return add_matching(self._store, place_named(str(source)), patterns, schedule, self.user.name)

    def connections(self) -> list[str]:
        """The names that the operator has given to addresses, in the environment or the secrets file."""
        from ..integrations.connections import connections

        self.user.require_admin("list the connections")
        return sorted(connections())

    def tables_of(self, connection: str) -> list[Offer]:
        """What a named connection has to watch. It asks the server, so call it outside any session."""
        from ..integrations.running.adding import offers

        self.user.require_admin("list a connection's tables")
        return offers(self._store, connection)

    def add_tables(self, connection: str, tables: Sequence[str], schedule: str | None = None) -> list[Added]:
        """`add` for a page: it reaches only a named connection, and takes names just as `tables_of` gives them."""
        from ..integrations.running.adding import add_offered

        self.user.require_admin("add a source")
        return add_offered(self._store, connection, tables, schedule, self.user.name)

    def set_schedule(self, dataset: str, schedule: str) -> None:
        from ..contract.editing import Set, edited
        from ..store.contracts import current_contract, save_contract

        self.user.require_admin("change a schedule")
        with self._store.transaction() as db:
            contract = edited(current_contract(db, dataset), Set(("schedule",), schedule))
            save_contract(db, dataset, contract, self.user.name, given=False)

    def sources(self) -> list[SourceState]:
        """Each source's last run, next run and last error."""
        from ..integrations.running.states import source_states
        from ..store.contracts import current_contracts

        self.user.require_admin("see the sources")
        with self._store.session() as db:
            return list(source_states(db, current_contracts(db)).values())

    def run(
        self,
        datasets: str | Sequence[str] = (),
        now: bool = False,
        force: bool = False,
        progress: Callable[[RunResult], None] | None = None,
    ) -> list[RunResult]:
        """Scans the sources that are due, parents first. It then raises overdue cards, publishes, and sends alerts.

        A source that fails is a card and an `error` in its result, and stops no other.
        """
        results = []
        for result in self._runner(datasets, now=now, force=force).results():
            results.append(result)
            if progress:
                progress(result)
        return results

    def keep_running(
        self,
        stopped: Callable[[], bool],
        datasets: str | Sequence[str] = (),
        now: bool = False,
        only_sources: bool = False,
    ) -> Iterator[RunResult]:
        """`run` whenever something is due, until `stopped`. With `only_sources`, no other dataset is found overdue."""
        from ..integrations.running.looping import repeated

        return repeated(self._runner(datasets, now=now, overdue="sources" if only_sources else "all"), stopped)

    def _runner(self, datasets: str | Sequence[str], **options: Any) -> Run:
        from ..integrations.running.runner import Run

        self.user.require_admin("run the sources")
        names = [datasets] if isinstance(datasets, str) else list(datasets)
        for name in names:
            self.contract(name)  # refuses a name that is unknown
        return Run(self._store, self.user.name, names, **options)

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
