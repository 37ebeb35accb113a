"""The one way to write or change a contract's YAML. Its author's comments and layout stay as they are."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from ..errors import ContractError
from .base import name_key
from .loading import parse_contract, read_yaml
from .model import Contract
from .splicing import KeyPath, inline, spliced


@dataclass(frozen=True)
class Set:
    """Puts a value at a path, and makes the mappings that lead to it."""

    path: KeyPath
    value: Any
    comment: str = ""
    key: str | None = None  # a new name for the path's last key


@dataclass(frozen=True)
class Append:
    """Adds items to the list at a path, which may be a single value or not there yet."""

    path: KeyPath
    items: Sequence[Any]
    comment: str = ""


@dataclass(frozen=True)
class Remove:
    """Removes a key or a list's item, if it is there."""

    path: KeyPath


Change = Set | Append | Remove


def edited(contract: Contract, *changes: Change) -> Contract:
    """The contract with the changes made in turn. Only the result has to be valid."""
    return parse_contract(edited_text(contract.text, *changes), contract.folder)


def edited_text(text: str, *changes: Change) -> str:
    for change in changes:
        text = _changed(text, change)
    return text


def _changed(text: str, change: Change) -> str:
    meant = read_yaml(text) or {}
    path = _as_written(meant, change.path)
    try:
        if not _apply(meant, path, change):
            return text
        new = spliced(
            text,
            path,
            meant,
            appended=len(change.items) if isinstance(change, Append) else 0,
            renamed=change.key if isinstance(change, Set) else None,
            comment="" if isinstance(change, Remove) else change.comment,
        )
        if _filled(read_yaml(new)) == _filled(meant):
            return new
    except (ContractError, LookupError, TypeError):
        pass
    place = ".".join(str(step + 1) if isinstance(step, int) else step for step in path)
    raise ContractError(
        f"Cannot change {place} in the contract and nothing else: a YAML anchor may share it. Edit the contract itself."
    )


def _as_written(document: Any, path: KeyPath) -> KeyPath:
    """The path with its column spelt as the contract spells it."""
    if len(path) < 2 or path[0] != "columns":
        return path
    names = (name for name in document.get("columns") or {} if name_key(name) == name_key(str(path[1])))
    return ("columns", next(names, path[1]), *path[2:])


def _apply(document: Any, path: KeyPath, change: Change) -> bool:
    """Makes the change in plain values, and says whether there was one to make."""
    *route, last = path
    parent = document
    for step in route:
        if isinstance(parent, dict) and parent.get(step) is None:
            parent[step] = {}
        parent = parent[step]
    is_there = last in (parent if isinstance(parent, dict) else range(len(parent)))
    if isinstance(change, Remove):
        if is_there:
            del parent[last]
        return is_there
    if isinstance(change, Append):
        old = parent[last] if is_there and parent[last] is not None else []
        parent[last] = [*(old if isinstance(old, list) else [old]), *_as_read(list(change.items))]
        return bool(change.items)
    if change.key and is_there:
        del parent[last]
    parent[change.key or last] = _as_read(change.value)
    return True


def _as_read(value: Any) -> Any:
    return read_yaml(inline({"value": value}))["value"]


def _filled(value: Any) -> Any:
    """A key whose last entry was removed reads as blank, which means the same as empty."""
    if isinstance(value, dict):
        return {key: _filled(item) for key, item in value.items()} or None
    return ([_filled(item) for item in value] or None) if isinstance(value, list) else value
