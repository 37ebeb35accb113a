"""A Great Expectations suite, as versions 0.18 and 1 write it."""

import re
from collections.abc import Callable
from decimal import Decimal
from functools import partial
from pathlib import Path

from ...engine.sql import literal
from . import aggregates, checks, patterns
from .conditions import condition_sql
from .draft import ContractDraft, all_of
from .given import Arguments, Given, NoEquivalentError, is_true, sql_of
from .tables import Table

KIND = "a Great Expectations suite"
_HARMLESS = (
    "batch_id", "catch_exceptions", "condition_parser", "description", "include_config", "meta", "mostly", "notes",
    "result_format", "severity", "exact_match", "allow_relative_error", "output_strftime_format",
    "parse_strings_as_datetimes",
)  # fmt: skip


def wrote(document: Given) -> bool:
    return "expectations" in document


def tables(suite: Given, path: Path, wanted: str | None) -> list[Table]:
    """A suite is for one table, so `wanted` is its new name."""
    name = wanted or suite.get("name") or suite.get("expectation_suite_name") or ""
    return [Table(name, partial(_translate, suite, name))]


def _translate(suite: Given, dataset: str, draft: ContractDraft) -> None:
    with draft.carrying("the suite's name"):
        draft.set(dataset=dataset or None)
    for expectation in suite["expectations"]:
        name = expectation.get("type") or expectation["expectation_type"]
        given = Arguments(expectation.get("kwargs") or {}, _HARMLESS)
        severity = expectation.get("severity") or given.get("severity")
        lenient = f"severity: {severity} only warns" if severity in ("warning", "info") else None
        with draft.carrying(name, given.get("column"), lenient):
            if condition := given.get("row_condition"):
                draft.only_where(condition_sql(draft, condition, given.get("condition_parser")))
            _mostly(draft, name, given)
            given.ensure_all_read()


def _mostly(draft: ContractDraft, name: str, given: Given) -> None:
    """A missing value counts for neither side, there and here, unless the rule is about missing values."""
    if Decimal(mostly := given.get("mostly", 1)) == 1:
        carry(draft, name, given)
    elif passing := draft.passing(
        lambda: carry(draft, name, given), f"mostly: {mostly} lets some failing rows through"
    ):
        kind = re.sub("^expect_(column_(values_to_)?)?", "", name).replace("_", " ")
        draft.metric(f"{given.get('column', 'rows')}: {kind}", f"avg({passing})", min=mostly)


def carry(draft: ContractDraft, name: str, given: Given) -> None:
    if not (translator := _TRANSLATORS.get(name.lower().removeprefix("expect_"))):
        raise NoEquivalentError("Winnow has no rule like it")
    translator(draft, given)


def _lengths(draft: ContractDraft, given: Given) -> None:
    checks.length(draft, given["column"], *checks.whole_limits(aggregates.limits(given)))


def _row_count(draft: ContractDraft, given: Given) -> None:
    limits = dict.fromkeys(("min", "max"), given["value"]) if "value" in given else aggregates.limits(given)
    checks.row_count(draft, *checks.whole_limits(limits), aggregates.groups(given))


def _joiner(given: Given, default: str) -> str:
    return {"any": "OR", "all": "AND"}[given.get("match_on", default)]


def _patterns(draft: ContractDraft, given: Given) -> None:
    listed = given["regex_list"]
    for regex in listed if _joiner(given, "any") == "AND" else ["|".join(f"(?:{one})" for one in listed)]:
        patterns.contains(draft, given["column"], regex)


def _like(word: str, draft: ContractDraft, given: Given) -> None:
    listed = given.get("like_pattern_list") or [given["like_pattern"]]
    tests = [f"{checks.as_text(given['column'])} {word} {literal(pattern)}" for pattern in listed]
    draft.rule(sql=all_of(tests, _joiner(given, "any" if word == "LIKE" else "all")))


def _pair(draft: ContractDraft, given: Given, sign: str) -> None:
    comparison = f"{sql_of(given['column_A'])} {sign} {sql_of(given['column_B'])}"
    draft.rule(sql=comparison)
    if given.get("ignore_row_if") != "either_value_is_missing":
        draft.differences.append(f"{comparison} passes where either is missing. Make them required.")


def _columns(draft: ContractDraft, given: Given) -> None:
    for name in given.get("column_set") or given.get("column_list") or [given["column"]]:
        draft.column(name)
    if not given.get("column") or given.get("column_index"):
        draft.differences.append("The listed columns must be there, in any order. Another one is only a low card.")


def _unexpected_rows(draft: ContractDraft, given: Given) -> None:
    query = r"(?is)\s*select\s+(?:\*|[\w\s,]+?)\s+from\s+\{batch\}\s+where\s+(.+?)[\s;]*"
    if not (found := re.fullmatch(query, given["unexpected_rows_query"])):
        raise NoEquivalentError("only a query like SELECT * FROM {batch} WHERE ... can be carried")
    draft.rule(name=given.get("description"), sql=f"({found[1]}) IS NOT TRUE")
    draft.differences.append(checks.COPIED_SQL)


def _in_set(draft: ContractDraft, given: Given) -> None:
    checks.one_of(draft, given["column"], given["value_set"])


_TRANSLATORS: dict[str, Callable[[ContractDraft, Given], None]] = {
    **aggregates.TRANSLATORS,
    "column_to_exist": _columns,
    "table_columns_to_contain_set": _columns,
    "table_columns_to_match_set": _columns,
    "table_columns_to_match_ordered_list": _columns,
    "table_row_count_to_be_between": _row_count,
    "table_row_count_to_equal": _row_count,
    "column_values_to_not_be_null": lambda draft, given: checks.required(draft, given["column"]),
    "column_values_to_be_null": lambda draft, given: draft.rule(sql=f"{sql_of(given['column'])} IS NULL"),
    "column_values_to_be_unique": lambda draft, given: checks.unique(draft, [given["column"]]),
    "compound_columns_to_be_unique": lambda draft, given: checks.unique(
        draft, given["column_list"], given.get("ignore_row_if", "all_values_are_missing")
    ),
    "column_values_to_be_of_type": lambda draft, given: checks.of_type(
        draft, given["column"], given.get("type_") or given["column_type"]
    ),
    "column_values_to_be_in_type_list": lambda draft, given: checks.of_type(
        draft, given["column"], *(given.get("type_list") or given["column_type_list"])
    ),
    "column_values_to_be_between": lambda draft, given: checks.bounded(
        draft, given["column"], **aggregates.limits(given)
    ),
    "column_values_to_be_in_set": _in_set,
    "column_distinct_values_to_be_in_set": _in_set,
    "column_values_to_not_be_in_set": lambda draft, given: checks.none_of(draft, given["column"], given["value_set"]),
    "column_value_lengths_to_be_between": _lengths,
    "column_value_lengths_to_equal": lambda draft, given: checks.length(draft, given["column"], *[given["value"]] * 2),
    "column_values_to_match_regex": lambda draft, given: patterns.contains(draft, given["column"], given["regex"]),
    "column_values_to_not_match_regex": lambda draft, given: patterns.lacks(draft, given["column"], [given["regex"]]),
    "column_values_to_match_regex_list": _patterns,
    "column_values_to_not_match_regex_list": lambda draft, given: patterns.lacks(
        draft, given["column"], given["regex_list"], _joiner(given, "all")
    ),
    "column_values_to_match_like_pattern": partial(_like, "LIKE"),
    "column_values_to_match_like_pattern_list": partial(_like, "LIKE"),
    "column_values_to_not_match_like_pattern": partial(_like, "NOT LIKE"),
    "column_values_to_not_match_like_pattern_list": partial(_like, "NOT LIKE"),
    "column_values_to_match_strftime_format": lambda draft, given: patterns.date_format(
        draft, given["column"], given["strftime_format"]
    ),
    "column_pair_values_to_be_equal": lambda draft, given: _pair(draft, given, "="),
    "column_pair_values_a_to_be_greater_than_b": lambda draft, given: _pair(
        draft, given, ">=" if is_true(given.get("or_equal")) else ">"
    ),
    "unexpected_rows_expectation": _unexpected_rows,
}
