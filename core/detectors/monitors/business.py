"""A business metric that has left its range, and the segments that account for it."""

from __future__ import annotations

from dataclasses import replace

from ...formatting import listed, number
from ...model.metric_keys import business_key
from .context import MonitorContext
from .figures import Figure
from .shifts import CHECK
from .wording import LONGEST_QUOTE, compared

ACCOUNTS_FOR, MOST_NAMED = 0.7, 3  # the share of a total's change that so few segments must hold, to be named


def business(context: MonitorContext, figures: dict[str, list[Figure]]) -> None:
    for name, found in figures.items():
        found = _for_late_rows(context, name, found) if context.batch.late else found
        if odd := [one for one in found if one.is_odd]:
            _report(context, name, found, odd)


def _for_late_rows(context: MonitorContext, name: str, figures: list[Figure]) -> list[Figure]:
    """They answer only for pushing their day's total out of range, since more may come. An update adds nothing."""
    if not context.batch.metrics[name]["additive"] or context.batch.contract.load == "upsert":
        return []
    return [one if one.gap * one.metric.value > 0 else replace(one, reading=None) for one in figures]


def _report(context: MonitorContext, name: str, figures: list[Figure], odd: list[Figure]) -> None:
    measured = context.batch.metrics[name]
    whole = [one for one in figures[:1] if one.series.value is None and one.reading]
    parts = [one for one in odd if one not in whole] or (_accounting(figures) if measured["additive"] else [])
    parts.sort(key=lambda one: -abs(one.gap))
    way = odd[0].gap if odd[0] in whole else parts[0].gap
    parts = [one for one in parts if one.gap * way > 0]
    lead = next(one for one in (*parts, *odd) if one.is_odd)
    reason, *points = map(_sentence, dict.fromkeys([lead, *parts[:MOST_NAMED], *whole]))
    columns = [column for column in context.table.columns if column in measured["columns"]]

    # An incident that has been named already is the reason, and keeps the one card.
    for cause in (one for one in context.findings if one.severity != "low" and one.rule != "metric_change"):
        if "rows" in cause.metrics or not set(cause.columns).isdisjoint(columns):
            cause.evidence["points"] = [*cause.evidence["points"], reason]
            cause.evidence["mentions"] = sorted({*cause.evidence["mentions"], *columns} - set(cause.columns))
            cause.metrics += (business_key(name),)
            return
    assert lead.reading
    by, values = ", ".join(measured["by"]), sorted((one.series.value or "")[:LONGEST_QUOTE] for one in parts)
    segment = {"column": by, "value": listed(values, 5, "or")}
    where = f" where {by} = {segment['value']}" if parts else ""
    familiar = context.volume is None or context.volume.familiar
    context.report(
        "metric_change", "other", "high" if familiar else "low", [lead.reading], columns,
        title=f"{name} is {'higher' if way > 0 else 'lower'} than usual{where}", reason=reason, fix=CHECK,
        metrics=[lead.series.key, business_key(name)], variant=f"{name}{where}",
        count=round(sum(one.rows for one in parts or [lead])),
        evidence={"points": points} | ({"segment": segment} if parts else {}),
    )  # fmt: skip


def _accounting(figures: list[Figure]) -> list[Figure]:
    """The few segments that hold most of a total's change, though they hold less than half of the total."""
    whole, *parts = figures
    parts = sorted((one for one in parts if one.reading), key=lambda one: -one.gap / whole.gap)
    for count in range(1, MOST_NAMED + 1):
        if sum(one.gap for one in parts[:count]) / whole.gap >= ACCOUNTS_FOR:
            held = sum(abs(one.metric.expected or 0) for one in parts[:count])
            return parts[:count] if held < abs(whole.metric.expected or 0) / 2 else []
    return []


def _sentence(figure: Figure) -> str:
    assert figure.reading
    value, expected = figure.reading.value, figure.reading.expected
    name = figure.metric.label + ", with its late rows," * (value != figure.metric.value)
    return f"{name} is {number(value)}, {compared(value, expected)}; about {number(expected)} was expected."
