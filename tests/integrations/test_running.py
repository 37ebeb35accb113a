"""`add` and `run` on databases."""

import random
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import chdir
from datetime import UTC, datetime, timedelta
from itertools import count
from zoneinfo import ZoneInfo

import pytest

from core import User, WinnowError, Workspace
from core.contract import as_contract
from core.contract.editing import Set, edited
from core.integrations.incremental import periods
from core.integrations.incremental.scanning import read_table
from core.integrations.places import selection_for
from core.integrations.timetable import Timetable
from core.pipeline.request import ScanRequest
from tests.support.databases import from_sqlite, gold_of, in_sqlite, values
from tests.support.examples import blocks, everything_stored, run_shell
from tests.support.postgres import PASSWORD
from tests.support.programs import WINNOW


@pytest.fixture
def shop(tmp_path):
    in_sqlite(
        path := tmp_path / "shop.db",
        """CREATE TABLE customers (id INTEGER PRIMARY KEY, tier TEXT); INSERT INTO customers VALUES (1, 'basic');
        CREATE TABLE baskets (id INTEGER PRIMARY KEY, customer INT REFERENCES Customers);
        INSERT INTO baskets VALUES (1, 1);
        CREATE TABLE wishes (text TEXT)""",
    )
    return path


def outcomes(results):
    return {one.dataset: one.outcome for one in results}


def test_twenty_tables_stay_published_through_changes_and_an_outage(pg, workspace):
    names = [f"t{number:02}" for number in range(20)]
    # Snapshots, tables with a watermark, tables with a date alone, and tables with no key.
    shapes = ["id int PRIMARY KEY, seen int", "id int PRIMARY KEY, updated_at timestamptz DEFAULT now()"]
    shapes += ["id int PRIMARY KEY, day date DEFAULT current_date", "id int, seen int"]
    pg.execute(
        ";".join(
            f"""CREATE TABLE {name} ({shapes[number % 4]}, price numeric DEFAULT 1.5,
                parent int {"REFERENCES t00 DEFAULT 1" * bool(number)}); INSERT INTO {name} (id) VALUES (1), (2), (3)"""
            for number, name in enumerate(names)
        )
    )
    added = workspace.add(pg.address)
    assert [one.load for one in added] == ["snapshot", "upsert", "upsert", "snapshot"] * 5
    for name in names:
        workspace.recheck(
            name, edited(workspace.contract(name), Set(("publish",), {"to": pg.address, "table": f"clean.{name}"}))
        )

    def check_copies(checked=names):
        differences = (
            f"(TABLE {one} EXCEPT ALL TABLE clean.{one}) UNION ALL (TABLE clean.{one} EXCEPT ALL TABLE {one})"
            for one in names
        )
        assert (
            pg.execute(";".join(query.replace("TABLE", "SELECT id, price, parent FROM") for query in differences)) == ""
        )
        for name in checked:
            published = pg.execute(f"SELECT id, price::float FROM clean.{name} ORDER BY 1").split()
            assert published == [f"{one}|{float(price):g}" for one, price in gold_of(workspace, name, "id", "price")]

    assert set(outcomes(workspace.run()).values()) == {"scanned"}
    check_copies(())
    assert workspace.run() == []

    changes = "UPDATE {0} SET price = 2.255 WHERE id = 2; DELETE FROM {0} WHERE id = 3; INSERT INTO {0} (id) VALUES (4)"
    pg.execute(";".join(map(changes.format, names[:4])) + "; UPDATE t02 SET parent = 4 WHERE id = 4")
    assert list(outcomes(workspace.run(now=True)).values()) == ["scanned"] * 4 + ["unchanged"] * 16
    check_copies(names[:4])

    pg.execute("DELETE FROM t05 WHERE id = 1; UPDATE t19 SET price = 7")
    pg.stop()
    try:
        assert set(outcomes(workspace.run(now=True)).values()) == {"failed"}
    finally:
        pg.start()
    assert sum(card.rule == "source_failed" for card in workspace.cards()) == 20
    assert not workspace.status("t07")[0].ok
    assert [name for name, one in outcomes(workspace.run()).items() if one == "scanned"] == ["t05", "t19"]
    check_copies()
    assert (workspace.cards(), workspace.status("t07")[0].ok) == ([], True)
    assert {one.outcome for one in workspace.add(pg.address)} == {"exists"}


def test_parents_come_first_and_a_vanished_table_stops_no_other(shop, workspace):
    assert [one.references for one in workspace.add(shop)] == [{"customer": "customers"}, {}, {}]
    assert [one.dataset for one in workspace.run()] == ["customers", "baskets", "wishes"]
    in_sqlite(shop, "DROP TABLE wishes; INSERT INTO customers VALUES (2, 'plus'); INSERT INTO baskets VALUES (2, 2)")
    assert outcomes(workspace.run("baskets", now=True)) == {"customers": "scanned", "baskets": "scanned"}
    assert outcomes(workspace.run(now=True)) == {"customers": "unchanged", "baskets": "unchanged", "wishes": "failed"}
    (card,) = workspace.cards()
    assert (card.dataset, card.rule, card.severity) == ("wishes", "source_failed", "high")
    workspace.decide("accept", card.id)
    assert (outcomes(workspace.run()), workspace.cards()) == ({"wishes": "failed"}, [])
    shop.unlink()
    workspace.run(now=True)
    assert {one.error.partition(". ")[0] for one in workspace.sources()} == {"shop.db is gone"}


def test_two_runners_scan_a_source_once(shop, workspace):
    workspace.add(shop, "cust*")
    with ThreadPoolExecutor() as pool:
        results = list(pool.map(lambda _: Workspace(workspace.folder).run(), range(2)))
    assert (sorted(map(len, results)), len(workspace.batches("customers"))) == ([0, 1], 1)


def test_history_is_cut_into_the_batches_that_the_schedule_would_have_made(tmp_path, workspace, monkeypatch):
    monkeypatch.setattr(periods, "DAILY_HISTORY", 3)
    today = datetime.now(UTC).replace(hour=0, minute=0, second=0, microsecond=0)
    ids = iter(range(1000))

    def add_days(*ages):
        times = [str(today - timedelta(days=age, hours=-hour)) for age in ages for hour in range(6)]
        in_sqlite(path, f"INSERT INTO orders VALUES {values((next(ids), one, one) for one in times)}")

    def batches():
        return [((today - one.batch_time).days, one.rows) for one in workspace.batches("orders")]

    in_sqlite(
        path := tmp_path / "shop.db", "CREATE TABLE orders (id INT PRIMARY KEY, created_at TEXT, updated_at TEXT)"
    )
    add_days(30, 7, 6, 5, 4)
    (added,) = workspace.add(path)
    assert (added.load, added.watermark, added.history) == ("upsert", "updated_at", "created_at")
    workspace.run()
    assert batches() == [(7, 12), (6, 6), (5, 6), (4, 6)]
    add_days(3, 2)
    in_sqlite(path, "UPDATE orders SET updated_at = datetime() WHERE id = 0; DELETE FROM orders WHERE id = 1")
    workspace.run(now=True)
    assert batches()[4:6] == [(3, 6), (2, 6)]
    assert gold_of(workspace, "orders", "id") == from_sqlite(path, "SELECT id FROM orders ORDER BY 1")


def test_rows_that_change_as_they_age_raise_no_alert_but_a_short_day_does(tmp_path, workspace, monkeypatch):
    monkeypatch.setattr(periods, "DAILY_HISTORY", 16)
    chance, first, ids = random.Random(5), datetime(2025, 3, 1, tzinfo=UTC), count()
    columns = "id INT PRIMARY KEY, progress TEXT, total REAL, created_at TEXT, updated_at TEXT"
    in_sqlite(path := tmp_path / "shop.db", f"CREATE TABLE orders ({columns})")

    def live(day, rows=100):
        moment = first + timedelta(days=day)
        times = sorted(str(moment + timedelta(seconds=chance.randrange(86_400))) for _ in range(rows + day % 5))
        new = values((next(ids), "new", round(chance.gauss(50, 5), 2), one, one) for one in times)
        older = f"created_at < '{moment - timedelta(days=1)}' AND progress = 'new'"
        in_sqlite(path, f"INSERT INTO orders VALUES {new}")
        in_sqlite(path, f"UPDATE orders SET progress = 'sent', updated_at = '{times[0]}' WHERE {older}")

    def alerts_after(day):
        contract, now = workspace.contract("orders"), first + timedelta(days=day + 1)
        rhythm = periods.Rhythm(Timetable.of(contract), now, now - timedelta(days=1), "created_at")
        with read_table(workspace._store, selection_for(contract), ScanRequest(None, "orders"), rhythm) as waiting:
            waiting.run("test")
        return [card.cause for card in workspace.cards() if card.severity != "low"]

    for day in range(16):
        live(day)
    workspace.add(path)
    assert alerts_after(15) == []
    live(16)
    assert alerts_after(16) == []
    live(17, rows=20)
    assert alerts_after(17) == ["partial_load"]


@pytest.mark.parametrize("schedule", ["90s", "6h", "1d", "1w", "30 2 * * *", "0 9 * * 1-5"])
def test_a_timetable_reads_the_same_both_ways(schedule):
    timetable, chance = Timetable(schedule, ZoneInfo("Europe/Paris")), random.Random(1)
    for change_of_clocks in (datetime(2025, 3, 30, tzinfo=UTC), datetime(2025, 10, 26, tzinfo=UTC)):
        for _ in range(50):
            moment = change_of_clocks + timedelta(seconds=chance.uniform(-9000, 90_000))
            before, after = next(timetable.until(moment)), timetable.after(moment)
            assert before <= moment < after
            assert (timetable.after(before), next(timetable.until(after))) == (after, after)


def test_a_day_starts_at_the_contracts_midnight():
    timetable = Timetable.of(as_contract({"timezone": "Europe/Paris"}))
    assert timetable.after(datetime(2025, 7, 1, 12, tzinfo=UTC)) == datetime(2025, 7, 1, 22, tzinfo=UTC)


def test_a_named_connection_is_never_stored_or_shown(pg, workspace, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("PGPASSWORD")
    (tmp_path / ".streamlit").mkdir()
    (tmp_path / ".streamlit" / "secrets.toml").write_text(f'[connections.shop]\nurl = "{pg.address_with_password}"')
    pg.execute("CREATE TABLE t AS SELECT 1 AS id")
    workspace.add("shop")
    assert outcomes(workspace.run()) == {"t": "scanned"}
    monkeypatch.setenv("WINNOW_CONNECTION_SHOP", pg.address_with_password.replace("@", "x@"))
    assert "Cannot connect to [shop]" in workspace.run(now=True)[0].error
    stored = everything_stored(workspace)
    assert [one for one in (PASSWORD, "127.0.0.1") if one.encode() in stored] == []


@pytest.mark.parametrize(
    ("contract", "words"),
    [
        ({"source": {"address": "mysql://me:pw@db/shop"}}, "take the password out"),
        ({"source": {"address": "snowflake://me@db/shop?private_key=k"}}, "take the password out"),
        ({"publish": {"to": "mssql+pyodbc:///?odbc_connect=UID%3Dme%3BPWD%3Dpw"}}, "take the password out"),
        ({"source": {"table": "t"}}, "give either address"),
        ({"source": {"address": "a", "table": "t", "files": "*"}}, "only one of"),
        ({"schedule": "61 * * * *"}, "not a cron line"),
        ({"schedule": "daily"}, "not a length of time"),
    ],
)
def test_wrong_settings_are_named(contract, words):
    with pytest.raises(WinnowError, match=words):
        as_contract(contract)


@pytest.mark.parametrize(
    "line", ["source: {address: /, files: '*.csv'}", "source: {connection: x}", "publish: {to: a.db}"]
)
def test_a_typed_contract_reaches_no_new_place(shop, workspace, line):
    workspace.add(shop, "customers")
    with pytest.raises(WinnowError, match="cannot be set"):
        workspace.edit_contract("customers", line)
    with pytest.raises(WinnowError, match="No connection is named"):
        workspace.add_tables(str(shop), ["baskets"])
    workspace.edit_contract("customers", workspace.contract("customers").text + "schedule: 1h\n")


def test_only_an_admin_has_to_do_with_sources(shop, workspace):
    viewer = Workspace(workspace.folder, User("v@example.com", "viewer"))
    calls = [viewer.sources, viewer.connections, viewer.run, lambda: viewer.add(shop), lambda: viewer.tables_of("x")]
    for call in [*calls, lambda: viewer.set_schedule("d", "1h"), lambda: viewer.add_tables("x", [])]:
        with pytest.raises(WinnowError, match="admin"):
            call()


@pytest.mark.parametrize("command", [["run", "--forever"], ["ui", "--no-browser"]])
def test_a_runner_keeps_at_it_until_it_is_stopped(shop, workspace, command):
    workspace.add(shop, "customers", "2s")
    with subprocess.Popen(
        [*WINNOW, "--workspace", workspace.folder, *command], stdout=subprocess.PIPE, text=True
    ) as runner:
        try:
            lines = iter(runner.stdout.readline, "")
            assert any("1 row read" in line for line in lines)
            in_sqlite(shop, "INSERT INTO customers VALUES (2, 'plus')")
            assert any("2 rows read" in line for line in lines)
        finally:
            runner.terminate()
    assert runner.returncode == 0


def test_the_service_pages_commands(pg, tmp_path, workspace):
    pg.execute("CREATE TABLE orders (id int PRIMARY KEY); INSERT INTO orders VALUES (1)")
    swaps = {"postgresql://winnow:the-password@db.example.com/shop": pg.address_with_password}
    (tmp_path / ".streamlit").mkdir()
    (tmp_path / ".streamlit" / "secrets.toml").write_text(blocks("../service.md", "toml", swaps)[0])
    _, adding, _, gate = blocks("../service.md", "sh", {"dbt build": "echo built"})
    _, editing = blocks("../sources.md", "sh")
    said = run_shell(adding + editing + gate, tmp_path, {"PGPASSWORD": ""}).stdout
    assert ("orders: 1 row read" in said, "built" in said) == (True, True)
    assert as_contract(tmp_path / "orders.yaml").source.connection == "shop"
    pg.execute("DROP TABLE orders")
    with chdir(tmp_path):
        workspace.run(now=True)
    assert "built" not in run_shell(f"{gate.strip()} || true", tmp_path).stdout
