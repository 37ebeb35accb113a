"""A file of corrected rows, compared cell by cell with the rows as they stand.

It has often been through a spreadsheet, which writes numbers and dates in its own way and drops leading zeros.
None of that is a correction.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from ..contract import ReadSettings, as_contract, name_key
from ..engine.sql import BATCH, ROW, Connection, fresh_name, ident, scalar
from ..errors import SourceError, WinnowError
from ..formatting import listed
from ..model.cards import Correction, RowId
from ..model.rows import Rows, text_of, value_of
from ..sources import MALFORMED, NUMBERS, TIMES, Column, open_source, plain_sql, read_columns, text_sql, typed_sql
from ..store.batches import remembered_columns
from ..store.database import Store
from .corrections import CellChange, apply_changes, correcting
from .revalidate import Scope
from .transaction import DecisionTransaction, attempt, listed_rows
from .typed_values import FailingValuesError

IDS = ("winnow_batch", "winnow_row")
_EXPORT_EXTRAS = ("anomaly_reason", "malformed_row", "winnow_change")
# The ways in which a spreadsheet may have written a column again.
_NUMBER_HABITS = ({"decimal": "."}, {"decimal": ","})
_DATE_HABITS = ({"day_first": True}, {"day_first": False})
SHOWN_DIGITS = 9  # a spreadsheet saves a long number with about as many as it shows


@dataclass
class _Comparison:
    columns: list[str]
    rows: list[RowId] = field(default_factory=list)  # that were found
    changes: list[CellChange] = field(default_factory=list)
    refused: dict[RowId, list[str]] = field(default_factory=lambda: defaultdict(list))

    def refuse(self, row: RowId, why: str) -> None:
        self.refused[row].append(f"Row {row[0]}:{row[1]}: {why}.")


def correct_from_file(store: Store, dataset: str, source: Any, who: str, note: str | None, preview: bool) -> Correction:
    """A cell that would break a rule is refused by name, and the others are applied."""
    found = None
    while True:
        try:
            with attempt(store, preview) as db, correcting(store, db, dataset, who, note) as now:
                found = found or _compare(now, source)
                checked = defaultdict(list)
                for batch, row in (one for one in found.rows if one not in found.refused):
                    checked[batch].append(row)
                if not checked and not found.changes:
                    raise WinnowError(f"Nothing was corrected. {next(iter(found.refused.values()))[0]}")
                apply_changes(now, found.changes, checked, found.columns)
            break
        except FailingValuesError as error:
            assert found
            for failure in error.failures:
                found.refuse(failure.row, failure.reason)
            failing = {(one.row, one.column) for one in error.failures}
            found.changes = [one for one in found.changes if (one.row, one.column) not in failing]
    assert found
    looked_at = sum(map(len, checked.values())) * len(found.columns)
    return Correction(
        dataset=dataset,
        decision=None if preview else now.id,
        rows=len({*found.rows, *found.refused}),
        changed_rows=len({one.row for one in found.changes}),
        changed_cells=len(found.changes),
        confirmed_cells=looked_at - sum(one.row not in found.refused for one in found.changes),
        refused=[why for _, reasons in sorted(found.refused.items()) for why in reasons],
    )


def _compare(now: DecisionTransaction, source: Any) -> _Comparison:
    con, (given, names) = now.con, _read(now, source)
    listed_ids = con.execute(f"SELECT {BATCH}, {ROW} FROM {given} ORDER BY ALL").fetchall()
    found, scope = _Comparison(names), Scope(now, f"FROM {listed_rows(listed_ids)}")
    for _, rows in scope.groups(scope.batches, without="dropped", here=True):
        found.rows += con.execute(f"SELECT {BATCH}, {ROW} FROM {rows.well_formed}").fetchall()
        for name in names:
            if columns := rows.named([name]):
                found.changes += _changes(rows, columns[0], given, name)
                continue
            filled = f"{given} SEMI JOIN {rows.relation} USING ({BATCH}, {ROW}) WHERE {ident(name)} NOTNULL"
            for row in con.execute(f"SELECT {BATCH}, {ROW} FROM {filled}").fetchall():
                found.refuse(row, f"its batch has no column {name}")
    for row in set(listed_ids) - set(found.rows):
        found.refuse(row, f"{now.dataset} has no such row, or it is discarded or malformed")
    _refuse_reversals(now, found)
    return found


def _read(now: DecisionTransaction, source: Any) -> tuple[str, list[str]]:
    """A table of the file's rows as text, with BATCH and ROW; and its columns, as the dataset spells them."""
    known = {name_key(column.name): column.name for column in remembered_columns(now.before)}
    opened = open_source(now.con, source, ReadSettings(), [*IDS, *known.values()])
    raw = {name_key(name): Column(name, name, kind, "text", "VARCHAR") for name, kind in opened.columns.items()}
    if not raw.keys() >= set(IDS):
        raise WinnowError(f"{opened.name} needs the columns {listed(IDS)}. `winnow export --with-ids` writes them.")
    if unknown := [one.name for key, one in raw.items() if key not in (*known, *IDS, *_EXPORT_EXTRAS)]:
        raise WinnowError(f"{now.dataset} has no column {unknown[0]}. Rename it in {opened.name}, or take it out.")
    if MALFORMED in opened.extras and (
        line := scalar(now.con, f"SELECT min({ROW}) FROM {opened.relation} WHERE {MALFORMED} NOTNULL")
    ):
        raise WinnowError(f"Row {line} of {opened.name} does not fit its header. Check its quotes and separators.")
    names = {known[key]: column for key, column in raw.items() if key in known and key not in IDS}
    ids = [plain_sql("integer", "BIGINT", text_sql(raw[name])) for name in IDS]
    if line := scalar(now.con, f"SELECT min({ROW}) FROM {opened.relation} WHERE {' + '.join(ids)} IS NULL"):
        raise WinnowError(f"Row {line} of {opened.name} has no {listed(IDS)}. A correction cannot add rows.")
    # An export puts an apostrophe before what a spreadsheet would run as a formula.
    cells = [
        rf"regexp_replace({text_sql(one)}, '^''(\s*[=+@＝＋－＠-])', '\1') AS {ident(name)}"
        for name, one in names.items()
    ]
    table = fresh_name("corrected")
    count = scalar(
        now.con,
        f"""CREATE TEMP TABLE {table} AS
        SELECT DISTINCT {", ".join([f"{ids[0]} AS {BATCH}", f"{ids[1]} AS {ROW}", *cells])} FROM {opened.relation}""",
    )
    if not count or not names:
        raise WinnowError(f"{opened.name} has no cells of {now.dataset} to correct.")
    if twice := scalar(now.con, f"SELECT {BATCH} || ':' || {ROW} FROM {table} GROUP BY ALL HAVING count(*) > 1"):
        raise WinnowError(f"{opened.name} has row {twice} twice, with different values. Keep one of them.")
    return table, list(names)


def _changes(rows: Rows, column: Column, given: str, name: str) -> list[CellChange]:
    con, pairs = rows.con, fresh_name("pairs")
    con.execute(f"""CREATE TEMP TABLE {pairs} AS
        SELECT {BATCH} AS batch, {ROW} AS row, row_number() OVER () AS {ROW}, theirs.{ident(name)} AS given,
            ours.{text_of(column)} AS old, ours.{value_of(column)} AS value
        FROM {rows.well_formed} ours JOIN {given} theirs USING ({BATCH}, {ROW})""")
    if not scalar(con, f"SELECT count(*) FROM {pairs} WHERE given IS DISTINCT FROM old"):
        return []
    new = _best_reading(con, pairs, column)
    # A spreadsheet drops the zeros or the seconds of a whole column, where a person would correct single cells.
    same = {
        "text": r"""(regexp_full_match(old, '0\d+') AND try_cast(old AS HUGEINT)::VARCHAR = given
                AND NOT bool_or(regexp_full_match(given, '0\d+')) OVER ())
            OR (regexp_full_match(old, '\d+') AND {rounded})""",
        "timestamp": "new = value OR (new = date_trunc('minute', value) AND bool_and(second(new) = 0) OVER () "
        "AND count(new) OVER () > 1)",
    }.get(column.kind, "new = value OR {rounded}" if column.kind in NUMBERS else "new = value")
    number = "try_cast(replace(given, ',', '.') AS DOUBLE)" if column.kind == "text" else "new::DOUBLE"
    stored = "try_cast(old AS DOUBLE)" if column.kind == "text" else "value::DOUBLE"
    rounded = rf"(regexp_full_match(given, '-?\d([.,]\d+)?E\+\d+') AND abs({number} / {stored} - 1) < 1e-5)"
    if column.kind in ("decimal", "float"):
        rounded += rf""" OR (regexp_matches(given, '[.,]\d{{5}}')
            AND length(regexp_replace(given, '\D', '', 'g')) >= {SHOWN_DIGITS}
            AND abs({number} - {stored}) < 10 ** -length(regexp_extract(given, '\d*$')))"""
    found = con.execute(f"""SELECT batch, row, old, text FROM (
            SELECT *, coalesce(new::VARCHAR, cleaned) AS text, {same.replace("{rounded}", rounded)} AS same
            FROM (SELECT *, {new} AS new, {text_sql(_as_given(column))} AS cleaned FROM {pairs})
        ) WHERE given IS DISTINCT FROM old AND text IS DISTINCT FROM old AND same IS NOT TRUE ORDER BY ALL""")
    return [CellChange((batch, row), name, old, text) for batch, row, old, text in found.fetchall()]


def _as_given(column: Column) -> Column:
    return replace(column, source="given", source_type="VARCHAR")


def _best_reading(con: Connection, pairs: str, column: Column) -> str:
    """SQL for the file's typed values. Most cells are unchanged, so the right way to read them agrees most."""
    if column.kind == "text":
        return text_sql(_as_given(column))
    readings = list(_readings(con, pairs, column))
    agreed = con.execute(f"SELECT {', '.join(f'count_if({one} = value)' for one in readings)} FROM {pairs}")
    counts = [count or 0 for count in agreed.fetchall()[0]]
    return f"coalesce({readings[counts.index(max(counts))]}, {readings[0]}, {readings[1]})"


def _readings(con: Connection, pairs: str, column: Column) -> Iterator[str]:
    """As an export writes the column, as its batch did, and as a spreadsheet might."""
    yield plain_sql(column.kind, column.sql_type, "given")
    yield typed_sql(_as_given(column))
    for habit in _NUMBER_HABITS if column.kind in NUMBERS else _DATE_HABITS if column.kind in TIMES else ():
        contract = as_contract({"read": habit, "columns": {"given": {"type": column.kind}}})
        try:
            (read,) = read_columns(con, pairs, {"given": "VARCHAR"}, contract)
        except SourceError:
            continue
        yield typed_sql(read)


def _refuse_reversals(now: DecisionTransaction, found: _Comparison) -> None:
    """A file that was downloaded before a fix was accepted must not quietly put the wrong value back."""
    batches: Sequence[int] = sorted({one.row[0] for one in found.changes})
    fixed = now.db.execute(f"""{now.state(batches=batches)} SELECT o.batch, o.row, o."column", a.value, f.card
        FROM live_outcomes o JOIN live_anomalies a USING (finding, row, "column")
        JOIN live_findings f ON f.id = o.finding WHERE o.effect = 'set'""").fetchall()
    cards = {((batch, row), column, value): card for batch, row, column, value, card in fixed}
    for change in found.changes:
        if card := cards.get((change.row, change.column, change.new)):
            was = change.new or "missing"
            found.refuse(change.row, f"{change.column} was {was} until card {card} fixed it. Undo that to have it back")
    found.changes = [one for one in found.changes if (one.row, one.column, one.new) not in cards]
