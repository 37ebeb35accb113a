from datetime import UTC, date, datetime
from decimal import Decimal

import adbc_driver_postgresql.dbapi as adbc
import pytest

from core import WinnowError
from core.contract import as_contract
from core.sources.databases import selection_of
from tests.support.databases import gold_of
from tests.support.examples import blocks, everything_stored, run_shell
from tests.support.postgres import PASSWORD


@pytest.fixture
def db(pg):
    pg.execute("""CREATE TABLE accounts AS SELECT generate_series(1, 2) AS id;
        CREATE TABLE orders (id int, account_id int, amount numeric, updated_at timestamptz);
        INSERT INTO orders VALUES (1, 1, 1.5, '2025-03-04 09:00Z'), (2, 2, 2.255, '2025-03-04 12:00Z')""")
    return pg


def pull(workspace, db, **options):
    return sum(one.rows for one in workspace.scan(db.address, table="orders", watermark="Updated At", **options))


def test_the_pages_example(db, write, tmp_path, workspace):
    swaps = {"postgresql://winnow@db.example.com/shop": db.address}
    write("orders.yaml", blocks("databases.md", "yaml", swaps)[0])
    done = run_shell(blocks("databases.md", "sh", swaps)[0], tmp_path, {"SHOP_SECRET": PASSWORD, "PGPASSWORD": ""})
    assert "all rules pass" in done.stdout
    assert "no new rows" in done.stdout
    assert as_contract(tmp_path / "suggested.yaml").dataset == "orders"
    assert [batch.gold for batch in workspace.batches("orders")] == [2]


def test_values_arrive_exactly(db):
    cells = {
        "'-12345678901234567890.123456789012345678'::numeric": Decimal("-12345678901234567890.123456789012345678"),
        "1e40::numeric": "1" + "0" * 40,
        "12.34::money": Decimal("12.34"),
        "'2025-03-04 09:00:00.000001+05:30'::timestamptz": datetime(2025, 3, 4, 3, 30, 0, 1, UTC),
        "'2025-03-04'::date": date(2025, 3, 4),
        "'infinity'::timestamp": "infinity",
        "'10.0.0.0/8'::cidr": "10.0.0.0/8",
        "ARRAY[ARRAY[1.50], ARRAY[2]]": "[[1.50],[2]]",
        "NULL::numeric": None,
        "'-1 day 00:00:00.000001'::interval": "-1 days +00:00:00.000001",
        "'09:30+05:30'::timetz": "09:30:00+05:30",
        "' 007 '::text": " 007 ",
    }
    table = selection_of(db.address, query=f"SELECT {', '.join(cells)} -- all of them").read()
    assert [column[0].as_py() for column in table.columns] == list(cells.values())


def test_a_late_commit_is_read_once(db, workspace):
    with adbc.connect(db.address) as slow, slow.cursor() as cursor:
        cursor.execute("INSERT INTO orders VALUES (3, 1, 3, '2025-03-04 11:30Z')")
        assert pull(workspace, db) == 2
        slow.commit()
    assert [pull(workspace, db), pull(workspace, db)] == [1, 0]
    db.execute("INSERT INTO orders VALUES (4, 1, 'NaN', '2025-03-04 12:00Z'), (5, 1, 5, '2025-03-04 10:00Z')")
    assert pull(workspace, db) == 2  # the second lies before the overlap, and shows in the table's count
    assert pull(workspace, db, overlap="1d") == 0
    assert sorted(workspace.rows("orders", "bronze")["id"]) == [1, 2, 3, 4, 5]


def test_odd_watermarks_and_new_columns_lose_and_repeat_nothing(db, workspace):
    steps = [
        ("INSERT INTO orders VALUES (3, 1, 1, NULL), (4, 1, 1, '2999-01-01')", 4),
        ("ALTER TABLE orders ADD note text DEFAULT 'x'; INSERT INTO orders VALUES (5, 1, 1, '2025-03-05')", 1),
        ("INSERT INTO orders VALUES (6, 1, 1, NULL), (7, 1, 1, 'infinity')", 2),
        ("INSERT INTO orders VALUES (8, 1, 1, '2025-03-06')", 1),
    ]
    for statement, new in steps:
        db.execute(statement)
        assert pull(workspace, db) == new


def test_a_password_is_never_stored_or_shown(db, workspace, monkeypatch):
    monkeypatch.delenv("PGPASSWORD")
    workspace.scan(db.address_with_password, table="orders")
    workspace.scan(f"{db.address}?password={PASSWORD}", table="public.ACCOUNTS", watermark="id")
    assert PASSWORD.encode() not in everything_stored(workspace)
    for secret in (f"{PASSWORD}x", f"{PASSWORD}%zz", f"{PASSWORD}@x", f"{PASSWORD}/x"):
        address = db.address.replace("@", f":{secret}@")
        with pytest.raises(WinnowError, match="PGPASSWORD") as scanning:
            workspace.scan(address, table="orders")
        with pytest.raises(WinnowError, match="PGPASSWORD") as loading:
            as_contract({"columns": {"a": {"references": {"source": address, "table": "t", "column": "id"}}}})
        assert PASSWORD not in f"{scanning.value} {loading.value}"


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({}, "needs --table or --query. Its tables are accounts and orders"),
        ({"table": "orders; SELECT 1"}, "has no table"),
        ({"query": "SELECT 1"}, "does not name a dataset"),
        ({"query": "SELECT nope FROM orders", "dataset": "d"}, 'column "nope" does not exist'),
        ({"query": "SELECT * FROM orders FOR UPDATE", "dataset": "d"}, "read-only transaction"),
        ({"table": "orders", "watermark": "nope"}, "has no column nope"),
        ({"table": "orders", "watermark": "id", "overlap": "1h"}, "no overlap for id"),
        ({"table": "orders", "watermark": "id", "contract": {"load": "snapshot"}}, "would drop the earlier ones"),
    ],
)
def test_a_mistake_is_named(db, workspace, options, words):
    with pytest.raises(WinnowError, match=words):
        workspace.scan(db.address, **options)
    assert not workspace.datasets()


def test_a_slow_query_times_out(db, workspace, monkeypatch):
    monkeypatch.setenv("WINNOW_QUERY_TIMEOUT", "1s")
    with pytest.raises(WinnowError, match="WINNOW_QUERY_TIMEOUT"):
        workspace.scan(db.address, "slow", query="SELECT pg_sleep(60)::text")


def test_references_outlast_an_outage(db, workspace, write, caplog):
    contract = {"columns": {"account": {"references": {"source": db.address, "table": "accounts", "column": "ID"}}}}
    (first,) = workspace.scan(write("a_2025-03-04.csv", "account\n1\n3\n"), contract=contract)
    db.stop()
    try:
        (second,) = workspace.scan(write("a_2025-03-05.csv", "account\n2\n9\n"))
        workspace.decide("accept", second.cards, rows=[(second.batch, 2)])
    finally:
        db.start()
    assert (first.quarantined, second.quarantined) == (1, 1)
    assert "Using the values of accounts as of" in caplog.text
    db.execute("INSERT INTO accounts VALUES (3)")
    assert workspace.recheck("a").released == 1


def test_codes_stay_text_in_gold(db, workspace):
    db.execute("""CREATE TABLE parts (id text PRIMARY KEY, sku text, price numeric(30, 20));
        INSERT INTO parts VALUES ('1.1', '12E3', 0.12345678901234567891), ('1.10', '+100', 2)""")
    workspace.scan(db.address, table="parts")
    assert gold_of(workspace, "parts") == [("1.1", "12E3", Decimal("0.12345678901234567891")), ("1.10", "+100", 2)]
    assert (workspace.contract("parts").load, workspace.contract("parts").key) == ("snapshot", ("id",))


def test_add_leaves_out_partitions_and_what_it_may_not_read(db, workspace):
    db.execute(f"""CREATE TABLE clean.visits (id int, day date, PRIMARY KEY (day, id)) PARTITION BY RANGE (day);
        CREATE TABLE clean.visits_all PARTITION OF clean.visits DEFAULT; CREATE TABLE clean.secret (id int);
        CREATE ROLE reader LOGIN PASSWORD '{PASSWORD}'; GRANT USAGE ON SCHEMA clean TO reader;
        GRANT SELECT ON clean.visits TO reader""")
    secret, visits = workspace.add(db.address.replace("winnow@", "reader@"), "clean.*")
    assert (secret.outcome, "permission denied" in secret.note) == ("skipped", True)
    assert (visits.dataset, visits.key, visits.history) == ("visits", ["day", "id"], "day")
    assert [(one.dataset, one.outcome) for one in workspace.run()] == [("visits", "unchanged")]
