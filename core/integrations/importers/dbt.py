"""A dbt schema.yml: generic tests, constraints, and the common tests of dbt-utils and dbt-expectations."""

import re
from collections.abc import Callable
from typing import Any

from ...engine.sql import ident
from . import checks, expectations
from .draft import Draft, Given, NoEquivalentError, chosen, is_true

KIND = "a dbt schema.yml"
_NODES = ("models", "seeds", "snapshots")
_STRICT = ("!=0", ">0", ">=1")  # thresholds that let no failing row through


def wrote(document: Given) -> bool:
    return any(isinstance(document.get(key), list) for key in (*_NODES, "sources"))


def translate(document: Given, draft: Draft, table: str | None) -> None:
    tables = {node["name"]: node for key in _NODES for node in document.get(key) or ()}
    for source in document.get("sources") or ():
        inherited = {
            key: value for key, value in _configured(source).items() if key in ("freshness", "loaded_at_field")
        }
        for node in source.get("tables") or ():
            name = f"{source['name']}.{node['name']}" if node["name"] in tables else node["name"]
            tables[name] = inherited | node
    name, node = chosen(tables, table)
    node = _configured(node)
    with draft.carrying("the name"):
        draft.set(dataset=name)
    with draft.carrying("the owner"):
        owner = (node.get("meta") or {}).get("owner")
        draft.set(owner=owner.get("email") or owner["name"] if isinstance(owner, dict) else owner)
    if node.get("freshness"):
        with draft.carrying("freshness"):
            _freshness(draft, node["loaded_at_field"], **_error_after(node["freshness"]))
    for column in node.get("columns") or ():
        if column.get("data_type"):
            with draft.carrying("data_type", column["name"]):
                checks.of_type(draft, column["name"], column["data_type"])
        _tests(draft, column, column["name"])
    _tests(draft, node, None)


def _configured(node: Given) -> dict[str, Any]:
    """Newer releases move settings under `config`, and a test's own under `arguments`."""
    return {**node, **(node.get("arguments") or {}), **(node.get("config") or {})}


def _tests(draft: Draft, node: Given, column: str | None) -> None:
    constraints = [{one["type"]: one} for one in node.get("constraints") or ()]
    for test in [*constraints, *(node.get("tests") or ()), *(node.get("data_tests") or ())]:
        if isinstance(test, str):
            name, given = test, {}
        elif "test_name" in test:
            name, given = test["test_name"], _configured(test)
        else:
            ((name, arguments),) = test.items()
            given = _configured(arguments or {})
        given["column"] = column or given.get("column_name")
        with draft.carrying(name, given["column"], _leniency(given)):
            _carry(draft, name, given)


def _leniency(given: Given) -> str | None:
    if str(given.get("severity")).lower() == "warn":
        return "severity: warn lets failing rows through"
    if str(given.get("error_if", "!=0")).replace(" ", "") not in _STRICT:
        return f"error_if: {given['error_if']} lets some failing rows through"
    return None


def _carry(draft: Draft, name: str, given: Given) -> None:
    if not is_true(given.get("enabled", True)):
        raise NoEquivalentError("it is disabled")
    if given.get("where") or given.get("group_by") or given.get("group_by_columns"):
        raise NoEquivalentError("it applies to some rows, or by group. Write it as a sql rule")
    if any("{{" in str(value) for key, value in given.items() if key not in ("to", "description")):
        raise NoEquivalentError("it uses Jinja, which only dbt can render")
    if given.get("column") and not re.fullmatch(r"[\w ]+", given["column"]):
        raise NoEquivalentError("it tests an expression, not a column. Write it as a sql rule")
    if name.startswith("dbt_expectations."):
        if given.get("flags"):
            raise NoEquivalentError("its pattern has flags. Write them into it, such as (?i)")
        expectations.carry(draft, name.partition(".")[2], _unquoted(given))
    elif translator := _TRANSLATORS.get(name):
        translator(draft, _unquoted(given))
    else:
        raise NoEquivalentError("Winnow has no rule like it")


def _unquoted(given: Given) -> Given:
    """dbt pastes limits and unquoted values into SQL, so there a text has quotes of its own."""

    def bare(value: Any) -> Any:
        return re.sub(r"^'(.*)'$", r"\1", value) if isinstance(value, str) else value

    changed = {key: bare(given[key]) for key in ("min_value", "max_value") if key in given}
    if not is_true(given.get("quote", given.get("quote_values", True))):
        changed |= {key: list(map(bare, given[key])) for key in ("values", "value_set") if key in given}
    return {**given, **changed}


def _columns(given: Given) -> list[str]:
    return given.get("columns") or given.get("combination_of_columns") or [given["column"]]


def _required(draft: Draft, given: Given) -> None:
    for column in _columns(given):
        draft.column(column, required=True)


def _primary_key(draft: Draft, given: Given) -> None:
    _required(draft, given)
    checks.unique(draft, _columns(given))


def _relationship(draft: Draft, given: Given) -> None:
    (column,), (field,) = _columns(given), given.get("to_columns") or [given["field"]]
    parent = re.findall(r"['\"]([^'\"]+)['\"]", re.sub(r",\s*v(ersion)?\s*=.*", "", given["to"])) or [given["to"]]
    draft.column(column, references={"dataset": parent[-1], "column": field})
    draft.differences.append(f"{column} is looked up in the dataset {parent[-1]}, so scan that first.")


def _range(draft: Draft, given: Given) -> None:
    strict = {"strictly": not is_true(given.get("inclusive", True))}
    expectations.carry(draft, "column_values_to_be_between", {**given, **strict})


def _expression(draft: Draft, given: Given) -> None:
    subject = f"{ident(given['column'])} " if given["column"] else ""
    draft.rule(sql=subject + given["expression"])


def _error_after(freshness: Given) -> Given:
    if freshness.get("filter") or not freshness.get("error_after"):
        raise NoEquivalentError("it has a filter or only warns, and Winnow's freshness blocks the batch")
    return freshness["error_after"]


def _freshness(draft: Draft, column: str, count: str, period: str) -> None:
    if not re.fullmatch(r"\w+", column) or period not in ("second", "minute", "hour", "day", "week"):
        raise NoEquivalentError("it needs a plain column, and a period of weeks at most")
    draft.set(freshness={"column": column, "max_age": f"{count}{period[0]}"})


_TRANSLATORS: dict[str, Callable[[Draft, Given], None]] = {
    "not_null": _required,
    "unique": lambda draft, given: checks.unique(draft, _columns(given)),
    "primary_key": _primary_key,
    "accepted_values": lambda draft, given: checks.one_of(draft, given["column"], given["values"]),
    "relationships": _relationship,
    "foreign_key": _relationship,
    "check": lambda draft, given: draft.rule(name=given.get("name"), sql=given["expression"]),
    "dbt_utils.accepted_range": _range,
    "dbt_utils.expression_is_true": _expression,
    "dbt_utils.not_accepted_values": lambda draft, given: checks.none_of(draft, given["column"], given["values"]),
    "dbt_utils.unique_combination_of_columns": lambda draft, given: checks.unique(draft, _columns(given)),
    "dbt_utils.recency": lambda draft, given: _freshness(draft, given["field"], given["interval"], given["datepart"]),
}
