"""Old gold stays as it was whatever comes later, and every row outside gold says why."""

from datetime import UTC, date, datetime
from decimal import Decimal

import duckdb
import pyarrow as pa
import pytest

from core import WinnowError
from tests.support.datasets import Dataset

TOTALLED = "id,day,owed\n1,2025-03-01,120\n2,2025-03-01,900\n3,2025-03-02,340\n{}Total,,{}\n"


def nanos(after_midnight):
    return pa.array([1_740_787_200 * 10**9 + after_midnight], pa.timestamp("ns"))


def exported(workspace, tmp_path, cell):
    workspace.export("d", "gold", tmp_path / "gold.parquet")
    return [value for (value,) in duckdb.sql(f"SELECT {cell} FROM '{tmp_path}/gold.parquet'").fetchall()]


@pytest.mark.parametrize(
    ("old", "new", "gold"),
    [
        (pa.array([date(9999, 12, 31)]), nanos(0), ["9999-12-31 00:00:00", "2025-03-01 00:00:00"]),
        (pa.array([date(9999, 12, 31)]), nanos(1), ["9999-12-31", "2025-03-01 00:00:00.000000001"]),
        (pa.array([date(2000, 1, 1)]), nanos(1), ["2000-01-01 00:00:00", "2025-03-01 00:00:00.000000001"]),
        (pa.array([0.1], pa.float32()), pa.array([0.2]), ["0.1", "0.2"]),
        (pa.array([Decimal(10**37)]), pa.array([Decimal("0.125")]), [str(10**37), "0.125"]),
        (pa.array([-1]), pa.array([2**64 - 1], pa.uint64()), ["-1", str(2**64 - 1)]),
        (pa.array([True]), pa.array([date(2025, 1, 1)]), ["true", "2025-01-01"]),
    ],
)  # fmt: skip
def test_a_later_type_changes_no_old_value(workspace, tmp_path, old, new, gold):
    for day, values in enumerate((old, new), 1):
        workspace.scan(pa.table({"x": values}), "d", at=f"2025-03-0{day}")
    assert (exported(workspace, tmp_path, "x::VARCHAR"), workspace.verify()[0].ok) == (gold, True)


def test_a_new_time_zone_moves_no_old_moment(workspace, tmp_path):
    data = Dataset(workspace, "timezone: America/New_York\ncolumns: {t: {type: timestamp}, n: {min: 0}}")
    data.scan("t,n\n2025-03-01 10:00:00,1\n")
    data.scan("t,n\n2025-03-02 10:00:00,1\n2025-03-02T10:00:00Z,1\n2025-03-02T11:00:00Z,-1\n")
    moments = [datetime(2025, 3, day, hour, tzinfo=UTC).timestamp() for day, hour in ((1, 15), (2, 15), (2, 10))]
    assert exported(workspace, tmp_path, "epoch(t)") == moments
    data.recheck("timezone: Asia/Tokyo\ncolumns: {t: {type: timestamp}, n: {min: 0}}")
    data.scan("t,n\n2025-03-03 10:00:00,1\n")
    assert exported(workspace, tmp_path, "epoch(t)") == [*moments, datetime(2025, 3, 3, 1, tzinfo=UTC).timestamp()]


def test_a_totals_row_reaches_bronze_meets_no_check_and_is_discarded(workspace):
    data = Dataset(workspace, "columns: {id: {type: integer}, day: {required: true}, owed: {max: 1000}}")
    result = data.scan(TOTALLED.format("", 1360))
    assert ((result.rows, result.gold, result.discarded), data.open_rules()) == ((4, 3, 1), [])
    ((label, reason),) = data.layer("discarded", "id", "anomaly_reason")
    assert (label, "total" in reason.lower(), workspace.verify()[0].rows["bronze"]) == ("Total", True, 4)


def test_a_changed_total_makes_no_conflict_when_a_file_grows(workspace):
    data = Dataset(workspace)
    data.scan_all(TOTALLED.format("", 1360), batch_by="day")
    again = data.scan_all(TOTALLED.format("4,2025-03-02,40\n", 1400), batch_by="day")
    assert ([one.outcome for one in again], data.layer("gold", "id")) == (["unchanged", "extended"], list("1234"))
    assert (data.layer("discarded", "owed"), data.open_rules()) == (["1360", "1400"], [])


def test_every_discarded_row_gives_its_reason(workspace):
    data = Dataset(workspace, "load: upsert\nkey: [k]\ncolumns: {v: {min: 0}}")
    data.scan("id,k,v\n1,a,1\n2,b,-5\n", day=1)
    card = data.decide("accept", "min").card
    data.scan("id,k,v\n3,c,1\n", day=2)
    data.scan("id,k,v\n4,a,2\n", day=2, replace=True)
    data.scan("id,k\n5,e\n", day=3)
    data.decide("accept", "missing_column")
    workspace.remove_batch("d", data.scan("id,k,v\n6,f,1\n", day=4).batch)
    reasons = dict(data.layer("discarded", "id", "anomaly_reason"))
    assert reasons.pop("2").startswith(f"Removed on card {card}: v is -5")
    assert reasons == {
        "1": "A later row with the same key replaced or deleted it",
        "3": "A corrected batch replaced its batch",
        "5": "Its batch was withdrawn: The column v is missing",
        "6": "Its batch was removed",
    }


def orders(day, header, statuses="ab"):
    return f"id,{header}\n" + "".join(f"{day * 10 + n},{status}\n" for n, status in enumerate(statuses))


def test_an_accepted_rename_lasts_until_it_is_undone(workspace):
    data = Dataset(workspace, "columns: {status: {allowed: [a, b]}}")
    data.scan(orders(1, "status"))
    held = data.scan(orders(2, "order_status"))
    assert (held.blocked, held.quarantined, workspace.status("d")[0].blocked) == (True, 2, True)
    card = data.decide("accept", "missing_column").card
    assert (data.scan(orders(3, "Order Status", "az")).gold, data.open_rules()) == (1, ["allowed"])
    assert (data.scan(orders(3, "Order Status", "az"), day=3).outcome, data.layer("gold", "status")) == (
        "unchanged",
        list("ababa"),
    )
    workspace.undo(card)
    assert data.scan(orders(4, "order_status")).blocked


def test_scan_and_status_agree_that_a_batch_held_for_a_rename_is_blocked(workspace):
    data = Dataset(workspace)
    data.scan(orders(1, "status"))
    results = [data.scan(orders(2, "order_status"), day=2) for _ in range(2)]
    assert [one.blocked for one in (*results, *workspace.status("d"))] == [True] * 3


@pytest.mark.parametrize("order", [("missing_column", "variant_spelling"), ("variant_spelling", "missing_column")])
def test_a_fix_on_a_renamed_column_is_applied(workspace, order):
    data, statuses = Dataset(workspace), ["shipped", "open"] * 40
    data.scan(orders(10, "status", statuses))
    data.scan(orders(20, "order_status", [*statuses, "SHIPPED"]))
    for rule in order:
        data.decide("accept", rule)
    assert data.layer("gold", "status") == [*statuses, *statuses, "shipped"]


def test_an_unchanged_contract_file_never_overwrites_an_edit(workspace):
    text, data = "columns: {id: {min: 0}}\n", Dataset(workspace)
    data.scan("id\n1\n")
    workspace.edit_contract("d", text)
    for day, edit in ((1, "owner: ann\n"), (2, "owner: bo\n")):  # the first scan brings no new rows
        Dataset(workspace, text).scan(f"id\n{day}\n", day=day)
        workspace.edit_contract("d", text + edit)
        Dataset(workspace, text).scan(f"id\n{day + 10}\n", day=day + 10)
        assert workspace.contract("d").text == text + edit


def test_verify_finds_a_key_twice_in_gold(workspace, monkeypatch):
    monkeypatch.setattr("core.pipeline.load_checks.rivals", lambda *_: [])
    data = Dataset(workspace, "load: append\nkey: [id]")
    data.scan("id,v\n1,a\n")
    data.scan("id,v\n1,b\n")
    assert workspace.verify()[0].problems == ["Gold has more than one row for 1 value of its key, id."]


def test_verify_finds_a_layer_that_cannot_be_read(workspace, monkeypatch):
    data = Dataset(workspace)
    data.scan("v\n7\n")
    data.scan("v\nseven\n")
    monkeypatch.setattr("core.store.widening._type_for", lambda *_: "BIGINT")
    assert any(problem.startswith("The gold layer cannot be read") for problem in workspace.verify()[0].problems)


@pytest.mark.parametrize("command", ["status", "verify"])
def test_a_workspace_that_does_not_exist_is_not_all_clear(workspace, command):
    with pytest.raises(WinnowError, match="There is no workspace at"):
        getattr(workspace, command)()
    assert not workspace.folder.exists()
