"""Is a dataset fit to use now? The gate for downstream jobs, and the watch for overdue batches."""

from datetime import datetime

from ..detectors.monitors import missing_batches, next_due, still_learning
from ..engine.sql import literal, scalar
from ..learning import Assessor
from ..model.results import DatasetStatus
from ..store.batches import load_batches
from ..store.card_state import refresh_cards
from ..store.contracts import current_contract
from ..store.database import Store, among, stored_time
from ..store.history import timeline
from .overdue import file_gaps


def dataset_status(store: Store, dataset: str, now: datetime) -> DatasetStatus:
    with store.session() as db:
        contract, stored = current_contract(db, dataset), load_batches(db, dataset)
        past = timeline(db, dataset, contract, stored)
        latest = [one for one in stored if past and one.time == past[-1].time and one.standing != "replaced"]
        alerts = db.execute(f"""SELECT DISTINCT cards.id FROM findings JOIN cards ON cards.id = findings.card
            WHERE {among("batch", [one.id for one in latest])} AND findings.status = 'open'
                AND cards.severity <> 'low' ORDER BY 1""").fetchall()
        open_cards = scalar(db, f"SELECT count(*) FROM cards WHERE dataset = {literal(dataset)} AND status = 'open'")
        excused = db.execute(f"""SELECT time FROM findings WHERE dataset = {literal(dataset)} AND batch IS NULL
            AND status IN ('rejected', 'kept')""").fetchall()
    skipped = missing_batches(contract, past, now.astimezone(contract.zone), arriving=False) if past else []
    overdue = any(one.due and (stored_time(one.due.time),) not in excused for one in skipped)
    blocked = any(one.standing in ("blocked", "withdrawn") for one in latest)
    return DatasetStatus(
        dataset=dataset,
        ok=not (blocked or overdue or alerts),
        batch=past[-1].id if past else None,
        batch_time=past[-1].time if past else None,
        blocked=blocked,
        overdue=overdue,
        alerts=[card for (card,) in alerts],
        open_cards=open_cards,
        next_due=next_due(contract, past) if past else None,
        still_learning=still_learning(past),
    )


def raise_overdue(store: Store, dataset: str, now: datetime) -> list[int]:
    """The cards that were raised, or that grew."""
    assess = Assessor(store, dataset)
    with store.transaction() as db:
        contract, stored = current_contract(db, dataset), load_batches(db, dataset)
        past = timeline(db, dataset, contract, stored)
        cards = file_gaps(db, dataset, contract, past, now.astimezone(contract.zone), arriving=False, assess=assess)
        refresh_cards(db, dataset, cards, stored)
    return cards
