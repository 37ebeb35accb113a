"""A contract in the making. Each rule is validated as it is added, so the result always runs."""

import copy
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import yaml

from ...contract.base import name_key
from ...contract.loading import parse_contract
from ...contract.model import Contract
from ...detectors.rules import validate_rules
from ...engine.sql import connect
from ...errors import ContractError
from ...formatting import listed
from ...sources.date_formats import parse_format

Given = Mapping[str, Any]


class NoEquivalentError(Exception):
    """Says why a rule cannot be carried over."""


@dataclass(frozen=True)
class Imported:
    text: str
    left_out: list[str]
    differences: list[str]  # rules that were carried over, and do not mean quite the same


class Draft:
    def __init__(self) -> None:
        self.content: dict[str, Any] = {}
        self.left_out: list[str] = []
        self.differences: list[str] = []
        self._added: dict[str, Any] = {}  # by the rule that is being carried
        self._con = connect()

    @contextmanager
    def carrying(self, what: str, column: str | None = None, lenient: str | None = None) -> Iterator[None]:
        """One rule of the other tool, all or nothing. `lenient` says how it lets failing rows through."""
        label, self._added = f"{what} on {column}" if column else what, {}
        differences = len(self.differences)
        try:
            yield
            if lenient and self._added:
                raise NoEquivalentError(
                    f"{lenient}, and Winnow holds every one. To hold them, add {_yaml(self._added, True).strip()}"
                )
            merged = _merged(self.content, self._added)
            self._validate(merged)
            self.content = merged
            return
        except (NoEquivalentError, ContractError) as error:
            cause = str(error).removeprefix("The contract is not valid. ").rstrip(".")
        except (KeyError, TypeError, ValueError, AttributeError, ArithmeticError):
            cause = "its arguments are missing, or not plain values"
        del self.differences[differences:]
        self.left_out.append(f"{label}: {cause}.")

    def set(self, **settings: Any) -> None:
        self._added = _merged(self._added, {key: value for key, value in settings.items() if value is not None})

    def column(self, name: str, **rules: Any) -> None:
        self.set(columns={self._spelt(name): {key: value for key, value in rules.items() if value is not None}})

    def rule(self, **rule: Any) -> None:
        self.set(rules=[{key: value for key, value in rule.items() if value is not None}])

    def has(self, name: str, key: str) -> bool:
        return any(key in part.get("columns", {}).get(self._spelt(name), {}) for part in (self.content, self._added))

    def stated(self, name: str, key: str) -> Any:
        return self.content.get("columns", {}).get(self._spelt(name), {}).get(key)

    def finished(self, kind: str) -> Imported:
        ordered = {key: self.content[key] for key in Contract.model_fields if key in self.content}
        text = f"# Imported from {kind}.\n" + (_yaml(ordered, False) if ordered else "")
        return Imported(text, self.left_out, list(dict.fromkeys(self.differences)))

    def _spelt(self, name: str) -> str:
        return next((one for one in self.content.get("columns", {}) if name_key(one) == name_key(name)), name)

    def _validate(self, merged: dict[str, Any]) -> None:
        """Of the columns and rules, only those that have just changed."""
        columns = {name: merged["columns"][name] for name in self._added.get("columns", {})}
        contract = parse_contract(_yaml(merged | {"columns": columns, "rules": self._added.get("rules", [])}, True))
        validate_rules(self._con, contract)
        for rules in contract.columns.values():
            if rules.format:
                parse_format(rules.format)


def _merged(old: dict[str, Any], new: dict[str, Any]) -> dict[str, Any]:
    merged = copy.copy(old)
    for key, value in new.items():
        if key not in old or old[key] == value:
            merged[key] = value
        elif isinstance(value, dict):
            merged[key] = _merged(old[key], value)
        elif key == "rules":
            merged[key] = old[key] + [rule for rule in value if rule not in old[key]]
        else:
            raise NoEquivalentError(f"an earlier rule has set {key} to {old[key]}")
    return merged


def _yaml(value: Any, one_line: bool) -> str:
    """A contract reads every value as text, so none needs quotes for looking like a number."""

    class Dumper(yaml.SafeDumper):
        def resolve(self, kind: Any, text: Any, implicit: Any) -> str:
            if kind is yaml.ScalarNode and text not in ("", "~", "null", "<<"):
                return "tag:yaml.org,2002:str"
            return super().resolve(kind, text, implicit)

        def ignore_aliases(self, data: Any) -> bool:
            return True

    Dumper.add_representer(bool, lambda dumper, truth: dumper.represent_str(str(truth).lower()))
    style = True if one_line else None
    return yaml.dump(
        value, Dumper=Dumper, sort_keys=False, allow_unicode=True, default_flow_style=style, width=sys.maxsize
    )


def is_true(value: Any) -> bool:
    return str(value).lower() in ("true", "yes")


def chosen(tables: Mapping[str, Given], wanted: str | None) -> tuple[str, Given]:
    """A contract is for one table."""
    found = [name for name in tables if wanted is None or name.casefold() == wanted.casefold()]
    if len(found) == 1:
        return found[0], tables[found[0]]
    if not tables:
        raise ContractError("The file describes no table. Check that it is the right one.")
    problem = f"has no table {wanted}" if wanted else "describes several tables"
    raise ContractError(f"The file {problem}. Choose {listed(list(tables), 20, 'or')} with --table.")
