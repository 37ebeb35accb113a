"""What the other tools' files give: documents, arguments and values."""

import json
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from typing import Any

from ...contract.loading import read_yaml
from ...engine.sql import ident
from ...errors import ContractError

Given = Mapping[str, Any]


class NoEquivalentError(Exception):
    """Says why a rule cannot be carried over."""


class Number(str):
    """A number in JSON, as it was written."""


class Expression(str):
    """SQL that stands where a column's name could."""


class Arguments(Given):
    """A rule's arguments. One that no translator has read may change its meaning, so the rule is then left out."""

    def __init__(self, given: Given, harmless: Collection[str], defaults: Given | None = None) -> None:
        self._given = {key: value for key, value in given.items() if value not in (None, "", [])}
        self._all, self._read = {**(defaults or {}), **self._given}, set(harmless)

    def __getitem__(self, key: str) -> Any:
        self._read.add(key)
        return self._all[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self._all)

    def __len__(self) -> int:
        return len(self._all)

    def ensure_all_read(self) -> None:
        if unread := [key for key in self._given if key not in self._read]:
            raise NoEquivalentError(f"Winnow has nothing like its {unread[0]}")


def read_document(path: Path) -> Any:
    try:
        text = path.read_text(encoding="utf-8-sig")
    except (OSError, UnicodeDecodeError) as error:
        cause = error.strerror if isinstance(error, OSError) else "it is not UTF-8 text"
        raise ContractError(f"Cannot read {path}: {cause}. Check that it is the right file.") from None
    try:
        return json.loads(text, parse_int=Number, parse_float=Number)
    except (ValueError, RecursionError):
        return read_yaml(text, str(path))


def is_true(value: Any) -> bool:
    return str(value).lower() in ("true", "yes", "on")


def sql_of(column: str) -> str:
    return f"({column})" if isinstance(column, Expression) else ident(column)
