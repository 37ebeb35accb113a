"""A contract in the making. Each rule is validated as it is added, so the result always runs."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain, count
from typing import Any

from ...contract.base import name_key
from ...contract.loading import parse_contract
from ...contract.model import Contract
from ...contract.splicing import inline
from ...detectors.rules import validate_rules
from ...engine.sql import Connection
from ...errors import ContractError
from ...sources.date_formats import parse_format
from .given import Expression, NoEquivalentError

Content = dict[str, Any]  # shaped like a contract, but a column's `when` maps each condition to its rules
PER_BATCH = "A metric judges each batch, not the whole table. It raises a card and holds no rows."


@dataclass(frozen=True)
class Imported:
    text: str
    left_out: list[str]
    differences: list[str]  # rules that were carried over, and do not mean quite the same
    dataset: str | None = None


class ContractDraft:
    def __init__(self, con: Connection) -> None:
        self.con = con
        self.content: Content = {}
        self.left_out: list[str] = []
        self.differences: list[str] = []
        # Of the rule that is being carried.
        self.where: str | None = None
        self._added: Content = {}
        self._lenient: str | None = None
        self._as_sql = False

    @contextmanager
    def carrying(self, what: str, column: str | None = None, lenient: str | None = None) -> Iterator[None]:
        """One rule of the other tool, all or nothing. `lenient` says how it lets failing rows through."""
        self.where, self._added, self._lenient, self._as_sql = None, {}, lenient, False
        differences, left_out = len(self.differences), len(self.left_out)
        try:
            yield
            merged = _merged(self.content, self._added)
            self._validate(merged)
            if self._lenient and self._added:
                raise NoEquivalentError(f"{self._lenient}. To enforce it in full, add {inline(_shaped(self._added))}")
            self.content = merged
            return
        except (NoEquivalentError, ContractError) as error:
            cause = str(error).removeprefix("The contract is not valid. ").rstrip(".")
        except (LookupError, TypeError, ValueError, AttributeError, ArithmeticError, RecursionError):
            cause = "its arguments are missing, or not plain values"
        del self.differences[differences:], self.left_out[left_out:]
        self.left_out.append(f"{what} on {column}: {cause}." if column else f"{what}: {cause}.")

    def only_where(self, *conditions: str | None) -> None:
        """Limits the rule that is being carried to the rows that meet all of these."""
        self.where = all_of([one.strip() for one in (self.where, *conditions) if one]) or None

    def passing(self, translate: Callable[[], None], lenient: str) -> str | None:
        """SQL for the rows that pass a rule, so that a metric can count the others.

        A rule that no single row decides has none. It is then left out, as `lenient` explains.
        """
        self._as_sql = True
        translate()
        self._as_sql = False
        rules = self._added.get("rules", [])
        if self._added.keys() != {"rules"} or not all("sql" in rule for rule in rules):
            self._lenient = lenient
            return None
        self._added = {}
        return all_of([rule["sql"] for rule in rules])

    def set(self, **settings: Any) -> None:
        if self.where:
            raise NoEquivalentError(f"{next(iter(settings))} cannot be limited to some rows")
        self._add(_filled(settings))

    def column(self, name: str, **rules: Any) -> None:
        if isinstance(name, Expression):
            raise NoEquivalentError(f"{name} is an expression, and this rule needs a column")
        rules = _filled(rules)
        self._add({"columns": {self._spelt(name): {"when": {self.where: rules}} if self.where and rules else rules}})

    def takes(self, name: str, *keys: str, same_as: Any = None) -> bool:
        """Whether a rule can be a key of its column: none of these is set, or only to `same_as`. Else it is SQL."""
        if self._as_sql or isinstance(name, Expression):
            return False
        stated = [part.get("columns", {}).get(self._spelt(name), {}) for part in (self.content, self._added)]
        if self.where:
            stated = [rules.get("when", {}).get(self.where, {}) for rules in stated]
        return all(rules.get(key) in (None, same_as) for rules in stated for key in keys)

    def rule(self, **rule: Any) -> None:
        self._add({"rules": [_filled(rule | {"where": self.where})]})

    def metric(self, name: str, sql: str, by: Sequence[str] = (), **limits: Any) -> None:
        stated = _filled({"sql": sql, "by": list(by) or None, "where": self.where} | limits)
        if not _filled(limits):
            raise NoEquivalentError("it has no limit")
        taken = {name_key(one["name"]) for part in (self.content, self._added) for one in part.get("metrics", ())}
        free = next(one for one in chain([name], (f"{name} {n}" for n in count(2))) if name_key(one) not in taken)
        self._add({"metrics": [{"name": free} | stated]})
        if "equals" not in limits:
            self.differences.append(PER_BATCH)

    def finished(self, kind: str) -> Imported:
        content, lines = _shaped(self.content), [f"# Imported from {kind}."]
        for key in (key for key in Contract.model_fields if key in content):
            if key == "columns":
                lines += ["columns:", *(f"  {inline(name)}: {inline(rules)}" for name, rules in content[key].items())]
            elif key in ("rules", "metrics"):
                lines += [f"{key}:", *(f"  - {inline(item)}" for item in content[key])]
            else:
                lines.append(f"{key}: {inline(content[key])}")
        differences = list(dict.fromkeys(self.differences))
        return Imported("\n".join(lines) + "\n", self.left_out, differences, content.get("dataset"))

    def _add(self, part: Content) -> None:
        self._added = _merged(self._added, part)

    def _spelt(self, name: str) -> str:
        return next((one for one in self.content.get("columns", {}) if name_key(one) == name_key(name)), name)

    def _validate(self, merged: Content) -> None:
        """Of the columns, rules and metrics, only those that have just changed, and the column of `freshness`."""
        names = [*self._added.get("columns", {}), self._spelt(merged.get("freshness", {}).get("column", ""))]
        changed = {key: self._added.get(key, []) for key in ("rules", "metrics")}
        changed["columns"] = {name: rules for name, rules in merged.get("columns", {}).items() if name in names}
        contract = parse_contract(inline(_shaped(merged | changed)))
        validate_rules(self.con, contract)
        for rules in contract.columns.values():
            if rules.format:
                parse_format(rules.format)


def all_of(conditions: Sequence[str], joiner: str = "AND") -> str:
    return conditions[0] if len(conditions) == 1 else f" {joiner} ".join(f"({one})" for one in conditions)


def _filled(given: Content) -> Content:
    return {key: value for key, value in given.items() if value is not None}


def _merged(old: Content, new: Content) -> Content:
    merged = dict(old)
    for key, value in new.items():
        if key not in old or old[key] == value:
            merged[key] = value
        elif isinstance(value, dict):
            merged[key] = _merged(old[key], value)
        elif key in ("rules", "metrics"):
            merged[key] = old[key] + [rule for rule in value if rule not in old[key]]
        else:
            raise NoEquivalentError(f"an earlier rule has set {key} to {old[key]}")
    return merged


def _shaped(content: Content) -> Content:
    def column(rules: Content) -> Content:
        when = [{"where": where} | some for where, some in rules.get("when", {}).items()]
        return {key: value for key, value in rules.items() if key != "when"} | ({"when": when} if when else {})

    columns = {name: column(rules) for name, rules in content.get("columns", {}).items()}
    return content | ({"columns": columns} if columns else {})
