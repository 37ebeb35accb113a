from datetime import date, datetime
from decimal import Decimal

import pyarrow as pa
import pytest

from core import WinnowError
from core.integrations.incremental import pull
from tests.support.databases import gold_of
from tests.support.examples import everything_stored
from tests.support.mariadb import PASSWORD
from tests.support.programs import free_port


def test_values_arrive_exactly(maria, workspace):
    cells = {
        ("DECIMAL(38,18)", "-12345678901234567890.123456789012345678"): Decimal(
            "-12345678901234567890.123456789012345678"
        ),
        ("BIGINT UNSIGNED", "18446744073709551615"): 18446744073709551615,
        ("DATETIME(6)", "'2025-03-04 09:00:00.000001'"): datetime(2025, 3, 4, 9, 0, 0, 1),
        ("TIME(6)", "'-838:59:58.5'"): pa.MonthDayNano([0, 0, -3_020_398_500_000_000]),
        ("VARCHAR(9)", "'007'"): "007",
        ("TEXT", "'1.10 🙂'"): "1.10 🙂",
    }
    columns = ", ".join(f"`c%{place}:x` {kind}" for place, (kind, _) in enumerate(cells))
    maria.execute(f"CREATE TABLE t ({columns}); INSERT INTO t VALUES ({', '.join(cell for _, cell in cells)})")
    workspace.scan(maria.address, table="t")
    assert gold_of(workspace, "t") == [tuple(cells.values())]
    query = "SELECT `c%4:x` FROM t WHERE `c%4:x` LIKE '0%' AND 'a :b' <> '' -- a comment"
    assert workspace.check(maria.address, {}, query=query).rows == 1


def test_a_database_is_added_and_followed(maria, workspace, monkeypatch):
    monkeypatch.setattr(pull, "READ_WHOLE", 0)
    maria.execute("""CREATE TABLE customers (id INT PRIMARY KEY); INSERT INTO customers VALUES (1);
        CREATE TABLE `Order` (id INT PRIMARY KEY, customer INT REFERENCES customers (id), day DATE, UpdatedAt DATETIME);
        INSERT INTO `Order` VALUES (1, 1, '2025-03-04', '2025-03-04 09:00'), (2, 1, '2025-03-04', '2025-03-04 12:00');
        CREATE VIEW recent AS SELECT * FROM `Order`; CREATE DATABASE other; CREATE TABLE other.customers (id INT)""")
    orders, customers = workspace.add(maria.address)
    assert (orders.load, orders.key, orders.watermark, orders.history) == ("upsert", ["id"], "UpdatedAt", "day")
    assert (orders.references, customers.load) == ({"customer": "customers"}, "snapshot")
    workspace.run()
    maria.execute("DELETE FROM `Order` WHERE id = 1; INSERT INTO `Order` VALUES (3, 1, '2025-03-05', '2025-03-05')")
    workspace.run(now=True)
    assert [(one, str(day)[:10]) for one, day in gold_of(workspace, "Order", "id", "day")] == [
        (2, str(date(2025, 3, 4))),
        (3, str(date(2025, 3, 5))),
    ]
    assert [one.dataset for one in workspace.add(maria.address, "other.*")] == ["other_customers"]


def test_a_mistake_is_named_without_the_password(maria, workspace):
    with_password = maria.address.replace("@", f":{PASSWORD}@")
    maria.execute("CREATE TABLE t (id INT); INSERT INTO t VALUES (1)")
    workspace.scan(with_password, table="t")
    mistakes = [
        (with_password.replace("@", "x@"), {}, "Access denied"),
        (with_password.replace(str(maria.port), str(free_port())), {}, "Cannot connect to mariadb://127.0.0.1"),
        (with_password.replace("@", "@x@"), {}, "write @ as %40"),
        (with_password.replace("mariadb", "nosuch"), {}, "Install a SQLAlchemy dialect"),
        (with_password, {"query": "SELECT nope FROM t", "dataset": "d"}, "refused the query: Unknown column 'nope'"),
        (with_password, {"table": "nope"}, "has no table nope. Its tables are t"),
    ]
    for address, options, words in mistakes:
        with pytest.raises(WinnowError, match=words) as raised:
            workspace.scan(address, **options or {"table": "t"})
        assert PASSWORD not in str(raised.value)
    with pytest.raises(WinnowError, match="WINNOW_CONNECTION_NAME"):
        workspace.add(with_password)
    assert PASSWORD.encode() not in everything_stored(workspace)
