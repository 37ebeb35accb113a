"""Finding the records in JSON text, with every number as it is written."""

import json
import re
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any, TextIO

from ..contract import name_key
from ..errors import SourceError
from ..formatting import listed
from .files import empty, lines_of
from .limits import MAX_DOCUMENT, MAX_LINE, MAX_NESTING


class Number(str):
    __slots__ = ()


class Unreadable(str):
    """A line or an item that is no JSON object."""

    __slots__ = ()


# An object is a tuple of its pairs, so that a repeated key loses nothing.
Pairs = tuple[tuple[str, Any], ...]
_DECODER = json.JSONDecoder(
    parse_float=Number,
    parse_int=Number,
    parse_constant=lambda word: None if word == "NaN" else Number(word),
    object_pairs_hook=tuple,
    strict=False,
)
_SPACE = re.compile(r"\s*")


def too_deep(name: str) -> SourceError:
    return SourceError(f"{name} nests values past the limit of {MAX_NESTING} levels. Flatten it first.")


def as_json(value: Any, name: str, depth: int = 0) -> str:
    if depth > MAX_NESTING:
        raise too_deep(name)
    if isinstance(value, tuple):
        return "{" + ",".join(f"{as_json(key, name)}:{as_json(one, name, depth + 1)}" for key, one in value) + "}"
    if isinstance(value, list):
        return "[" + ",".join(as_json(one, name, depth + 1) for one in value) + "]"
    return value if isinstance(value, Number) else json.dumps(value, ensure_ascii=False)


def json_records(
    file: TextIO, name: str, by_line: bool, expected: Sequence[str], notes: list[str]
) -> Iterator[Pairs | Unreadable]:
    """`by_line` is what the file's name promises; its content decides."""
    first = next(filter(str.strip, iter(lambda: file.readline(MAX_LINE), "")), None)
    if first is None:
        raise empty(name)
    is_record = first.lstrip().startswith("{") and first.rstrip().endswith("}")
    second = next(filter(str.strip, lines_of(file, name)), "") if is_record else ""
    opens_document = first.strip() == "{" or first.lstrip().startswith("[")
    if (by_line and not opens_document) or (second and isinstance(_line(first), tuple)):
        return map(_line, filter(str.strip, chain([first, second], lines_of(file, name))))
    file.seek(0)
    text = file.read(MAX_DOCUMENT + 1)
    if len(text) > MAX_DOCUMENT:
        raise SourceError(f"{name} is one JSON document of over {MAX_DOCUMENT // 10**6} MB. Save it as JSON Lines.")
    values = _documents(text, name)
    items = _table(values[0], name, expected, notes) if len(values) == 1 else _with_header(values)
    return (item if isinstance(item, tuple) else Unreadable(as_json(item, name)) for item in items)


def _line(line: str) -> Pairs | Unreadable:
    try:
        value = _DECODER.decode(line.lstrip("\ufeff"))
    except ValueError:
        value = None
    return value if isinstance(value, tuple) else Unreadable(line.rstrip("\r\n"))


def _documents(text: str, name: str) -> list[Any]:
    values, place = [], 0
    while (gap := _SPACE.match(text, place)) and gap.end() < len(text):
        try:
            value, place = _DECODER.raw_decode(text, gap.end())
        except json.JSONDecodeError as error:
            raise SourceError(
                f"{name} is not valid JSON: {error.msg.lower().removesuffix(' at')} at line {error.lineno:,}, "
                f"column {error.colno:,}. Correct it there, or fetch it again if it was cut short."
            ) from None
        values.append(value)
    return values


def _with_header(items: list[Any]) -> list[Any]:
    """Arrays under an array of names are rows too."""
    if not items or not isinstance(items[0], list) or any(type(cell) is not str for cell in items[0]):
        return items
    names = items[0]
    return [
        tuple(zip(names, row, strict=True)) if isinstance(row, list) and len(row) == len(names) else row
        for row in items[1:]
    ]


def _table(document: Any, name: str, expected: Sequence[str], notes: list[str]) -> list[Any]:
    if not isinstance(document, tuple):
        return _with_header(document) if isinstance(document, list) else [document]
    members = dict(document)
    if isinstance(members.get("columns"), list) and isinstance(members.get("data"), list):
        return _with_header([members["columns"], *members["data"]])
    if (rows := _from_columns(members)) is not None:
        return rows
    wanted = {name_key(column).split(".")[0] for column in expected}

    def known(record: Pairs) -> int:
        return len(wanted & {name_key(key) for key, _ in record})

    arrays = dict(_arrays(document, ""))
    ranks = {key: (known(items[0]) if items else 0, bool(items)) for key, items in arrays.items()}
    best = [key for key, rank in ranks.items() if rank == max(ranks.values())]
    if not best or known(document) > ranks[best[0]][0]:
        return _from_keyed(document) or [document]
    if len(best) > 1 and arrays[best[0]]:
        raise SourceError(f"{name} has records under {listed(best)}. List the wanted ones' columns in the contract.")
    notes.append(f"Read the records under {best[0]}.")
    return arrays[best[0]]


def _arrays(document: Pairs, prefix: str) -> Iterator[tuple[str, list[Any]]]:
    for key, value in document:
        if isinstance(value, list) and (not value or isinstance(value[0], tuple)):
            yield prefix + key, value
        elif isinstance(value, tuple) and prefix.count(".") < 3:
            yield from _arrays(value, f"{prefix}{key}.")


def _from_columns(members: dict[str, Any]) -> list[Pairs] | None:
    """`{"a": [1, 2]}` and `{"a": {"0": 1, "1": 2}}`, as pandas writes them."""
    columns = []
    for value in members.values():
        if isinstance(value, tuple) and value and all(key.isdigit() for key, _ in value):
            columns.append(dict(value))
        elif isinstance(value, list) and value and not isinstance(value[0], tuple):
            columns.append(dict(enumerate(value)))
    if not columns or len(columns) < len(members) or any(one.keys() != columns[0].keys() for one in columns):
        return None
    return [tuple(zip(members, (one[row] for one in columns), strict=True)) for row in columns[0]]


def _from_keyed(document: Pairs) -> list[Pairs]:
    """`{"A1": {...}, "A2": {...}}`: a record for each key."""
    if len(document) < 2 or not all(isinstance(value, tuple) for _, value in document):
        return []
    shared = set.intersection(*({key for key, _ in value} for _, value in document))
    return [(("key", key), *value) for key, value in document] if shared else []
