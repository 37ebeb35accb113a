"""dbt's generic tests and constraints, and the common tests of dbt-utils and dbt-expectations."""

from collections.abc import Callable

from . import aggregates, checks, expectations
from .draft import ContractDraft
from .given import Expression, Given, NoEquivalentError, is_true, sql_of


def translate(draft: ContractDraft, kind: str, given: Given) -> None:
    if translator := _TRANSLATORS.get(kind):
        translator(draft, given)
    elif kind.startswith("dbt_expectations."):
        expectations.carry(draft, kind.partition(".")[2], given)
        if kind.endswith("values_to_be_in_set"):
            draft.differences.append(f"A missing {given['column']} passes the list. dbt-expectations may fail it.")
    else:
        raise NoEquivalentError("Winnow has no rule like it")


def _columns(given: Given) -> list[str]:
    return given.get("columns") or given.get("combination_of_columns") or [given["column"]]


def _required(draft: ContractDraft, given: Given) -> None:
    for column in _columns(given):
        checks.required(draft, column)


def _primary_key(draft: ContractDraft, given: Given) -> None:
    _required(draft, given)
    checks.unique(draft, _columns(given))


def _relationship(draft: ContractDraft, given: Given) -> None:
    columns, fields = _columns(given), given.get("to_columns") or [given["field"]]
    if len(columns) > 1:
        raise NoEquivalentError("a contract's reference has one column")
    checks.references(draft, columns[0], given["to"], fields[0])


def _range(draft: ContractDraft, given: Given) -> None:
    limits = {key: given.get(key) for key in ("min_value", "max_value")}
    strict = {"strictly": not is_true(given.get("inclusive", True))}
    checks.bounded(draft, given["column"], **aggregates.limits(limits | strict))


def _expression(draft: ContractDraft, given: Given) -> None:
    is_constraint = given.get("type") == "check"  # its expression is whole, even under a column
    subject = f"{sql_of(given['column'])} " if given.get("column") and not is_constraint else ""
    draft.rule(name=given.get("name"), sql=subject + given["expression"])
    draft.differences.append(checks.COPIED_SQL)


def _same_rows(draft: ContractDraft, given: Given) -> None:
    other = given["compare_model"]
    draft.metric(f"as many rows as {other}", "count(*)", aggregates.groups(given), equals={"dataset": other})
    draft.differences.append(f"Rows are counted against the dataset {other} in a scan, and not by winnow check.")


def _filled_share(draft: ContractDraft, given: Given) -> None:
    limits = {"min": given["at_least"], "max": given.get("at_most", "1")}
    aggregates.figure(draft, given, "proportion_of_non_null_values", limits)


def _at_least_one(draft: ContractDraft, given: Given) -> None:
    column = given["column"]
    draft.metric(f"values of {column}", f"count({sql_of(column)})", aggregates.groups(given), min=1)


def _not_constant(draft: ContractDraft, given: Given) -> None:
    varies = f"(count(DISTINCT {sql_of(given['column'])}) <> 1)::INTEGER"
    draft.metric(f"{given['column']} varies", varies, aggregates.groups(given), min=1)


def freshness(draft: ContractDraft, column: str, count: str, period: str) -> None:
    if isinstance(column, Expression) or period not in ("second", "minute", "hour", "day", "week"):
        raise NoEquivalentError("it needs a plain column, and a period of weeks at most")
    draft.set(freshness={"column": column, "max_age": f"{count}{period[0]}"})


def _recency(draft: ContractDraft, given: Given) -> None:
    freshness(draft, given.get("field") or given["column"], given["interval"], given["datepart"])


_TRANSLATORS: dict[str, Callable[[ContractDraft, Given], None]] = {
    "not_null": _required,
    "unique": lambda draft, given: checks.unique(draft, _columns(given), "any_value_is_missing"),
    "primary_key": _primary_key,
    "accepted_values": lambda draft, given: checks.one_of(draft, given["column"], given["values"]),
    "relationships": _relationship,
    "foreign_key": _relationship,
    "check": _expression,
    "dbt_utils.accepted_range": _range,
    "dbt_utils.at_least_one": _at_least_one,
    "dbt_utils.equal_rowcount": _same_rows,
    "dbt_utils.expression_is_true": _expression,
    "dbt_utils.not_accepted_values": lambda draft, given: checks.none_of(draft, given["column"], given["values"]),
    "dbt_utils.not_constant": _not_constant,
    "dbt_utils.not_null_proportion": _filled_share,
    "dbt_utils.recency": _recency,
    "dbt_utils.relationships_where": _relationship,
    "dbt_utils.unique_combination_of_columns": lambda draft, given: checks.unique(draft, _columns(given)),
    "dbt_expectations.expect_row_values_to_have_recent_data": _recency,
    "dbt_expectations.expect_table_row_count_to_equal_other_table": _same_rows,
}
