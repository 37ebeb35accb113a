"""Reading a column or a file the way the pipeline does."""

from dataclasses import dataclass

from core.contract import parse_contract
from core.engine.sql import ROW, connect, literal
from core.sources import Column, off_format_sql, open_source, read_columns, repair_sql, text_sql, typed_sql

_shared = connect()


@dataclass
class Read:
    column: Column
    values: list  # typed, as DuckDB prints them
    texts: list
    off: list
    repairs: list


def read_query(query, contract="", remembered=()):
    """The column x of a query."""
    contract = parse_contract(contract)
    with _shared.cursor() as con:
        con.execute(f"SET TimeZone = '{contract.timezone}'")
        con.execute(f"CREATE TEMP TABLE t AS SELECT row_number() OVER () AS {ROW}, * FROM ({query})")
        raw = {name: sql_type for name, sql_type, *_ in con.execute("DESCRIBE t").fetchall()[1:]}
        column = read_columns(con, "t", raw, contract, remembered)[0]
        aspects = f"({typed_sql(column)})::VARCHAR, {text_sql(column)}, {off_format_sql(column)}, {repair_sql(column)}"
        rows = con.execute(f"SELECT {aspects} FROM t ORDER BY {ROW} DESC LIMIT 500").fetchall()[::-1]
    return Read(column, *([row[place] for row in rows] for place in range(4)))


def read_cells(cells, rules="", contract="", remembered=()):
    listed = ", ".join("NULL" if cell is None else literal(cell) for cell in cells)
    columns = f"columns: {{x: {{{rules}}}}}\n" if rules else ""
    return read_query(f"SELECT unnest([{listed}]::VARCHAR[]) AS x", columns + contract, remembered)


def opened(source, read="", expected=(), set_aside=False):
    """A source, and its rows without ROW, which must count from 1."""
    with _shared.cursor() as con:
        found = open_source(con, source, parse_contract(f"read: {{{read}}}").read, expected, set_aside)
        result = con.execute(f"SELECT * FROM {found.relation}")
        assert [one[0] for one in result.description] == [ROW, *found.columns, *found.extras]
        rows = result.fetchall()
    assert found.has_gaps or [row[0] for row in rows] == list(range(1, len(rows) + 1))
    return found, [row[1:] for row in rows]


def typed_rows(source, contract=""):
    contract = parse_contract(contract)
    with _shared.cursor() as con:
        found = open_source(con, source, contract.read, list(contract.named_columns))
        columns = read_columns(con, found.relation, found.columns, contract, traits=found.traits)
        return con.execute(f"SELECT {', '.join(map(typed_sql, columns))} FROM {found.relation}").fetchall()
