"""The same promises, for every kind of target."""

from datetime import UTC, date, datetime
from decimal import Decimal
from types import SimpleNamespace

import adbc_driver_postgresql.dbapi as adbc
import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from core.integrations.publishing import publisher
from core.integrations.publishing.targets import TableTarget
from tests.support.databases import from_sqlite, gold_of, in_duckdb, in_sqlite
from tests.support.examples import blocks, run_shell

TABLES = ["sqlite", "duckdb", "postgres", "mariadb"]


@pytest.fixture
def target(request, tmp_path):
    """Its address, and ways to `run` statements and `ask` queries there."""
    path = tmp_path / f"clean.{request.param}"
    if request.param == "postgres":
        server = request.getfixturevalue("pg")

        def ask(query):
            with adbc.connect(server.address) as connection, connection.cursor() as cursor:
                return cursor.execute(query).fetchall()

        return SimpleNamespace(to=server.address, run=server.execute, ask=ask)
    if request.param == "mariadb":
        server = request.getfixturevalue("maria")
        return SimpleNamespace(to=server.address, run=server.execute, ask=server.execute)
    if request.param == "sqlite":
        return SimpleNamespace(
            to=str(path), run=lambda sql: in_sqlite(path, sql), ask=lambda sql: from_sqlite(path, sql)
        )

    def ask(query):
        with duckdb.connect(path, read_only=True) as con:
            return con.execute(query).fetchall()

    return SimpleNamespace(to=str(path), run=lambda sql: in_duckdb(path, sql), ask=ask)


def send(workspace, rows, day, contract=None):
    table = pa.Table.from_pylist(rows)
    return workspace.scan(table, "orders", contract, at=f"2025-03-{day:02}")[0]


@pytest.mark.parametrize("target", TABLES, indirect=True)
def test_a_table_follows_scans_and_decisions_by_their_changes(workspace, target, monkeypatch):
    loaded, kind = [], TableTarget._applied
    monkeypatch.setattr(TableTarget, "_applied", lambda *given: loaded.append(kind(*given)) or loaded[-1])
    contract = {
        "load": "upsert",
        "key": "id",
        "columns": {"currency": {"standard": "iso4217"}},
        "publish": {"to": target.to},
    }

    def is_gold(cells="id, currency"):
        workspace.run()
        return sorted(target.ask(f"SELECT {cells} FROM orders")) == gold_of(workspace, "orders")

    rows = [{"id": one, "currency": "USD"} for one in ("a", "A", "b", "c", "d")]
    (card,) = send(workspace, [*rows, {"id": "e", "currency": "eur"}], 1, contract).cards
    assert is_gold()
    workspace.decide("accept", card)
    assert is_gold() and ("e", "EUR") in target.ask("SELECT * FROM orders")
    workspace.undo(card)
    assert is_gold()
    send(workspace, [{"id": "a", "currency": "GBP"}], 2)
    assert is_gold()
    assert loaded == [True, True, True]

    target.run("DELETE FROM orders WHERE id = 'b'")
    send(workspace, [{"id": "f", "currency": "GBP"}], 3)
    assert is_gold()
    send(workspace, [{"id": "g", "currency": "GBP", "note": "new"}], 4)
    assert is_gold("id, currency, note")
    target.run("DROP TABLE orders")
    assert is_gold("id, currency, note")


@pytest.mark.parametrize("target", TABLES, indirect=True)
def test_values_are_published_exactly(workspace, target):
    row = {
        "text": "007 🙂'\\",
        "50% `odd`?": Decimal("12345678901234567890.123456789"),
        "whole": 2**62 + 1,
        "ratio": 0.1,
        "truth": True,
        "day": date(2025, 3, 4),
        "moment": datetime(2025, 3, 4, 9, 0, 0, 1, UTC),
    }
    send(
        workspace,
        [row, dict.fromkeys(row) | {"text": "x"}],
        1,
        {"timezone": "Asia/Tokyo", "publish": {"to": target.to}},
    )
    assert [one.publish_error for one in workspace.run()] in ([], [None])
    full, empty = sorted(target.ask("SELECT * FROM orders"), key=lambda one: one[0])
    moment = datetime.fromisoformat(str(full[6]))
    found = (
        full[0],
        Decimal(full[1]),
        *full[2:5],
        date.fromisoformat(str(full[5])),
        moment if moment.tzinfo else moment.replace(tzinfo=UTC),
    )
    assert (found, empty) == (tuple(row.values()), ("x", *[None] * 6))


@pytest.mark.parametrize("target", TABLES, indirect=True)
def test_another_table_is_never_written(workspace, target):
    target.run("CREATE TABLE orders (id INT); INSERT INTO orders VALUES (7)")
    send(workspace, [{"id": 1}], 1, {"publish": {"to": target.to}})
    (result,) = workspace.run()
    assert "did not create it" in result.publish_error
    assert ([card.rule for card in workspace.cards()], target.ask("SELECT * FROM orders")) == (
        ["publish_failed"],
        [(7,)],
    )
    target.run("DROP TABLE orders")
    assert (workspace.run()[0].published, workspace.cards()) == (1, [])
    target.run("DROP TABLE orders; CREATE TABLE orders (id INT); INSERT INTO orders VALUES (8)")
    send(workspace, [{"id": 2}], 2)
    assert workspace.run()[0].publish_error and target.ask("SELECT * FROM orders") == [(8,)]


@pytest.mark.parametrize("target", ["sqlite", "mariadb"], indirect=True)
def test_a_crash_leaves_the_last_gold_and_is_made_good(workspace, target, monkeypatch):
    def crash(*_):
        raise KeyboardInterrupt

    def applied_then_crash(*given):
        crash(applied(*given))

    applied = TableTarget._applied
    send(workspace, [{"id": 1}, {"id": 1}], 1, {"hold": "none", "load": "append", "publish": {"to": target.to}})
    workspace.run()
    crashes = ((TableTarget, "_applied", applied_then_crash, 2), (publisher, "follow_failure", crash, 4))
    for day, (owner, name, failing, rows) in enumerate(crashes, 2):  # before the target commits, then after
        with monkeypatch.context() as patched, pytest.raises(KeyboardInterrupt):
            patched.setattr(owner, name, failing)
            send(workspace, [{"id": day}], day)
            workspace.run()
        assert len(target.ask("SELECT * FROM orders")) == rows
    send(workspace, [{"id": 4}], 4)
    workspace.run()
    assert sorted(target.ask("SELECT * FROM orders")) == [(1,), (1,), (2,), (3,), (4,)]


def test_a_new_column_keeps_postgres_views(workspace, pg):
    send(workspace, [{"id": 1}], 1, {"publish": {"to": pg.address, "table": "clean.orders"}})
    workspace.run()
    pg.execute("CREATE VIEW total AS SELECT sum(id) FROM clean.orders")
    send(workspace, [{"note": "new", "id": 2}], 2)
    workspace.run()
    assert (pg.execute("SELECT * FROM total"), pg.execute("SELECT id, note FROM clean.orders ORDER BY 1")) == (
        "3",
        "1|\n2|new",
    )


def test_a_parquet_file_is_kept_and_no_other_is_replaced(workspace, tmp_path):
    pq.write_table(pa.table({"id": [7]}), path := tmp_path / "gold.parquet")
    send(workspace, [{"id": 1}], 1, {"publish": {"to": str(path)}})
    assert "did not create it" in workspace.run()[0].publish_error
    path.unlink()
    for day in (2, 3):
        send(workspace, [{"id": day}], day)
        workspace.run()
    assert sorted(pq.read_table(path)["id"].to_pylist()) == [1, 2, 3]


def test_a_published_file_keeps_its_permissions_and_its_link(workspace, tmp_path):
    (link := tmp_path / "gold.parquet").symlink_to(file := tmp_path / "private.parquet")
    send(workspace, [{"id": 1}], 1, {"publish": {"to": str(link)}})
    file.chmod(0o600)
    send(workspace, [{"id": 2}], 2)
    assert (link.is_symlink(), file.stat().st_mode & 0o777, len(pq.read_table(file))) == (True, 0o600, 2)


@pytest.mark.parametrize(
    ("publish", "words"),
    [
        ("{to: shop.db, table: T}", "own source"),
        ("{to: workspace/store.duckdb}", "inside the workspace"),
        ("{to: notes.db}", "is no SQLite or DuckDB database"),
        ("{to: gold.csv}", "ends in .sqlite, .duckdb or .parquet"),
        ("{to: no/such/folder.sqlite}", "Cannot write to"),
        ("{connection: nope}", "Set WINNOW_CONNECTION_NOPE"),
    ],
)
def test_a_wrong_target_is_named(workspace, tmp_path, write, publish, words):
    in_sqlite(path := tmp_path / "shop.db", "CREATE TABLE t (id); INSERT INTO t VALUES (1)")
    notes = write("notes.db", "my notes")
    workspace.add(write("t.yaml", f"source: {{address: shop.db, table: t}}\npublish: {publish}"))
    assert words in workspace.run()[0].publish_error
    assert (from_sqlite(path, "SELECT name FROM sqlite_master"), notes.read_text()) == ([("t",)], "my notes")


def test_the_pages_example(tmp_path, write):
    write("orders.yaml", blocks("../publishing.md", "yaml")[0])
    write("orders.csv", "id,currency\n1,USD\n2,eur\n")
    assert "Published 2 rows" in run_shell(blocks("../publishing.md", "sh")[0], tmp_path).stdout
    assert from_sqlite(tmp_path / "clean.sqlite", "SELECT * FROM orders ORDER BY 1") == [(1, "USD"), (2, "EUR")]
