"""Raw rows as rules see them: each cell typed and as text, with any accepted fixes in place."""

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace

from ..contract import name_key
from ..engine.execution import collect, materialize, worth_loading
from ..engine.sql import BATCH, RESERVED_PREFIX, ROW, Connection, fresh_name, ident, literal, without_optimizer
from ..sources import MALFORMED, SET_ASIDE, Column, exact_sql, off_format_sql, plain_sql, text_sql, typed_sql
from ..sources.cells import CELL, has_format
from ..sources.sqltypes import digits_of

SCREEN = f"{RESERVED_PREFIX}screen"
TOMBSTONE = "It says that its key was deleted at the source"  # in SET_ASIDE. Stored in bronze, so never reword it


def _beside(column: Column, aspect: str) -> str:
    return ident(f"{RESERVED_PREFIX}{aspect}_{column.name}")


def value_of(column: Column) -> str:
    return ident(column.name)


def text_of(column: Column) -> str:
    return _beside(column, "text")


def raw_of(column: Column) -> str:
    return _beside(column, "raw")


def raw_text_of(column: Column) -> str:
    """The text of a cell that has no fix. Unlike `text_of`, it is worked out only for the rows that get this far."""
    return text_sql(replace(column, source=f"{RESERVED_PREFIX}raw_{column.name}"))


def is_plain_text(column: Column) -> bool:
    """Its raw cell is its value, but for surrounding spaces and Unicode composition."""
    return column.kind == "text" and column.source_type == "VARCHAR" and not column.convention.get("missing")


def is_parsed(column: Column) -> bool:
    return column.source_type == "VARCHAR" and column.kind != "text"


def off_format(column: Column) -> str:
    """True where a cell departs from the format that the contract states."""
    return _beside(column, "off") if has_format(column) else "false"


def unreadable(column: Column) -> str:
    """True where a cell has a value that the column's type cannot hold."""
    if column.kind == "text":
        return "false"
    return f"({text_of(column)} IS NOT NULL AND {value_of(column)} IS NULL)"


def without_trailing_zeros(number_text: str) -> str:
    return rf"regexp_replace({number_text}, '\.0*$|(\.\d*[1-9])0+$', '\1')"


def decimal_text(value: str, sql_type: str) -> str:
    """DuckDB leaves out the zero of 0.5 when the type has no room for a whole part."""
    digits = digits_of(sql_type)
    return rf"regexp_replace({value}::VARCHAR, '^(-?)\.', '\10.')" if digits and not digits[0] else f"{value}::VARCHAR"


def key_of(column: Column) -> str:
    """A value as text that is the same whatever type its batch gave it: 7, 7.0 and 7.00 are one key."""
    value = value_of(column)
    if column.kind == "text":
        return text_of(column)
    if column.kind in ("decimal", "float"):
        return without_trailing_zeros(decimal_text(value, column.sql_type))
    if column.kind == "timestamp":
        return _time_key(value, column.sql_type)
    return f"{value}::VARCHAR"


def _time_key(value: str, sql_type: str) -> str:
    """The wall clock, with midnight written as its date. A mark tells apart the hour that comes twice in autumn."""
    clock = f"{value}::{'TIMESTAMP_NS' if sql_type.endswith('_NS') else 'TIMESTAMP'}"
    mark = f" || if({clock}::{sql_type} = {value}, '', '*')" if "TZ" in sql_type else ""
    return f"(regexp_replace({clock}::VARCHAR, ' 00:00:00$', ''){mark})"


def joined(texts: Sequence[str]) -> str:
    """Several texts as one, in which missing equals missing and no two different lists collide."""
    return "concat(" + ", ".join(f"coalesce(strlen({text}) || ':' || {text}, '-')" for text in texts) + ")"


def row_digest(cells: Mapping[str, str]) -> str:
    """A number that two rows share only when their cells are equal. `cells` has each column's text, by its name.

    The order of the columns does not count, and a missing cell counts as no cell.
    """
    named = sorted((name_key(name), text) for name, text in cells.items())
    pairs = (f"{literal(f'{len(name)}:{name}')} || strlen({text}) || ':' || {text}" for name, text in named)
    return f"md5_number(concat('', {', '.join(pairs)}))"


def typed_digest(columns: Sequence[Column]) -> str:
    """The digest of a row of `Rows`, by its values."""
    return row_digest({column.name: f"coalesce({key_of(column)}, {text_of(column)})" for column in columns})


def raw_digest(types: Mapping[str, str], extras: Sequence[str] = ()) -> str:
    """The digest of a raw row, by the text of its cells. `types` has each raw column's DuckDB type."""

    def text(name: str) -> str:
        trimmed = f"nullif(trim({ident(name)}::VARCHAR), '')"
        if types[name].startswith(("DOUBLE", "FLOAT", "DECIMAL")):
            return f"nullif({without_trailing_zeros(trimmed)}, 'nan')"
        return trimmed

    return row_digest({name: text(name) for name in types} | ({MALFORMED: MALFORMED} if MALFORMED in extras else {}))


def data_rows(raw: str, extras: Sequence[str], tombstones: bool = False) -> str:
    """Raw rows without those that are set aside, which no check sees."""
    if SET_ASIDE not in extras:
        return raw
    also = f" OR {SET_ASIDE} = {literal(TOMBSTONE)}" if tombstones else ""
    return f"(FROM {raw} WHERE {SET_ASIDE} IS NULL{also})"


@dataclass(frozen=True)
class Rows:
    """A view with BATCH, ROW, the source's extras, and for each column the aspects named above."""

    con: Connection
    relation: str
    columns: tuple[Column, ...]
    extras: tuple[str, ...] = ()
    unread: bool = False  # a view straight on the raw cells, which it has too: each query casts them anew
    size: int = 0  # how many rows there are, where that is known

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    def named(self, names: Sequence[str]) -> tuple[Column, ...]:
        """The columns of these names, or none at all if one is not there."""
        by_key = {name_key(column.name): column for column in self.columns}
        found = tuple(by_key[key] for key in map(name_key, names) if key in by_key)
        return found if len(found) == len(names) else ()

    @property
    def well_formed(self) -> str:
        """The relation without its malformed rows, on which no other rule runs."""
        if MALFORMED not in self.extras:
            return self.relation
        return f"(FROM {self.relation} WHERE {MALFORMED} IS NULL)"

    def loaded(self) -> "Rows":
        """As a table here. For a few rows, planning the casts again for each query costs more than running them."""
        unneeded = ", ".join(map(raw_of, self.columns if self.unread else ()))
        query = f"SELECT *{f' EXCLUDE ({unneeded})' if unneeded else ''} FROM {self.relation}"
        return replace(self, relation=materialize(self.con, f"FROM {collect(self.con, query)}"), unread=False)

    def screened(self, screens: Sequence[tuple[str, Collection[Column]]]) -> "Rows":
        """The rows that meet each cheap condition, with just its columns and its number in SCREEN."""
        table, columns = fresh_name("suspects"), {one.name: one for _, some in screens for one in some}.values()
        selects = []
        for number, (suspect, some) in enumerate(screens):
            cells = [BATCH, ROW, *self.extras, *(f"{raw_of(one)} AS {ident(one.source)}" for one in some)]
            selects.append(f"SELECT {', '.join(cells)}, {number} AS {SCREEN} FROM {self.relation} WHERE {suspect}")
        # Pushed down, a condition runs once for each value of a Parquet dictionary. But it would parse a text once
        # for each rule that names it.
        with without_optimizer(self.con, "filter_pushdown" if any(map(is_parsed, columns)) else ""):
            self.con.execute(f"""SET preserve_insertion_order = false;
                CREATE TEMP TABLE {table} AS {" UNION ALL BY NAME ".join(selects)}; RESET preserve_insertion_order""")
        return read_rows(self.con, table, list(columns), (*self.extras, SCREEN))

    def without(self, listed: str) -> "Rows":
        """`listed` is a relation with BATCH and ROW."""
        return replace(self, relation=f"(FROM {self.relation} ANTI JOIN {listed} USING ({BATCH}, {ROW}))")


def read_rows(
    con: Connection,
    raw: str,
    columns: Sequence[Column],
    extras: Sequence[str] = (),
    edits: str = "",
    edited: Collection[str] = (),
    size: int = 0,
    tombstones: bool = False,
    exact: bool = False,
    together: bool = False,
) -> Rows:
    """`raw` has BATCH, ROW and the source's columns. `edits` has BATCH, ROW, name and value, for the `edited` names.

    With `exact`, a typed source's strings keep their surrounding spaces, as gold has them. `together` is quicker
    where the rows are few and every column is going to be read, once.
    """
    readers = (exact_sql if exact else typed_sql, text_sql, off_format_sql)
    raw, cells, joins = data_rows(raw, extras, tombstones), [BATCH, ROW, *extras], []
    raw, read = _read_together(raw, columns, readers) if together else (raw, {})
    unread = not (edited or together)
    for column in columns:
        aspects = read.get(column.source) or [reader(column) for reader in readers]
        if column.name in edited:
            new, changed = _beside(column, "new"), _beside(column, "changed")
            joins.append(
                f"LEFT JOIN (SELECT {BATCH}, {ROW}, value AS {new}, true AS {changed} FROM {edits} "
                f"WHERE name = {literal(column.name)}) USING ({BATCH}, {ROW})"
            )
            fixed = (plain_sql(column.kind, column.sql_type, new), new, "false")
            aspects = [
                f"CASE WHEN {changed} THEN {one} ELSE {was} END" for was, one in zip(aspects, fixed, strict=True)
            ]
        value, text, off = aspects
        cells += [f"{value} AS {value_of(column)}", f"{text} AS {text_of(column)}"]
        cells += [f"{off} AS {off_format(column)}"] * has_format(column)
        cells += [f"{ident(column.source)} AS {raw_of(column)}"] * unread
    relation = f"(SELECT {', '.join(cells)} FROM {raw} {' '.join(joins)})"
    if not together:  # those are read just once, and making a view plans its query one more time
        con.execute(f"CREATE TEMP VIEW {(view := fresh_name('rows'))} AS FROM {relation}")
        relation = view
    return Rows(con, relation, tuple(columns), tuple(extras), unread=unread, size=size)


def _read_together(
    raw: str, columns: Sequence[Column], readers: Sequence[Callable[[Column], str]]
) -> tuple[str, dict[str, list[str]]]:
    """Planning a cast costs more than running it on a few rows, so columns that read alike share one, over a list.

    Returns the raw rows with those lists, and each reader's SQL for the columns that share.
    """
    alike: dict[str, list[Column]] = defaultdict(list)
    for column in (one for one in columns if one.source_type == "VARCHAR"):
        alike[repr(replace(column, name="", source=""))].append(column)
    lists: list[str] = []
    read: dict[str, list[str]] = defaultdict(list)
    for group in (one for one in alike.values() if len(one) > 1):
        cells = [ident(one.source) for one in group]
        done = {"false": ["false"] * len(group), ident(CELL): cells}
        for body in (reader(replace(group[0], source=CELL)) for reader in readers):
            if body not in done:
                name = f"{CELL}s_{len(lists)}"
                lists.append(f"list_transform([{', '.join(cells)}], lambda {CELL}: {body}) AS {name}")
                done[body] = [f"{name}[{place}]" for place, _ in enumerate(group, 1)]
            for column, cell in zip(group, done[body], strict=True):
                read[column.source].append(cell)
    return (f"(SELECT *, {', '.join(lists)} FROM {raw})" if lists else raw), read


def batch_rows(con: Connection, raw: str, columns: Sequence[Column], extras: Sequence[str], size: int) -> Rows:
    """The rows of a batch that is about to meet every check."""
    few = worth_loading(con, raw, size)
    rows = read_rows(con, unstored(raw), columns, extras, size=size, together=few)
    return replace(rows, relation=materialize(con, rows.relation)) if few else rows


def unstored(relation: str) -> str:
    """A source's rows before they have a batch's id."""
    return f"(SELECT 0::BIGINT AS {BATCH}, * FROM {relation})"
