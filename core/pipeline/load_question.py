"""The load question: is a batch that repeats earlier rows a snapshot, an upsert, or the same load again?

With a key, its repeats raise the question. This module raises it for a dataset that states no key, from a column
that identifies the rows, or else from whole rows.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from ..engine.execution import collect, materialize, repartition, totals
from ..engine.sql import BATCH, ROW, sampled, scalar
from ..formatting import listed
from ..model.findings import Finding, anomaly_table
from ..model.rows import Rows, joined, key_of, read_rows, text_of, typed_digest
from ..profiling.encoding import EncodedColumn
from ..profiling.table import TableProfile
from ..sources import Column

MOST = 0.5  # of the smaller batch's rows came before. A file that has grown tenfold still repeats all of the old one
FEWEST_REPEATS = 3  # fewer can be chance in any table
ALL_DIFFERENT = 0.95  # of the values, or of the rows, for a repeat to be more than chance
PROBED_ROWS = 1_000
PAIRED_COLUMNS = 3  # that are tried, to see whether a row's number stays with its content


def as_question(finding: Finding) -> Finding:
    what, upsert = "rows", ""
    if finding.columns:
        what, upsert = f"{listed(finding.columns)} values", " or upsert (newer rows replace older)"
    kinds = "a snapshot, an upsert or a duplicate load" if upsert else "a snapshot or a duplicate load"
    as_new = "" if finding.written else ". Reject if they are new rows"
    return replace(
        finding,
        title=f"Most {what} were seen before: {kinds}?",
        fix=f"Answer snapshot (each batch is the whole table){upsert}, or accept to discard the repeats{as_new}",
        severity="critical" if finding.severity == "critical" else "high",
        evidence=finding.evidence | {"question": "load"},
    )


@dataclass
class Overlap:
    """A batch against the latest ones before it."""

    rows: Rows
    earlier: Rows  # still raw: few columns need casting. Its size is that of the largest of those batches
    profile: TableProfile
    dated: bool  # the batch came with a time, so that a file of the same name and rows is less likely

    def question(self) -> Finding | None:
        shared = [one for one in self.profile.sample.columns.values() if self.earlier.named([one.name])]
        shared.sort(key=lambda one: -len(one.distinct))
        if not shared or min(self.rows.size, self.earlier.size) < FEWEST_REPEATS:
            return None
        times = [one for one in shared[::-1] if self.profile.roles[one.name] == "time" and one.present]
        if self.dated and not all(self._seen([one.name]) for one in times):
            return None  # a log, or a panel: the same things at a new time
        identifying = [one for one in shared if self._identifies(one)]
        # One identifying column with new values makes the rows new, whichever customers come back.
        if not all(self._seen([one.name]) for one in identifying or shared[:1] if not self._is_stamp(one)):
            return None
        moved = [] if self.dated else [one for one in times if self._is_stamp(one) and not self._seen([one.name])]
        others = [one for one in shared if one not in moved]
        keys = [one for one in identifying if self._names_a_thing(one, others)]
        return self._repeats([one.name for one in keys[:1] or others], by_key=bool(keys)) if others else None

    def _identifies(self, column: EncodedColumn) -> bool:
        distinct = len(column.distinct) >= ALL_DIFFERENT * len(column.codes)
        return distinct and self.profile.roles[column.name] == "identifier"

    def _is_stamp(self, column: EncodedColumn) -> bool:
        return len(column.distinct) == 1 and self.profile.roles[column.name] == "time"

    def _names_a_thing(self, key: EncodedColumn, columns: Sequence[EncodedColumn]) -> bool:
        """Each day's file may number its rows from 1 again. Such a number is a key only if it keeps its content."""
        numbers_rows = key.is_numeric and abs(key.numbers - self.profile.sample.rows).max() <= 1
        if not (numbers_rows and self.dated):
            return True
        varied = [one for one in columns if one is not key and one.counts.max(initial=0) < MOST * len(one.codes)]
        return any(self._seen([key.name, one.name]) for one in varied[:PAIRED_COLUMNS])

    @cached_property
    def _enough(self) -> float:
        return max(FEWEST_REPEATS - 1, MOST * min(self.rows.size, self.earlier.size))

    def _cast(self, columns: Sequence[Column]) -> Rows:
        return read_rows(self.rows.con, self.earlier.relation, columns, self.earlier.extras)

    def _seen(self, names: Sequence[str]) -> bool:
        """By a sample, enough rows have values in these columns that an earlier row has. It reads just those."""
        con, earlier = self.rows.con, self._cast(self.earlier.named(names))
        ours, theirs = (joined([_value(one) for one in rows.named(names)]) for rows in (self.rows, earlier))
        chosen = f"SELECT {ours} AS value FROM {self.rows.well_formed} WHERE {sampled(PROBED_ROWS / self.rows.size)}"
        probes = materialize(con, f"FROM {collect(con, chosen)}")
        found = collect(con, f"SELECT DISTINCT {theirs} FROM {earlier.relation} WHERE {theirs} IN (FROM {probes})")
        share = scalar(con, f"SELECT avg((value IN (FROM {found}))::INTEGER) FROM {probes}")
        return (share or 0) * self.rows.size > self._enough

    def _repeats(self, names: Sequence[str], by_key: bool) -> Finding | None:
        con = self.rows.con

        def keyed(rows: Rows) -> str:
            columns = rows.named(names)
            key, shown = (_value(columns[0]), text_of(columns[0])) if by_key else (typed_digest(columns), "NULL")
            return f"""SELECT {BATCH} AS batch, {ROW} AS row, {key} AS key, {shown}::VARCHAR AS value,
                {typed_digest(rows.columns)} AS content FROM {rows.well_formed} WHERE key IS NOT NULL"""

        new, old = repartition(con, [keyed(self.rows), keyed(self._cast(self.earlier.columns))], by=["key"])
        copy = "row_number() OVER (PARTITION BY batch, key ORDER BY row) AS copy"
        # The earlier batches may repeat each other too, and a copy that came in several of them came once.
        latest = "row_number() OVER (PARTITION BY key, copy ORDER BY batch DESC) = 1"
        earlier = f"(FROM (SELECT *, {copy} FROM {old}) QUALIFY {latest})"
        matched = f"""SELECT new.row, new.value, new.copy, new.content = old.content AS exact,
                old.row AS first_row, old.batch AS first_batch
            FROM (SELECT *, {copy} FROM {new}) new JOIN {earlier} old USING (key, copy)"""
        table = materialize(con, f"FROM {collect(con, matched)}")
        tally = f"SELECT count(*), count_if(copy = 1), count_if(row = first_row) FROM {table}"
        ((count, distinct, in_place),) = con.execute(tally).fetchall()
        if count <= self._enough or distinct < FEWEST_REPEATS:
            return None
        # Where rows repeat by nature, as in a table of a few categories, only the same rows in the same order tell.
        in_order = not by_key and in_place >= ALL_DIFFERENT * count
        sizes = (totals(con, ["count(DISTINCT (batch, key))", "count(*)"], side) for side in (new, old))
        if not in_order and any(different < ALL_DIFFERENT * rows for different, rows in sizes):
            return None
        found = con.sql(f"""SELECT row, value, if(exact, 'drop', NULL) AS action, if(exact, 1.0, NULL) AS confidence,
                'row ' || first_row || ' of batch ' || first_batch
                    || if(exact, ', which it repeats exactly', '') AS detail
            FROM {table} ORDER BY row""").to_arrow_table()
        name = names[0] if by_key else None
        finding = Finding(
            tier=1,
            type="record",
            rule="unique",
            columns=(name,) if name else (),
            cause="duplicate_load",
            title="",
            reason=f"{name} is {{value}}, as in {{detail}}" if name else "It has the values of {detail}",
            anomalies=anomaly_table(**{field: found[field] for field in found.column_names}, column=name),
            count=count,
        )
        return as_question(finding)


def _value(column: Column) -> str:
    return f"coalesce({key_of(column)}, {text_of(column)})"
