"""The rows of a pull that bronze does not hold yet."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from ...contract import name_key
from ...engine.execution import collect, materialize
from ...engine.sql import ROW, Connection, fresh_name, ident
from ...model.rows import without_trailing_zeros
from ...sources import Column, Source, common_type
from ...sources.sqltypes import kind_of
from ...store.batches import StoredBatch
from ...store.bronze import bronze_relation


def unseen_rows(con: Connection, source: Source, folder: Path, stored: Sequence[StoredBatch], mark: str) -> list[int]:
    """Their positions, counting each repeat. Only the columns that both sides have are compared."""
    groups: dict[tuple[object, ...], list[StoredBatch]] = defaultdict(list)
    for batch in stored:
        types = ((one.source, one.source_type) for one in batch.reading.columns)
        groups[batch.remote is None, *types].append(batch)
    left = source.relation
    for group in groups.values():
        theirs = {name_key(one.source): one for one in group[0].reading.columns}
        if name_key(mark) not in theirs:
            continue
        pairs = {
            name: _comparable(name, sql_type, theirs[name_key(name)])
            for name, sql_type in source.columns.items()
            if name_key(name) in theirs
        }
        new, old = (f"md5_number(to_json([{', '.join(side)}])::VARCHAR)" for side in zip(*pairs.values(), strict=True))
        new_mark, old_mark = (f"coalesce({cell}, '')" for cell in pairs[mark])
        table, marks = fresh_name("unseen"), materialize(con, f"SELECT DISTINCT {new_mark} FROM {left}")
        seen = f"SELECT {old} AS content FROM {bronze_relation(con, folder, group)} WHERE {old_mark} IN (FROM {marks})"
        con.execute(f"""CREATE TEMP TABLE {table} AS FROM {left} SEMI JOIN (
            SELECT {ROW} FROM (SELECT {ROW}, {new} AS content FROM {left}) LEFT JOIN (
                SELECT content, count(*) AS copies FROM {collect(con, seen)} GROUP BY 1
            ) USING (content)
            QUALIFY row_number() OVER (PARTITION BY content ORDER BY {ROW}) > coalesce(copies, 0)
        ) USING ({ROW})""")
        left = table
    return [row for (row,) in con.execute(f"SELECT {ROW} - 1 FROM {left} ORDER BY 1").fetchall()]


def _comparable(name: str, sql_type: str, stored: Column) -> tuple[str, str]:
    """A cell of the pull and one of bronze as text. One bad cell can have made either's column a text column."""
    types = (sql_type, stored.source_type)
    cells = (ident(name), f"try_cast({ident(stored.source)} AS {stored.source_type})")
    common = common_type(types)
    times = [one for one in types if kind_of(one) in ("date", "timestamp")]

    def text(cell: str) -> str:
        plain = f"({cell})::{common}::VARCHAR"
        if common == "VARCHAR" and times:
            return f"coalesce(try_cast({plain} AS {times[0]})::VARCHAR, {plain})"
        if any(kind_of(one) in ("decimal", "float") for one in types):
            return without_trailing_zeros(plain)
        return plain

    return text(cells[0]), text(cells[1])
