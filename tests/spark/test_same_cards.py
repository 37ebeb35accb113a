"""The detectors raise the same cards on both engines."""

import shutil

import numpy as np
import pandas as pd
import pytest

from core import Workspace

ROWS = 600


def sales(day, rows=ROWS):
    rng = np.random.default_rng(day)
    shop = rng.choice(["north", "south", "online"], rows)
    amount = np.round(rng.lognormal(np.where(shop == "online", 5, 3), 0.3), 2)
    city = rng.choice(["Lisbon", "Madrid", "Vienna", "Prague"], rows)
    return pd.DataFrame({"id": day * 10**6 + np.arange(rows), "shop": shop, "city": city, "amount": amount})


@pytest.fixture(scope="module")
def history(tmp_path_factory):
    workspace = Workspace(tmp_path_factory.mktemp("history"))
    for day in range(1, 22):
        workspace.scan(sales(day), "d", at=f"2025-03-{day:02}")
    return workspace.folder


def in_cents(day):
    return day.assign(amount=day["amount"].where(day["shop"] != "north", (day["amount"] * 100).round()))


def sent_twice(day):
    return pd.concat([day, day.iloc[::3]]).sample(frac=1, random_state=1, ignore_index=True)


@pytest.mark.parametrize(("plant", "cause"), [(in_cents, "unit_change"), (sent_twice, "duplicate_load")])
def test_a_planted_incident_gets_the_same_card_and_the_same_repair(twins, spark, history, plant, cause):
    for one in (twins.here, twins.there):
        shutil.copytree(history, one.folder)
    day = plant(sales(22))
    twins.scan(day, frame=spark.createDataFrame(day), at="2025-03-22")
    (alert,) = [card for card in twins.cards() if card.severity == "high"]
    assert (alert.cause, alert.fixes + alert.discards > ROWS / 4) == (cause, True)
    twins.decide("accept", alert.rule)
    gold = twins.both(lambda one: one.rows("d", "gold", batch=22)["amount"].tolist())
    assert sorted(gold) == pytest.approx(sorted(sales(22)["amount"]))


def test_a_batch_past_every_sample_is_profiled_and_scored_alike(twins, tmp_path):
    day = sales(1, 260_000)
    day.loc[[5, 200_001], "city"] = "Lisbno", "vienna"
    day.loc[[7, 250_000], "amount"] *= 1000
    day["tip"] = day["amount"].clip(upper=300)
    day.to_parquet(source := tmp_path / "day.parquet", row_group_size=100_000)
    named = [{"column": "tip", "method": one, "by": "shop"} for one in ("modified_zscore", "grubbs", "dbscan")]
    twins.scan(source, {"outliers": named}, at="2025-03-01")
    assert {6, 8, 200_002, 250_001} <= {one.row for one in twins.there.anomalies()}
    assert {"modified_zscore", "grubbs", "dbscan"} < {card.rule for card in twins.cards()}
    assert twins.both(lambda one: one.profile("d"))["rows"] == 260_000
    twins.both(lambda one: one.spread("d", 1, "amount").sort_values(["value", "card"]).to_csv(index=False))
    (excerpt,) = twins.there.folder.glob("bronze/*/*.parquet")
    assert len(pd.read_parquet(excerpt)) < 60_000
