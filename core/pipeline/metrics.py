"""A contract's metrics as the monitors watch them: for the batch in hand, and for those stored before."""

from collections.abc import Sequence
from math import isfinite
from typing import Any

from ..contract import Contract, MetricRule
from ..detectors.rules.aggregates import figures, is_additive, names_read
from ..detectors.rules.binding import UnfitError
from ..engine.sql import confine, connect
from ..errors import ContractError, log
from ..formatting import listed
from ..model.rows import Rows, read_rows
from ..store.batches import StoredBatch
from ..store.bronze import bronze_relation
from ..store.database import Store

MOST_SEGMENTS = 50  # those with the most rows are watched
Values = dict[str, Any]


def watched_values(contract: Contract, rows: Rows) -> dict[str, Values]:
    """By name, as plain JSON. A reconciliation is not watched: its groups are keys, not segments."""
    found = {}
    for metric in (one for one in contract.metrics if not one.equals):
        try:
            if values := _values(metric, rows):
                found[metric.name] = values
        except UnfitError as error:  # a day of junk in its column must not stop the scan that reports the junk
            log.warning(f"{error} It is left out of this batch.")
    return found


def past_values(
    store: Store, contract: Contract, metric: MetricRule, batches: Sequence[StoredBatch]
) -> dict[int, Values]:
    """By batch, just as their scans would have measured it. The last batch must have a value."""
    found = {}
    with connect(contract.timezone) as con:
        confine(con, folders=[store.folder])
        for batch in reversed(batches):
            with con.cursor() as cursor:
                raw = bronze_relation(cursor, store.folder, [batch])
                rows = read_rows(cursor, raw, batch.reading.columns, batch.reading.extras)
                try:
                    found[batch.id] = _values(metric, rows) or _lacking(metric, rows)
                except ContractError:  # an old batch may have had other columns, or other types
                    if batch is batches[-1]:
                        raise
    return found


def _lacking(metric: MetricRule, rows: Rows) -> Values:
    name = next(one for one in names_read(metric.name, metric) if not rows.named([one]))
    raise ContractError(f"There is no column named {name}. The columns are {listed(rows.names, 20)}.")


def _values(metric: MetricRule, rows: Rows) -> Values | None:
    if (found := figures(metric.name, metric, rows)) is None:
        return None
    listing = "SELECT label, value::DOUBLE, rows FROM {} ORDER BY rows DESC, label LIMIT " + str(MOST_SEGMENTS + 1)
    ((_, total, count),) = rows.con.execute(listing.format(found.total)).fetchall()
    segments = rows.con.execute(listing.format(found.groups)).fetchall() if metric.by else []
    additive = is_additive(metric.name, metric)

    def plain(value: float | None) -> float | None:
        return (0.0 if additive else None) if value is None else value if isfinite(value) else None

    return {
        "definition": metric.definition,
        "columns": [column.name for column in found.columns],
        "by": [column.name for column in rows.named(metric.by)],
        "additive": additive,
        "value": plain(total),
        "rows": count,
        "segments": {label: [plain(value), size] for label, value, size in segments[:MOST_SEGMENTS]},
        "all_segments": len(segments) <= MOST_SEGMENTS,
    }
