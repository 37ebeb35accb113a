"""Reading a table again and again loses nothing and doubles nothing."""

import random
from datetime import UTC, datetime, timedelta

import pytest

from core import WinnowError
from core.integrations.incremental import pull
from core.sources.databases.base import SqlReader
from tests.support.databases import from_sqlite, gold_of, in_sqlite, values

UPSERT = {"load": "upsert", "key": ["id"]}


@pytest.fixture
def path(tmp_path):
    return tmp_path / "shop.db"


@pytest.fixture
def as_if_large(monkeypatch):
    monkeypatch.setattr(pull, "READ_WHOLE", 0)


@pytest.fixture
def whole_reads(monkeypatch):
    """Grows by one for each read of all of a table's rows and columns."""
    reads, real = [], SqlReader.read

    def noting(reader, relation, columns=(), window=None, limit=None):
        reads.extend([relation] * (not columns and window is None and limit is None))
        return real(reader, relation, columns, window, limit)

    monkeypatch.setattr(SqlReader, "read", noting)
    return reads


def test_a_table_that_is_scanned_again_replaces_itself(workspace, path):
    in_sqlite(path, "CREATE TABLE t (id INT PRIMARY KEY, tier); INSERT INTO t VALUES (1, 'a'), (2, 'a')")
    workspace.scan(path, table="t", at="2025-03-01")
    in_sqlite(path, "UPDATE t SET tier = 'b' WHERE id = 1; INSERT INTO t VALUES (3, 'a')")
    workspace.scan(path, table="t", at="2025-03-02")
    assert gold_of(workspace, "t") == [(1, "b"), (2, "a"), (3, "a")]


def test_several_tables_can_still_feed_one_dataset(workspace, path):
    in_sqlite(path, "CREATE TABLE a (id INT PRIMARY KEY); CREATE TABLE b (id INT PRIMARY KEY)")
    in_sqlite(path, "INSERT INTO a VALUES (1); INSERT INTO b VALUES (2)")
    for table in "ab":
        workspace.scan(path, "whole", table=table)
    for table in "aba":
        workspace.scan(path, "pulled", table=table, watermark="id")
    assert gold_of(workspace, "whole") == gold_of(workspace, "pulled") == [(1,), (2,)]


def test_the_newest_version_wins_whenever_it_comes(workspace, path):
    in_sqlite(path, "CREATE TABLE t (id, state, at)")
    for rows in ([("shipped", "12:00"), ("new", "10:00")], [("paid", "11:30")], [("open", "01:00")]):
        in_sqlite(path, f"INSERT INTO t VALUES {values((1, state, f'2025-03-04 {at}:00') for state, at in rows)}")
        workspace.scan(path, table="t", watermark="at", contract=UPSERT)
        assert gold_of(workspace, "t", "state") == [("shipped",)]
    assert set(workspace.rows("t", "bronze")["state"]) == {"new", "open", "paid", "shipped"}


@pytest.mark.parametrize("strays", [1, 40])
def test_stray_ids_do_not_stop_the_watermark(workspace, path, whole_reads, strays):
    in_sqlite(path, "CREATE TABLE t (id, v)")
    for ids in ([*range(1, 51), *range(999_999_999 - strays, 999_999_999)], range(51, 61), range(61, 71)):
        in_sqlite(path, f"INSERT INTO t VALUES {values((one, 'a') for one in ids)}")
        workspace.scan(path, table="t", watermark="id")
    assert len(gold_of(workspace, "t")) == 70 + strays
    assert len(whole_reads) == (1 if strays == 1 else 2)  # a crowd of them is found by the count, once


def test_epoch_milliseconds_overlap_by_an_hour(workspace, path, as_if_large):
    now = int(datetime(2025, 3, 4, tzinfo=UTC).timestamp() * 1000)
    in_sqlite(path, f"CREATE TABLE t (id INT PRIMARY KEY, v, ms); INSERT INTO t VALUES (1, 'a', 5), (2, 'a', {now})")
    workspace.scan(path, table="t", watermark="ms")
    for minutes, overlap in ((50, None), (170, "3h")):  # an update shows in no count
        in_sqlite(path, f"UPDATE t SET v = 'v{minutes}', ms = {now - minutes * 60_000} WHERE id = 1")
        workspace.scan(path, table="t", watermark="ms", overlap=overlap)
        assert gold_of(workspace, "t", "id", "v")[0] == (1, f"v{minutes}")


def test_gold_follows_any_changes_to_a_keyed_table(workspace, path, as_if_large):
    chance, now = random.Random(3), datetime(2025, 3, 4)
    in_sqlite(path, "CREATE TABLE t (shop TEXT, n INT, v TEXT, at TEXT, PRIMARY KEY (shop, n))")
    for turn in range(7):
        now += timedelta(days=3)
        for _ in range(4):
            key = (chance.choice(["1.1", "1.10"]), chance.randint(1, 4))
            if chance.random() < 0.35 and turn:
                in_sqlite(path, f"DELETE FROM t WHERE (shop, n) = {key}")
            else:
                in_sqlite(path, f"REPLACE INTO t VALUES {(*key, chance.choice('ab'), str(now))}")
        if turn == 4:
            in_sqlite(path, "INSERT INTO t VALUES ('9', 9, 'a', '2020-01-01 00:00:00')")
        workspace.scan(path, table="t", watermark="at")
        assert sorted(gold_of(workspace, "t", "shop", "n", "v")) == sorted(
            from_sqlite(path, "SELECT shop, n, v FROM t")
        )
    assert not workspace.cards("t")


def test_a_small_table_needs_no_honest_watermark(workspace, path):
    in_sqlite(path, "CREATE TABLE t (id INT PRIMARY KEY, v, at)")
    in_sqlite(path, "INSERT INTO t VALUES (1, 'a', '2020-01-01'), (2, 'a', '2025-01-01')")
    for value in "aba":
        in_sqlite(path, f"UPDATE t SET v = '{value}' WHERE id = 1")
        workspace.scan(path, table="t", watermark="at")
        assert gold_of(workspace, "t", "id", "v") == [(1, value), (2, "a")]
    in_sqlite(path, "DELETE FROM t WHERE id = 1; UPDATE t SET v = 'c'")
    assert workspace.check(path, {"columns": {"v": {"required": True}}}, table="t", watermark="at").passed


def test_a_table_that_is_emptied_does_not_empty_gold(workspace, path):
    in_sqlite(
        path, f"CREATE TABLE t (id INT PRIMARY KEY, v); INSERT INTO t VALUES {values((n, 'a') for n in range(30))}"
    )
    workspace.scan(path, table="t", watermark="id")
    in_sqlite(path, "DELETE FROM t WHERE id > 1")
    with pytest.raises(WinnowError, match=r"has 2 rows, and had 30\. Gold is left as it was"):
        workspace.scan(path, table="t", watermark="id")
    workspace.scan(path, table="t", watermark="id", force=True)
    assert gold_of(workspace, "t") == [(0, "a"), (1, "a")]


def test_missing_rows_are_reported_where_pruning_hides_which(workspace, path, caplog):
    in_sqlite(path, "CREATE TABLE t (id)")
    for day, one in enumerate((1, 50_000, 50_001), 1):
        in_sqlite(path, f"INSERT INTO t VALUES ({one})")
        workspace.scan(path, table="t", watermark="id", at=f"2025-03-0{day}", overlap=0)
    workspace.prune("t", "2025-03-02", confirm=lambda plan: True)
    in_sqlite(path, "INSERT INTO t VALUES (-2)")
    assert workspace.scan(path, table="t", watermark="id", overlap=0) == []
    assert "has 1 row behind its watermark" in caplog.text


def test_a_snapshot_can_become_an_upsert(workspace, path):
    in_sqlite(path, "CREATE TABLE t (id INT PRIMARY KEY); INSERT INTO t VALUES (1), (2), (3)")
    workspace.scan(path, table="t")
    in_sqlite(path, "DELETE FROM t WHERE id = 1")
    workspace.scan(path, table="t")
    in_sqlite(path, "DELETE FROM t WHERE id = 2; INSERT INTO t VALUES (1)")
    workspace.scan(path, table="t", watermark="id", contract=UPSERT)
    assert gold_of(workspace, "t") == [(1,), (3,)]
