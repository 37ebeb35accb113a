"""The `quality` rules of an Open Data Contract Standard file."""

import re
from decimal import Decimal
from typing import Any

from ...engine.sql import ident
from . import checks, patterns
from .draft import ContractDraft
from .given import Given, NoEquivalentError

_OPERATORS = {
    "mustBe": ("min", "max"),
    "mustBeGreaterThan": ("greater_than",),
    "mustBeGreaterOrEqualTo": ("min",),
    "mustBeLessThan": ("less_than",),
    "mustBeLessOrEqualTo": ("max",),
    "mustBeBetween": ("greater_than", "less_than"),  # the standard leaves out both ends
}
_QUERY = r"(?is)\s*select\s+(.+?)\s+from\s+\$?\{(?:object|table|model)\}(?:\s+where\s+(.+?))?[\s;]*"
_COLUMN = r"\$?\{(?:property|column|field)\}"


def carry_quality(draft: ContractDraft, rule: Given, column: str | None, spelt: Given) -> None:
    """`spelt` has the column of each property's name."""
    metric = rule.get("metric") or rule.get("rule")
    lenient = f"severity: {rule['severity']} only warns" if rule.get("severity") in ("warning", "info") else None
    with draft.carrying(metric or f"the {rule.get('type')} rule {rule.get('name') or ''}".strip(), column, lenient):
        limits, in_percent = _limits(rule), rule.get("unit") == "percent"
        arguments = {**rule, **(rule.get("arguments") or {})}
        if rule.get("type") == "sql":
            _query(draft, rule, column, limits)
        elif metric == "rowCount":
            checks.row_count(draft, *checks.whole_limits(limits))
        elif _allows_none(limits, in_percent):
            _library(draft, metric, column, arguments, spelt)
        elif passing := draft.passing(
            lambda: _library(draft, metric, column, arguments, spelt), "its limit lets some failing rows through"
        ):
            failing = f"count(*) FILTER (NOT ({passing}))"
            sql = f"100 * {failing} / nullif(count(*), 0)" if in_percent else failing
            draft.metric(rule.get("name") or f"{column}: {metric}{' in percent' * in_percent}", sql, **limits)


def _limits(rule: Given) -> dict[str, str]:
    limits: dict[str, str] = {}
    for operator, value in ((key, value) for key, value in rule.items() if key.startswith("must")):
        keys = _OPERATORS.get(operator)
        if not keys or limits.keys() & keys:
            raise NoEquivalentError(f"a contract has no limit like its {operator}")
        limits |= dict(zip(keys, value if isinstance(value, list) else [value] * len(keys), strict=True))
    return limits


def _allows_none(limits: Given, in_percent: bool) -> bool:
    """The count passes when it is 0, and only then."""
    least, most = checks.whole_limits(limits)
    only_zero = Decimal(limits.get("max", 1)) == 0 if in_percent else most == 0
    return not limits or (only_zero and (least or 0) <= 0)


def _library(draft: ContractDraft, metric: str | None, column: str | None, arguments: Given, spelt: Given) -> None:
    def values(key: str) -> list[Any]:
        return [value for value in arguments.get(key) or () if value not in ("null", "~")]

    if metric in ("duplicateValues", "duplicateCount"):
        checks.unique(draft, [column] if column else [spelt.get(one, one) for one in arguments["properties"]])
    elif column and metric in ("nullValues", "missingValues", "nullCheck"):
        checks.required(draft, column)
        checks.none_of(draft, column, values("missingValues"))
    elif column and metric in ("invalidValues", "validValues") and (values("validValues") or arguments.get("pattern")):
        if values("validValues"):
            checks.one_of(draft, column, values("validValues"))
        if arguments.get("pattern"):
            patterns.contains(draft, column, arguments["pattern"])
    else:
        raise NoEquivalentError("Winnow has no rule like it")


def _query(draft: ContractDraft, rule: Given, column: str | None, limits: Given) -> None:
    query = re.sub(_COLUMN, lambda found: ident(column) if column else found[0], rule["query"])
    if not (found := re.fullmatch(_QUERY, query)):
        raise NoEquivalentError("only a query like SELECT aggregate FROM {object} WHERE ... can be carried")
    draft.only_where(found[2])
    draft.metric(rule.get("name") or rule.get("id") or " ".join(found[1].split()), found[1], **limits)
    draft.differences.append(checks.COPIED_SQL)
