"""What the quality score is made of, for each time at which a batch came or was due."""

from collections import Counter, defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from datetime import UTC, datetime

from ..engine.sql import Connection, literals
from .batches import REMOVAL
from .database import among

# Of a row of `batches`.
NOT_REMOVED = f"id NOT IN (SELECT batch FROM findings WHERE rule = '{REMOVAL}' AND status = 'accepted')"
# The measure that a row of `findings` counts against.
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


@dataclass(frozen=True)
class Slot:
    dataset: str
    time: datetime
    rows: int | None  # None for a batch that never came
    expected: float | None
    blanks: float  # the missing cells of an average column
    faulty: Counter[str]  # rows, by measure


def read_slots(db: Connection, datasets: Collection[str], last: int) -> list[Slot]:
    """Each dataset's latest `last` times, oldest first. Faults count unless a reviewer rejected or kept them."""
    ours = f"dataset IN ({literals(datasets)})" if datasets else "false"
    slots = db.execute(f"""SELECT dataset, time, sum(rows)::BIGINT, coalesce(list(id) FILTER (id NOTNULL), []) FROM (
            (SELECT dataset, time, rows - set_aside AS rows, id FROM batches
                WHERE {ours} AND role <> 'deletions' AND {NOT_REMOVED}
                QUALIFY id >= coalesce(max(id) FILTER (role = 'replacement') OVER (PARTITION BY dataset, time), 0))
            UNION ALL SELECT dataset, time, NULL, NULL FROM findings
                WHERE {ours} AND batch IS NULL AND rule = 'missing_batch' AND {_COUNTS}
        ) GROUP BY dataset, time
        QUALIFY row_number() OVER (PARTITION BY dataset ORDER BY time DESC) <= {int(last)} ORDER BY time""").fetchall()
    chosen = among("batch", [batch for *_, batches in slots for batch in batches])
    blanks = f"SELECT batch, list_avg((profile->'$.columns.*.missing')::DOUBLE[]) FROM profiles WHERE {chosen}"
    expected = f"SELECT batch, expected FROM metrics WHERE key = 'rows' AND expected NOTNULL AND {chosen}"
    missing, usual = dict(db.execute(blanks).fetchall()), dict(db.execute(expected).fetchall())
    faulty = _faulty_rows(db, chosen)
    return [
        Slot(
            dataset,
            time.replace(tzinfo=UTC),
            rows,
            usual.get(min(batches, default=0)),
            sum(missing.get(batch) or 0 for batch in batches),
            sum((faulty[batch] for batch in batches), Counter()),
        )
        for dataset, time, rows, batches in slots
    ]


def _faulty_rows(db: Connection, chosen: str) -> dict[int, Counter[str]]:
    """By batch and measure. A row with several faults of one measure counts once."""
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
    faulty: dict[int, Counter[str]] = defaultdict(Counter)
    for batch, dimension, count in found:
        faulty[batch][dimension] = count
    return faulty
