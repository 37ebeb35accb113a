"""What the monitors learn, and what they refuse to."""

import numpy as np
import pandas as pd
import pytest

from core.contract import as_contract
from core.detectors.monitors import still_learning
from core.errors import ContractError
from tests.monitors.feed import Feed, alerts, causes
from tests.monitors.payments import REPAIRABLE, changed, on, payments, some

SHIFTS = {
    "partial_load": lambda f: f[some(f, 0.5)],
    "missing_segment": lambda f: f[f.channel != "mobile"],
    "missing_values": lambda f: changed(f, "shop", None, some(f, 0.3)),
    "unit_change": REPAIRABLE["cents in one channel"][1],
    "recoded_values": REPAIRABLE["new name"][1],
    "swapped_columns": REPAIRABLE["texts swapped"][1],
    "duplicate_load": REPAIRABLE["every row twice"][1],
    "broken_relation": lambda f: f.assign(till=np.roll(f.till, 1)),
    "other": lambda f: changed(f, "amount", (f.amount * 2.2).round(2)),
}


@pytest.mark.parametrize("cause", SHIFTS)
def test_a_lasting_shift_is_one_card_until_a_reject_makes_it_normal(feed, cause):
    def send(offset, also=lambda frame: frame):
        return alerts(feed.send(on(offset), also(SHIFTS[cause](payments(offset)))))

    days = 6 if cause == "other" else 7  # an unnamed change lapses after its seventh batch
    cards = [[(f.cause, f.columns, f.variant) for f in send(offset)] for offset in range(36, 36 + days)]
    assert cards == [cards[0]] * days and [card[0] for card in cards[0]] == [cause]
    second = send(36 + days, lambda f: changed(f, "card", None, f.tip > 20))
    assert sorted(causes(second)) == sorted([cause, "missing_values"])
    feed.decide("reject")
    assert [send(offset) for offset in range(37 + days, 42 + days)] == [[]] * 5


def test_an_unnamed_change_that_nobody_decides_is_normal_after_a_week_but_a_named_one_is_not(feed):
    def send(offset, cause="other"):
        return causes(feed.send(on(offset), SHIFTS[cause](payments(offset))))

    assert [send(offset) for offset in range(36, 46)] == [["other"]] * 7 + [[]] * 3
    assert [send(offset, "missing_values") for offset in range(46, 56)] == [["missing_values"]] * 10


def test_a_lasting_change_that_was_confirmed_goes_on_alerting(feed):
    for offset in range(36, 46):
        assert causes(feed.send(on(offset), SHIFTS["other"](payments(offset)))) == ["other"]
        feed.decide("keep")


def test_a_wild_day_does_not_blind_a_column_s_quantiles(feed):
    feed.send(on(36), changed(payments(36), "amount", payments(36).amount.cumsum()))
    feed.send(on(37), payments(37))
    frame = payments(38)
    (finding,) = alerts(feed.send(on(38), frame[frame.amount > frame.amount.quantile(0.15)]))
    assert finding.title.startswith("No rows have amount below")


@pytest.mark.parametrize("verdict", ["accept", "keep"])
def test_only_a_reject_teaches(feed, verdict):
    for offset in (36, 37, 38):
        assert causes(feed.send(on(offset), SHIFTS["missing_values"](payments(offset)))) == ["missing_values"]
        feed.decide(verdict)


def test_a_rejected_one_off_leaves_the_old_level_normal(feed):
    feed.send(on(36), payments(36, rows=200))
    feed.decide("reject")
    assert not alerts(feed.send(on(37), payments(37)))
    assert causes(feed.send(on(38), payments(38, rows=60))) == ["partial_load"]


def test_a_small_batch_gets_wider_limits(feed):
    ranges = []
    for rows in (400, 20):
        twin = feed.copy()
        assert not twin.send(on(35), payments(36, rows=rows), late=True)
        ranges.append(twin.metric("level:amount").high - twin.metric("level:amount").low)
    assert ranges[1] > 2 * ranges[0]


def test_a_young_dataset_is_still_learning():
    feed = Feed()
    for offset, rows in enumerate([400, 400, 400, 10, 4000]):
        assert not feed.send(on(offset), payments(offset, rows=rows))
    assert still_learning(feed.history.batches)
    assert feed.metric("rows").expected is None


def measured(offset, factor=1.0, red=0.3):
    rng = np.random.default_rng(offset)
    colours = np.where(rng.random(1500) < red, "red", "blue")
    return pd.DataFrame({"size": factor * rng.lognormal(3, 0.8, 1500), "colour": colours})


@pytest.fixture(scope="module")
def steady():
    feed = Feed()
    assert not any(feed.send(on(offset), measured(offset)) for offset in range(45))
    return feed


@pytest.mark.parametrize(
    ("column", "slide"),
    [("size", lambda age: {"factor": 1 + age / 50}), ("colour", lambda age: {"red": 0.3 + age / 70})],
)
def test_slow_drift_alerts_within_two_weeks(steady, column, slide):
    feed = steady.copy()
    found = [alerts(feed.send(on(44 + age), measured(44 + age, **slide(age)))) for age in range(1, 15)]
    assert not any(found[:4])
    assert [(finding.cause, finding.columns) for finding in found[-1]] == [("drift", (column,))]


def test_rows_that_stop_reaching_gold_are_noticed(steady):
    (finding,) = steady.copy().send(on(45), measured(45), passing="size < 20")
    assert (finding.rule, finding.severity) == ("gold", "low")


def test_the_forest_notices_metrics_that_are_odd_only_together():
    def readings(offset, nudge=0.0):
        rng = np.random.default_rng(offset)
        return pd.DataFrame(rng.lognormal(3, 0.3, (50, 8)) * (1 + nudge), columns=list("abcdefgh"))

    feed = Feed()
    for offset in range(45):
        feed.send(on(offset), readings(offset))
    assert [finding.rule for finding in feed.send(on(45), readings(45, 0.17))] == ["isolation_forest"]


@pytest.mark.parametrize(
    ("setting", "expected"),
    [
        ({"monitor": "completeness", "mute": True}, []),
        ({"column": "Shop", "mute": True}, []),
        ({"column": "amount", "mute": True}, ["high"]),
        ({"metric": "missing", "column": "shop", "min_change": 0.5}, []),
        ({"metric": "missing", "threshold": 100}, []),
        ({"monitor": "completeness", "severity": "low"}, ["low"]),
    ],
)
def test_a_contract_tunes_a_monitor(five_weeks, setting, expected):
    findings = five_weeks.copy(monitors=[setting]).send(on(36), SHIFTS["missing_values"](payments(36)))
    assert [finding.severity for finding in findings] == expected


def test_a_contract_tightens_a_monitor_and_its_charted_range(five_weeks):
    usual, strict = five_weeks.copy(), five_weeks.copy(monitors=[{"metric": "rows", "min_change": 0.1, "threshold": 3}])
    assert not alerts(usual.send(on(36), payments(36, rows=320)))
    assert causes(strict.send(on(36), payments(36, rows=320))) == ["partial_load"]
    assert usual.metric("rows").low < usual.metric("rows").value < strict.metric("rows").low


@pytest.mark.parametrize(
    ("contract", "word"),
    [
        ({"calendar": "Atlantis"}, "Atlantis"),
        ({"calendar": "GB-XYZ"}, "GB-XYZ"),
        ({"monitors": [{"monitor": "volumes", "mute": True}]}, "volumes"),
        ({"monitors": [{"metric": "rows"}]}, "say what to change"),
    ],
)
def test_a_wrong_setting_is_named(contract, word):
    with pytest.raises(ContractError, match=word):
        as_contract(contract)
