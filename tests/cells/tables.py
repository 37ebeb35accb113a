"""Batches for the tests, read as a file would be."""

from datetime import UTC, datetime

import pandas as pd

from core.batch import Batch, NoHistory
from core.cells import find_wrong_cells
from core.contract import parse_contract
from core.sources import open_source, read_columns, text_sql, typed_sql
from core.sql import ROW, connect, fresh_name, ident, scalar


def batch_of(source, contract="", con=None):
    """A batch from a path, a DataFrame, or a mapping of columns to their cells as text."""
    con, contract = con or connect(), parse_contract(contract)
    if isinstance(source, dict):
        source = pd.DataFrame(source, dtype="str")
    opened = open_source(con, source, contract.read)
    columns = read_columns(con, opened.relation, opened.columns, contract)
    arrived, text = fresh_name("arrived"), fresh_name("text")
    for view, read in ((arrived, typed_sql), (text, text_sql)):
        cells = ", ".join(f"{read(column)} AS {ident(column.name)}" for column in columns)
        con.execute(f"CREATE TEMP VIEW {view} AS SELECT {ROW}, {cells} FROM {opened.relation}")
    rows = scalar(con, f"SELECT count(*) FROM {opened.relation}")
    return Batch(con, contract, datetime(2025, 3, 4, tzinfo=UTC), rows, columns, arrived, text, arrived)


def anomalies_of(source, contract="", history=None):
    findings = find_wrong_cells(batch_of(source, contract), history or NoHistory())
    return [one | {"rule": finding.rule} for finding in findings for one in finding.anomalies.to_pylist()]
