"""The quality score: six dimensions, each from 0 to 1, for every time at which a batch came or was due."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from itertools import pairwise
from statistics import fmean, median_low

from ..engine.sql import Connection
from ..model.findings import SEVERITIES
from ..model.results import DatasetStatus
from ..model.uploads import ScanJob
from ..pipeline.scan_jobs import ScanJobs
from ..pipeline.status import dataset_statuses
from ..store.card_queue import queue_counts
from ..store.contracts import current_contracts, dataset_zones
from ..store.database import Store
from ..store.health import Slot, read_slots
from .queue import person_named

RECENT = 7  # the batches behind a headline figure
TREND_BATCHES = 30
DIMENSIONS = {
    "completeness": "The share of cells that have a value.",
    "validity": "The share of rows whose values have the right type, format and range, and obey the column rules.",
    "uniqueness": "The share of rows that do not repeat a key or another row.",
    "consistency": "The share of rows that agree with their peers, their other columns and the tables they refer to.",
    "freshness": "100% for a batch that came with new data; 0% for one that is missing, stale or overdue.",
    "volume": "100% for a row count in its expected range; else the lesser of actual and expected over the greater.",
}

Scores = dict[str, float | None]  # None where it cannot be told yet


@dataclass(frozen=True)
class Health:
    time: datetime
    rows: int | None  # None for a batch that never came
    scores: Scores

    @property
    def score(self) -> float | None:
        return mean(self.scores.values())


@dataclass(frozen=True)
class Quality:
    status: DatasetStatus
    owners: tuple[str, ...]
    open_cards: dict[str, int]  # by severity
    scan: ScanJob | None  # of a file whose batches are not all there yet
    history: list[Health] = field(default_factory=list)  # oldest first

    @property
    def urgency(self) -> tuple[object, ...]:
        """Sorts trouble first."""
        status, cards = self.status, (-count for count in self.open_cards.values())
        return status.ok, not status.blocked, not status.alerts, *cards, status.dataset.casefold()

    @property
    def scores(self) -> Scores:
        return {name: mean(one.scores[name] for one in self.history[-RECENT:]) for name in DIMENSIONS}

    @property
    def score(self) -> float | None:
        return mean(one.score for one in self.history[-RECENT:])


@dataclass(frozen=True)
class Overview:
    """The datasets that match a search: counts over them all, and one page of them with their scores."""

    total: int
    fit: int
    overdue: int
    open_cards: Counter[str]  # by severity
    shown: list[Quality]


def read_overview(
    store: Store, names: Sequence[str], owner: str | None, now: datetime, page: slice = slice(None)
) -> Overview:
    """Trouble first. Only the datasets on the `page` are scored."""
    scans = {job.dataset: job for job in ScanJobs(store.folder).unfinished()}
    with store.session() as db:
        contracts, counts = current_contracts(db), queue_counts(db, person_named(db, owner))
        found = [
            Quality(
                status, contracts[name].owner, {one: counts.get((name, one), 0) for one in SEVERITIES}, scans.get(name)
            )
            for name, status in zip(names, dataset_statuses(store, names, now), strict=True)
        ]
        shown = sorted(found, key=lambda one: one.urgency)[page]
        health = read_health(db, [one.status.dataset for one in shown], TREND_BATCHES)
    for one in shown:
        one.history.extend(with_overdue(health[one.status.dataset], one.status, now))
    # An owner may be assigned a card of a dataset that names no owner.
    cards = Counter[str](
        {level: sum(count for (_, of), count in counts.items() if of == level) for level in SEVERITIES}
    )
    fit, overdue = sum(one.status.ok for one in found), sum(one.status.overdue for one in found)
    return Overview(len(found), fit, overdue, cards, shown)


def mean(values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return fmean(known) if known else None


def absent(time: datetime) -> Health:
    return Health(time, None, dict.fromkeys(DIMENSIONS) | {"freshness": 0.0})


def with_overdue(history: Sequence[Health], status: DatasetStatus, now: datetime) -> list[Health]:
    """Every batch that has been due since the latest counts at once, though a card waits for the monitor's next run."""
    came = [one for one in history if one.rows is not None]
    if not (status.overdue and status.next_due and came) or status.next_due <= came[-1].time:
        return list(history)
    step = median_low([b.time - a.time for a, b in pairwise(came)] or [status.next_due - came[-1].time])
    missed = max(1, (now - status.next_due) // step)  # the newest may merely be late
    silence = [absent(status.next_due + step * count) for count in range(max(0, missed - TREND_BATCHES), missed)]
    return [*(one for one in history if one.time <= came[-1].time), *silence][-TREND_BATCHES:]


def read_health(db: Connection, datasets: Collection[str], last: int) -> dict[str, list[Health]]:
    """Each dataset's latest `last` times. Faults count as they arrived, unless a reviewer rejected or kept them."""
    history, zones = defaultdict(list), dataset_zones(db)
    for slot in read_slots(db, datasets, last):
        history[slot.dataset].append(_health(slot, slot.time.astimezone(zones[slot.dataset])))
    return history


def _health(slot: Slot, time: datetime) -> Health:
    if (rows := slot.rows) is None:
        return absent(time)
    faults = {name: slot.faulty[name] for name in DIMENSIONS} | {"completeness": slot.blanks}
    scores: Scores = {name: max(0, 1 - count / rows) if rows else None for name, count in faults.items()}
    scores["freshness"] = float(not faults["freshness"])
    scores["volume"] = _volume(rows, slot.expected, bool(faults["volume"]))
    return Health(time, rows, scores)


def _volume(rows: int, expected: float | None, flagged: bool) -> float | None:
    if not flagged:
        return None if expected is None else 1.0
    return min(rows, expected) / max(rows, expected) if expected else 0.0
