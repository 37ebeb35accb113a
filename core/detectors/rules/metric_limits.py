"""A metric's written limits."""

from collections.abc import Iterator
from decimal import Decimal

from ...contract.limits import PASSES
from ...contract.metrics import MetricRule
from ...engine.sql import literal
from ...formatting import counted, number
from ...model.findings import Finding
from ...model.metric_keys import business_key
from ...model.rows import Rows
from .aggregates import Figures, figures
from .values import GreaterThan, LessThan, Max, Min

MOST_NAMED = 20  # groups, on a card
_BOUNDS = {bound.name: bound for bound in (Min, GreaterThan, Max, LessThan)}


def limit_findings(metric: MetricRule, rows: Rows) -> Iterator[Finding]:
    """One for each limit that is passed. A metric with no value, such as the mean of no rows, passes."""
    found = figures(metric.name, metric, rows) if metric.bounds else None
    for key in metric.bounds:
        if found and (finding := _past(metric, key, rows, found)):
            yield finding


def _past(metric: MetricRule, key: str, rows: Rows, found: Figures) -> Finding | None:
    bound, limit = _BOUNDS[key], metric.bounds[key]
    # Adding floats up leaves noise in their last digits, which must not decide a value that is on the limit.
    value = "CASE WHEN typeof(value) IN ('DOUBLE', 'FLOAT') THEN printf('%.13g', value::DOUBLE) ELSE value::VARCHAR END"
    failing = rows.con.execute(f"""SELECT label, figure, count(*) OVER (), sum(rows) OVER ()
        FROM (SELECT *, {value} AS figure FROM {found.groups} WHERE NOT isnan(value::DOUBLE))
        WHERE figure::DOUBLE {bound.fails_when} {literal(limit)}::DOUBLE
        ORDER BY abs(value::DOUBLE - {literal(limit)}::DOUBLE) DESC, label LIMIT {MOST_NAMED}""").fetchall()
    if not failing:
        return None
    groups, concerned = failing[0][2:]
    by = ", ".join(column.name for column in rows.named(metric.by))
    said = [
        f"{metric.name} is {_shown(figure, key, limit)}" + (f" where {by} is {label}" if by else "")
        for label, figure, *_ in failing
    ]
    spread = f". In all, {counted(groups, 'value')} of {by} are past the limit" if groups > 1 else ""
    return Finding(
        tier=1,
        type="batch",
        rule="metric",
        columns=tuple(column.name for column in found.columns),
        cause="other",
        title=f"{metric.name} is {bound.words} {limit}",
        reason=f"{said[0]}, which is {bound.words} {limit}{spread}",
        severity="critical" if metric.blocking else "high",
        count=int(concerned),
        written=True,
        variant=f"{metric.name}: {key}",
        evidence={"metric": business_key(metric.name), "points": said[1:]}
        | ({"why": metric.why} if metric.why else {}),
    )


def _shown(figure: str, key: str, limit: str) -> str:
    """Rounded, unless it would then seem to pass."""
    short = number(float(figure))
    return figure if PASSES[key](Decimal(short.replace(",", "")), Decimal(limit)) else short
