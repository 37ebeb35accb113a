"""Suggestions to the text of a contract."""

from collections import defaultdict
from collections.abc import Sequence

from ..contract import ReadSettings
from ..contract.splicing import inline, remark
from ..formatting import counted
from .suggestion import Suggestion

_COMMENT_COLUMN = 32
_LONGEST_PLAIN_KEY = 1000  # YAML looks only so far for the colon after a key


def contract_text(dataset: str | None, suggestions: Sequence[Suggestion], read: ReadSettings | None = None) -> str:
    """A contract as YAML, with each rule's evidence beside it."""
    lines = ["# Suggested by Winnow from the data. Keep the rules that should always hold, and delete the rest."]
    if dataset:
        lines.append(f"dataset: {inline(dataset)}")
    if read and (settings := read.model_dump(exclude_defaults=True)):
        lines.append(f"read: {inline(settings)}")
    by_column: dict[str | None, dict[str, Suggestion]] = defaultdict(dict)
    for suggestion in suggestions:
        by_column[suggestion.column][suggestion.key] = suggestion
    lines += [_rule_line(suggestion, "") for suggestion in by_column.pop(None, {}).values()]
    if by_column:
        lines.append("columns:")
    for column, rules in by_column.items():
        name = inline(column)
        lines.append(f"  {name}:" if len(name) < _LONGEST_PLAIN_KEY else f"  ? {name}\n  :")
        lines += [_rule_line(suggestion, "    ") for suggestion in rules.values()]
    return "\n".join(lines) + "\n"


def _rule_line(suggestion: Suggestion, indent: str) -> str:
    rule = f"{indent}{inline(suggestion.key)}: {inline(suggestion.value)}"
    flags = f" Flags {counted(suggestion.would_flag, 'row')}." if suggestion.would_flag else ""
    comment = remark(suggestion.evidence + flags)
    return f"{rule:<{_COMMENT_COLUMN}}{comment}" if comment else rule
