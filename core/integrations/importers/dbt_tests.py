"""What every dbt test has: its settings, its conditions, and arguments that dbt pastes into SQL."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from . import checks
from .dbt_rules import translate
from .draft import ContractDraft
from .given import Arguments, Expression, Given, NoEquivalentError, is_true

KEYS = ("data_tests", "tests")
SETTINGS = (
    "alias", "arguments", "config", "database", "description", "limit", "meta", "name", "schema", "store_failures",
    "store_failures_as", "tags", "test_name", "warn_if",
)  # fmt: skip
_HARMLESS = (
    *SETTINGS, "enabled", "severity", "error_if", "column_name", "type", "warn_unenforced", "warn_unsupported",
    "is_raw", "quote", "quote_columns", "quote_values", "transform",
)  # fmt: skip
# Where dbt-expectations differs from Great Expectations.
_DEFAULTS = {"match_on": "any"}
_ONE_COLUMN = ("column_name", "column_A", "column_B", "field", "column")
_COLUMN_LISTS = ("columns", "to_columns", "column_list", "combination_of_columns", "group_by", "group_by_columns")
_TABLES = ("to", "compare_model")
_COUNT_ROWS = ("not_null", "dbt_utils.accepted_range", "dbt_utils.expression_is_true")  # others count values
_SQL_WORDS = {"and", "between", "case", "distinct", "in", "is", "like", "not", "or"}
_CONSTANT = r"(?i)[\d.]+|true|false|null|current_(date|time|timestamp)"


def configured(node: Given) -> dict[str, Any]:
    """Newer releases move settings under `config`, and a test's own under `arguments`."""
    return {**node, **(node.get("arguments") or {}), **(node.get("config") or {})}


def tests_of(node: Given) -> Iterator[tuple[str, dict[str, Any]]]:
    for test in (test for key in KEYS for test in node.get(key) or ()):
        if isinstance(test, str):
            yield test, {}
        elif "test_name" in test:
            yield test["test_name"], configured(test)
        else:
            ((kind, arguments),) = test.items()
            yield kind, configured(arguments or {})


def column_of(text: str, quoted: bool = False) -> str:
    """dbt pastes a column's name into SQL, so it may have quotes of its own, or be no name at all."""
    if quoted:
        return text
    if inner := re.fullmatch(r'"([^"]+)"|`([^`]+)`|\[([^\]]+)\]', text := text.strip()):
        return "".join(inner.groups(""))
    has_keyword = " " in text and not _SQL_WORDS.isdisjoint(text.lower().split())
    is_name = re.fullmatch(r"[\w $.]+", text) and not has_keyword and not re.fullmatch(_CONSTANT, text)
    return text if is_name else Expression(text)


def carry(
    draft: ContractDraft, kind: str, stated: Given, column: str | None, datasets: Mapping[tuple[str, ...], str | None]
) -> None:
    """`datasets` has the name of each ref() or source() that is known, or None if it is disabled."""
    lenient = "severity: warn only warns" if str(stated.get("severity")).lower() == "warn" else None
    with draft.carrying(kind, column or stated.get("column_name"), lenient):
        if any(re.search(r"\{[{%]", str(value)) for key, value in stated.items() if key not in (*_TABLES, *SETTINGS)):
            raise NoEquivalentError("it uses Jinja, which only dbt can render")
        if not is_true(stated.get("enabled", True)):
            raise NoEquivalentError("it is disabled")
        given = _arguments(draft, kind, stated, column, datasets)
        conditions = [given.get(key) for key in ("where", "row_condition", "condition", "from_condition")]
        draft.only_where(*conditions)
        if draft.where:
            draft.differences.append(checks.COPIED_SQL)
        _within_error_if(draft, kind, given)
        given.ensure_all_read()


def _arguments(
    draft: ContractDraft, kind: str, stated: Given, column: str | None, datasets: Mapping[tuple[str, ...], str | None]
) -> Arguments:
    def bare(value: Any) -> Any:
        """Limits and unquoted values go into SQL as they are, so there a text has quotes of its own."""
        return re.sub(r"^'(.*)'$", r"\1", value) if isinstance(value, str) else value

    given, quoted = (
        {key: value for key, value in stated.items() if value is not None},
        is_true(stated.get("quote_columns")),
    )
    given |= {key: column_of(given[key]) for key in _ONE_COLUMN if key in given}
    given |= {key: [column_of(one, quoted) for one in _listed(given[key])] for key in _COLUMN_LISTS if key in given}
    given |= {key: bare(given[key]) for key in ("min_value", "max_value") if key in given}
    given |= {key: _dataset(given[key], datasets) for key in _TABLES if key in given}
    if not is_true(given.get("quote", given.get("quote_values", True))):
        given |= {key: list(map(bare, given[key])) for key in ("values", "value_set") if key in given}
    regexes = [*_listed(given.get("regex", [])), *given.get("regex_list", ())]
    if any("\\\\" in regex for regex in regexes) and not is_true(given.get("is_raw")):
        raise NoEquivalentError("warehouses differ on what the doubled backslash in its pattern means")
    defaults = _DEFAULTS | {"column": column or given.get("column_name")}
    defaults |= {"ignore_row_if": "either_value_is_missing"} if "column_pair" in kind else {}
    if isinstance(defaults["column"], Expression):
        draft.differences.append(checks.COPIED_SQL)
    return Arguments(given, _HARMLESS, {key: value for key, value in defaults.items() if value})


def _listed(value: Any) -> list[str]:
    return [value] if isinstance(value, str) else value


def _dataset(call: str, datasets: Mapping[tuple[str, ...], str | None]) -> str:
    version = re.search(r",\s*v(?:ersion)?\s*=\s*['\"]?([\w.]+)", call)
    names = re.findall(r"['\"]([^'\"]+)['\"]", call[: version.start()] if version else call) or [call]
    address = ("source", *names) if "source(" in call else ("ref", names[-1], *(version.groups() if version else ()))
    if (found := datasets.get(address, names[-1] + (f"_v{version[1]}" if version else ""))) is None:
        raise NoEquivalentError(f"{names[-1]} is disabled")
    return found


def _within_error_if(draft: ContractDraft, kind: str, given: Given) -> None:
    error_if = str(given.get("error_if", "!=0")).replace(" ", "")
    if error_if in ("!=0", ">0", ">=1"):
        translate(draft, kind, given)
        return
    threshold = re.fullmatch(r"(>=?)(\d+)", error_if)
    if not (threshold and kind in _COUNT_ROWS):
        raise NoEquivalentError(f"error_if: {given['error_if']} lets some failures through, counted in its own way")
    if passing := draft.passing(lambda: translate(draft, kind, given), f"error_if: {error_if} lets some through"):
        name = f"{given.get('column', 'rows')}: failures of {kind.rpartition('.')[2]}"
        draft.metric(name, f"count_if(NOT ({passing}))", max=int(threshold[2]) - (threshold[1] == ">="))
