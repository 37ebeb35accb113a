"""A contract's metrics, from the scan to the card."""

import shutil

import numpy as np
import pandas as pd
import pytest

from core import Workspace
from tests.monitors.payments import on

CONTRACT = {
    "dataset": "orders",
    "calendar": {"events": {"Stocktaking": str(on(28))}},
    "metrics": [{"name": "revenue", "sql": "sum(total)", "by": "region"}, {"name": "refunds", "sql": "avg(refunded)"}],
}


def orders(offset, busy=1.0, refunds=0.03):
    rng = np.random.default_rng(offset)
    count = int(busy * (1200 if on(offset).weekday() < 5 else 600))
    region = rng.choice(["north", "south", "east", "west"], count)
    rows = {"day": on(offset), "region": region, "total": rng.lognormal(3.5, 0.3, count).round(2)}
    return pd.DataFrame(rows | {"refunded": (rng.random(count) < refunds).astype(int)})


@pytest.fixture(scope="module")
def scanned(tmp_path_factory):
    folder = tmp_path_factory.mktemp("orders") / "workspace"
    Workspace(folder).scan(pd.concat(map(orders, range(22))), contract=CONTRACT, batch_by="day")
    return folder


@pytest.fixture
def alerts_for(scanned, tmp_path):
    workspace = Workspace(shutil.copytree(scanned, tmp_path / "workspace"))

    def scan(rows):
        workspace.scan(rows, contract=CONTRACT, batch_by="day")
        return [card for card in workspace.cards() if card.severity != "low"]

    return scan


def test_the_title_names_the_metric_and_the_segment_that_accounts_for_it(alerts_for):
    rows = orders(22)
    (card,) = alerts_for(rows.assign(total=rows.total.mask(rows.region == "west", (rows.total * 0.6).round(2))))
    assert card.title == "revenue is lower than usual where region = west"
    assert card.evidence["metric"] == "metric:revenue:west"


def test_a_rate_is_watched_too(alerts_for):
    assert [card.title for card in alerts_for(orders(22, refunds=0.09))] == ["refunds is higher than usual"]


def test_weekends_and_events_are_allowed_for(alerts_for):
    assert not alerts_for(pd.concat(orders(offset, busy=0.3 if offset == 28 else 1) for offset in range(22, 29)))


def test_an_incident_that_moves_a_metric_stays_one_card(alerts_for):
    (card,) = alerts_for(orders(22, busy=0.4))
    assert card.cause == "partial_load"
    assert card.evidence["points"][-1].startswith("revenue")
