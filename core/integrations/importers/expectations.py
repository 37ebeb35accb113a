"""A Great Expectations suite, as versions 0.18 and 1 write it."""

from collections.abc import Callable
from decimal import Decimal

from ...engine.sql import ident, literal
from . import checks
from .draft import Draft, Given, NoEquivalentError, is_true

KIND = "a Great Expectations suite"


def wrote(document: Given) -> bool:
    return "expectations" in document


def translate(suite: Given, draft: Draft, table: str | None) -> None:
    with draft.carrying("the suite's name"):
        draft.set(dataset=table or suite.get("name") or suite.get("expectation_suite_name"))
    for expectation in suite["expectations"]:
        name, given = expectation.get("type") or expectation["expectation_type"], expectation.get("kwargs") or {}
        lenient = None
        if (mostly := given.get("mostly")) not in (None, "1", "1.0"):
            lenient = f"mostly: {mostly} lets some failing rows through"
        elif expectation.get("severity") in ("warning", "info"):
            lenient = f"severity: {expectation['severity']} lets failing rows through"
        with draft.carrying(name, given.get("column"), lenient):
            carry(draft, name, given)


def carry(draft: Draft, name: str, given: Given) -> None:
    if given.get("row_condition"):
        raise NoEquivalentError("its row_condition limits it to some rows. Write it as a sql rule")
    if not (translator := _TRANSLATORS.get(name.lower().removeprefix("expect_"))):
        raise NoEquivalentError("Winnow has no rule like it")
    translator(draft, given)


def _is_strict(given: Given, side: str) -> bool:
    return is_true(given.get(f"strict_{side}") or given.get("strictly"))  # the second is dbt-expectations' word


def _between(draft: Draft, given: Given) -> None:
    lower = "greater_than" if _is_strict(given, "min") else "min"
    upper = "less_than" if _is_strict(given, "max") else "max"
    checks.bounded(draft, given["column"], **{lower: given.get("min_value"), upper: given.get("max_value")})


def _whole_limits(given: Given) -> tuple[int | None, int | None]:
    least, most = (None if (one := given.get(key)) is None else int(Decimal(one)) for key in ("min_value", "max_value"))
    return (
        None if least is None else least + _is_strict(given, "min"),
        None if most is None else most - _is_strict(given, "max"),
    )


def _lengths(draft: Draft, given: Given) -> None:
    checks.length(draft, given["column"], *(None if one is None else str(one) for one in _whole_limits(given)))


def _row_count(draft: Draft, given: Given) -> None:
    least, most = _whole_limits(given)
    checks.at_least_rows(draft, least, most is not None)


def _patterns(draft: Draft, given: Given) -> None:
    patterns = given["regex_list"]
    for regex in patterns if given.get("match_on") == "all" else ["|".join(f"(?:{one})" for one in patterns)]:
        checks.contains(draft, given["column"], regex)


def _no_patterns(draft: Draft, given: Given) -> None:
    checks.lacks(draft, given["column"], "|".join(f"(?:{one})" for one in given["regex_list"]))


def _pair(draft: Draft, given: Given, sign: str) -> None:
    first, second = ident(given["column_A"]), ident(given["column_B"])
    draft.rule(sql=f"{first} {sign} {second}")
    if given.get("ignore_row_if") != "either_value_is_missing":
        draft.differences.append(f"{first} {sign} {second} passes where either is missing. Make them required.")


def _columns(draft: Draft, given: Given) -> None:
    for name in given.get("column_set") or given["column_list"]:
        draft.column(name)
    draft.differences.append("The listed columns must be there, in any order. Another one is only a low card.")


def _like(draft: Draft, given: Given, word: str) -> None:
    draft.rule(sql=f"{checks.as_text(given['column'])} {word} {literal(given['like_pattern'])}")


def _in_set(draft: Draft, given: Given) -> None:
    checks.one_of(draft, given["column"], given["value_set"])


_TRANSLATORS: dict[str, Callable[[Draft, Given], None]] = {
    "column_to_exist": lambda draft, given: draft.column(given["column"]),
    "table_columns_to_match_set": _columns,
    "table_columns_to_match_ordered_list": _columns,
    "table_row_count_to_be_between": _row_count,
    "table_row_count_to_equal": lambda draft, given: checks.at_least_rows(draft, int(given["value"]), True),
    "column_values_to_not_be_null": lambda draft, given: draft.column(given["column"], required=True),
    "column_values_to_be_null": lambda draft, given: draft.rule(sql=f"{ident(given['column'])} IS NULL"),
    "column_values_to_be_unique": lambda draft, given: checks.unique(draft, [given["column"]]),
    "compound_columns_to_be_unique": lambda draft, given: checks.unique(draft, given["column_list"]),
    "column_values_to_be_of_type": lambda draft, given: checks.of_type(
        draft, given["column"], given.get("type_") or given["column_type"]
    ),
    "column_values_to_be_in_type_list": lambda draft, given: checks.of_type(
        draft, given["column"], *(given.get("type_list") or given["column_type_list"])
    ),
    "column_values_to_be_between": _between,
    "column_values_to_be_in_set": _in_set,
    "column_distinct_values_to_be_in_set": _in_set,
    "column_values_to_not_be_in_set": lambda draft, given: checks.none_of(draft, given["column"], given["value_set"]),
    "column_value_lengths_to_be_between": _lengths,
    "column_value_lengths_to_equal": lambda draft, given: checks.length(draft, given["column"], *[given["value"]] * 2),
    "column_values_to_match_regex": lambda draft, given: checks.contains(draft, given["column"], given["regex"]),
    "column_values_to_not_match_regex": lambda draft, given: checks.lacks(draft, given["column"], given["regex"]),
    "column_values_to_match_regex_list": _patterns,
    "column_values_to_not_match_regex_list": _no_patterns,
    "column_values_to_match_like_pattern": lambda draft, given: _like(draft, given, "LIKE"),
    "column_values_to_not_match_like_pattern": lambda draft, given: _like(draft, given, "NOT LIKE"),
    "column_values_to_match_strftime_format": lambda draft, given: draft.column(
        given["column"], format=given["strftime_format"]
    ),
    "column_pair_values_to_be_equal": lambda draft, given: _pair(draft, given, "="),
    "column_pair_values_a_to_be_greater_than_b": lambda draft, given: _pair(
        draft, given, ">=" if is_true(given.get("or_equal")) else ">"
    ),
}
