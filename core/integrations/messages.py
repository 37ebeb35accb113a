"""Kafka's messages as the rows of a batch."""

import json
import re
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from ..contract import ReadSettings, name_key
from ..engine.sql import ROW, Connection, fresh_name, ident, literals
from ..sources import ABSENT, MALFORMED, Source, open_source
from ..sources.grid import load_rows
from ..sources.json_documents import Number, as_json
from ..sources.limits import MAX_CELL, MAX_COLUMNS, MAX_NESTING
from ..sources.source import numbered

FEW_RECORDS = 100  # fewer than these may all lack a field by chance, which is then no change of schema
_REGISTRY_PREFIX = 5  # bytes: a zero, and the schema's id


@dataclass
class Pending:
    """Messages that are read and not stored yet. `key` is the contract's, if it is an upsert."""

    key: Sequence[str]
    is_text: dict[str, bool]  # for each column of the key, whether records put it in quotes
    keys_agree: bool = True  # a message's key has always been its record's
    lines: list[str] = field(default_factory=list)
    tombstones: list[int] = field(default_factory=list)
    records: int = 0
    passed_over: int = 0  # tombstones that delete nothing
    size: int = 0
    started: float = 0

    def add(self, message: Any) -> None:
        if message.value() is None:
            if not (named := self.keys_agree and self._key_of(message)):
                self.passed_over += 1
                return
            line = as_json(tuple(named.items()), "")
            self.tombstones.append(len(self.lines) + 1)
        elif found := _record(message.value()):
            line, record = found
            self.records += 1
            self._learn_key(message, record)
        else:
            content = json.dumps(message.value().decode(errors="backslashreplace"))
            line = f"partition {message.partition()}, offset {message.offset()}: {content[: MAX_CELL // 2]}"
        self.started = self.started or time.monotonic()
        self.size += len(line)
        self.lines.append(line)

    @property
    def readable(self) -> int:
        return self.records + len(self.tombstones)

    def source(self, con: Connection, path: Path, read: ReadSettings, usual: Sequence[str]) -> Source:
        """`usual` are the columns that the dataset has or must have."""
        if not self.readable:
            names = list(usual) or ["value"]
            table = load_rows(con, ([line] for line in self.lines), 1, keep_empty=True)
            view = numbered(con, table, [*(f"NULL::VARCHAR AS {ident(name)}" for name in names), f"c0 AS {MALFORMED}"])
            return Source(path.name, view, dict.fromkeys(names, "VARCHAR"), extras=(MALFORMED,))
        path.write_text("\n".join(self.lines) + "\n", encoding="utf-8")
        source = open_source(con, path, read, usual)
        present = {name_key(name) for name in source.columns}
        lacking = [name for name in usual if name_key(name) not in present]
        return _with_absent(con, source, lacking) if lacking and 0 < self.records < FEW_RECORDS else source

    def _learn_key(self, message: Any, record: Mapping[str, Any]) -> None:
        """A topic may be keyed by something else, and its tombstones must then delete no row."""
        if not self.key:
            return
        own = {name: value for name in self.key if isinstance(value := _field(record, name), str)}
        self.is_text |= {name: not isinstance(value, Number) for name, value in own.items()}
        if len(own) == len(self.key) and (named := self._key_of(message)) and named != own:
            self.keys_agree = False

    def _key_of(self, message: Any) -> dict[str, str] | None:
        """A message's key is an object with the key's fields or, for a key of one column, its value alone."""
        if not self.key or not message.key():
            return None
        given = _key_value(message.key())
        if isinstance(given, dict):
            given = given["payload"] if given.keys() == {"schema", "payload"} else given  # as Kafka Connect wraps it
        values = [_field(given, name) for name in self.key] if isinstance(given, dict) else [given]
        if len(values) != len(self.key) or not all(isinstance(value, str) for value in values):
            return None
        return {name: self._spelt(name, value) for name, value in zip(self.key, values, strict=True)}

    def _spelt(self, name: str, value: str) -> str:
        is_number = re.fullmatch(r"-?(0|[1-9]\d*)(\.\d+)?", value) and not self.is_text.get(name)
        return Number(value) if is_number else str(value)


def _parsed(text: str) -> Any:
    return json.loads(text, parse_int=Number, parse_float=Number)


def _unprefixed(value: bytes) -> str:
    return (value[_REGISTRY_PREFIX:] if value[:1] == b"\0" else value).decode("utf-8-sig").strip()


def _key_value(key: bytes) -> Any:
    with suppress(ValueError, RecursionError):
        if (text := _unprefixed(key)).startswith(("{", '"')):
            return _parsed(text)
    return _plain(key)


def _plain(key: bytes) -> str | None:
    text = key.decode(errors="surrogateescape")
    if text.isprintable():
        return text
    if len(key) in (4, 8):  # as Java writes an integer
        return str(int.from_bytes(key, "big", signed=True))
    return _plain(key[_REGISTRY_PREFIX:]) if key[0] == 0 and key[_REGISTRY_PREFIX:] else None


def _field(record: Mapping[str, Any], name: str) -> Any:
    if name in record:
        return record[name]
    return next((value for key, value in record.items() if name_key(key) == name_key(name)), None)


def _record(value: bytes) -> tuple[str, dict[str, Any]] | None:
    """A message as one line of JSON, with its numbers as they are written, and parsed. None if it cannot be a row."""
    try:
        text = _unprefixed(value)
        record = _parsed(text)
        fits = isinstance(record, dict) and record and len(text) <= MAX_CELL and _width(record, 1) <= MAX_COLUMNS
    except (ValueError, RecursionError):
        return None
    return (text.replace("\r", " ").replace("\n", " "), record) if fits else None


def _width(value: Any, depth: int) -> int:
    """The columns that a value makes. One message past the reader's limits must not stop the stream for good."""
    if not isinstance(value, dict | list):
        return 1
    if depth >= MAX_NESTING:
        raise RecursionError
    widths = [_width(one, depth + 1) for one in (value.values() if isinstance(value, dict) else value)]
    return max(1, sum(widths)) if isinstance(value, dict) else 1


def _with_absent(con: Connection, source: Source, lacking: Sequence[str]) -> Source:
    """With these columns too, as fields that every record lacks."""
    view, listed = fresh_name("source"), f"[{literals(lacking)}]"
    cells = [ROW, *map(ident, source.columns), *(f"NULL::VARCHAR AS {ident(name)}" for name in lacking)]
    extras = {name: name for name in source.extras}
    extras[ABSENT] = f"list_concat({ABSENT}, {listed})" if ABSENT in extras else listed
    if MALFORMED in extras:
        extras[ABSENT] = f"if({MALFORMED} IS NULL, {extras[ABSENT]}, NULL)"
    cells += [f"{cell} AS {name}" for name, cell in extras.items()]
    con.execute(f"CREATE TEMP VIEW {view} AS SELECT {', '.join(cells)} FROM {source.relation}")
    return replace(
        source, relation=view, columns=source.columns | dict.fromkeys(lacking, "VARCHAR"), extras=tuple(extras)
    )
