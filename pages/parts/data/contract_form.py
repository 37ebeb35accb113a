"""A contract's settings and its columns' rules as a form. Each field is named by its path in the contract."""

import json
from collections.abc import Mapping
from typing import Any, get_args

from core import WinnowError
from core.contract import name_key
from core.contract.columns import ColumnRole, ColumnType
from core.contract.editing import Remove, Set, edited_text
from core.contract.loading import read_yaml

from ..fields import Typed, select_box, text_box, tick_box
from ..markup import Html, table, tag
from ..wording import spoken
from .rules import as_list, as_typed

_HOLD = {
    "": "Broken rules, and likely errors",
    "all": "Every finding",
    "written": "Broken rules only",
    "none": "Nothing: only watch",
}
_LOAD = {
    "": "Not stated",
    "append": "Adds new rows",
    "snapshot": "Is the whole table",
    "upsert": "Updates rows by their key",
}
_TICKS = {"required": "Always filled", "unique": "Never repeats", "sensitive": "Sensitive"}
_TEXTS = {"min": "At least", "max": "At most", "allowed": "One of", "pattern": "Pattern"}
_LISTS = ("owner", "key", "allowed")


def contract_form(text: str, measured: Mapping[str, Mapping[str, Any]]) -> Html:
    """`measured` is the latest profile's columns. The text need not be valid yet."""
    stated = _mapping(read_yaml(text))
    columns = {name: _mapping(rules) for name, rules in _mapping(stated.get("columns")).items()}
    spelling = {name_key(name): name for name in (*measured, *columns)}
    learned = {name_key(name): column for name, column in measured.items()}
    lines = [_column_line(name, columns.get(name, {}), learned.get(key, {})) for key, name in spelling.items()]
    header = ["Column", "Role", "Type", *_TICKS.values(), *_TEXTS.values(), "Other rules"]
    return tag("div.stack", _settings(stated), tag("div.short", table(header, lines)))


def changed_text(text: str, saved: str, typed: Typed) -> str:
    """With the fields' values. An empty one removes its rule."""
    for name, entered in typed.items():
        path = tuple(json.loads(name))
        value = entered if isinstance(entered, bool) else as_list(entered) if path[-1] in _LISTS else entered.strip()
        text = edited_text(text, Set(path, value) if value else Remove(path))
        if path[0] == "columns" and not _rules(text).get(path[1]) and path[1] not in _rules(saved):
            text = edited_text(text, Remove(path[:2]))  # merely naming a column requires it to be there
    return text


def _rules(text: str) -> dict[str, Any]:
    return _mapping(_mapping(read_yaml(text)).get("columns"))


def _mapping(part: Any) -> dict[str, Any]:
    if not isinstance(part, dict | None):
        raise WinnowError("The contract has a list or a single value where names with settings belong.")
    return part or {}


def _settings(stated: Mapping[str, Any]) -> Html:
    def chosen(key: str, label: str, options: Mapping[str, str]) -> Html:
        value = "" if stated.get(key) == "sure" else as_typed(stated.get(key))
        return tag("label", tag("span.small", label), select_box(json.dumps([key]), label, options, value))

    def written(key: str, label: str, hint: str) -> Html:
        return tag(
            "label", tag("span.small", label), text_box(json.dumps([key]), label, as_typed(stated.get(key)), hint)
        )

    return tag(
        "div.settings",
        chosen("hold", "Hold rows for", _HOLD),
        chosen("load", "Each batch", _LOAD),
        written("key", "Key", "Columns, with commas"),
        written("expect_every", "A batch is due every", "Learned, or 1d, 6h…"),
        written("owner", "Owners", "Email addresses"),
    )


def _column_line(name: str, rules: Mapping[str, Any], learned: Mapping[str, Any]) -> list[object]:
    def field(key: str, label: str) -> tuple[str, str]:
        return json.dumps(["columns", name, key]), f"{name}: {label.lower()}"

    def chosen(key: str, values: tuple[str, ...], guess: str | None) -> Html:
        options = {"": f"{spoken(guess)} (learned)" if guess else "Learned"} | {one: spoken(one) for one in values}
        return select_box(*field(key, key), options, as_typed(rules.get(key)))

    ticked = {key for key in _TICKS if str(rules.get(key)).lower() in ("true", "yes", "on", "1")}
    others = [spoken(key).lower() for key in rules if key not in ("role", "type", "why", *_TICKS, *_TEXTS)]
    return [
        tag("td.tight", tag("strong", name)),
        chosen("role", get_args(ColumnRole), None if "role" in rules else learned.get("role")),
        chosen("type", get_args(ColumnType), None if "type" in rules else learned.get("kind")),
        *(tick_box(*field(key, label), key in ticked) for key, label in _TICKS.items()),
        *(text_box(*field(key, label), as_typed(rules.get(key)), style=f".{key}") for key, label in _TEXTS.items()),
        tag("td.muted.small", ", ".join(others)),
    ]
