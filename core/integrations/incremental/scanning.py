"""Scanning a table or a query: whole, or only what is new."""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ...contract import Contract, ReadSettings, name_key
from ...engine.sql import connect, scalar
from ...errors import WinnowError, log
from ...model.results import ScanResult
from ...pipeline.batching import checked_name
from ...pipeline.request import Progress, ScanRequest
from ...sources import open_source
from ...sources.databases.base import Reader
from ...sources.databases.selection import Selection
from ...sources.databases.spooling import spool
from ...store.contracts import contract_in_force
from ...store.database import Store
from ..announcing import scan_and_announce, send_pending
from .marks import Mark
from .periods import Rhythm
from .pull import Pull
from .reads import LastRead, content_digest
from .staging import staged_rows


@dataclass(frozen=True)
class TableScan:
    """Rows that have been read, and wait in a file to be scanned."""

    selection: Selection
    last: LastRead
    request: ScanRequest | None = None  # None when nothing is new
    found: tuple[int, str, Mark | None] | None = None  # what to remember of the read
    notes: Sequence[str] = ()

    def run(self, who: str, progress: Progress | None = None, publishing: bool = True) -> list[ScanResult]:
        results = []
        if self.request:
            origin, news = self.selection.database.origin(self.selection.table), not self.last.is_first
            results = scan_and_announce(
                self.last.store, self.request, who, progress, origin, all_news=news, publishing=publishing
            )
        if self.found:
            with self.last.store.transaction() as db:
                self.last.follow(db, *self.found)
        for note in self.notes:
            log.warning(note)
        return results


def dataset_of(selection: Selection, named: str | None, contract: Contract | None) -> str:
    name = named if named is not None else (contract and contract.dataset) or selection.dataset
    if name is None:
        raise WinnowError("A query does not name a dataset. Give one with --dataset, or in the contract.")
    return checked_name(name)


def scan_database(
    store: Store, selection: Selection, request: ScanRequest, who: str, progress: Progress | None
) -> list[ScanResult]:
    dataset = dataset_of(selection, request.dataset, request.contract)
    lock = pull_lock(store, dataset) if selection.watermark else nullcontext()
    with lock, read_table(store, selection, replace(request, dataset=dataset)) as waiting:
        results = waiting.run(who, progress)
    if not results:
        send_pending(store)
    return results


def pull_lock(store: Store, dataset: str) -> AbstractContextManager[None]:
    """Two pulls at once would both take the same rows."""
    return store.dataset_lock(f"\npull {dataset}")


@contextmanager
def read_table(
    store: Store, selection: Selection, request: ScanRequest, rhythm: Rhythm | None = None
) -> Iterator[TableScan]:
    """It stores nothing. With a `rhythm`, rows that are stored already are left out even with no watermark."""
    with store.session() as db:
        contract = contract_in_force(db, str(request.dataset), request.contract)
        last = LastRead(store, str(request.dataset), selection)
    if selection.watermark and (contract.load == "snapshot" or request.mode == "replace"):
        clash = "load: snapshot" if contract.load == "snapshot" else "--replace"
        raise WinnowError(f"A watermark reads only new rows, and {clash} would drop the earlier ones. Choose one.")
    with tempfile.TemporaryDirectory(prefix="winnow-") as folder:
        with selection.database.opened() as reader:
            implied = _implied(reader, selection, contract, request, last, scheduled=rhythm is not None)
            contract = contract.model_copy(
                update={name: tuple(one) if name == "key" else one for name, one in implied.items()}
            )
            request = replace(request, label=selection.label, implied=implied)
            if selection.watermark or (rhythm and contract.load in ("append", "upsert")):
                waiting = _pulled(reader, selection, contract, request, last, Path(folder), rhythm)
            else:
                file = spool(reader.read(selection.relation(reader)), Path(folder))
                waiting = _whole(TableScan(selection, last, replace(request, source=file)), contract, rhythm)
        yield waiting


def _implied(
    reader: Reader, selection: Selection, contract: Contract, request: ScanRequest, last: LastRead, scheduled: bool
) -> dict[str, Any]:
    """The load mode and key that go without saying. The contract's own always stand."""
    if contract.load == "append":
        return {}
    primary = selection.primary_key(reader)
    key: dict[str, Any] = {"key": list(primary)} if primary and not contract.key else {}
    if contract.load:
        return key
    if selection.watermark:
        same = {name_key(name) for name in contract.key or primary} == {name_key(name) for name in primary}
        return {"load": "upsert"} | key if primary and same else {}
    if scheduled:
        return {"load": "snapshot"} | key
    # A dataset of another name may be about to collect several tables. A second scan of the same one settles that.
    alone = set(last.sources.values()) == {selection.label} or request.dataset == selection.dataset
    whole = not (selection.query or request.batch_by or request.mode == "append")
    others = set(last.sources.values()) - {selection.label}
    return {"load": "snapshot"} | key if alone and whole and not others else {}


def _whole(waiting: TableScan, contract: Contract, rhythm: Rhythm | None) -> TableScan:
    """On a schedule, a table that has not changed is no news."""
    if not (rhythm and waiting.request):
        return waiting
    with connect() as con:
        source = open_source(con, waiting.request.source, ReadSettings())
        rows, content = scalar(con, f"SELECT count(*) FROM {source.relation}"), content_digest(con, source, contract)
    if waiting.last.found(rows, content):
        return replace(waiting, request=None)
    return replace(waiting, request=replace(waiting.request, at=rhythm.now), found=(rows, content, None))


def _pulled(
    reader: Reader,
    selection: Selection,
    contract: Contract,
    request: ScanRequest,
    last: LastRead,
    folder: Path,
    rhythm: Rhythm | None,
) -> TableScan:
    with connect() as con:
        pull = Pull(con, reader, selection, contract, last, folder, request.force)
        if (changes := pull.changes()) is None:
            return TableScan(selection, last)
        if rhythm and changes.order:  # only the watermark keeps a key's versions in order across batches
            rhythm = replace(rhythm, history=rhythm.history and selection.watermark)
        staged = staged_rows(pull, changes, rhythm)
    request = replace(request, source=staged.file, tombstones=staged.tombstones)
    if request.batch_by and not (contract.load == "upsert" and last.batches):
        request = replace(request, mode="append")
    elif request.at is None and request.mode is None:  # a change belongs to now, and not to its row's own day
        request = replace(request, batch_by=None, parts=staged.parts)
    found = pull.total, pull.digest, pull.mark
    return TableScan(selection, last, request if staged.parts else None, found, changes.notes)
