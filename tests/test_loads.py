"""Rows are never multiplied, and the newest version of a key is the one in gold."""

import random
from datetime import UTC, datetime

import pandas as pd
import pytest

from core import WinnowError
from core.pipeline.batching import Part
from core.pipeline.scan import ScanRequest, scan
from core.store import compaction
from core.store.database import Store
from tests.support.datasets import Dataset
from tests.test_row_equation import SEEDS

UPSERT, SNAPSHOT = "load: upsert\nkey: [k]\n", "load: snapshot\nkey: [id]\n"


def table(header, row, numbers):
    return header + "\n" + "".join(row(n) + "\n" for n in numbers)


def customers(count, balance=0):
    return table("id,name,balance", lambda n: f"{n},name {n * 7919},{n * 3 + balance}.5", range(1, count + 1))


def questions(data):
    return [card for card in data.workspace.cards("d") if card.asks_load]


@pytest.mark.parametrize(("day", "grown", "balance"), [(None, 31, 0), (None, 90, 0), ("2025-03-0{}", 30, 1000)])
def test_a_file_that_comes_again_grown_or_edited_raises_the_load_question(workspace, day, grown, balance):
    data = Dataset(workspace)
    data.scan(customers(30), at=day and day.format(1))
    result = data.scan(customers(grown, balance), at=day and day.format(2))
    assert (result.gold, result.quarantined, sorted(data.ids()[0])) == (grown - 30, 30, list(range(1, grown + 1)))
    assert ([card.columns for card in questions(data)], workspace.status("d")[0].ok) == ([["id"]], False)


def test_the_answer_to_the_load_question_lasts(workspace):
    data = Dataset(workspace)
    data.scan(customers(30))
    data.scan(customers(31, 1))
    workspace.decide("accept", questions(data)[0].id, load="upsert")
    assert (data.scan(customers(20, 2)).gold, len(data.ids()[0]), questions(data)) == (20, 31, [])


@pytest.mark.parametrize("kinds", [1000, 3])
def test_with_no_identifying_column_whole_rows_are_compared(workspace, kinds):
    rng = random.Random(0)
    lines = [f"{rng.choice(['in', 'out'])},{rng.randrange(kinds)}.5" for _ in range(50)]
    data = Dataset(workspace)
    data.scan(table("way,amount", str, lines[:40]))
    assert [data.scan(table("way,amount", str, lines[:count])).gold for count in (45, 50)] == [5, 5]
    workspace.decide("accept", [card.id for card in questions(data)])
    assert data.layer("gold", "way", "amount") == [tuple(line.split(",")) for line in lines]


def test_once_repeats_are_said_to_be_new_rows_nobody_is_asked_again(workspace):
    data = Dataset(workspace)
    data.scan(customers(30))
    data.scan(customers(30, 1))
    workspace.decide("reject", questions(data)[0].id)
    assert (data.scan(customers(30, 2)).gold, len(data.ids()[0]), questions(data)) == (30, 90, [])


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("station_id,day,level", lambda rng, day, n: f"S{n},2025-03-0{day},{n}"),  # a panel
        ("id,amount", lambda rng, day, n: f"{n},{rng.random():.4f}"),  # each file numbers its own rows
        ("order_id,customer_id", lambda rng, day, n: f"{day * 100 + n},{500 + n}"),  # the same customers each day
        ("colour,size", lambda rng, day, n: f"{rng.choice('RGB')},{rng.choice('SML')}"),  # rows repeat by chance
    ],
)
def test_new_rows_that_resemble_earlier_ones_raise_no_question(workspace, header, row):
    data, rng = Dataset(workspace), random.Random(1)
    for day in (1, 2):
        data.scan(table(header, lambda n, day=day: row(rng, day, n), range(1, 41)))
    assert (len(workspace.rows("d")), questions(data)) == (80, [])


@pytest.mark.parametrize("sizes", [(30, 900), (900, 30)])
def test_rows_that_a_much_larger_batch_has_by_chance_raise_no_question(workspace, sizes):
    data, rng = Dataset(workspace), random.Random(2)
    for size in sizes:
        data.scan(table("till,amount", lambda _: f"{rng.choice('AB')},{rng.randrange(300) / 10}", range(size)))
    assert questions(data) == []


@pytest.mark.parametrize("load", ["upsert", "append"])
def test_a_key_is_one_key_as_a_date_and_as_a_time(workspace, load):
    data = Dataset(workspace, f"load: {load}\nkey: [k]\ntimezone: Europe/Paris")
    data.scan("k,v\n2025-01-05,old\n2025-01-06,b\n")
    data.scan("k,v\n2025-01-04T23:00:00Z,new\n2025-10-26T00:30:00Z,summer\n2025-10-26T01:30:00Z,winter\n")
    assert sorted(data.layer("gold", "v")) == ["b", "new" if load == "upsert" else "old", "summer", "winter"]


def test_the_last_row_of_a_key_wins_within_a_batch(workspace):
    data = Dataset(workspace, UPSERT + "columns: {email: {unique: true}, amount: {min: 0}}")
    result = data.scan(
        "id,k,email,amount\n1,A,a@x.org,1\n2,B,b@x.org,1\n3,A,a@x.org,2\n4,B,b@x.org,-1\n5,C,a@x.org,1\n"
    )
    assert (data.ids(), data.open_rules()) == ([[2, 3], [4, 5], [1]], ["min", "unique"])
    assert (result.gold, result.quarantined, result.discarded) == (2, 2, 1)


def send(workspace, contract, day, rows, tombstones=()):
    frame, time = pd.DataFrame(rows), datetime(2025, 3, day, tzinfo=UTC)
    parts, stated = [Part(time, len(frame))], Dataset(workspace, contract).contract
    request = ScanRequest(frame, "d", stated, tombstones=tombstones, parts=parts)
    return scan(Store(workspace.folder), request, "test", lambda *_: None)[0]


def test_a_tombstone_deletes_its_key_until_a_later_row_brings_it_back(workspace):
    contract, data = UPSERT + "columns: {v: {required: true}}", Dataset(workspace)
    first = send(workspace, contract, 1, {"k": [1, 2, 3, 3], "v": [10, 20, 30, None]}, tombstones=[4])
    assert (first.gold, first.discarded, data.layer("gold", "k")) == (2, 2, ["1", "2"])
    alone = send(workspace, contract, 2, {"k": [1]}, tombstones=[1])
    assert (alone.blocked, data.layer("gold", "k"), data.open_rules()) == (False, ["2"], [])
    send(workspace, contract, 3, {"k": [1], "v": [11]})
    assert (data.layer("gold", "k"), data.open_rules(), workspace.verify()[0].ok) == (["2", "1"], [], True)


@pytest.mark.parametrize("seed", SEEDS[1:])
def test_compacted_gold_is_the_newest_passing_version_of_each_key(workspace, monkeypatch, seed):
    monkeypatch.setattr(compaction, "BATCHES_TO_COMPACT", 2)
    rng, contract, sent = random.Random(seed), UPSERT + "columns: {v: {min: 0}}", []
    passed = set()  # the negative values that a decision has let through
    for day in range(1, 7):
        rows = [(rng.randrange(6), rng.choice([1, 1, 1, -1, None]), day * 10 + n) for n in range(1, 6)]
        rows = [(k, sign and sign * value) for k, sign, value in rows]
        gone = [place for place, (_, v) in enumerate(rows, 1) if v is None]
        send(workspace, contract, day, pd.DataFrame(rows, columns=["k", "v"], dtype="Int64"), gone)
        sent += rows
        for card in [one for one in workspace.cards("d", "all") if one.rule == "min" and rng.random() < 0.4]:
            values = {int(one.value) for one in workspace.anomalies(card=card.id)}
            if card.status == "open":
                workspace.decide("keep", card.id)
                passed |= values
            else:
                workspace.undo(card.id)
                passed -= values
        newest = {k: v for k, v in sent if v is None or v > 0 or v in passed}
        gold = {(str(k), str(v)) for k, v in newest.items() if v is not None}
        assert set(Dataset(workspace).layer("gold", "k", "v")) == gold
        assert sum(batch.gold for batch in workspace.batches("d")) == len(gold)
    assert (workspace.verify()[0].ok, len(list(workspace.folder.glob("keys/*-current/manifest.json")))) == (True, 1)


def test_an_upserts_gold_is_read_without_its_old_versions(workspace, monkeypatch):
    monkeypatch.setattr(compaction, "BATCHES_TO_COMPACT", 2)
    data = Dataset(workspace, UPSERT)
    for day in range(2):
        data.scan(f"k,v\na,{day}\nb{day},{day}\n")
    gold = data.layer("gold", "k", "v")
    (manifest,) = workspace.folder.glob("keys/*/manifest.json")
    manifest.write_text("{")
    assert data.layer("gold", "k", "v") == gold == [("b0", "0"), ("a", "1"), ("b1", "1")]
    for file in workspace.folder.glob("bronze/*/*.parquet"):
        file.write_bytes(b"")
    assert data.layer("gold", "k", "v") == gold


@pytest.mark.parametrize(("load", "files"), [("append", 1), ("snapshot", 0), ("upsert", 0)])
def test_only_appended_batches_keep_an_index_of_their_keys(workspace, load, files):
    Dataset(workspace, f"load: {load}\nkey: [id]").scan(customers(5))
    assert len(list(workspace.folder.glob("keys/*.npy"))) == files


def test_a_far_smaller_snapshot_waits_until_the_owner_says_that_it_is_whole(workspace):
    data = Dataset(workspace, SNAPSHOT)
    data.scan(customers(50))
    assert (data.scan(customers(4)).blocked, len(data.ids()[0])) == (True, 50)
    data.decide("accept", "short_snapshot")
    assert (len(data.ids()[0]), workspace.status("d")[0].ok) == (50, False)
    data.scan(customers(5))
    data.decide("reject", "short_snapshot")
    assert len(data.ids()[0]) == 5
    data.scan(customers(50))
    assert (data.scan(customers(6)).blocked, data.scan(customers(1), force=True).blocked) == (False, False)


@pytest.mark.parametrize("load", ["snapshot", "upsert"])
def test_a_batch_dated_in_the_future_does_not_freeze_gold(workspace, load):
    data = Dataset(workspace, f"load: {load}\nkey: [k]\nexpect_every: 1d")
    for at, value in (("2025-03-01", "first"), ("2052-03-02", "misdated"), ("2025-03-02", "last")):
        data.scan(f"k,v\n1,{value}\n", at=at)
        assert (data.layer("gold", "v"), data.open_rules()) == ([value], [])
    (status,) = workspace.status("d", datetime(2025, 3, 9, tzinfo=UTC))
    assert (status.batch_time.year, status.overdue) == (2025, True)


def test_a_corrected_day_is_not_unchanged_because_it_was_pruned(workspace):
    data, days = Dataset(workspace), "id,day,v\n1,2025-03-01,{}\n2,2025-03-02,b\n"
    data.scan_all(days.format("a"), batch_by="day")
    workspace.prune("d", "2025-03-02", lambda plan: True)
    assert [one.outcome for one in data.scan_all(days.format("a"), batch_by="day", append=True)] == ["unchanged"] * 2
    with pytest.raises(WinnowError, match="was pruned and had other rows"):
        data.scan_all(days.format("corrected"), batch_by="day")
    data.scan_all(days.format("corrected"), batch_by="day", replace=True)
    assert data.layer("gold", "v") == ["corrected", "b"]


def test_nothing_brings_back_a_pruned_snapshot_as_empty_gold(workspace):
    data = Dataset(workspace, SNAPSHOT)
    data.scan(customers(50))
    second = data.scan(customers(4))
    card = data.decide("reject", "short_snapshot").card
    workspace.prune("d", "2025-03-02", lambda plan: True)
    for step in (lambda: workspace.undo(card), lambda: workspace.remove_batch("d", second.batch)):
        with pytest.raises(WinnowError, match="batch 1, whose rows were pruned"):
            step()
    assert data.ids()[0] == [1, 2, 3, 4]
