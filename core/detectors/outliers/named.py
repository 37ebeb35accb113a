"""Runs the methods that a contract names, on the batch alone."""

from __future__ import annotations

from collections import Counter
from functools import partial
from typing import TYPE_CHECKING

from ...contract import name_key
from ...contract.outliers import OutlierRule
from ...engine.execution import applied, repartition, totals
from ...engine.sql import ROW, fresh_name, ident
from ...errors import ContractError
from ...formatting import listed, number
from ...model.batch import Batch, History
from ...model.findings import Finding, anomaly_table
from ...sources import NUMBERS, Column
from .cells import segment_sql
from .textbook import NEIGHBOURS, dbscan_table, fences_sql, grubbs_table

if TYPE_CHECKING:
    import pyarrow as pa

_LARGEST = 1e140  # sums of squares overflow beyond this, so larger values count as this
_TESTS = {
    "zscore": "more than {limit:g} standard deviations from the mean",
    "modified_zscore": "beyond a modified z-score of {limit:g}",
    "mad": "more than {limit:g} scaled MADs from the median",
    "iqr": "more than {limit:g} interquartile ranges beyond the quartiles",
    "percentile": "outside percentiles {lower:g} to {upper:g}",
    "grubbs": "an outlier by Grubbs's test at alpha {limit:g}",
    "dbscan": "in no DBSCAN cluster at eps {limit:g}",
}


def named_findings(batch: Batch, history: History) -> list[Finding]:
    findings = []
    for rule in batch.contract.outliers if batch.rows else ():
        segments = [column for name in rule.by if (column := _column(batch, history, name))]
        measures = [column for name in rule.measures if (column := _measure(batch, history, name))]
        if len(segments) < len(rule.by):
            continue
        if rule.method != "dbscan":
            findings += [_fenced(batch, rule, column, segments) for column in measures]
        elif len(measures) == len(rule.measures):
            findings.append(_clustered(batch, rule, measures, segments))
    return [finding for finding in findings if finding.anomalies]


def _column(batch: Batch, history: History, name: str) -> Column | None:
    """None for a column that has gone from the data, which other tiers report."""
    key = name_key(name)
    if column := next((column for column in batch.columns if name_key(column.name) == key), None):
        return column
    if key in map(name_key, batch.contract.named_columns) or _earlier(history, name) is not None:
        return None
    names = listed([column.name for column in batch.columns], most=12)
    raise ContractError(f"outliers names the column '{name}', but the data has only {names}; correct the name")


def _measure(batch: Batch, history: History, name: str) -> Column | None:
    """None for a column that has gone, or that holds no number in this batch alone."""
    column = _column(batch, history, name)
    if column is None or column.kind in NUMBERS:
        return column
    if not column.declared:
        cell = ident(column.name)
        parsed = f"try_cast(CAST({cell} AS VARCHAR) AS DOUBLE)"
        numbers, present = totals(batch.con, [f"count({parsed})", f"count({cell})"], batch.arrived)
        if numbers or not present:
            return column
        earlier = _earlier(history, name)
        if earlier is not None and (earlier.type == "double" or not len(earlier.drop_null())):
            return None
    raise ContractError(f"outliers needs numbers, but '{column.name}' is {column.kind}; name a numeric column")


def _earlier(history: History, name: str) -> pa.ChunkedArray | None:
    """Some of a column's earlier values, if the dataset had it."""
    rows = history.rows(1000)
    return next((rows[known] for known in rows.column_names if name_key(known) == name_key(name)), None)


def _measured(batch: Batch, measures: dict[str, Column], segments: list[Column]) -> str:
    """A query for the rows whose measures are all finite: (position, segment, value, and each measure's alias)."""
    texts = [f"CAST({ident(column.name)} AS VARCHAR)" for column in measures.values()]
    numbers = {
        alias: f"try_cast({ident(column.name) if column.kind in NUMBERS else text} AS DOUBLE)"
        for (alias, column), text in zip(measures.items(), texts, strict=True)
    }
    bounded = ", ".join(f"least(greatest({x}, {-_LARGEST}), {_LARGEST}) AS {alias}" for alias, x in numbers.items())
    return (
        f"SELECT {ROW} AS position, coalesce({segment_sql(segments)}, '') AS segment, "
        f"concat_ws(', ', {', '.join(texts)}) AS value, {bounded} FROM {batch.passing} "
        f"WHERE {' AND '.join(f'isfinite({x})' for x in numbers.values())}"
    )


def _by_segment(batch: Batch, cells: str, measured: str) -> str:
    return repartition(batch.con, [f"SELECT {cells} FROM ({measured})"], by=["segment"])[0]


def _fenced(batch: Batch, rule: OutlierRule, column: Column, segments: list[Column]) -> Finding:
    import pyarrow as pa

    measured, name = _measured(batch, {"x": column}, segments), fresh_name("fences")
    values = f"FROM {_by_segment(batch, 'segment, x', measured)}"
    if rule.method == "grubbs":
        fences = applied(batch.con, values, partial(grubbs_table, alpha=rule.limit, at_least=rule.min_samples))
    else:
        fences = batch.gather(f"WITH measured AS ({values}) {fences_sql(rule)}")
    peers = {one["segment"] or None: one | {"segment": one["segment"] or None} for one in fences.to_pylist()}
    details = [
        f"{number(one['low'])} to {number(one['high'])}{f' where {segment}' if segment else ''}"
        for segment, one in peers.items()
    ]
    batch.con.register(name, fences.append_column("detail", pa.array(details, pa.string())))
    found = batch.gather(
        f"SELECT position, value, detail, nullif(segment, '') AS segment FROM ({measured}) JOIN {name} USING (segment) "
        "WHERE x < low OR x > high",
        order="position",
    )
    batch.con.unregister(name)
    finding = _finding(batch, rule, [column], segments, found, "; the values that pass run from {detail}")
    finding.evidence["peers"] = [peers[one] for one, _ in Counter(found["segment"].to_pylist()).most_common(5)]
    return finding


def _clustered(batch: Batch, rule: OutlierRule, columns: list[Column], segments: list[Column]) -> Finding:
    aliases = {f"x{index}": column for index, column in enumerate(columns)}
    measured, name = _measured(batch, aliases, segments), fresh_name("noise")
    noise = partial(dbscan_table, eps=rule.limit, neighbours=rule.neighbours or NEIGHBOURS, at_least=rule.min_samples)
    batch.con.register(name, applied(batch.con, f"FROM {_by_segment(batch, '* EXCLUDE (value)', measured)}", noise))
    found = batch.gather(
        "SELECT position, value, NULL AS detail, nullif(segment, '') AS segment "
        f"FROM ({measured}) JOIN {name} USING (position)",
        order="position",
    )
    batch.con.unregister(name)
    return _finding(batch, rule, columns, segments, found, ": few other rows are like it")


def _finding(
    batch: Batch, rule: OutlierRule, columns: list[Column], segments: list[Column], found: pa.Table, more: str
) -> Finding:
    names, by = [column.name for column in columns], [column.name for column in segments]
    lower, upper = rule.percentiles
    test = _TESTS[rule.method].format(limit=rule.limit, lower=lower, upper=upper)
    return Finding(
        tier=2,
        type="record",
        rule=rule.method,
        columns=tuple(names),
        cause="outlier",
        title=f"{listed(names)} {'is' if len(names) == 1 else 'are'} {test}{f' for the {listed(by)}' if by else ''}",
        reason=f"{{value}} is {test}{more}",
        anomalies=anomaly_table(
            found["position"],
            column=names[0] if len(names) == 1 else None,
            **{field: found[field] for field in ("value", "detail", "segment")},
        ),
        written=True,
        variant=f"{test} by {', '.join(by)}" if by else test,
        evidence={"mentions": by} | ({"why": rule.why} if rule.why else {}),
        features={"share": len(found) / batch.rows},
    )
