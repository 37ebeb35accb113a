"""The smallest change to a written rule that lets pass what reviewers keep rejecting."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile
from typing import Any

from ...contract import Contract, name_key
from ...contract.editing import Append, Change, Remove, Set
from ...contract.limits import BOUNDS, parse_bound
from ...contract.splicing import KeyPath
from ...formatting import duration, listed

MOST_ADDED = 20  # more values than this are no list to extend
WIDER = 1.5
_OF_COLUMN = (*BOUNDS, "allowed", "required", "unique", "pattern", "standard", "references")
_WIDENED = ("zscore", "modified_zscore", "mad", "iqr")


@dataclass(frozen=True)
class Answers:
    """What reviewers made of one rule's findings."""

    rejected: Sequence[str]  # values, in plain text; for a rule about the batch, its numbers of rows
    upheld: Sequence[str]  # the same, of those accepted or kept


Relaxed = tuple[Change, str]  # and what it does, in words


def locate(contract: Contract, rule: str, columns: Sequence[str], variant: str) -> tuple[KeyPath, Any] | None:
    """Where the contract states a finding's rule, and what it says there."""
    keys = sorted(map(name_key, columns))

    def same(names: Sequence[str]) -> bool:
        return sorted(map(name_key, names)) == keys

    found: list[tuple[KeyPath, Any]] = []
    for name, rules in contract.columns.items():
        if same([name]) and rule in _OF_COLUMN:
            for path, some in [((), rules), *((("when", n), one) for n, one in enumerate(rules.when))]:
                if getattr(some, rule) not in (None, False) and variant == (some.where or ""):
                    found.append((("columns", name, *path, rule), getattr(some, rule)))
        elif same([name]) and rule == "missing_column":
            found.append((("columns", name), name))
    for position, stated in enumerate(contract.rules):
        is_key = rule == "unique" and same(stated.unique) and variant == (stated.where or "")
        if is_key or (rule == "sql" and stated.sql and variant == stated.label):
            found.append((("rules", position), stated))
    for position, method in enumerate(contract.outliers):
        if method.method == rule and same(method.measures):
            found.append((("outliers", position), method))
    batch_rules: dict[str, tuple[KeyPath, Any]] = {
        "min_rows": (("min_rows",), contract.min_rows),
        "freshness": (("freshness", "max_age"), contract.freshness and contract.freshness.max_age),
        "missing_batch": (("expect_every",), contract.expect_every),
    }
    found += [batch_rules[rule]] if rule in batch_rules and batch_rules[rule][1] else []
    return found[0] if len(found) == 1 else None


def relax(rule: str, path: KeyPath, setting: Any, answers: Answers) -> Relaxed | None:
    """None where the change would also let pass something that a reviewer called a real problem."""
    if rule == "allowed":
        return _more_allowed(path, setting, answers)
    if rule == "references" and (relaxed := _more_allowed((*path, "also"), setting.also, answers)):
        return relaxed
    if rule in BOUNDS or rule == "min_rows":
        return _moved_bound(rule, path, answers)
    if answers.upheld:
        return None
    if rule == "freshness":
        hours = setting.total_seconds() * 2 / 3600
        age = f"{hours / 24:g}d" if hours % 24 == 0 else f"{hours:g}h" if hours % 1 == 0 else f"{hours * 3600:.0f}s"
        return Set(path, age), f"Let the data be up to {duration(2 * setting)} old"
    if rule in _WIDENED:
        threshold = f"{setting.limit * WIDER:g}"
        return Set((*path, "threshold"), threshold), f"Raise the threshold from {setting.limit:g} to {threshold}"
    removals = {
        "required": "Let the value be missing",
        "missing_column": "Stop listing the column",
        "missing_batch": "Let Winnow learn when batches are due",
    }
    return Remove(path), removals.get(rule, "Remove the rule")


def _more_allowed(path: KeyPath, allowed: Sequence[str], answers: Answers) -> Relaxed | None:
    added = sorted(set(answers.rejected) - {*answers.upheld, *allowed})
    return (Append(path, added), f"Allow {listed(added, MOST_ADDED)}") if 0 < len(added) <= MOST_ADDED else None


def _moved_bound(rule: str, path: KeyPath, answers: Answers) -> Relaxed | None:
    """As far as the rejected values go, but short of the nearest that was a real problem."""
    lower = rule in ("min", "greater_than", "min_rows")
    # From the bound outwards. Of equal values, the real problem comes first.
    decided = [(text, True) for text in answers.upheld] + [(text, False) for text in answers.rejected]
    outwards = sorted(decided, key=lambda pair: parse_bound(pair[0]), reverse=lower)
    if not (harmless := list(takewhile(lambda pair: not pair[1], outwards))):
        return None
    limit = harmless[-1][0]
    if rule == "min_rows":
        return Set(path, limit), f"Let a batch have as few as {limit} rows"
    change = Set(path, limit, key="min" if lower else "max")
    return change, f"Allow values {'down' if lower else 'up'} to {limit}"
