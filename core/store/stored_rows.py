"""Stored batches as rows again: bronze, with what decisions and open cards say of each row."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

from ..engine.execution import FEW_ROWS, materialize
from ..engine.sql import BATCH, ROW, Connection, fresh_name, in_timezone, literal, registered, scalar, timezone_of
from ..model.rows import Rows, read_rows
from ..sources import TIMES, Column, common_type
from ..sources.sqltypes import short_name
from .batches import BatchSchema, StoredBatch
from .bronze import bronze_relation
from .database import Store, among
from .state import state_sql

_NO_EDITS = f"(SELECT 0::BIGINT AS {BATCH}, 0::BIGINT AS {ROW}, '' AS name, '' AS value WHERE false)"


def pull(db: Connection, con: Connection, query: str) -> str:
    """Copies a query's result from the store to a table in `con`, so that the store's lock can be let go."""
    table = fresh_name("pulled")
    with registered(con, db.sql(query).to_arrow_table()) as given:
        con.execute(f"CREATE TEMP TABLE {table} AS FROM {given}")
    return table


class StoredRows:
    """`marks` has a line for each row that is held, dropped or kept; `edits`, one for each fixed cell."""

    def __init__(
        self, store: Store, con: Connection, dataset: str, batches: Sequence[StoredBatch], revision: int | None = None
    ) -> None:
        self.con, self.batches, self._folder = con, batches, store.folder
        state = state_sql(dataset, batches=[batch.id for batch in batches], revision=revision)
        marks = f"""{state} SELECT batch AS {BATCH}, row AS {ROW}, min(tier) AS held_by_tier,
                bool_or(mark = 'dropped') AS dropped, bool_or(mark = 'kept') AS kept,
                bool_or(mark = 'unique') AS repeats_key, bool_or(mark IN ('unique', 'written')) AS breaks_rule
            FROM (
                SELECT a.batch, a.row, f.tier,
                    CASE WHEN f.rule = 'unique' THEN 'unique' WHEN f.written THEN 'written' ELSE 'learned' END AS mark
                FROM open_anomalies a JOIN live_findings f ON f.id = a.finding WHERE f.holds <> 'nothing'
                UNION ALL
                SELECT batch, row, NULL, CASE WHEN effect = 'drop' THEN 'dropped' ELSE 'kept' END FROM live_outcomes
                WHERE row IS NOT NULL AND (effect = 'drop' OR (effect = 'release' AND verdict = 'keep'))
            ) GROUP BY batch, row"""
        with store.session() as db:
            self.marks, self.edits = pull(db, con, marks), _pull_edits(db, con, state, batches)
        self.edited = _digits_of_edits(con, self.edits) if self.edits != _NO_EDITS else {}

    def raw_groups(self, batches: Sequence[StoredBatch] | None = None) -> Iterator[tuple[list[StoredBatch], str]]:
        """Batches that share a reading, with their raw rows. Files of different types are never read together."""
        for group in self.alike(self.batches if batches is None else batches):
            yield group, bronze_relation(self.con, self._folder, group)

    @staticmethod
    def alike(batches: Sequence[StoredBatch]) -> list[list[StoredBatch]]:
        groups: dict[tuple[int, bool], list[StoredBatch]] = defaultdict(list)
        for batch in batches:
            groups[id(batch.reading), batch.remote is None].append(batch)  # equal readings are one object
        return list(groups.values())

    def groups(self, batches: Sequence[StoredBatch] | None = None) -> Iterator[tuple[list[StoredBatch], Rows]]:
        """The same, typed and with fixes applied."""
        for group, raw in self.raw_groups(batches):
            yield group, self.typed(group[0].reading, raw)

    def narrowed(self, names: Collection[str] | None) -> Iterator[tuple[list[StoredBatch], Rows]]:
        """Each group with just these columns, or with all, for a caller that reads every one of them."""
        for group, raw in self.raw_groups():
            reading = group[0].reading
            columns = tuple(one for one in reading.columns if names is None or one.name in names)
            few = sum(one.rows for one in group) <= FEW_ROWS
            yield group, self.typed(replace(reading, columns=columns), raw, together=few)

    def typed(self, reading: BatchSchema, raw: str, **how: bool) -> Rows:
        """`how` has switches of `read_rows`."""
        columns = [self._with_room(column) for column in reading.columns]
        rows = read_rows(self.con, raw, columns, reading.extras, self.edits, self.edited, 0, **how)
        if not any(map(self._depends_on_zone, columns)) or reading.timezone == timezone_of(self.con):
            return rows
        # A view would read its times in the zone of the query that uses it.
        with in_timezone(self.con, reading.timezone):
            return replace(rows, relation=materialize(self.con, f"FROM {rows.relation}"), unread=False)

    def at_hand(self, batches: Sequence[StoredBatch], listed: str, whole: Collection[int] = ()) -> list[StoredBatch]:
        """The batches, each as its excerpt if that has all its rows in `listed`. Those need no cluster."""

        def suffices(batch: StoredBatch) -> bool:
            excerpt = bronze_relation(self.con, self._folder, [batch.excerpt])
            lacking = f"FROM {listed} ANTI JOIN {excerpt} USING ({BATCH}, {ROW}) WHERE {BATCH} = {batch.id} LIMIT 1"
            return batch.id not in whole and scalar(self.con, f"SELECT 1 {lacking}") is None

        return [batch.excerpt if batch.remote and suffices(batch) else batch for batch in batches]

    def marked(self, condition: str) -> str:
        """A relation of the rows whose marks meet a condition."""
        return f"(SELECT {BATCH}, {ROW} FROM {self.marks} WHERE {condition})"

    def _depends_on_zone(self, column: Column) -> bool:
        converted = ("TZ" in column.sql_type) != ("TZ" in short_name(column.source_type))
        return converted or (column.kind in TIMES and column.name in self.edited)

    def _with_room(self, column: Column) -> Column:
        """A fix may need more digits than its batch had."""
        exact = column.kind in ("integer", "decimal") and column.sql_type not in ("FLOAT", "DOUBLE")
        if not exact or column.name not in self.edited:
            return column
        whole, scale = self.edited[column.name]
        if scale and (column.kind == "decimal" or not column.declared):
            wider = replace(column, sql_type=common_type([column.sql_type, f"DECIMAL({whole + scale}, {scale})"]))
        else:
            wider = replace(column, sql_type=common_type([column.sql_type, "BIGINT" if whole < 19 else "HUGEINT"]))
        if wider.sql_type == "VARCHAR":
            return column
        return replace(wider, kind="decimal") if wider.sql_type.startswith("DECIMAL") else wider


def _pull_edits(db: Connection, con: Connection, state: str, batches: Sequence[StoredBatch]) -> str:
    theirs = among("batch", [one.id for one in batches])
    if not scalar(db, f"SELECT 1 FROM outcomes WHERE effect = 'set' AND {theirs} LIMIT 1"):
        return _NO_EDITS
    edits = f"""{state} SELECT batch AS {BATCH}, row AS {ROW}, {_present_name(db, batches)} AS name,
        arg_max_null(value, decision) AS value FROM live_outcomes WHERE effect = 'set' GROUP BY ALL"""
    return pull(db, con, edits)


def _digits_of_edits(con: Connection, edits: str) -> dict[str, tuple[int, int]]:
    """For each fixed column, the most digits that its fixes have before and after the point."""
    plain = "rtrim(abs(try_cast(value AS DECIMAL(38, 15)))::VARCHAR, '0')"
    digits = f"max(length(split_part({plain}, '.', 1))), max(length(split_part({plain}, '.', 2)))"
    sizes = con.execute(f"SELECT name, {digits} FROM {edits} GROUP BY name").fetchall()
    return {name: (whole or 1, scale or 0) for name, whole, scale in sizes}


def _present_name(db: Connection, batches: Sequence[StoredBatch]) -> str:
    """SQL for an outcome's column as its batch now names it. A rename or a new contract may have come since."""
    by_id, cases = {one.id: one for one in batches}, defaultdict(list)
    reread = f"SELECT batch FROM readings WHERE decision IS NOT NULL AND {among('batch', by_id)}"
    edited = "SELECT batch FROM outcomes WHERE effect = 'set'"
    query = f"SELECT DISTINCT batch, reading FROM readings WHERE batch IN ({reread}) AND batch IN ({edited})"
    for batch, text in db.execute(query).fetchall():
        present = {one.source: one.name for one in by_id[batch].reading.columns}
        for former in BatchSchema.from_json(text).columns:
            if former.source in present and former.name not in present.values():
                cases[former.name, present[former.source]].append(batch)
    renamed = [
        f"""WHEN "column" = {literal(old)} AND {among("batch", ids)} THEN {literal(new)}"""
        for (old, new), ids in cases.items()
    ]
    return f"""CASE {" ".join(renamed)} ELSE "column" END""" if renamed else '"column"'
