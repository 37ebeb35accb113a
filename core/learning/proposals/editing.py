"""Small changes to a contract's YAML that leave its author's comments and layout as they are."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import yaml

from ...contract import Contract, parse_contract
from ...contract.loading import read_yaml
from ...errors import ContractError

Path = tuple[str | int, ...]  # keys, and positions in lists


@dataclass(frozen=True)
class Change:
    """Removes what is at `path`, unless it has a `value` to put there or `added` items for the list there."""

    path: Path
    value: str | None = None
    key: str | None = None  # a new name for the key that gets the value
    added: Sequence[str] = ()


def changed(contract: Contract, change: Change) -> Contract | None:
    """None unless the new text means the old one with just this change: an anchor can tie one rule to another."""
    try:
        edited = parse_contract(_edited(contract.text, change), contract.folder)
        meant = Contract.model_validate(_applied(read_yaml(contract.text), change))
    except (ContractError, LookupError, ValueError):
        return None
    return edited if edited.model_dump() == meant.model_dump() else None


def _applied(plain: Any, change: Change) -> Any:
    *route, last = change.path
    parent = plain
    for step in route:
        parent = parent[step]
    if change.added:
        parent[last] = [*([parent[last]] if isinstance(parent[last], str) else parent[last]), *change.added]
    elif change.value is None:
        del parent[last]
    else:
        parent.pop(last, None)
        parent[change.key or last] = change.value
    return plain


def _edited(text: str, change: Change) -> str:
    *route, last = change.path
    parent: Any = yaml.compose(text, Loader=yaml.BaseLoader)
    for step in route:
        parent = _entries(parent)[step][1]
    entries = _entries(parent)
    if change.value is not None and last not in entries:
        return _with_key(text, parent, f"{last}: {_spelled(change.value)}")
    first, node = entries[last]
    if change.added:
        return _with_items(text, node, [_spelled(item) for item in change.added])
    if change.value is None:
        return _without(text, parent, first.start_mark.index, _end(text, node))
    text = _spliced(text, node.start_mark.index, _end(text, node), _spelled(change.value))
    return _spliced(text, first.start_mark.index, first.end_mark.index, change.key) if change.key else text


def _entries(node: yaml.Node) -> dict[str | int, tuple[yaml.Node, yaml.Node]]:
    """Each entry's first node, and its value."""
    if isinstance(node, yaml.MappingNode):
        return {key.value: (key, value) for key, value in node.value}
    return {position: (item, item) for position, item in enumerate(node.value)}


def _is_block(node: yaml.Node) -> bool:
    return isinstance(node, yaml.CollectionNode) and not node.flow_style


def _end(text: str, node: yaml.Node) -> int:
    """A block's own end mark lies beyond the comments that follow it."""
    while _is_block(node):
        node = list(_entries(node).values())[-1][1]
    return len(text[: node.end_mark.index].rstrip())


def _with_items(text: str, node: yaml.Node, items: list[str]) -> str:
    if isinstance(node, yaml.ScalarNode):
        start, end = node.start_mark.index, node.end_mark.index
        return _spliced(text, start, end, f"[{', '.join([_spelled(node.value), *items])}]")
    last = node.value[-1]
    if not _is_block(node):
        return _spliced(text, last.end_mark.index, last.end_mark.index, "".join(f", {item}" for item in items))
    dash = text[_line_start(text, last.start_mark.index) : last.start_mark.index]
    return _with_lines(text, _end(text, last), [dash + item for item in items])


def _with_key(text: str, mapping: yaml.Node, entry: str) -> str:
    key, value = mapping.value[-1]
    end = _end(text, value)
    if _is_block(mapping):
        return _with_lines(text, end, [" " * key.start_mark.column + entry])
    return _spliced(text, end, end, f", {entry}")


def _with_lines(text: str, after: int, lines: list[str]) -> str:
    end, newline = after + _length(r"[^\r\n]*", text[after:]), "\r\n" if "\r\n" in text else "\n"
    return _spliced(text, end, end, "".join(newline + line for line in lines))


def _without(text: str, parent: yaml.Node, start: int, end: int) -> str:
    if _is_block(parent):
        return _spliced(text, _line_start(text, start), end + _length(r".*\n?", text[end:]), "")
    if comma := _length(r"\s*,[ \t]*", text[end:]):
        return _spliced(text, start, end + comma, "")
    return re.sub(r",[ \t]*\Z", "", text[:start]) + text[end:]


def _line_start(text: str, position: int) -> int:
    return text.rfind("\n", 0, position) + 1


def _length(pattern: str, text: str) -> int:
    return found.end() if (found := re.match(pattern, text)) else 0


def _spliced(text: str, start: int, end: int, new: str) -> str:
    return text[:start] + new + text[end:]


def _spelled(value: str) -> str:
    """In quotes, unless it can only be read as itself."""
    if re.fullmatch(r"-?\w[\w.+/-]*( [\w.+/-]+)*", value) and value != "null":
        return value
    return json.dumps(value, ensure_ascii=not value.isprintable())
