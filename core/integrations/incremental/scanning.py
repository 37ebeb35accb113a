"""Scanning a table or a query, whole or by its watermark."""

from dataclasses import replace
from datetime import UTC, datetime

from ...contract import Contract
from ...errors import WinnowError
from ...model.results import ScanResult
from ...pipeline.batching import checked_name
from ...pipeline.scan import Progress, ScanRequest
from ...sources.databases.selection import Selection
from ...store.contracts import contract_in_force
from ...store.database import Store
from ..announcing import scan_and_announce, send_pending


def dataset_of(selection: Selection, named: str | None, contract: Contract | None) -> str:
    name = named if named is not None else (contract and contract.dataset) or selection.dataset
    if name is None:
        raise WinnowError("A query does not name a dataset. Give one with --dataset, or in the contract.")
    return checked_name(name)


def scan_database(
    store: Store, selection: Selection, request: ScanRequest, who: str, progress: Progress | None
) -> list[ScanResult]:
    dataset = dataset_of(selection, request.dataset, request.contract)
    request = replace(request, dataset=dataset, label=selection.label)
    origin = selection.database.origin(selection.table)
    if not selection.watermark:
        return scan_and_announce(store, replace(request, source=selection.read()), who, progress, origin)
    from .watermark import Pull

    with store.session() as db:
        load = contract_in_force(db, dataset, request.contract).load
    if load == "snapshot" or request.mode == "replace":
        clash = "load: snapshot" if load == "snapshot" else "--replace"
        raise WinnowError(f"--watermark reads only new rows, and {clash} would drop the earlier ones. Choose one.")
    with store.dataset_lock(f"\npull {dataset}"):  # two pulls at once would both take the same rows
        pull = Pull(store, dataset, selection)
        if not len(pull.rows):
            pull.finish()
            send_pending(store)
            return []
        if request.batch_by:
            request = replace(request, mode="append")
        elif request.at is None and request.mode is None:
            request = replace(request, at=datetime.now(UTC))
        later = pull.previous is not None
        results = scan_and_announce(store, replace(request, source=pull.rows), who, progress, origin, all_news=later)
        pull.finish()
    return results
