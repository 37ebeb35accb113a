"""The values that a reviewer gives in place of the proposed ones. Each must pass the contract's rules."""

from collections.abc import Sequence
from dataclasses import dataclass

import duckdb

from ..contract import TableRule, clean_text, name_key
from ..detectors.rules.sql_guard import columns_named, written_with
from ..engine.execution import collect
from ..engine.sql import BATCH, ROW, cause_of, column_types, fresh_name, literal, registered, scalar
from ..errors import ContractError, WinnowError
from ..formatting import listed
from ..model.cards import Card, Edit, RowId
from ..model.rows import Rows, value_of
from ..store.batches import remembered_columns
from ..store.state import reason_sql
from .revalidate import Scope
from .transaction import DecisionTransaction

_FLOAT_DIGITS = 15  # all that a double has; further ones would show 8651 / 100 as 86.51000000000001


@dataclass(frozen=True)
class Failure:
    row: RowId
    column: str
    reason: str


class FailingValuesError(WinnowError):
    def __init__(self, failures: Sequence[Failure]) -> None:
        self.failures, first = failures, failures[0]
        rows = len({one.row for one in failures})
        place = f"row {first.row[1]:,}" if rows == 1 else f"{rows:,} rows, such as row {first.row[1]:,}"
        super().__init__(f"That would break a rule in {place}: {first.reason}. Nothing was changed.")


def column_named(now: DecisionTransaction, name: str) -> str:
    """As the dataset spells it."""
    names = {name_key(column.name): column.name for column in remembered_columns(now.before)}
    if name_key(name) not in names:
        raise WinnowError(f"There is no column {name}. The columns are {listed([*names.values()], 20)}.")
    return names[name_key(name)]


def emptied_cells(now: DecisionTransaction, card: Card, chosen: str) -> str:
    """Like `typed_cells`, with every blamed cell set to missing."""
    if not scalar(now.db, f'SELECT count(*) > 0 AND count("column") = count(*) FROM {chosen}'):
        raise WinnowError(f"Card {card.id} does not blame a cell in each row. Name the column, with an empty value.")
    table = fresh_name("emptied")
    now.db.execute(f"""CREATE TEMP TABLE {table} AS
        SELECT min(finding) AS finding, batch, row, "column", NULL::VARCHAR AS value FROM {chosen} GROUP BY ALL""")
    return table


def typed_cells(now: DecisionTransaction, card: Card, chosen: str, edits: Sequence[Edit]) -> str:
    """A table (finding, batch, row, column, value) of the cells that `edits` cover. A later edit of a cell wins."""

    def text(value: str | None) -> str:
        return "NULL" if value is None else literal(value)

    table = fresh_name("typed")
    given = ["(0, NULL::BIGINT, NULL::BIGINT, NULL::VARCHAR, NULL::VARCHAR, NULL::VARCHAR)"]
    for turn, edit in enumerate(edits, 1):
        batch, row = map(int, edit.row) if edit.row else ("NULL", "NULL")
        column = None if edit.column is None else column_named(now, edit.column)
        value = None if edit.value is None else clean_text(str(edit.value)) or None
        given.append(f"({turn}, {batch}, {row}, {text(column)}, {text(value)}, {text(edit.was)})")
    now.db.execute(f"""CREATE TEMP TABLE {table} AS
        WITH given(turn, batch, row, "column", value, was) AS (VALUES {", ".join(given)}), cells AS (
            SELECT a.finding, a.batch, a.row, a."column" AS blamed, a.value AS old, g."column" AS named, g.value,
                g.turn, g.was
            FROM {chosen} a JOIN given g USING (batch, row)
            UNION ALL SELECT a.finding, a.batch, a.row, a."column", a.value, g."column", g.value, g.turn, g.was
            FROM {chosen} a, given g WHERE g.turn > 0 AND g.row IS NULL
        )
        SELECT arg_min(finding, (blamed IS DISTINCT FROM coalesce(named, blamed), finding)) AS finding, batch, row,
            coalesce(named, blamed) AS "column", arg_max_null(value, turn) AS value, max(turn) AS turn,
            bool_or(named IS NULL) AS guessed
        FROM cells WHERE was IS NULL OR (was = coalesce(old, '') AND blamed = coalesce(named, blamed))
        GROUP BY batch, row, coalesce(named, blamed)""")
    if not edits:
        return table
    if not scalar(now.db, f"SELECT count(*) FROM {table}"):
        raise WinnowError(f"Card {card.id} has no row to give that value to.")
    unclear = f"""SELECT 1 FROM {table} WHERE guessed GROUP BY batch, row HAVING count("column") <> 1 OR count(*) > 1"""
    if scalar(now.db, unclear):
        raise WinnowError(f"Card {card.id} does not blame one cell in each row. Name the column that gets the value.")
    if scalar(now.db, f"SELECT 1 FROM {chosen} SEMI JOIN {table} USING (finding) WHERE rule = 'malformed_row'"):
        raise WinnowError(f"The rows of card {card.id} have no cells to edit. Correct the file and use --replace.")
    for turn, edit in enumerate(edits, 1):
        if edit.formula is not None:
            _apply_formula(now, table, turn, edit.formula)
    return table


def _apply_formula(now: DecisionTransaction, typed: str, turn: int, formula: str) -> None:
    scope = Scope(now, f"FROM {typed} WHERE turn = {turn}")
    for _, rows in scope.groups(scope.batches, without="dropped"):
        try:
            computed = rows.con.sql(f"FROM {collect(rows.con, _formula_query(rows, formula))}").to_arrow_table()
        except duckdb.Error as error:
            raise WinnowError(f"The formula {formula} cannot be worked out: {cause_of(error)}.") from None
        with registered(now.db, computed) as given:
            if row := scalar(now.db, f"SELECT min(row) FROM {given} WHERE value IN ('inf', '-inf', 'nan', '-nan')"):
                raise WinnowError(f"The formula {formula} gives no number for row {row:,}. Is it dividing by zero?")
            now.db.execute(f"""UPDATE {typed} SET value = given.value FROM {given} given
                WHERE {typed}.turn = {turn} AND {typed}.batch = given.batch AND {typed}.row = given.row""")


def _formula_query(rows: Rows, formula: str) -> str:
    """The formula goes through the same guard as a contract's SQL: one row's values, and nothing else."""
    if not formula.strip():
        raise WinnowError("The formula is empty. Write one such as amount / 100.")
    stated = TableRule(sql=formula)
    try:
        names = columns_named(stated)
    except ContractError as error:
        raise WinnowError(str(error).replace("The SQL rule", "The formula", 1)) from None
    if unknown := [name for name in names if not rows.named([name])]:
        raise WinnowError(f"There is no column {unknown[0]}. Put a text in single quotes, as in 'USD'.")
    sql = written_with(stated, tuple((name_key(one.name), value_of(one)) for one in rows.named(names)))
    result = column_types(rows.con, f"SELECT {sql} AS result FROM {rows.relation}")["result"]
    value = f"printf('%.{_FLOAT_DIGITS}g', {sql})" if result in ("DOUBLE", "FLOAT") else f"({sql})::VARCHAR"
    return f"SELECT {BATCH} AS batch, {ROW} AS row, nullif({value}, '') AS value FROM {rows.relation}"


def ensure_passing(now: DecisionTransaction, typed: str) -> None:
    """Call it once the changed rows have met the rules again. A rule over several columns may have failed before."""
    batches = [one for (one,) in now.db.execute(f"SELECT DISTINCT batch FROM {typed}").fetchall()]
    rules = f"tier = 1 AND (written OR rule = 'type') AND (raised_by = {now.id} OR len(columns) = 1)"
    found = now.db.execute(f"""{now.state(rules, batches)}
        SELECT a.batch, a.row, a.name, min({reason_sql()}) FROM (
            SELECT o.finding, o.batch, o.row, o.fix, o.detail, t."column" AS name,
                if(o."column" IS NULL, o.value, t.value) AS value
            FROM open_anomalies o JOIN {typed} t USING (batch, row)
        ) a JOIN live_findings f ON f.id = a.finding
        WHERE list_contains(f.columns, a.name) GROUP BY ALL ORDER BY ALL""").fetchall()
    if found:
        raise FailingValuesError([Failure((batch, row), name, reason) for batch, row, name, reason in found])
