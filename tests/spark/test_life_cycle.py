"""Decisions, exports and upkeep, where the rows stay in the cluster's storage."""

from contextlib import contextmanager
from dataclasses import replace
from functools import partial

import pandas as pd
import pytest

from core import Edit, WinnowError
from core.contract import as_contract
from core.engine.spark import jobs
from core.engine.spark.session import Cluster
from tests.upkeep.test_released import opens_whole_and_goes_on

CONTRACT = {"columns": {"id": {"unique": True}, "currency": {"allowed": ["USD", "EUR"]}, "n": {"min": 0}}}


@pytest.fixture(autouse=True)
def no_sample(small_pieces, monkeypatch):
    """The workspace then has only the rows that are on cards."""
    monkeypatch.setattr("core.profiling.sample.PAST_ROWS", 0)


@contextmanager
def cluster_down(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(Cluster, "session", property(lambda _: pytest.fail("it asked for the cluster")))
        yield


def table(*rows):
    return pd.DataFrame(rows, columns=["id", "currency", "n"])


def records(workspace, card):
    """A duplicate's original is shown only if the workspace's excerpt has it."""
    return [replace(one, original=None) for one in workspace.card_detail(card.id).records]


def ids(lines):
    return [int(line.split(",")[2]) for line in lines]


def test_cards_need_no_cluster_and_an_export_applies_their_decisions_on_it(twins, spark, tmp_path, monkeypatch):
    rows = table((1, "USD", 1), (2, "usd", 2), (3, "EUR", -3), (4, "EUR", 4), (1, "EUR", 5))
    twins.scan(rows, CONTRACT, at="2025-03-01")
    assert pd.read_parquet(*twins.there.folder.glob("bronze/*/*.parquet"))["id"].tolist() == [2, 3, 1]
    with cluster_down(monkeypatch):
        assert ids(twins.layer("quarantine")) == [2, 3, 1]
        assert all(twins.both(partial(records, card=card)) for card in twins.cards())
        twins.decide("accept", "allowed")
        twins.decide("accept", "min")
        assert twins.both(lambda one: one.batches("d"))[0].gold == 3
        assert twins.there.quality() and twins.there.report(tmp_path / "report")
    revision = twins.there.revision("d")
    with pytest.raises(WinnowError, match="id is 4, as in row 4"):  # only the cluster knows that this key is taken
        twins.there.decide("accept", twins.cards()[0].id, edits=[Edit("4")])
    twins.decide("accept", "unique", edits=[Edit("5")])

    assert twins.there.export("d", "gold", (tmp_path / "gold").as_uri()) == 4
    gold = sorted(map(tuple, spark.read.parquet(str(tmp_path / "gold")).collect()))
    assert gold == [(1, "USD", 1), (2, "USD", 2), (4, "EUR", 4), (5, "EUR", 5)]
    with pytest.raises(WinnowError, match=r"already exists.* Name a new folder"):
        twins.there.export("d", "bronze", (tmp_path / "gold").as_uri())
    with pytest.raises(WinnowError, match="a folder of Parquet"):
        twins.there.export("d", "gold", (tmp_path / "gold.csv").as_uri())
    twins.there.export_changes("d", revision, tmp_path / "changes.csv")
    assert (tmp_path / "changes.csv").read_text().splitlines()[1:] == ["added,1,5,5,EUR,5"]
    assert twins.both(lambda one: one.search_rows("d", "gold", "eur", limit=1, offset=1)[0].to_csv()).endswith("5\n")


def test_one_dataset_may_have_batches_from_both_engines(twins, tmp_path):
    def on_duckdb(rows, day):
        twins.both(lambda one: one.scan(rows, "d", CONTRACT, at=day))

    on_duckdb(table((1, "USD", 1), (2, "USD", 1)), "2025-03-01")
    second = [(2, "EUR", 2), (3, "EUR", 2), (4, "EUR", 2)]
    twins.scan(table(*second), CONTRACT, at="2025-03-02")
    assert twins.scan(table(*second[::-1]), at="2025-03-02")[0].outcome == "unchanged"
    assert twins.scan(table((5, "EUR", 2), *second), at="2025-03-02")[0].outcome == "extended"
    on_duckdb(table((3, "USD", 3), (6, "USD", 3), (7, "USD", 3)), "2025-03-03")
    assert (ids(twins.layer("gold")), ids(twins.layer("quarantine"))) == ([1, 2, 3, 4, 5, 6, 7], [2, 3])
    assert twins.both(lambda one: one.verify())[0].ok


def test_days_upserts_and_a_parent_on_the_cluster(twins):
    people = pd.DataFrame({"day": ["2025-03-02", "2025-03-01", "2025-03-01"], "id": [1, 1, 2], "n": [30, 10, 20]})
    twins.scan(people, {"load": "upsert", "key": "id"}, dataset="people", batch_by="day")
    assert [line.split(",")[-1] for line in twins.layer("gold", "people")] == ["20", "30"]
    child = as_contract({"columns": {"id": {"references": {"dataset": "people", "column": "id"}}}})
    assert twins.both(lambda one: one.check(pd.DataFrame({"id": [1, 3, 2]}), child)).failures[0].rows == [2]


def test_the_rows_that_an_upsert_replaces_stay_on_the_cluster(twins, spark, tmp_path, monkeypatch):
    contract = {"load": "upsert", "key": "id", "columns": {"n": {"min": 0}}}
    twins.scan(pd.DataFrame({"id": range(20), "n": 1}), contract, at="2025-03-01")
    twins.scan(pd.DataFrame({"id": range(2, 20), "n": [-2] + [2] * 17}), at="2025-03-02")
    with cluster_down(monkeypatch):
        assert ids(twins.layer("quarantine")) == [2]

    fetched, unpacked = [], jobs.unpacked
    monkeypatch.setattr(jobs, "unpacked", lambda parcel: fetched.append(unpacked(parcel)) or fetched[-1])
    counts = twins.both(lambda one: [(batch.gold, batch.discarded) for batch in one.batches("d")])
    twins.there.export("d", "gold", (tmp_path / "gold").as_uri())
    assert counts == [(3, 17), (17, 0)]
    assert 0 < sum(map(len, fetched)) <= 2  # a count from each piece
    gold = sorted(map(tuple, spark.read.parquet(str(tmp_path / "gold")).collect()))
    assert gold == [(id, 1 if id < 3 else 2) for id in range(20)]
    assert ids(twins.layer("discarded")) == list(range(3, 20))
    with cluster_down(monkeypatch):
        assert twins.there.batches("d")[0].discarded == 17


def test_totals_repeats_and_time_zones_on_the_cluster(twins, write):
    def rows(count, total):
        return write("in.csv", "id,at,n\n" + "".join(f"{n}7,2025-03-01 10:00,{n}\n" for n in range(1, count)) + total)

    twins.scan(rows(6, "67,2025-03-01T10:00Z,6\nTotal,,21\n"), {"timezone": "Asia/Tokyo"}, at="2025-03-01")
    (again,) = twins.scan(rows(6, "67,2025-03-01T10:00Z,6\n"), {"timezone": "Asia/Tokyo"}, at="2025-03-02")
    assert (again.quarantined, len(twins.layer("discarded"))) == (6, 1)
    twins.both(lambda one: one.edit_contract("d", "timezone: UTC").still_held)
    assert "2025-03-01 01:00:00+00:00" in twins.layer("gold")[0]


def test_a_blocked_batch_is_checked_again_on_the_cluster(twins):
    contract = {"columns": {"id": {"unique": True}, "count": {"min": 0}}}
    rows = pd.DataFrame({"id": [1, 2, 3, 4], "row_count": [1, -1, 1, 1]})
    assert twins.scan(rows, contract, at="2025-03-01")[0].blocked
    twins.decide("accept", "missing_column")
    (card,) = twins.cards()
    assert (card.rule, len(twins.both(lambda one: one.card_detail(card.id).records))) == ("min", 1)
    twins.decide("accept", "min", edits=[Edit("0")])
    assert ids(twins.layer("gold")) == [1, 2, 3, 4]


def test_no_row_is_left_in_the_storage_by_a_failed_or_killed_scan_or_after_pruning(workspace, tmp_path):
    def stored():
        frames = [pd.read_parquet(file) for file in (tmp_path / "lake").rglob("*.parquet")]
        return pd.concat(frames).dropna(axis=1, how="all")

    rows, settings = table((1, "USD", 1), (2, "EUR", 2)), {"engine": "spark", "storage": tmp_path / "lake"}
    with pytest.raises(WinnowError, match="names nothing"):
        workspace.scan(rows, "d", {"rules": [{"sql": "nothing > 0"}]}, **settings)
    assert stored().empty
    (dataset,) = (workspace.folder / "bronze").iterdir()
    (dataset / "killed.staged").touch()
    (orphan := tmp_path / "lake" / dataset.name / "killed").mkdir()
    rows.to_parquet(orphan / "part.parquet")
    workspace.scan(rows, "d", CONTRACT, at="2025-03-01", **settings)
    assert len(stored()) == 2
    assert workspace.prune("d", "2025-03-02", lambda plan: True).done
    assert (sorted(stored().columns), workspace.verify()[0].ok) == (["_winnow_row", "id"], True)
    assert workspace.scan(table((2, "USD", 1), (3, "USD", 1)), "d", at="2025-03-02")[0].quarantined == 1


def test_a_released_workspace_with_rows_on_spark_opens_whole(tmp_path):
    opens_whole_and_goes_on("format-2-spark", tmp_path)
