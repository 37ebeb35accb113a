"""JSON records, flattened to a table of text."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from ..contract import ReadSettings, name_key
from ..engine.sql import Connection, fresh_name, ident, scalar
from ..errors import SourceError
from .columns import Trait
from .files import open_text, suffix_of
from .grid import load_rows
from .json_documents import Number, Pairs, Unreadable, as_json, json_records, too_deep
from .limits import MAX_CELL, MAX_NESTING, cell_too_long, check_width
from .source import ABSENT, MALFORMED, Source, numbered, unique_names

_OWN = 2  # a loaded row starts with the number of its set of keys, and its text if it is unreadable


class _Flattener:
    """Gives each dotted key a place in the row, in the order in which the keys appear."""

    def __init__(self, name: str, mark: str) -> None:
        self.name, self.mark = name, mark
        self.keys: list[str] = []
        self.layouts: dict[tuple[str, ...], tuple[int, list[int]]] = {}  # for each set of keys, its number and places
        self.unreadable = 0
        self.kinds: dict[str, set[type]] = defaultdict(set)  # of the values under each key
        self._places: dict[tuple[str, int], int] = {}

    def rows(self, records: Iterable[Pairs | Unreadable]) -> Iterator[list[str | None]]:
        for count, record in enumerate(records, 1):
            if isinstance(record, Unreadable):
                self.unreadable += 1
                yield [None, record]
                continue
            keys: list[str] = []
            values: list[str | None] = []
            self._flatten(record, "", keys, values, 1)
            if max(map(len, filter(None, values)), default=0) > MAX_CELL:
                raise cell_too_long(self.name, f"record {count:,}")
            number, places = self.layouts.get(tuple(keys)) or self._lay_out(tuple(keys))
            row: list[str | None] = [str(number), *[None] * (len(self.keys) + _OWN - 1)]
            for place, value in zip(places, values, strict=True):
                row[place + _OWN] = value
            yield row

    def traits(self, place: int) -> tuple[Trait, ...]:
        """A key whose values are of several types has each judged alone, as in a text file."""
        kinds = self._kinds_by_name[name_key(self.keys[place])]
        if kinds == {Number} and self.mark == ".":
            return ("number",)
        return ("text_or_time",) if kinds == {str} else ()

    @cached_property
    def _kinds_by_name(self) -> dict[str, set[type]]:
        found: dict[str, set[type]] = defaultdict(set)
        for key, kinds in self.kinds.items():
            found[name_key(key)] |= kinds
        return found

    def _flatten(self, pairs: Pairs, prefix: str, keys: list[str], values: list[Any], depth: int) -> None:
        if depth > MAX_NESTING:
            raise too_deep(self.name)
        for key, value in pairs:
            kind = type(value)
            if kind is tuple and value:
                self._flatten(value, f"{prefix}{key}.", keys, values, depth + 1)
                continue
            keys.append(prefix + key)
            if value is not None and value != "":
                self.kinds[keys[-1]].add(kind)
            if kind is Number:
                values.append(value if self.mark == "." else value.replace(".", self.mark))
            else:
                values.append(
                    value if kind is str else None if value in (None, ()) else as_json(value, self.name, depth)
                )

    def _lay_out(self, keys: tuple[str, ...]) -> tuple[int, list[int]]:
        places, seen = [], dict[str, int]()
        for key in keys:
            repeat = seen[name_key(key)] = seen.get(name_key(key), 0) + 1
            places.append(self._places.setdefault((name_key(key), repeat), len(self.keys)))
            if places[-1] == len(self.keys):
                self.keys.append(key.encode(errors="backslashreplace").decode())
        check_width(self.name, len(self.keys))
        return self.layouts.setdefault(keys, (len(self.layouts), places))


def read_json(con: Connection, path: Path, read: ReadSettings, expected: Sequence[str]) -> Source:
    flat, notes = _Flattener(path.name, read.decimal or "."), list[str]()
    try:
        with open_text(path, read.encoding) as file:
            records = json_records(file, path.name, suffix_of(path) in (".jsonl", ".ndjson"), expected, notes)
            table = load_rows(con, flat.rows(records), _OWN, keep_empty=True)
    except RecursionError:
        raise too_deep(path.name) from None
    if not flat.keys and (flat.unreadable or flat.layouts or not expected):
        raise SourceError(
            f"{path.name} is not a table: it has no JSON object with a key. Give one object for each row."
        )
    if not flat.keys:  # an empty array: no rows, and so no word on the columns
        view = numbered(con, table, [f"c0 AS {ident(name)}" for name in unique_names(expected)])
        return Source(path.name, view, dict.fromkeys(unique_names(expected), "VARCHAR"), tuple(notes))

    names, parents = unique_names(flat.keys), _empty_parents(con, table, flat.keys)
    kept = {place: name for place, name in enumerate(names) if place not in parents}
    extras = {MALFORMED: "c1"} if flat.unreadable else {}
    absent = {}
    for number, places in flat.layouts.values():
        present = set(places).union(*(parents[place] for place in places if place in parents))
        if lacking := [name for place, name in kept.items() if place not in present]:
            absent[number] = lacking
    if absent:
        table, extras[ABSENT] = _with_absent(con, table, absent), "absent"
    cells = {name: f"c{place + _OWN}" for place, name in kept.items()} | extras
    view = numbered(con, table, [f"{cell} AS {ident(name)}" for name, cell in cells.items()])
    columns, traits = (
        dict.fromkeys(kept.values(), "VARCHAR"),
        {name: flat.traits(place) for place, name in kept.items()},
    )
    return Source(path.name, view, columns, tuple(notes), extras=tuple(extras), traits=traits)


def _empty_parents(con: Connection, table: str, keys: list[str]) -> dict[int, set[int]]:
    """Keys that are null in some rows and an object in all the others, each with the places of that object's keys."""
    places = {key: place for place, key in enumerate(keys)}
    children: dict[int, set[int]] = {}
    for place, key in enumerate(keys):
        for parent in (key[:end] for end, sign in enumerate(key) if sign == "." and key[:end] in places):
            children.setdefault(places[parent], set()).add(place)
    return {
        one: under
        for one, under in children.items()
        if not scalar(con, f"SELECT count(nullif(c{one + _OWN}, '')) FROM {table}")
    }


def _with_absent(con: Connection, table: str, absent: dict[int, list[str]]) -> str:
    lists = load_rows(con, ([str(number), as_json(names, "")] for number, names in absent.items()), 2)
    joined = fresh_name("grid")
    con.execute(
        f"CREATE TEMP TABLE {joined} AS SELECT rows.*, lists.c1::JSON::VARCHAR[] AS absent "
        f"FROM {table} rows LEFT JOIN {lists} lists USING (c0) ORDER BY rows.rowid; "
        f"DROP TABLE {table}; DROP TABLE {lists}"
    )
    return joined
