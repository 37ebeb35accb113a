"""Stored batches as rows again: bronze, with what decisions and open cards say of each row."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

from ..engine.sql import BATCH, ROW, Connection, fresh_name, registered, scalar
from ..model.rows import Rows, read_rows
from ..sources import Column, common_type
from .batches import StoredBatch
from .bronze import bronze_relation
from .database import Store
from .state import state_sql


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
        edits = f"""{state} SELECT batch AS {BATCH}, row AS {ROW}, "column" AS name,
                arg_max_null(value, decision) AS value
            FROM live_outcomes WHERE effect = 'set' GROUP BY batch, row, "column" """
        with store.session() as db:
            self.marks, self.edits = pull(db, con, marks), pull(db, con, edits)
        plain = "rtrim(abs(try_cast(value AS DECIMAL(38, 15)))::VARCHAR, '0')"
        digits = f"max(length(split_part({plain}, '.', 1))), max(length(split_part({plain}, '.', 2)))"
        sizes = con.execute(f"SELECT name, {digits} FROM {self.edits} GROUP BY name").fetchall()
        self.edited = {name: (whole or 1, scale or 0) for name, whole, scale in sizes}

    def raw_groups(self, batches: Sequence[StoredBatch] | None = None) -> Iterator[tuple[list[StoredBatch], str]]:
        """Batches that share a reading, with their raw rows. Files of different types are never read together."""
        groups: dict[tuple[int, bool], list[StoredBatch]] = defaultdict(list)
        for batch in self.batches if batches is None else batches:
            # Equal readings are parsed once, and so are one object.
            groups[id(batch.reading), batch.remote is None].append(batch)
        for group in groups.values():
            yield group, bronze_relation(self.con, self._folder, group)

    def groups(self, batches: Sequence[StoredBatch] | None = None) -> Iterator[tuple[list[StoredBatch], Rows]]:
        """The same, typed and with fixes applied."""
        for group, raw in self.raw_groups(batches):
            reading = group[0].reading
            columns = [self._with_room(column) for column in reading.columns]
            yield group, read_rows(self.con, raw, columns, reading.extras, self.edits, self.edited)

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
