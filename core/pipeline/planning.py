"""Which batches a source makes, and which of them are stored already. Every conflict is found before any is stored."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from ..contract import Contract
from ..detectors.monitors import next_due
from ..engine.sql import ROW, Connection, connect, fresh_name, literal, number_table
from ..model.results import ScanResult
from ..model.rows import TOMBSTONE
from ..sources import SET_ASIDE, Source
from ..store.batch_facts import open_cards_by_batch, pruned_digests
from ..store.batches import StoredBatch, remembered_columns
from ..store.database import Store
from ..store.history import HistoryReader
from ..store.layers import Layers
from .batching import Arrival, split_by_day, split_in_parts, whole_source
from .columns import ColumnReader
from .conflicts import Repeats
from .request import ScanRequest


def with_tombstones(con: Connection, source: Source, rows: Sequence[int]) -> Source:
    if not len(rows):
        return source
    import numpy as np

    view, listed = fresh_name("source"), number_table(con, np.asarray(rows), "BIGINT")
    own, others = (SET_ASIDE, f"* EXCLUDE ({SET_ASIDE})") if SET_ASIDE in source.extras else ("NULL", "*")
    reason = f"if({ROW} IN (FROM {listed}), {literal(TOMBSTONE)}, {own}) AS {SET_ASIDE}"
    con.execute(f"CREATE TEMP VIEW {view} AS SELECT {others}, {reason} FROM {source.relation} ORDER BY {ROW}")
    return replace(source, relation=view, extras=tuple(dict.fromkeys([*source.extras, SET_ASIDE])), parquet=None)


@dataclass
class Planner:
    store: Store
    dataset: str
    contract: Contract
    request: ScanRequest
    con: Connection  # holds the source
    source: Source
    past: HistoryReader
    columns: ColumnReader

    def plan(self, time: datetime | None) -> list[Arrival | ScanResult]:
        """In order: the rows that are to be stored, and the result for those that are there already."""
        if self.request.parts:
            return [*split_in_parts(self.con, self.source, self.request.parts, self.contract.zone)]
        steps = self._resolved(time)
        unchanged = self._unchanged([step for step in steps if isinstance(step, StoredBatch)])
        return [unchanged[step.id] if isinstance(step, StoredBatch) else step for step in steps]

    def _resolved(self, time: datetime | None) -> list[Arrival | StoredBatch]:
        request, stored, digests = self.request, self.past.stored, {}
        if any(one.pruned for one in stored):
            with self.store.session() as db:
                digests = pruned_digests(db, self.dataset)
        repeats = Repeats(self.con, self.store.folder, self.source, stored, digests, request.mode, request.force)
        if request.batch_by:
            known = remembered_columns(stored)
            days, clock = split_by_day(self.con, self.source, self.contract, request.batch_by, known)
            self.columns.split_by(self.con, clock, known)
            return [repeats.resolve(day) for day in days]
        arrival = whole_source(self.con, self.source, time or datetime.now(self.contract.zone))
        return [repeats.resolve(arrival) if time else self._untimed(replace(arrival, dated=False), repeats)]

    def _untimed(self, arrival: Arrival, repeats: Repeats) -> Arrival | StoredBatch:
        """With no time given, --append and --replace mean the latest batch, and a repeat is one of that batch."""
        latest = next((one for one in reversed(self.past.stored) if one.whole and not one.void), None)
        if latest is None:
            return arrival
        if self.request.mode:
            return repeats.resolve(replace(arrival, time=latest.time.astimezone(self.contract.zone)))
        if not repeats.equals(arrival, [latest]):
            return arrival
        due = next_due(self.contract, self.past.before(arrival.time).batches) or latest.time + timedelta(days=1)
        return latest if arrival.time < due else replace(arrival, resent=True)

    def _unchanged(self, batches: Sequence[StoredBatch]) -> dict[int, ScanResult]:
        if not batches:
            return {}
        with connect(self.contract.timezone) as con:
            with self.store.session() as db:
                layers, cards = Layers(self.store, con, self.dataset), open_cards_by_batch(db, self.dataset)
            counts = layers.counts()
        return {
            one.id: ScanResult(
                self.dataset,
                one.id,
                one.time.astimezone(self.contract.zone),
                one.rows,
                counts[one.id].gold,
                counts[one.id].quarantine,
                blocked=one.unusable,
                cards=cards.get(one.id, []),
                outcome="unchanged",
                discarded=counts[one.id].discarded,
            )
            for one in batches
        }
