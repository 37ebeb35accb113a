"""Suggestions to the text of a contract."""

import re
from collections import defaultdict
from collections.abc import Sequence
from decimal import Decimal
from typing import Any

from ..contract import ReadSettings
from ..formatting import counted
from .suggestion import Suggestion

_COMMENT_COLUMN = 32
_LONGEST_PLAIN_KEY = 1000  # YAML looks only so far for the colon after a key
_BARE = re.compile(r"-?\d[\d.-]*|[A-Za-z_](?:[A-Za-z0-9_ ./-]*[A-Za-z0-9_])?", re.ASCII)


def contract_text(dataset: str | None, suggestions: Sequence[Suggestion], read: ReadSettings | None = None) -> str:
    """A contract as YAML, with each rule's evidence beside it."""
    lines = ["# Suggested by Winnow from the data. Keep the rules that should always hold, and delete the rest."]
    if dataset:
        lines.append(f"dataset: {_yaml(dataset)}")
    if read and (settings := read.model_dump(exclude_defaults=True)):
        lines.append(f"read: {_yaml(settings)}")
    by_column: dict[str | None, dict[str, Suggestion]] = defaultdict(dict)
    for suggestion in suggestions:
        by_column[suggestion.column][suggestion.key] = suggestion
    lines += [_rule_line(suggestion, "") for suggestion in by_column.pop(None, {}).values()]
    if by_column:
        lines.append("columns:")
    for column, rules in by_column.items():
        name = _yaml(column)
        lines.append(f"  {name}:" if len(name) < _LONGEST_PLAIN_KEY else f"  ? {name}\n  :")
        lines += [_rule_line(suggestion, "    ") for suggestion in rules.values()]
    return "\n".join(lines) + "\n"


def _rule_line(suggestion: Suggestion, indent: str) -> str:
    rule = f"{indent}{_yaml(suggestion.key)}: {_yaml(suggestion.value)}"
    flags = f" Flags {counted(suggestion.would_flag, 'row')}." if suggestion.would_flag else ""
    comment = "".join(char if char.isprintable() else " " for char in suggestion.evidence + flags).strip()
    return f"{rule:<{_COMMENT_COLUMN}}  # {comment}" if comment else rule


def _yaml(value: Any) -> str:
    """A value on one line."""
    if value is None:
        return "null"
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_yaml(key)}: {_yaml(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list | tuple):
        return "[" + ", ".join(map(_yaml, value)) + "]"
    text = f"{Decimal(str(value)):f}" if isinstance(value, float | Decimal) else str(value)
    if _BARE.fullmatch(text) and text != "null":
        return text
    if text.isprintable():
        return "'" + text.replace("'", "''") + "'"
    return '"' + "".join(c if c.isprintable() and c not in '"\\' else f"\\U{ord(c):08x}" for c in text) + '"'
