"""Is a dataset fit to use now? The gate for downstream jobs, and the watch for overdue batches."""

from collections.abc import Sequence
from datetime import datetime

from ..contract import Contract
from ..contract.monitors import tuning
from ..detectors.monitors import missing_batches, next_due, still_learning
from ..formatting import counted, day
from ..learning import Assessor
from ..model.batch import PastBatch
from ..model.results import DatasetStatus, Reason
from ..model.uploads import ScanJob
from ..store.batches import StoredBatch, batches_by_dataset, load_batches
from ..store.card_state import refresh_cards
from ..store.contracts import current_contract, current_contracts
from ..store.database import Store
from ..store.gate import GateFacts, read_gate_facts
from .overdue import file_gaps
from .scan_jobs import ScanJobs


def dataset_statuses(store: Store, names: Sequence[str], now: datetime) -> list[DatasetStatus]:
    only = names[0] if len(names) == 1 else None
    scans = {job.dataset: job for job in ScanJobs(store.folder).unfinished()}
    with store.session() as db:
        contracts = {only: current_contract(db, only)} if only else current_contracts(db)
        stored = batches_by_dataset(db, only)
        counting = {one.id for batches in stored.values() for one in batches if not one.discarded}
        facts = read_gate_facts(db, only, counting)
    return [_status(name, contracts[name], stored.get(name, []), facts, scans.get(name), now) for name in names]


def _status(
    dataset: str,
    contract: Contract,
    stored: Sequence[StoredBatch],
    facts: GateFacts,
    scan: ScanJob | None,
    now: datetime,
) -> DatasetStatus:
    past = _arrivals(contract, stored, now)
    newest = next((one for one in reversed(stored) if one.in_history and not one.ahead), None)
    latest = [one for one in stored if not one.void and (not newest or one.time == newest.time or one.age > newest.age)]
    alerts = sorted({card for one in latest for card in facts.alerts.get(one.id, ())})
    coming = next_due(contract, past) if past and not tuning(contract.monitors, "missing_batch").mute else None
    is_late = coming is not None and coming <= now
    skipped = missing_batches(contract, past, now.astimezone(contract.zone), arriving=False) if is_late else []
    due = [one.due.time for one in skipped if one.due and (dataset, one.due.time) not in facts.excused]
    unusable = [one for one in latest if one.unusable]

    reasons = []
    if scan and scan.status == "running":
        reasons.append(Reason("An uploaded file is still being scanned.", []))
    elif scan:
        reasons.append(Reason("The scan of an uploaded file was cut short. Finish it on the Add data page.", []))
    blockers = sorted({card for one in unusable for card in facts.blockers.get(one.id, ())})
    if any(one.standing == "blocked" for one in unusable):
        reasons.append(Reason("The latest batch is blocked: its rows wait in quarantine.", blockers))
    elif unusable:
        reasons.append(Reason("The latest batch was withdrawn, and no other has come in its place.", blockers))
    if others := [card for card in alerts if card not in blockers]:
        reasons.append(Reason(f"The latest batch has {counted(len(others), 'open alert')}.", others))
    if awaited := facts.awaited.get(dataset):
        reasons.append(Reason("A partial load was confirmed, and its missing rows have not come.", awaited))
    if due:
        reasons.append(Reason(f"A batch is overdue: none has come for {day(due[0])}.", facts.gaps.get(dataset, [])))
    if contract.min_rows and all(one.void for one in stored):
        unread = contract.source and not stored
        reasons.append(Reason("Its source has not been read yet." if unread else "It has no batch.", []))
    if failed := facts.source_failures.get(dataset):
        reasons.append(Reason("Its source could not be read.", failed))
    return DatasetStatus(
        dataset=dataset,
        ok=not reasons,
        batch=past[-1].id if past else None,
        batch_time=past[-1].time if past else None,
        blocked=bool(unusable),
        overdue=bool(due),
        alerts=alerts,
        open_cards=facts.open_cards.get(dataset, 0),
        next_due=coming,
        still_learning=still_learning(past),
        reasons=reasons,
    )


def _arrivals(contract: Contract, stored: Sequence[StoredBatch], now: datetime) -> list[PastBatch]:
    """When batches came. A date in the future must not put off the next one, once ordinary batches have followed."""
    zone, last_on_time = contract.zone, max((one.id for one in stored if not one.ahead), default=0)
    came = [one for one in stored if one.in_history and not (one.ahead and one.time > now and one.id < last_on_time)]
    return [
        PastBatch(one.id, one.time.astimezone(zone), one.data_rows, one.role == "late", one.unusable, None)
        for one in sorted(came, key=lambda one: one.time)
    ]


def raise_overdue(store: Store, dataset: str, now: datetime) -> list[int]:
    """The cards that were raised, or that grew."""
    assess = Assessor(store, dataset)
    with store.transaction() as db:
        contract, stored = current_contract(db, dataset), load_batches(db, dataset)
        past = _arrivals(contract, stored, now)
        cards = file_gaps(db, dataset, contract, past, now.astimezone(contract.zone), arriving=False, assess=assess)
        refresh_cards(db, dataset, cards, stored)
    return cards
