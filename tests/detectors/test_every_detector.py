"""What every registered detector must do. Each runs alone, on a log of sales and on a panel of meters."""

import json
import shutil

import numpy as np
import pandas as pd
import pytest

from core import User, Workspace
from core.detectors import registry

from .test_series import METERS, meters

DAYS = 9
PRICES = {f"Article {chr(65 + n)}{n + 10}": round(4 + 2.15 * n, 2) for n in range(15)}


def sales(day):
    rng = np.random.default_rng(day)
    sold = rng.choice(list(PRICES), 200)
    return pd.DataFrame(
        {
            "article": sold,
            "price": [PRICES[one] for one in sold],
            "outlet": rng.choice(["Harbour", "Market", "Station"], 200),
            "weight": rng.lognormal(3, 0.2, 200).round(2),
            "postage": rng.lognormal(1, 0.2, 200).round(2),
        }
    )


def spoiled_sales(table):
    table.loc[3, "outlet"] = "MARKET"
    table.loc[7, "weight"] = 98765.43
    return table.assign(postage=(table.postage * 100).round(2))


def readings(day):
    return meters(days=DAYS + 1).drop(columns="day")[day * METERS : (day + 1) * METERS].reset_index(drop=True)


def spoiled_readings(table):
    table.loc[2, "total"] *= 10
    return table


FEEDS = {"log": (sales, spoiled_sales), "panel": (readings, spoiled_readings)}


def disguised(table):
    """Under neutral names, with its rows and columns in another order."""
    names = {name: f"field_{chr(122 - place)}" for place, name in enumerate(table)}
    return table.rename(columns=names).iloc[::-1, ::-1].reset_index(drop=True)


def send(workspace, table, day=DAYS):
    return workspace.scan(table, dataset="d", at=f"2025-03-{day + 1:02}")[0]


@pytest.fixture(scope="module")
def histories(tmp_path_factory):
    """A workspace with each feed's earlier days, in which every fitted state was checked as it was made."""
    made = {}

    def checked(fit):
        def fit_checked(context, previous):
            state = fit(context, previous)
            assert json.loads(json.dumps(state, allow_nan=False)) == state
            return state

        return fit_checked

    def history(feed, dress):
        if (feed, dress) not in made:
            workspace = Workspace(tmp_path_factory.mktemp("history"))
            with pytest.MonkeyPatch.context() as patch:
                for detector in registry.DETECTORS:
                    patch.setattr(detector, "fit", checked(detector.fit))
                for day in range(DAYS):
                    send(workspace, dress(FEEDS[feed][0](day)), day)
            made[feed, dress] = workspace.folder
        return made[feed, dress]

    return history


@pytest.fixture(params=registry.DETECTORS, ids=lambda detector: detector.name)
def warmed(request, histories, tmp_path_factory, monkeypatch):
    """Gives a fresh copy of a feed's history, in which only this detector runs."""
    everyone = registry.DETECTORS

    def copy(feed, dress=pd.DataFrame.copy):
        monkeypatch.setattr(registry, "DETECTORS", everyone)
        folder = shutil.copytree(histories(feed, dress), tmp_path_factory.mktemp("copy") / "workspace")
        monkeypatch.setattr(registry, "DETECTORS", (request.param,))
        return Workspace(folder)

    return copy


def spoiled(feed):
    make, spoil = FEEDS[feed]
    return spoil(make(DAYS))


def verdicts(workspace, table):
    """The cards' rules, and each anomaly by its row's content."""
    send(workspace, table)
    rows = [sorted(map(str, row)) for row in table.itertuples(index=False)]
    cells = [(rows[one.row - 1], one.rule, one.value, str(one.fix)) for one in workspace.anomalies()]
    return sorted(card.rule for card in workspace.cards()), sorted(cells)


@pytest.mark.parametrize("feed", FEEDS)
def test_it_is_quiet_on_clean_data(warmed, feed):
    send(workspace := warmed(feed), FEEDS[feed][0](DAYS))
    assert workspace.cards() == []


def test_it_finds_the_same_twice_and_in_any_order_under_any_names(warmed):
    found = {feed: verdicts(warmed(feed), spoiled(feed)) for feed in FEEDS}
    assert any(rules for rules, _ in found.values())
    assert {feed: verdicts(warmed(feed), spoiled(feed)) for feed in FEEDS} == found
    assert {feed: verdicts(warmed(feed, disguised), disguised(spoiled(feed))) for feed in FEEDS} == found


@pytest.mark.parametrize("feed", FEEDS)
def test_it_survives_empty_tiny_and_blank_batches(warmed, feed):
    workspace, table = warmed(feed), FEEDS[feed][0](DAYS)
    for day, odd in enumerate([table[:0], table[:1], table.convert_dtypes().mask(table.notna())], DAYS):
        result = send(workspace, odd, day)
        assert (result.rows, result.failures) == (len(odd), [])


@pytest.mark.parametrize("feed", FEEDS)
def test_it_finds_nothing_new_after_its_own_fix(warmed, feed):
    workspace, table = warmed(feed), spoiled(feed)
    send(workspace, table)
    found = list(workspace.anomalies())
    for one in (one for one in found if one.fix and one.fix["action"] == "set"):
        table.loc[one.row - 1, one.column] = pd.Series([one.fix["value"]]).astype(table[one.column].dtype)[0]
    send(again := warmed(feed), table)
    assert {(one.row, one.column) for one in again.anomalies()} <= {
        (one.row, one.column) for one in found if not one.fix
    }


@pytest.mark.parametrize("feed", FEEDS)
def test_a_viewer_reads_no_sensitive_value_in_its_texts(warmed, write, feed):
    workspace, table = warmed(feed), spoiled(feed)
    contract = write("c.yaml", f"columns: {json.dumps({name: {'sensitive': True} for name in table})}")
    workspace.scan(table, dataset="d", at=f"2025-03-{DAYS + 1}", contract=contract)
    viewer = Workspace(workspace.folder, User("someone@example.com", "viewer"))
    seen = repr([[(card.title, card.fix, card.evidence) for card in viewer.cards()], list(viewer.anomalies())])
    assert {text for text in table.astype(str).to_numpy().ravel() if len(text) > 4 and text in seen} == set()
