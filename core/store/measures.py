"""A dataset's measurements over time, and the cards that concern them."""

from collections.abc import Collection
from datetime import UTC, datetime
from typing import Any

from ..engine.sql import BATCH, ROW, Connection, literal, scalar
from ..model.metric_keys import BUSINESS, FAILURES
from .database import among
from .health import DIMENSION_SQL, NOT_REMOVED


def _whole_batches(dataset: str) -> str:
    """For each time, the batch that stands for it: not late rows, and not one that was replaced or removed."""
    return f"""(SELECT max(id) AS batch, time FROM batches
        WHERE dataset = {literal(dataset)} AND role IN ('first', 'replacement') AND {NOT_REMOVED} GROUP BY time)"""


def whole_batches(db: Connection, dataset: str) -> dict[int, datetime]:
    """Newest first."""
    found = db.execute(f"FROM {_whole_batches(dataset)} ORDER BY time DESC").fetchall()
    return {batch: time.replace(tzinfo=UTC) for batch, time in found}


def most_recent_dataset(db: Connection) -> str | None:
    return scalar(db, "SELECT dataset FROM batches GROUP BY dataset ORDER BY count(*) = 1, max(time) DESC, 1 DESC")


def stored_metrics(db: Connection, dataset: str, key: str | None) -> list[tuple[str, str, str | None, str | None]]:
    """Each one's key, label, column and segment. The count of rows is first, then the contract's own."""
    return db.execute(f"""SELECT key, arg_max(label, batch), any_value("column"), any_value(segment) FROM metrics
        WHERE batch IN (SELECT id FROM batches WHERE dataset = {literal(dataset)} AND {NOT_REMOVED})
            AND {"true" if key is None else f"key = {literal(key)}"}
        GROUP BY key
        ORDER BY key <> 'rows', key NOT LIKE '{BUSINESS}%', key LIKE '{FAILURES}%', 3 NULLS FIRST, 2""").fetchall()


def metric_values(db: Connection, dataset: str, key: str, adds_up: bool) -> list[tuple[Any, ...]]:
    """Each time's batch, time, value, expected value, low and high, and the late rows that the value leaves out."""
    ours = f"(FROM metrics WHERE key = {literal(key)})"
    value = "coalesce(value, 0)" if key.startswith(FAILURES) else "value"  # a rule that none failed stores no count
    added = "rows - set_aside" if key == "rows" else value if adds_up else "NULL"
    # A late batch's range for a contract's metric is that of its whole day.
    ranged = "expected NOTNULL" if adds_up and key.startswith(BUSINESS) else "false"
    return db.execute(f"""WITH whole AS {_whole_batches(dataset)}, late AS (
            SELECT whole.batch, sum({added}) AS added, sum(rows - set_aside) FILTER (({added}) ISNULL) AS left_out,
                arg_max([expected, low, high], id) FILTER ({ranged}) AS band
            FROM batches JOIN whole USING (time) LEFT JOIN {ours} m ON m.batch = id
            WHERE dataset = {literal(dataset)} AND role = 'late' AND id > whole.batch AND {NOT_REMOVED} GROUP BY 1
        )
        SELECT batch, time, {value} + coalesce(added, 0), coalesce(band[1], expected), coalesce(band[2], low),
            coalesce(band[3], high), coalesce(left_out, 0)::BIGINT
        FROM whole LEFT JOIN {ours} USING (batch) LEFT JOIN late USING (batch) ORDER BY time""").fetchall()


def profile_texts(db: Connection, batches: Collection[int]) -> dict[int, str]:
    return dict(db.execute(f"SELECT batch, profile FROM profiles WHERE {among('batch', batches)}").fetchall())


def card_times(db: Connection, dataset: str, quality: str) -> list[tuple[Any, ...]]:
    """Each card at each time that it covers, as the fields of a `Mark`. `quality` starts the key of a measure."""
    concerned = f"""list_concat(metrics, [evidence->>'metric', {literal(quality)} || {DIMENSION_SQL},
        'failures:' || rule || ':' || array_to_string(columns, ',')])"""
    return db.execute(f"""WITH ours AS (
            SELECT card, time, bool_and(batch IS NULL AND rule = 'missing_batch') AS absent,
                list_distinct(flatten(list({concerned}))) AS metrics
            FROM findings WHERE dataset = {literal(dataset)} AND status NOT IN ('undone', 'closed') GROUP BY card, time
        ), decided AS (SELECT card, arg_max(who, id) AS who FROM decisions GROUP BY card)
        SELECT card, time, severity, status, title, CASE WHEN status <> 'open' THEN who END,
            time = list_min(times), absent, metrics
        FROM ours JOIN cards ON cards.id = card LEFT JOIN decided USING (card)
        ORDER BY time, severity, status <> 'open', card""").fetchall()


def alerted_batches(db: Connection, dataset: str) -> set[int]:
    found = db.execute(f"""SELECT batch FROM findings WHERE dataset = {literal(dataset)} AND tier = 3
        AND severity <> 'low' AND status IN ('open', 'accepted', 'kept')""").fetchall()
    return {batch for (batch,) in found}


def _outliers(batches: Collection[int], column: str) -> str:
    return f"""FROM anomalies a JOIN findings f ON f.id = a.finding
        WHERE {among("a.batch", batches)} AND tier = 2 AND status <> 'undone' AND "column" = {literal(column)}"""


def outliers_sql(batches: Collection[int], column: str, most: int) -> str:
    """A query for the rows that are on a card as outliers of a column."""
    return f"""SELECT a.batch AS {BATCH}, row AS {ROW}, min(card) AS _winnow_card {_outliers(batches, column)}
        GROUP BY ALL ORDER BY 1, 2 LIMIT {int(most)}"""


def outliers_judged_by(db: Connection, batch: int, column: str) -> list[str]:
    """The columns whose segments a batch's outliers were judged in, the commonest first."""
    found = f"SELECT unnest(json_keys(a.scope)) AS name {_outliers([batch], column)}"
    return [name for (name,) in db.execute(f"SELECT name FROM ({found}) GROUP BY 1 ORDER BY -count(*), 1").fetchall()]


def disputed_datasets(db: Connection) -> list[str]:
    """Those in which someone has rejected a card or reported a miss, the latest first."""
    found = db.execute("""SELECT dataset FROM standing_decisions WHERE verdict IN ('reject', 'report')
        GROUP BY 1 ORDER BY max(id) DESC""")
    return [name for (name,) in found.fetchall()]


def last_engine(db: Connection, dataset: str) -> str | None:
    """The address of the cluster that last stored a batch."""
    return scalar(db, f"SELECT arg_max(engine, id) FROM batches WHERE dataset = {literal(dataset)}")
