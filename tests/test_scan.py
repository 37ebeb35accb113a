import random
import re
from datetime import UTC, datetime, timedelta

import duckdb
import pandas as pd
import pytest

from core import WinnowError, Workspace
from core.errors import BatchConflictError
from core.store import key_index
from tests.support.datasets import Dataset

AMOUNTS = "columns: {id: {type: integer, unique: true}, amount: {type: decimal, min: 0}}"
DAYS = "id,day\n1,2025-03-01\n2,2025-03-02\n3,2025-03-01\n"


def rows(ids):
    return "id,amount\n" + "".join(f"{one},5\n" for one in ids)


def test_every_failing_row_is_kept_on_one_card(workspace):
    data = Dataset(workspace, AMOUNTS)
    result = data.scan("id,amount\n" + "".join(f"{n},-5\n" for n in range(3000)))
    assert (result.rows, result.gold, result.quarantined, result.blocked) == (3000, 0, 3000, False)
    assert (data.card("min").anomalous_record_count, data.card("min").severity) == (3000, "high")
    assert [one.row for one in workspace.anomalies()] == list(range(1, 3001))


def test_a_recurring_low_finding_joins_its_open_card(workspace):
    data = Dataset(workspace, AMOUNTS)
    for day in range(3):
        data.scan(rows(range(day * 100, day * 100 + 40)) + f"{day + 1000},-1\n")
    card = data.card("min")
    assert (card.severity, card.anomalous_record_count, len(card.batch_times)) == ("low", 3, 3)


def test_keys_are_unique_across_batches_whatever_their_types(workspace):
    data = Dataset(workspace, "columns: {id: {unique: true}}")
    data.scan(rows([1, 2]))
    workspace.scan(pd.DataFrame({"id": [2.0, 3.0, 4.0], "amount": [5.0, 5.0, 6.5]}), "d", at="2025-03-02")
    (repeat,) = workspace.anomalies()
    assert (repeat.batch, repeat.row, repeat.fix) == (2, 1, {"action": "drop"})
    assert repeat.reason.endswith("as in row 2 of batch 1, which it repeats exactly")


def test_the_key_index_is_rebuilt_when_it_is_lost(workspace):
    data = Dataset(workspace, AMOUNTS)
    data.scan(rows([1, 2]))
    for index in (workspace.folder / "keys").iterdir():
        index.write_bytes(b"")
    assert data.scan(rows([2, 3, 4])).quarantined == 1


def test_keys_are_found_in_merged_runs_of_batches(workspace, monkeypatch):
    monkeypatch.setattr(key_index, "RUN_LENGTHS", (4, 2))
    data, rng, seen = Dataset(workspace, "load: append\nkey: id"), random.Random(1), {}
    for day in range(1, 13):
        ids = rng.sample(range(60), rng.choice([1, 4, 30]))
        result = data.scan("id\n" + "".join(f"{one}\n" for one in ids))
        found = {one.value: one.evidence for one in workspace.anomalies() if one.batch == result.batch}
        assert {key: int(re.search(r"batch (\d+)", text)[1]) for key, text in found.items()} == {
            str(one): seen[one] for one in ids if one in seen
        }
        seen = dict.fromkeys(ids, day) | seen
    assert len(list(workspace.folder.glob("keys/*/*"))) == 6  # batches 1-4, 5-8 and 9-10


def test_types_widen_without_loss_and_an_empty_column_changes_none(workspace):
    data = Dataset(workspace)
    for text in ("id,x\n1,1.25\n", "id,x\n2,1.255\n", "id,x\n3,\n", "id,x\n4,7\n"):
        data.scan(text)
    assert data.layer("gold", "x") == ["1.250", "1.255", None, "7.000"]


@pytest.mark.parametrize(("whole", "gold"), [(7, ["7.0", "1e-300"]), (2**53 + 1, [str(2**53 + 1), "1e-300"])])
def test_integers_and_floats_stay_numbers_unless_that_would_round_one(workspace, whole, gold):
    for day, value in enumerate((whole, 1e-300), 1):
        workspace.scan(pd.DataFrame({"x": [value]}), "d", at=f"2025-03-0{day}")
    assert Dataset(workspace).layer("gold", "x") == gold


@pytest.mark.parametrize("start", [4, 2000])
def test_a_parquet_file_that_is_damaged_inside_is_refused(workspace, write, start):
    whole = bytearray(pd.DataFrame({"a": [f"v{n}" for n in range(5000)]}).to_parquet())
    whole[start : start + 3000] = b"\xff" * 3000
    for job in (workspace.scan, workspace.check):
        with pytest.raises(WinnowError, match=r"in\.parquet is damaged"):
            job(write("in.parquet", bytes(whole)), contract={"columns": {"a": {"pattern": "v.*"}}})


def test_the_same_content_changes_nothing_and_other_content_needs_a_word(workspace):
    data = Dataset(workspace, AMOUNTS)
    data.scan(rows([1, 2]), day=1)
    assert data.scan(rows([2, 1]), day=1).outcome == "unchanged"
    with pytest.raises(BatchConflictError, match=r"--append.*--replace"):
        data.scan(rows([3]), day=1)
    assert [data.scan(rows([3]), day=1, append=True).outcome for _ in range(2)] == ["stored", "unchanged"]
    extended = data.scan(rows([4, 1, 2, 3]), day=1)
    assert (extended.outcome, extended.rows, data.ids()) == ("extended", 1, [[1, 2, 3, 4], [], []])


def test_a_blocked_batch_that_comes_again_is_still_blocked(workspace):
    data = Dataset(workspace, "min_rows: 3")
    assert [data.scan(rows([1]), day=1).blocked for _ in range(2)] == [True, True]
    assert not data.scan(rows([1, 2, 3]), day=1).blocked
    assert (data.ids(), data.open_rules()) == ([[1, 2, 3], [], [1]], [])


def test_a_replacement_closes_the_old_cards_and_may_not_halve_the_batch(workspace):
    data = Dataset(workspace, AMOUNTS)
    data.scan(rows([1, 2, 3]) + "4,-1\n", day=1)
    with pytest.raises(BatchConflictError, match="--force"):
        data.scan(rows([1]), day=1, replace=True)
    data.scan(rows([1]), day=1, replace=True, force=True)
    assert (data.ids(), data.open_rules()) == ([[1], [], [1, 2, 3, 4]], [])


def test_a_blocked_replacement_leaves_the_good_rows_in_gold(workspace):
    data = Dataset(workspace, "columns: {amount: {min: 0, blocking: true}}")
    data.scan(rows([1]), day=1)
    data.scan("id,amount\n2,-1\n", day=1, replace=True)
    assert data.ids() == [[1], [2], []]


def test_with_no_time_a_repeat_is_stale_only_once_a_batch_is_due(workspace, tmp_path):
    fresh, old = Dataset(workspace), Dataset(Workspace(tmp_path / "old"))
    fresh.scan(rows([1]), at=None)
    assert fresh.scan(rows([1]), at=None).outcome == "unchanged"
    old.scan(rows([1]), at=datetime.now(UTC) - timedelta(hours=25))
    old.scan(rows([1]), at=None)
    assert ([card.cause for card in old.workspace.cards()], old.ids()) == (["stale_data"], [[1], [1], []])


def test_an_upserts_counts_follow_every_change_and_outlast_a_damaged_cache(workspace):
    def discarded():
        return [batch.discarded for batch in workspace.batches("d")]

    data = Dataset(workspace, "load: upsert\nkey: [k]\ncolumns: {amount: {min: 0}}")
    data.scan("k,amount\na,1\nb,1\nc,1\n")
    assert discarded() == [0]
    data.scan("k,amount\na,2\nb,-2\n")
    assert discarded() == [1, 0]
    card = data.card("min").id
    data.decide("keep", "min")
    assert discarded() == [2, 0]
    workspace.undo(card)
    assert discarded() == [1, 0]
    (cache,) = workspace.folder.glob("keys/*.json")
    cache.write_bytes(cache.read_bytes()[:-3])
    assert discarded() == [1, 0]


def test_upsert_keeps_each_keys_newest_passing_version(workspace):
    data = Dataset(workspace, "load: upsert\nkey: [k]\ncolumns: {amount: {min: 0}}")
    data.scan("id,k,amount\n1,A,5\n2,B,6\n")
    data.scan("id,k,amount\n3,A,8\n4,B,-1\n")
    assert data.ids() == [[2, 3], [4], [1]]
    data.decide("keep", "min")
    assert data.ids() == [[3, 4], [], [1, 2]]


def test_a_backfill_makes_a_batch_a_day_and_a_rerun_resumes(workspace):
    data = Dataset(workspace)

    def stop_after_one(done, total):
        if done:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        data.scan_all(DAYS, batch_by="day", progress=stop_after_one)
    results = data.scan_all(DAYS, batch_by="DAY")
    assert [(one.batch_time.day, one.rows, one.outcome) for one in results] == [(1, 2, "unchanged"), (2, 1, "stored")]
    assert list(workspace.rows("d", with_ids=True)["winnow_row"]) == [1, 3, 2]


def test_a_new_time_zone_does_not_store_the_same_days_again(workspace):
    Dataset(workspace).scan_all(DAYS, batch_by="day")
    again = Dataset(workspace, "timezone: Europe/Paris").scan_all(DAYS, batch_by="day")
    assert [one.outcome for one in again] == ["unchanged"] * 2


def test_a_conflict_in_a_backfill_stores_none_of_its_days(workspace):
    data = Dataset(workspace)
    data.scan("id,day\n9,2025-03-02\n", day=2)
    with pytest.raises(BatchConflictError):
        data.scan_all(DAYS, batch_by="day")
    assert data.ids() == [[9], [], []]


def test_rows_with_no_usable_day_are_quarantined_once(workspace):
    data = Dataset(workspace)
    for text in (DAYS + "4,\n5,soon\n", DAYS + "4,\n5,soon\n6,2025-03-03\n"):
        data.scan_all(text, batch_by="day")
    assert (data.ids(), data.open_rules()) == ([[1, 3, 2, 6], [4, 5], []], ["no_day"])


@pytest.mark.parametrize("zone", ["", "Z"])
def test_a_log_with_nanoseconds_is_batched_by_day_and_keeps_them(workspace, tmp_path, zone):
    times = [
        f"2025-03-0{day}T10:00:00.{fraction}{zone}" for day, fraction in [(1, "123456789"), (1, "5"), (2, "000000001")]
    ]
    (source := tmp_path / "log.csv").write_text("at,n\n" + "".join(f"{time},{n}\n" for n, time in enumerate(times)))
    assert [(one.rows, one.gold) for one in workspace.scan(source, batch_by="at")] == [(2, 2), (1, 1)]
    assert list(workspace.rows("log")["at"]) == times
    workspace.scan(source, "typed", contract={"columns": {"at": {"type": "timestamp"}}})
    assert [time.nanosecond for time in workspace.rows("typed")["at"]] == [789, 0, 1]


def test_days_and_times_are_in_the_contracts_zone(workspace):
    data = Dataset(workspace, "timezone: Asia/Tokyo")
    (result,) = data.scan_all("id,at\n1,2025-03-01T20:00:00Z\n", batch_by="at")
    assert result.batch_time.isoformat() == "2025-03-02T00:00:00+09:00"


@pytest.mark.parametrize(
    ("name", "dataset", "time"),
    [
        ("orders_2025-03-04.csv", "orders", "2025-03-04T00:00:00"),
        ("20250304-orders.csv", "orders", "2025-03-04T00:00:00"),
        ("eu_2025-03-04T09-30_orders.csv", "eu_orders", "2025-03-04T09:30:00"),
    ],
)
def test_a_files_name_gives_its_dataset_and_time(workspace, write, name, dataset, time):
    (result,) = workspace.scan(write(name, rows([1])))
    assert (result.dataset, result.batch_time.isoformat()) == (dataset, f"{time}+00:00")


def test_a_skipped_day_gets_a_card_that_its_late_batch_closes(workspace):
    data = Dataset(workspace, "expect_every: 1d")
    for day in (3, 4, 7):
        data.scan(rows([day]), day=day)
    assert [time.day for time in data.card("missing_batch").batch_times] == [5, 6]
    data.scan(rows([5]), day=5)
    assert data.open_rules() == ["missing_batch"]
    data.scan(rows([6]), day=6)
    assert data.open_rules() == []


def test_a_new_column_is_a_low_card_and_passes_through(workspace):
    data = Dataset(workspace)
    data.scan(rows([1]))
    data.scan("ID,amount,note\n2,5,x\n")
    assert (data.card("extra_column").severity, data.layer("gold", "note")) == ("low", [None, "x"])


def test_every_batch_is_profiled(workspace):
    data = Dataset(workspace, AMOUNTS)
    data.scan("id,amount\n1,2\n2,4\n")
    data.scan("id,amount\n3,-1\n4,\n5,11\n")
    profile = workspace.profile("d")
    assert (profile["rows"], profile["failures"], profile["change"]["rows"]) == (3, {"min:amount": 1}, 1)
    assert profile["columns"]["amount"]["missing_rate"] == pytest.approx(1 / 3)
    assert profile["change"]["columns"]["amount"]["mean"] == pytest.approx(2)
    assert workspace.profile("d", 1)["columns"]["amount"]["distinct"] == 2


@pytest.mark.parametrize("name", ["../up", "a/b", 'it\'s "quoted"', "заказы"])
def test_any_name_stays_a_name(tmp_path, name):
    workspace = Workspace(tmp_path / "w [1] it's" / "workspace")
    for day in (1, 2):
        workspace.scan(
            pd.DataFrame({name: [-day, day], "row": [1, 2]}),
            name,
            {"columns": {name: {"min": 0}}, "rules": [{"sql": "row > 0"}]},
            f"2025-03-0{day}",
        )
    workspace.decide("keep", [card.id for card in workspace.cards(name)])
    assert (workspace.datasets(), list(workspace.rows(name)[name])) == ([name], [-1, 1, -2, 2])
    assert [path.name for path in workspace.folder.parent.iterdir()] == ["workspace"]


def test_an_empty_layer_keeps_its_columns(workspace, tmp_path):
    Dataset(workspace, "columns: {Order ID: {type: integer}}").scan("order_id,x\n1,a\n")
    workspace.export("d", "quarantine", tmp_path / "held.parquet")
    assert duckdb.read_parquet(str(tmp_path / "held.parquet")).columns == ["Order ID", "x", "anomaly_reason"]


def test_a_scan_that_fails_stores_nothing(workspace):
    data = Dataset(workspace, "rules: [{sql: amonut > 0}]")
    with pytest.raises(WinnowError, match="amonut, which is not a column"):
        data.scan(rows([1]))
    assert (workspace.datasets(), list(workspace.folder.glob("bronze/*/*"))) == ([], [])


def test_status_gates_on_blocked_alerted_and_overdue(workspace):
    data = Dataset(workspace, "expect_every: 1d\ncolumns: {amount: {min: 0}}")
    data.scan("id,amount\n1,-1\n", day=3)

    def status(day):
        return workspace.status("d", datetime(2025, 3, day, 1, tzinfo=UTC))[0]

    assert (status(3).ok, status(3).alerts) == (False, [data.card("min").id])
    data.decide("accept", "min")
    assert (status(3).ok, status(6).ok, status(6).overdue) == (True, False, True)
    late = datetime(2025, 3, 6, 1, tzinfo=UTC)
    assert (workspace.monitor(late), workspace.monitor(late)) == ([data.card("missing_batch").id], [])
    assert not data.scan("id\n2\n", day=6).gold
    assert status(6).blocked
