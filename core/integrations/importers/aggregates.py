"""Expectations about a whole column, as metrics with limits. Great Expectations and dbt-expectations share them."""

from collections.abc import Callable
from decimal import Decimal
from functools import partial

from ...contract.limits import parse_bound
from . import checks
from .draft import ContractDraft, all_of
from .given import Given, is_true, sql_of

FIGURES = {
    "mean": "avg({0})",
    "median": "median({0})",
    "sum": "sum({0})",
    "min": "min({0})",
    "max": "max({0})",
    "stdev": "stddev_samp({0})",
    "unique_value_count": "count(DISTINCT {0})",
    "proportion_of_unique_values": "count(DISTINCT {0}) / nullif(count({0}), 0)",
    "proportion_of_non_null_values": "avg({0} IS NOT NULL)",
}


def limits(given: Given) -> dict[str, str]:
    """`min_value` and `max_value`, under a contract's keys."""
    strictly = is_true(given.get("strictly"))  # dbt-expectations' word for both sides
    found = {}
    for side, strict in (("min", "greater_than"), ("max", "less_than")):
        is_strict = is_true(given.get(f"strict_{side}")) or strictly
        if (limit := given.get(f"{side}_value")) is not None:
            found[strict if is_strict else side] = limit
    return found


def groups(given: Given) -> list[str]:
    return checks.names(given.get("group_by") or given.get("group_by_columns") or ())


def figure(draft: ContractDraft, given: Given, kind: str, bounds: Given) -> None:
    column = given["column"]
    name, sql = f"{kind.replace('_', ' ')} of {column}", FIGURES[kind].format(sql_of(column))
    if all(isinstance(parse_bound(limit), Decimal) for limit in bounds.values()):
        draft.metric(name, sql, groups(given), **bounds)
    else:  # a metric is a number, and this is a time
        within = all_of([f"{sql} {checks.SIGNS[key]} {checks.constant(limit)}" for key, limit in bounds.items()])
        draft.metric(f"{name} is in range", f"({within})::INTEGER", groups(given), min=1)


def _between(kind: str, draft: ContractDraft, given: Given) -> None:
    figure(draft, given, kind, limits(given))


def _distinct_count(keys: tuple[str, ...], draft: ContractDraft, given: Given) -> None:
    figure(draft, given, "unique_value_count", dict.fromkeys(keys, given["value"]))


def _quantiles(draft: ContractDraft, given: Given) -> None:
    column = given["column"]
    if ranges := given.get("quantile_ranges"):
        pairs = zip(ranges["quantiles"], ranges["value_ranges"], strict=True)
        wanted = [("quantile_disc", share, {"min": low, "max": high}) for share, (low, high) in pairs]
        draft.differences.append("A quantile is one of the values, as in SQL. pandas may take the one next to it.")
    else:
        wanted = [("quantile_cont", given["quantile"], limits(given))]
    for function, share, bounds in wanted:
        sql = f"{function}({sql_of(column)}, {Decimal(share):f})"
        draft.metric(f"quantile {share} of {column}", sql, groups(given), **bounds)


def _has_each(draft: ContractDraft, given: Given) -> None:
    column, values = given["column"], given["value_set"]
    found = f"count(DISTINCT {sql_of(column)}) FILTER ({checks.among(column, values)})"
    draft.metric(f"listed values in {column}", found, min=len(set(checks.texts(values))))


def _has_just(draft: ContractDraft, given: Given) -> None:
    _has_each(draft, given)
    checks.one_of(draft, given["column"], given["value_set"])


TRANSLATORS: dict[str, Callable[[ContractDraft, Given], None]] = {
    **{f"column_{kind}_to_be_between": partial(_between, kind) for kind in FIGURES},
    "column_quantile_values_to_be_between": _quantiles,
    "column_distinct_count_to_equal": partial(_distinct_count, ("min", "max")),
    "column_distinct_count_to_be_greater_than": partial(_distinct_count, ("greater_than",)),
    "column_distinct_count_to_be_less_than": partial(_distinct_count, ("less_than",)),
    "column_distinct_values_to_contain_set": _has_each,
    "column_distinct_values_to_equal_set": _has_just,
}
