"""Stored batches, set before the detectors again as a scan would set them."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, NamedTuple

from ..detectors.monitors import HISTORY_DEPTH
from ..engine.sql import Connection, connect
from ..model.batch import Batch
from ..model.rows import Rows
from ..store.batch_facts import batch_facts
from ..store.batches import StoredBatch
from ..store.contracts import current_contract
from ..store.database import Store
from ..store.history import HistoryReader, StoredHistory
from ..store.stored_rows import StoredRows
from .batching import Arrival
from .detect import as_batch


class Visit(NamedTuple):
    id: int
    batch: Batch
    history: StoredHistory  # what lay before it, with today's lessons and no taught model


@contextmanager
def revisiting(
    store: Store, dataset: str, batches: Collection[int], as_arrived: bool = False
) -> Iterator[Iterator[Visit]]:
    """Oldest first, with their fixes and without their discarded rows; or `as_arrived`, as their scan saw them."""
    with store.session() as db:
        contract, facts = current_contract(db, dataset), batch_facts(db, dataset)
        past = HistoryReader(store, dataset, contract, HISTORY_DEPTH)
        past.read(db)

    def visits(con: Connection) -> Iterator[Visit]:
        fitted: dict[str, Any] = {}  # handed on from batch to batch, as in a backfill
        for stored in (one for one in past.stored if one.id in batches and can_revisit(one)):
            with con.cursor() as own:
                rows, count = _rows(store, own, dataset, stored, as_arrived)
                if not count:
                    continue
                arrival = Arrival(stored.time.astimezone(contract.zone), "", count, stored.role)
                clock = next((one.name for one in rows.named([facts[stored.id]["batch_by"] or ""])), None)
                history = replace(past.before(stored.time, replacing=True), fitted=fitted)
                yield Visit(stored.id, as_batch(rows, contract, arrival, clock), history)

    with connect(contract.timezone) as con:
        yield visits(con)


def can_revisit(batch: StoredBatch) -> bool:
    return not batch.pruned and batch.in_history and batch.data_rows > 0


def _rows(store: Store, con: Connection, dataset: str, batch: StoredBatch, as_arrived: bool) -> tuple[Rows, int]:
    stored = StoredRows(store, con, dataset, [batch], revision=0 if as_arrived else None)
    ((_, rows),) = stored.narrowed(None)
    ((dropped,),) = con.execute(f"SELECT count(*) FROM {stored.marked('dropped')}").fetchall()
    return rows.without(stored.marked("dropped")) if dropped else rows, batch.data_rows - dropped
