"""The quality score: six dimensions, each from 0 to 1, for every time at which a batch came or was due."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from statistics import fmean

from ..engine.sql import Connection
from ..model.results import DatasetStatus
from ..store.contracts import dataset_zones
from ..store.database import among, equal, records

RECENT = 7  # the batches behind a headline figure
DIMENSIONS = {
    "completeness": "The share of cells that have a value.",
    "validity": "The share of rows whose values have the right type, format and range, and obey the column rules.",
    "uniqueness": "The share of rows that do not repeat a key or another row.",
    "consistency": "The share of rows that agree with their peers, their other columns and the tables they refer to.",
    "freshness": "100% for a batch that came with new data; 0% for one that is missing, stale or overdue.",
    "volume": "100% for a row count in its expected range; else the lesser of actual and expected over the greater.",
}
# Of a row of `findings`.
DIMENSION_SQL = """CASE WHEN rule = 'freshness' OR cause IN ('missing_batch', 'stale_data') THEN 'freshness'
    WHEN rule = 'min_rows' OR cause IN ('partial_load', 'volume_spike', 'missing_segment') THEN 'volume'
    WHEN rule = 'unique' OR cause = 'duplicate_load' THEN 'uniqueness'
    WHEN tier = 3 AND cause = 'missing_values' THEN 'completeness'
    WHEN tier > 1 OR rule IN ('references', 'sql') OR cause = 'broken_relation' THEN 'consistency'
    ELSE 'validity' END"""
# A finding that closed with no outcome was merely overtaken, as by a newer snapshot: the fault was real.
_COUNTS = """(status IN ('open', 'accepted')
    OR (status = 'closed' AND batch NOTNULL AND id NOT IN (SELECT finding FROM outcomes WHERE effect = 'clear')))
    AND (severity <> 'low' OR (has_rows AND tier < 3))"""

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
    history: list[Health]  # oldest first

    @property
    def scores(self) -> Scores:
        return {name: mean(one.scores[name] for one in self.history[-RECENT:]) for name in DIMENSIONS}

    @property
    def score(self) -> float | None:
        return mean(self.scores.values())


def mean(values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return fmean(known) if known else None


def absent(time: datetime) -> Health:
    return Health(time, None, dict.fromkeys(DIMENSIONS) | {"freshness": 0.0})


def with_overdue(history: Sequence[Health], status: DatasetStatus) -> list[Health]:
    """An overdue batch counts at once, though its card waits for the next run of the monitor."""
    uncounted = status.overdue and status.next_due and history and history[-1].rows is not None
    return [*history, *([absent(status.next_due)] if uncounted and status.next_due else [])]


def read_health(db: Connection, dataset: str | None, last: int) -> dict[str, list[Health]]:
    """Each dataset's latest `last` times. Faults count as they arrived, unless a reviewer rejected or kept them."""
    ours = equal("dataset", dataset)
    slots = records(
        db,
        f"""SELECT dataset, time, sum(rows)::BIGINT AS rows, list(id) FILTER (id NOTNULL) AS batches FROM (
            (SELECT dataset, time, rows, id FROM batches WHERE {ours}
                QUALIFY id >= coalesce(max(id) FILTER (role = 'replacement') OVER (PARTITION BY dataset, time), 0))
            UNION ALL SELECT dataset, time, NULL, NULL FROM findings WHERE {ours} AND batch IS NULL AND {_COUNTS}
        ) GROUP BY dataset, time
        QUALIFY row_number() OVER (PARTITION BY dataset ORDER BY time DESC) <= {int(last)} ORDER BY time""",
    )
    chosen = among("batch", [batch for slot in slots for batch in slot["batches"] or ()])
    blanks = f"SELECT batch, list_avg((profile->'$.columns.*.missing')::DOUBLE[]) FROM profiles WHERE {chosen}"
    expected = f"SELECT batch, expected FROM metrics WHERE key = 'rows' AND expected NOTNULL AND {chosen}"
    missing, usual = dict(db.execute(blanks).fetchall()), dict(db.execute(expected).fetchall())
    faulty, zones = _faulty_rows(db, chosen), dataset_zones(db)
    history = defaultdict(list)
    for slot in slots:
        time, rows, batches = (
            slot["time"].replace(tzinfo=UTC).astimezone(zones[slot["dataset"]]),
            slot["rows"],
            slot["batches"],
        )
        if rows is None:
            history[slot["dataset"]].append(absent(time))
            continue
        faults = {name: sum(faulty.get((batch, name), 0) for batch in batches) for name in DIMENSIONS}
        faults["completeness"] = sum(missing.get(batch) or 0 for batch in batches)
        scores: Scores = {name: max(0, 1 - count / rows) if rows else None for name, count in faults.items()}
        scores["freshness"] = float(not faults["freshness"])
        scores["volume"] = _volume(rows, usual.get(min(batches)), bool(faults["volume"]))
        history[slot["dataset"]].append(Health(time, rows, scores))
    return history


def _faulty_rows(db: Connection, chosen: str) -> dict[tuple[int, str], float]:
    """By batch and dimension. A row with several faults of one dimension counts once."""
    found = db.execute(f"""WITH counted AS (
            SELECT id, batch, has_rows, holds, count, {DIMENSION_SQL} AS dimension FROM findings
            WHERE {chosen} AND {_COUNTS}
        )
        SELECT batch, dimension, max(faulty) FROM (
            SELECT a.batch, dimension, count(DISTINCT row) AS faulty
            FROM (FROM anomalies WHERE {chosen}) a JOIN counted ON counted.id = a.finding GROUP BY ALL
            UNION ALL SELECT batch, dimension, greatest(1, CASE WHEN holds = 'batch' THEN rows ELSE count END)
            FROM counted JOIN batches ON batches.id = batch WHERE NOT has_rows
        ) GROUP BY ALL""").fetchall()
    return {(batch, dimension): count for batch, dimension, count in found}


def _volume(rows: int, expected: float | None, flagged: bool) -> float | None:
    if not flagged:
        return None if expected is None else 1.0
    return min(rows, expected) / max(rows, expected) if expected else 0.0
