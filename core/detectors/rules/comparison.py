"""Compares a metric's figures with another table's, and words the difference."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import duckdb

from ...contract import MetricRule
from ...engine.sql import Connection, fresh_name
from ...errors import ContractError
from ...formatting import counted
from ...model.findings import Finding

MOST_LISTED = 200  # groups, on a card
FLOAT_NOISE = 1e-11  # of a figure: what adding millions of floats in another order can change
HIDDEN = "•••"


@dataclass(frozen=True)
class Side:
    name: str
    groups: str  # as `Figures` has them
    pruned: bool = False  # some of its old rows are gone, so its figures may fall short of the other's
    hides_groups: bool = False
    hides_values: bool = False


def differences(con: Connection, metric: MetricRule, ours: Side, theirs: Side, known: str) -> str:
    """A table of the groups that differ, other than by a `known` gap: key, label, ours, theirs, amount and gap."""
    table, larger = fresh_name("differences"), "greatest(abs(ours), abs(theirs))::DOUBLE"
    is_share = metric.within.endswith("%")
    within = f"{metric.within.removesuffix('%')}{f' / 100 * {larger}' if is_share else ''}"
    noise = f"{FLOAT_NOISE} * {larger}"
    # Exact types give an exact gap. With a float on either side, what is mere noise is no gap.
    beyond = f"""CASE WHEN typeof(amount) IN ('DOUBLE', 'FLOAT') THEN abs(amount) > {within} + {noise}
        ELSE abs(amount) > {within} END"""
    query = f"""CREATE TEMP TABLE {table} AS FROM (
            SELECT key, label, ours, theirs, amount, concat(lacking, printf('%.10g', amount::DOUBLE)) AS gap FROM (
                SELECT key, coalesce(a.label, b.label) AS label,
                    CASE WHEN a.rows IS NOT NULL THEN coalesce(a.value, 0) END AS ours,
                    CASE WHEN b.rows IS NOT NULL THEN coalesce(b.value, 0) END AS theirs,
                    coalesce(a.value, 0) - coalesce(b.value, 0) AS amount,
                    CASE WHEN a.rows IS NULL THEN 'ours ' WHEN b.rows IS NULL THEN 'theirs ' END AS lacking
                FROM {ours.groups} a FULL JOIN {theirs.groups} b USING (key)
            ) WHERE CASE lacking WHEN 'ours ' THEN {not ours.pruned} WHEN 'theirs ' THEN {not theirs.pruned}
                ELSE {beyond} END
        ) ANTI JOIN {known} USING (key, gap)"""
    try:
        con.execute(query)
    except (duckdb.ConversionException, duckdb.OutOfRangeException):
        raise ContractError("No exact type holds the figures of both sides. Work them out as a DOUBLE.") from None
    return table


def difference_finding(
    con: Connection, metric: MetricRule, columns: Sequence[str], ours: Side, theirs: Side, table: str
) -> Finding | None:
    # Where the figures are hidden, their order would give them away.
    order = "label" if theirs.hides_values else "abs(amount) DESC, label"
    found = con.execute(f"""SELECT label, ours::DOUBLE, theirs::DOUBLE, amount::DOUBLE, count(*) OVER ()
        FROM {table} ORDER BY {order} LIMIT {MOST_LISTED}""").fetchall()
    if not found:
        return None
    count, by, groups = found[0][-1], ", ".join(metric.by), [_group(theirs, *row[:-1]) for row in found]
    first = groups[0]
    figures = " and ".join(
        f"{side.name} has {_written(first[which])}" for side, which in ((ours, "ours"), (theirs, "theirs"))
    )
    where = (
        f"The two differ for {counted(count, 'value')} of {by}. Where it is {first['group']}, " if by else "In all, "
    )
    evidence = {"by": list(metric.by), "ours": ours.name, "theirs": theirs.name, "count": count, "rows": groups}
    finding = blank_finding(metric, columns, f"{ours.name} and {theirs.name} do not agree", where + figures)
    finding.count, finding.evidence = count, finding.evidence | {"groups": evidence}
    finding.fix = "Load what is missing, or correct what is wrong. The card closes when the two agree"
    return finding


def blank_finding(metric: MetricRule, columns: Sequence[str], problem: str, reason: str) -> Finding:
    """A reconciliation's finding, with no groups yet."""
    return Finding(
        tier=1,
        type="batch",
        rule="reconciliation",
        columns=tuple(columns),
        cause="broken_relation",
        title=f"{metric.name}: {problem}",
        reason=reason,
        severity="high",
        written=True,
        variant=metric.name,
        evidence={"why": metric.why} if metric.why else {},
    )


def _group(side: Side, label: str, ours: float | None, theirs: float | None, gap: float) -> dict[str, Any]:
    """Whoever reads this card need not own the other dataset, so what is sensitive there is never written on it."""
    secret = side.hides_values and theirs is not None
    return {
        "group": HIDDEN if side.hides_groups else label,
        "ours": _plain(ours),
        "theirs": HIDDEN if secret else _plain(theirs),
        "gap": HIDDEN if secret else _plain(gap),
    }


def _plain(value: float | None) -> float | str | None:
    return None if value is None else float(f"{value:.13g}") if value - value == 0 else str(value)


def _written(value: float | str | None) -> str:
    return "no rows" if value is None else value if isinstance(value, str) else f"{value:,.13g}"
