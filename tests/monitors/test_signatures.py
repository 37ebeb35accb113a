import math

import numpy as np
import pandas as pd
import pytest

from tests.monitors.feed import Feed, alerts, causes
from tests.monitors.payments import REPAIRABLE, changed, on, payments, some

TODAY = payments(36)
UNREPAIRABLE = {
    "first half": ("partial_load", lambda f: f[:200]),
    "a random half": ("partial_load", lambda f: f[some(f, 0.5)]),
    "twice as busy": ("volume_spike", lambda f: payments(36, rows=800)),
    "no atm": ("missing_segment", lambda f: f[f.channel != "atm"]),
    "no personal accounts": ("missing_segment", lambda f: f[f.account != "personal"]),
    "blanks": ("missing_values", lambda f: changed(f, "amount", None, some(f, 0.2))),
    "a blank column": ("missing_values", lambda f: changed(f, "amount", None)),
    "a blank segment": ("missing_values", lambda f: changed(f, "channel", None, f.channel == "atm")),
    "zeros among true zeros": ("default_values", lambda f: changed(f, "tip", 0, some(f, 0.3))),
    "one amount": ("default_values", lambda f: changed(f, "amount", 42.5, some(f, 0.3))),
    "cut cards": ("truncated_values", lambda f: changed(f, "card", f.card.str[:5], some(f, 0.4))),
    "cut shops": ("truncated_values", lambda f: changed(f, "shop", f.shop.str[:7])),
    "shuffled amounts": ("broken_relation", lambda f: f.assign(amount=f.amount.sample(frac=1, random_state=0).array)),
    "tills a row out": ("broken_relation", lambda f: f.assign(till=np.roll(f.till, 1))),
    "thousands, rounded": ("unit_change", lambda f: changed(f, "amount", (f.amount / 1000).round(2))),
    "an odd factor": ("unit_change", lambda f: changed(f, "amount", (f.amount * 37.3).round(2))),
    "dearer": ("other", lambda f: changed(f, "amount", (f.amount * 1.9).round(2))),
    "a new mix": ("other", lambda f: changed(f, "channel", "atm", some(f, 0.5))),
    "half of yesterday": ("duplicate_load", lambda f: pd.concat([payments(35)[100:], f[300:]])),
}


@pytest.mark.parametrize("name", REPAIRABLE)
def test_a_repair_gives_back_the_undamaged_rows(feed, name):
    cause, damage = REPAIRABLE[name]
    (finding,) = alerts(feed.send(on(36), damage(TODAY)))
    assert finding.cause == cause
    pd.testing.assert_frame_equal(feed.repaired(finding.repair), TODAY, check_dtype=False, check_exact=True)


@pytest.mark.parametrize("name", UNREPAIRABLE)
def test_an_incident_is_one_alert_that_says_what_to_do(feed, name):
    cause, damage = UNREPAIRABLE[name]
    (finding,) = alerts(feed.send(on(36), damage(TODAY)))
    assert (finding.cause, finding.repair) == (cause, None)
    assert finding.fix and finding.count > 0
    assert all(map(math.isfinite, finding.features.values()))
    assert feed.metric(finding.evidence["metric"]).expected is not None
    assert not alerts(feed.send(on(37), payments(37)))


def test_the_title_names_the_factor_and_the_segment(feed):
    (finding,) = feed.send(on(36), REPAIRABLE["cents in one channel"][1](TODAY))
    assert finding.title == "Looks like a unit change: amount is 100 times its usual size, only where channel = atm"
    assert finding.evidence["segment"] == {"column": "channel", "value": "atm"}
    assert finding.count == (TODAY.channel == "atm").sum()


@pytest.mark.parametrize(("column", "value"), [("amount", 0), ("amount", -999), ("shop", "UNKNOWN")])
def test_a_placeholder_that_never_was_a_value_is_set_to_missing(feed, column, value):
    rows = some(TODAY, 0.2)
    (finding,) = alerts(feed.send(on(36), changed(TODAY, column, value, rows)))
    assert finding.cause == "default_values"
    assert feed.repaired(finding.repair)[column].isna().tolist() == rows.tolist()


def test_columns_that_are_blank_together_share_a_finding(feed):
    rows = some(TODAY, 0.5) & (TODAY.channel == "mobile")
    (finding,) = alerts(feed.send(on(36), changed(changed(TODAY, "shop", None, rows), "amount", None, rows)))
    assert finding.columns == ("shop", "amount")
    assert finding.title.endswith("only where channel = mobile")


def test_a_stray_spelling_that_takes_over_is_mapped_back(feed):
    stray = payments(36)
    assert not alerts(feed.send(on(36), changed(stray, "channel", "Web", stray.index < 2)))
    today = payments(37)
    (finding,) = alerts(feed.send(on(37), changed(today, "channel", "Web", today.channel == "web")))
    assert feed.repaired(finding.repair).channel.tolist() == today.channel.tolist()


def test_two_faults_are_two_findings(feed):
    damaged = changed(changed(TODAY, "card", None, some(TODAY, 0.3)), "amount", TODAY.amount * 100)
    assert causes(feed.send(on(36), damaged)) == ["missing_values", "unit_change"]


def test_old_rows_with_new_times_are_withdrawn_for_as_long_as_they_come(feed):
    old = payments(35)
    for days in range(1, 12):
        restamped = old.assign(paid_at=old.paid_at + pd.Timedelta(days=days))
        (finding,) = feed.send(on(35 + days), restamped, blocked=True)
        assert (finding.cause, finding.withdraws) == ("stale_data", True)


def test_a_snapshot_may_repeat_itself():
    feed, stock = Feed(load="snapshot"), payments(0).drop(columns="paid_at")
    for offset in range(16):
        if offset != 12:
            stock.loc[offset, "tip"] += 1
        assert not feed.send(on(offset), stock)


def test_like_columns_show_a_swap_in_what_they_go_with():
    def trips(offset):
        start, end = np.random.default_rng(offset).integers(20, size=(2, 300))
        return pd.DataFrame({"start": [f"S{n}" for n in start], "end": [f"S{n}" for n in end], "dock": 7 * start})

    feed = Feed()
    for offset in range(14):
        feed.send(on(offset), trips(offset))
    (finding,) = alerts(feed.send(on(14), trips(14).rename(columns={"start": "end", "end": "start"})))
    assert (finding.cause, set(finding.columns)) == ("swapped_columns", {"start", "end"})


def test_miles_become_kilometres_and_back():
    def trips(offset):
        return pd.DataFrame({"length": np.random.default_rng(offset).lognormal(5, 0.2, 500).round(1)})

    feed = Feed()
    for offset in range(14):
        feed.send(on(offset), trips(offset))
    (finding,) = alerts(feed.send(on(14), (trips(14) * 1.609344).round(1)))
    assert feed.repaired(finding.repair).equals(trips(14))


def test_columns_that_follow_the_clock_or_a_counter_raise_nothing():
    feed = Feed()
    for offset in range(30):
        day, serial = on(offset), np.arange(100) + 100 * offset + 8000
        clocks = {"month": day.month, "period": f"{day:%B}", "weekday": day.weekday(), "day": day.day}
        frame = pd.DataFrame(clocks | {"serial": serial, "reference": [f"R{n}" for n in serial], "size": serial % 7})
        assert not alerts(feed.send(day, frame))


def test_a_sensitive_column_keeps_its_values_out_of_profiles_and_cards(five_weeks):
    feed = five_weeks.copy(columns={"channel": {"sensitive": True}})
    findings = feed.send(on(36), REPAIRABLE["cents in one channel"][1](TODAY)[some(TODAY, 0.9)])
    assert "atm" not in repr([findings, feed.seen.profile, feed.seen.metrics])
