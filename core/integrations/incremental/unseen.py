"""Rows that were read from a database, against those that bronze holds."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from ...contract import name_key
from ...engine.execution import collect, materialize
from ...engine.sql import BATCH, ROW, Connection, ident
from ...model.rows import row_digest, without_trailing_zeros
from ...sources import SET_ASIDE, Column, Source, common_type
from ...sources.sqltypes import kind_of
from ...store.batches import StoredBatch
from ...store.bronze import bronze_relation

KEY = "_winnow_key"


@dataclass(frozen=True)
class BronzeRows:
    """Some batches of bronze, oldest first."""

    con: Connection
    folder: Path
    batches: Sequence[StoredBatch]

    def latest_versions(self, key: Sequence[str], among: str | None = None) -> str:
        """A table of KEY, BATCH and ROW for each key that is not deleted. `among` is a query for the keys wanted."""
        ages = [one.id for one in self.batches]
        versions = [f"SELECT NULL::VARCHAR[] AS {KEY}, 0 AS {BATCH}, 0 AS {ROW}, true AS gone"]
        wanted = f"WHERE {KEY} IN (FROM {materialize(self.con, among)})" if among else ""
        for columns, extras, rows in self._groups():
            if all(name_key(name) in columns for name in key):
                cells = key_sql({one.source: one.source_type for one in (columns[name_key(name)] for name in key)})
                gone = f"{SET_ASIDE} IS NOT NULL" if SET_ASIDE in extras else "false"
                query = f"FROM (SELECT {cells} AS {KEY}, {BATCH}, {ROW}, {gone} FROM {rows}) {wanted}"
                versions.append(f"FROM {collect(self.con, query)}")
        newest = f"arg_max({{batch: {BATCH}, row: {ROW}, gone: gone}}, (list_position({ages}, {BATCH}), {ROW}))"
        return materialize(
            self.con,
            f"""SELECT {KEY}, last.batch AS {BATCH}, last.row AS {ROW}
            FROM (SELECT {KEY}, {newest} AS last FROM ({" UNION ALL ".join(versions)}) GROUP BY 1)
            WHERE NOT last.gone""",
        )

    def unseen(self, source: Source, mark: str | None = None, versions: str | None = None) -> str:
        """A table of the source's ROWs that are not here, counting each repeat.

        Given `versions`, only those rows count, and a value in a column that one lacks is a change. Otherwise just
        the columns that both sides have are compared, so that a new column does not make old rows new.
        """
        left = materialize(self.con, f"SELECT {ROW} FROM {source.relation}")
        for theirs, _, rows in self._groups():
            pairs = {
                name: _comparable(name, sql_type, theirs.get(name_key(name)))
                for name, sql_type in source.columns.items()
                if versions or name_key(name) in theirs
            }
            if not pairs or (mark and mark not in pairs):
                continue
            new, old = (row_digest({name: pair[side] for name, pair in pairs.items()}) for side in (0, 1))
            remaining = f"(FROM {source.relation} SEMI JOIN {left} USING ({ROW}))"
            narrowed = f"SEMI JOIN {versions} USING ({BATCH}, {ROW})" if versions else ""
            if mark and not versions:
                new_mark, old_mark = (f"coalesce({cell}, '')" for cell in pairs[mark])
                marks = materialize(self.con, f"SELECT DISTINCT {new_mark} FROM {remaining}")
                narrowed = f"WHERE {old_mark} IN (FROM {marks})"
            seen = collect(self.con, f"SELECT {old} AS content FROM {rows} {narrowed}")
            left = materialize(
                self.con,
                f"""SELECT {ROW} FROM (SELECT {ROW}, {new} AS content FROM {remaining})
                LEFT JOIN (SELECT content, count(*) AS copies FROM {seen} GROUP BY 1) USING (content)
                QUALIFY row_number() OVER (PARTITION BY content ORDER BY {ROW}) > coalesce(copies, 0)""",
            )
        return left

    def _groups(self) -> Iterator[tuple[dict[str, Column], Sequence[str], str]]:
        """Files of different types are never read together."""
        groups: dict[tuple[object, ...], list[StoredBatch]] = defaultdict(list)
        for batch in self.batches:
            types = ((one.source, one.source_type) for one in batch.reading.columns)
            groups[batch.excerpted, batch.reading.extras, *types].append(batch)
        for group in groups.values():
            reading = group[0].reading
            columns = {name_key(one.source): one for one in reading.columns}
            yield columns, reading.extras, bronze_relation(self.con, self.folder, group)


def key_sql(columns: Mapping[str, str]) -> str:
    """A row's key as a list of texts, each of which can be cast back to its column's type."""
    return f"[{', '.join(_as_text(f'{ident(name)}::VARCHAR', [kind]) for name, kind in columns.items())}]"


def _as_text(plain: str, types: Sequence[str]) -> str:
    return without_trailing_zeros(plain) if any(kind_of(one) in ("decimal", "float") for one in types) else plain


def _comparable(name: str, sql_type: str, stored: Column | None) -> tuple[str, str]:
    """A cell of the read and one of bronze as text. One bad cell can have made either's column a text column."""
    if stored is None:
        return f"{ident(name)}::VARCHAR", "NULL::VARCHAR"
    types = (sql_type, stored.source_type)
    common = common_type(types)
    times = [one for one in types if kind_of(one) in ("date", "timestamp")]

    def text(cell: str) -> str:
        plain = f"({cell})::{common}::VARCHAR"
        if common == "VARCHAR" and times:
            return f"coalesce(try_cast({plain} AS {times[0]})::VARCHAR, {plain})"
        return _as_text(plain, types)

    return text(ident(name)), text(f"try_cast({ident(stored.source)} AS {stored.source_type})")
