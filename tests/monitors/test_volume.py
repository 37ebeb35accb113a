from datetime import date, datetime, timedelta

import numpy as np
import pandas as pd
import pytest

from core.contract import as_contract
from core.detectors.monitors import special_days
from tests.monitors.feed import Feed, alerts, causes
from tests.monitors.payments import changed, on, payments, some

DAY = timedelta(1)


def play(feed, counts):
    """Sends batches of these sizes, by time, and returns the findings of those that have any."""
    rng = np.random.default_rng(0)
    found = {}
    for time, count in counts.items():
        size = round(count * rng.uniform(0.98, 1.02))
        found[time] = feed.send(time, pd.DataFrame({"reference": rng.integers(10**9, 2 * 10**9, size)}))
    return {time: findings for time, findings in found.items() if findings}


def alerted(found):
    return {time: causes(findings) for time, findings in found.items() if alerts(findings)}


def days(start, count):
    return [start + offset * DAY for offset in range(count)]


def test_a_weekday_with_a_weekend_s_volume_alerts():
    counts = {day: 1000 if day.weekday() < 5 else 400 for day in days(on(0), 24)} | {on(22): 400}
    assert alerted(play(Feed(), counts)) == {on(22): ["partial_load"]}


def test_an_hour_is_compared_with_its_like():
    hours = [datetime(2025, 1, 6) + timedelta(hours=6 * n) for n in range(44)]
    counts = {time: {0: 60, 6: 300, 12: 900, 18: 500}[time.hour] for time in hours} | {hours[42]: 300}
    assert alerted(play(Feed(), counts)) == {hours[42]: ["partial_load"]}


def test_month_ends_are_learned():
    busy = [date(2025, 3, 31), date(2025, 4, 30), date(2025, 5, 8)]
    found = play(Feed(), dict.fromkeys(days(date(2025, 3, 20), 50), 400) | dict.fromkeys(busy, 900))
    assert {day: [f.severity for f in findings] for day, findings in found.items()} == {
        busy[0]: ["low"],
        busy[2]: ["high"],
    }


def test_holidays_black_friday_and_events_excuse_volume():
    feed = Feed(calendar={"country": "US", "events": {"Sale": "2025-11-18"}})
    odd = {date(2025, 11, 6): 800, date(2025, 11, 18): 1500, date(2025, 11, 27): 40, date(2025, 11, 28): 1200}
    assert alerted(play(feed, dict.fromkeys(days(date(2025, 10, 25), 37), 400) | odd)) == {
        date(2025, 11, 6): ["volume_spike"]
    }


def test_the_lull_between_christmas_and_new_year_is_expected():
    counts = dict.fromkeys(days(date(2025, 12, 1), 38), 1000) | dict.fromkeys(days(date(2025, 12, 24), 10), 450)
    assert not alerted(play(Feed(calendar="US"), counts))


def test_a_shift_that_began_before_a_holiday_goes_on_through_it():
    counts = dict.fromkeys(days(date(2025, 6, 10), 28), 1000) | dict.fromkeys(days(date(2025, 6, 27), 11), 500)
    assert list(alerted(play(Feed(calendar="US"), counts))) == days(date(2025, 6, 27), 11)


def test_a_holiday_does_not_excuse_a_broken_column(five_weeks):
    feed, quiet = five_weeks.copy(calendar={"events": {"Carnival": str(on(36))}}), payments(36, rows=120)
    assert causes(feed.send(on(36), changed(quiet, "amount", None, some(quiet, 0.4)))) == ["missing_values"]
    assert feed.metric("rows").low < 120


def test_rows_that_stop_early_tell_where_the_count_cannot():
    feed, rng = Feed(), np.random.default_rng(0)
    for offset in range(21):
        feed.send(on(offset), payments(offset, rows=int(300 * rng.lognormal(0, 0.3)))[["paid_at", "card"]])
    assert not feed.copy().send(on(21), payments(21, rows=200)[["paid_at", "card"]])
    (finding,) = feed.send(on(21), payments(21, rows=400)[["paid_at", "card"]][:200])
    assert finding.title == "Looks like a partial load: the rows stop early"


def test_late_rows_get_no_verdict_and_count_towards_their_day():
    feed = Feed()
    for day in days(on(0), 10):
        assert not play(feed, {day: 300})
        late = pd.DataFrame({"reference": np.random.default_rng(day.day).integers(10**9, 2 * 10**9, 200)})
        assert not feed.send(day, late, late=True)
    assert not play(feed.copy(), {on(10): 500})
    assert alerted(play(feed, {on(10): 100})) == {on(10): ["partial_load"]}


def test_blocked_batches_stay_out_of_the_baseline():
    feed = Feed()
    play(feed, dict.fromkeys(days(on(0), 9), 400))
    for day in days(on(9), 10):
        feed.send(day, pd.DataFrame({"reference": [day.day]}), blocked=True)
    assert not play(feed, {on(19): 400})
    assert feed.metric("rows").expected == pytest.approx(400, rel=0.03)


@pytest.mark.parametrize(
    ("rule", "tail"),
    [
        ("week_over_week", [2380] * 7),
        ("trend_break", [2000 * 1.016**n for n in range(14)]),
        ("volatility", [1800, 2200] * 5),
    ],
)
def test_slower_changes_in_volume_are_low_findings(rule, tail):
    found = play(Feed(), dict(zip(days(on(0), 32 + len(tail)), [2000] * 32 + tail, strict=True)))
    assert not alerted(found)
    assert rule in {finding.rule for findings in found.values() for finding in findings}


def test_special_days_are_named():
    contract = as_contract({"calendar": {"country": "us", "events": {"Launch": "2025-11-20"}, "closed": "2025-11-21"}})
    assert list(special_days(contract, date(2025, 11, 20), date(2025, 11, 28)).values()) == [
        "Launch", "Closed", "Thanksgiving Day", "Black Friday",
    ]  # fmt: skip
    assert special_days(as_contract({}), date(2025, 1, 1), date(2026, 1, 1)) == {}


def test_a_partial_load_shows_in_a_growing_feed():
    counts = {day: 200 * 1.03**n * (0.55 if n == 29 else 1) for n, day in enumerate(days(on(0), 30))}
    assert alerted(play(Feed(), counts)) == {on(29): ["partial_load"]}


@pytest.mark.parametrize(("earlier", "expected"), [(400, {date(2025, 7, 4): ["partial_load"]}), (60, {})])
def test_a_feed_s_own_holidays_say_what_the_next_may_do(earlier, expected):
    holidays = {date(2025, 5, 26): earlier, date(2025, 6, 19): earlier, date(2025, 7, 4): 50}
    assert alerted(play(Feed(calendar="US"), dict.fromkeys(days(date(2025, 5, 17), 50), 400) | holidays)) == expected


def test_a_lull_at_each_month_s_end_is_learned():
    lulls = {date(2025, 3, 31): 220, date(2025, 4, 30): 220}
    assert list(alerted(play(Feed(), dict.fromkeys(days(date(2025, 3, 20), 43), 400) | lulls))) == [date(2025, 3, 31)]


def test_a_small_feed_with_a_row_for_each_thing_is_not_allowed_the_swings_of_chance():
    counts = dict.fromkeys(days(on(0), 22), 50) | {on(20): 45, on(21): 30}
    assert alerted(play(Feed(), counts)) == {on(21): ["partial_load"]}
