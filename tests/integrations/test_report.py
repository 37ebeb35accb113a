import csv
import re
import sqlite3
from contextlib import closing
from datetime import date

import pyarrow.parquet as pq

from tests.support.examples import blocks, run_shell
from tests.support.programs import ROOT


def test_the_pages_example(workspace, write, tmp_path):
    contract = {"timezone": "Asia/Tokyo", "expect_every": "1d", "columns": {"code": {"allowed": ["ok"]}}}
    workspace.scan(write("orders_2025-03-04.csv", "id,code\n1,ok\n2,private\n3,\n"), contract=contract)
    workspace.decide("accept", 1)
    workspace.scan(write("orders_2025-03-06.csv", "id,code\n4,ok\n5,private\n"))
    workspace.decide("keep", [card.id for card in workspace.cards() if card.rule == "allowed"])
    workspace.undo(workspace.decisions()[0].card)
    run_shell(blocks("bi.md", "sh")[0], tmp_path)
    tables = {path.stem: pq.read_table(path) for path in (tmp_path / "quality").glob("*.parquet")}

    def rows(table, *columns):
        return [(row["day"].day, *(row[name] for name in columns)) for row in tables[table].to_pylist()]

    layers = ("bronze_rows", "gold_rows", "quarantined_rows", "discarded_rows")
    assert rows("fact_rows", *layers) == [(4, 3, 2, 0, 1), (6, 2, 1, 1, 0)]
    assert rows("fact_completeness", "column_name", "cells", "missing_cells")[:2] == [
        (4, "code", 3, 1),
        (4, "id", 3, 0),
    ]
    assert rows("fact_freshness", "gap_hours", "missed_batches") == [(4, None, 0), (5, None, 1), (6, 48, 0)]
    anomalies = [(4, "allowed", "accepted"), (5, "missing_batch", "open"), (6, "allowed", "open")]
    assert rows("fact_anomalies", "rule", "status") == anomalies
    assert tables["fact_decisions"]["verdict"].to_pylist() == ["accept"]
    days = tables["dim_day"]["day"].to_pylist()
    assert (days[0], len(days)) == (date(2025, 3, 4), (days[-1] - days[0]).days + 1)

    page = (ROOT / "docs/integrations/bi.md").read_text(encoding="utf-8")
    documented = {
        row[0]: row[1:] for line in page.splitlines() if line.startswith("| `") if (row := re.findall(r"`(\w+)`", line))
    }
    assert documented == {name: table.column_names for name, table in tables.items()}
    query = (tmp_path / "quality" / "winnow.pq").read_text(encoding="utf-8")
    assert f'Folder = "{tmp_path / "quality"}"' in query
    types = {"string": "type text", "date32[day]": "type date", "double": "type number"}
    for name, table in tables.items():
        loaded = re.findall(r'\{"(\w+)", ([\w. ]+)\}', re.search(rf'Load\("{name}", .*', query)[0])
        assert loaded == [(field.name, types.get(str(field.type), "Int64.Type")) for field in table.schema]
        assert name.startswith("dim") or set(table["day"].to_pylist()) <= set(days)
        text = (tmp_path / "quality-csv" / f"{name}.csv").read_text(encoding="utf-8")
        assert len(list(csv.DictReader(text.splitlines()))) == len(table)
        assert "private" not in text


def reported(workspace, folder, table, *columns):
    workspace.report(folder)
    return [tuple(row[name] for name in columns) for row in pq.read_table(folder / f"{table}.parquet").to_pylist()]


def test_flagged_rows_are_in_gold_and_totals_are_set_aside(workspace, write, tmp_path):
    contract = {"hold": "none", "columns": {"n": {"max": 5}}}
    table = write("orders.csv", "item,n,a.b\nnails,1,\nbolts,2,x\nnuts,9,x\npins,3,x\nTotal,15,\n")
    (card,) = workspace.scan(table, contract=contract)[0].cards
    workspace.assign(card, "ana")
    workspace.snooze(card, "2999-01-02")
    layers = [f"{name}_rows" for name in ("bronze", "gold", "quarantined", "discarded", "flagged", "set_aside")]
    assert reported(workspace, tmp_path, "fact_rows", *layers) == [(5, 4, 0, 1, 1, 1)]
    blanks = reported(workspace, tmp_path, "fact_completeness", "column_name", "cells", "missing_cells")
    assert blanks == [("a.b", 4, 1), ("item", 4, 0), ("n", 4, 0)]
    cards = reported(workspace, tmp_path, "fact_anomalies", "holds", "assignee", "snoozed_until")
    assert cards == [("nothing", "ana", date(2999, 1, 2))]


def test_removed_batches_and_renamed_and_deleted_datasets(workspace, write, tmp_path):
    workspace.scan(write("old_2025-03-04.csv", "id\n1\n"))
    (wrong,) = workspace.scan(write("old_2025-03-05.csv", "id\n2\n3\n"))
    workspace.scan(write("other.csv", "id\n1\n"))
    workspace.remove_batch("old", wrong.batch)
    workspace.rename("old", "new")
    workspace.delete("other", lambda plan: True)
    rows = reported(workspace, tmp_path, "fact_rows", "dataset", "gold_rows", "discarded_rows")
    assert rows == [("new", 1, 0), ("new", 0, 2)]
    for table in ("fact_completeness", "fact_freshness"):
        assert reported(workspace, tmp_path, table, "dataset", "day") == [("new", date(2025, 3, 4))]


def test_a_source_that_fails_is_no_missed_batch(workspace, tmp_path):
    with closing(sqlite3.connect(tmp_path / "shop.db")) as db:
        db.executescript("CREATE TABLE orders (id INTEGER); INSERT INTO orders VALUES (1)")
    workspace.add(tmp_path / "shop.db")
    (tmp_path / "shop.db").unlink()
    workspace.run()
    assert reported(workspace, tmp_path, "fact_freshness", "missed_batches", "source_failures") == [(0, 1)]
