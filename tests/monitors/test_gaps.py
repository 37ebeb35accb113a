from dataclasses import replace
from datetime import datetime, timedelta

import numpy as np
import pandas as pd
import pytest

from core.contract import as_contract
from core.detectors.monitors import missing_batches, next_due
from core.detectors.monitors.gaps import MOST_GAPS
from core.model.batch import PastBatch


def history(times, contract):
    zoned = [pd.Timestamp(time).to_pydatetime().replace(tzinfo=contract.zone) for time in times]
    return [PastBatch(at, time, 481, False, False, None) for at, time in enumerate(zoned)]


def gaps(times, until, arriving=True, **settings):
    contract = as_contract(settings)
    until = datetime.fromisoformat(str(until)).replace(tzinfo=contract.zone)
    return missing_batches(contract, history(times, contract), until, arriving)


def due(*args, **settings):
    return [f"{finding.due.time:%Y-%m-%d %H:%M}" for finding in gaps(*args, **settings)]


OFFICE_HOURS = [t for t in pd.date_range("2025-02-03", "2025-02-21 23:00", freq="h") if 8 <= t.hour < 18]
RHYTHMS = {
    "daily": pd.date_range("2025-01-01", periods=30),
    "weekdays": pd.bdate_range("2025-01-01", periods=30),
    "three a week": pd.bdate_range("2025-01-01", periods=30, freq="C", weekmask="Mon Wed Fri"),
    "every third day": pd.date_range("2025-01-01", periods=30, freq="3D"),
    "weekly": pd.date_range("2025-01-01", periods=20, freq="W"),
    "four-weekly": pd.date_range("2025-01-01", periods=20, freq="28D"),
    "month starts": pd.date_range("2024-01-01", periods=20, freq="MS"),
    "month ends": pd.date_range("2024-01-01", periods=20, freq="ME"),
    "quarterly": pd.date_range("2020-01-01", periods=20, freq="QS"),
    "quarter hours": pd.date_range("2025-01-01", periods=250, freq="15min"),
    "office hours": [time for time in OFFICE_HOURS if time.weekday() < 5],
    "morning and evening": [time for time in OFFICE_HOURS if time.hour in (9, 17)],
}


@pytest.mark.parametrize("name", RHYTHMS)
def test_a_rhythm_is_learned(name):
    times, contract = list(RHYTHMS[name]), as_contract({})
    for at in range(1, len(times)):
        assert not gaps(times[:at], times[at]), times[at]
    for at in range(len(times) - 8, len(times) - 1):
        assert due(times[:at], times[at + 1]) == [f"{times[at]:%Y-%m-%d %H:%M}"]
        assert next_due(contract, history(times[:at], contract)).replace(tzinfo=None) == times[at]


@pytest.mark.parametrize("hour", [0, 2, 9, 23])
def test_arrival_times_may_wobble(hour):
    minutes = np.random.default_rng(hour).integers(-50, 50, 30)
    times = [datetime(2025, 3, 1, hour) + timedelta(days=n, minutes=int(m)) for n, m in enumerate(minutes)]
    assert not any(gaps(times[:at], times[at]) for at in range(1, 30))
    (finding,) = gaps(times[:28], times[29])
    assert finding.due.earliest <= times[28].replace(tzinfo=finding.due.time.tzinfo) < finding.due.latest


@pytest.mark.parametrize("seed", range(5))
def test_an_irregular_feed_is_never_due(seed):
    hours = np.random.default_rng(seed).exponential(50, 60).cumsum()
    times = [datetime(2025, 1, 1) + timedelta(hours=hour) for hour in hours]
    assert not any(gaps(times[:at], times[at]) for at in range(15, 60))


def test_a_declared_cadence_holds_from_the_first_batch():
    (finding,) = gaps(["2025-03-03"], "2025-03-05", expect_every="1d")
    assert (finding.severity, finding.fix) == ("high", "Ask for 4 March again: about 480 rows are missing")
    assert not gaps(["2025-03-03"], "2025-03-05")


def test_nothing_is_due_on_a_holiday_or_a_closed_day():
    calendar = {"country": "US", "closed": "2025-07-03"}
    assert due(["2025-07-01"], "2025-07-05", expect_every="1d", calendar=calendar) == ["2025-07-02 00:00"]


def test_the_clock_change_skips_no_batch():
    times = pd.date_range("2025-03-27", "2025-03-30 01:00", freq="h")
    assert not gaps(times, "2025-03-30 03:00", timezone="Europe/Paris")
    assert due(times, "2025-03-30 03:00") == ["2025-03-30 02:00"]


def test_a_batch_is_overdue_only_after_a_grace():
    mornings, dated = pd.date_range("2025-03-01 06:00", periods=9), pd.date_range("2025-03-01", periods=9)
    assert not gaps(mornings, "2025-03-10 09:00", arriving=False)
    assert due(mornings, "2025-03-10 13:00", arriving=False) == ["2025-03-10 06:00"]
    assert not gaps(dated, "2025-03-11 03:00", arriving=False)
    assert due(dated, "2025-03-11 07:00", arriving=False) == ["2025-03-10 00:00"]


def test_a_long_silence_is_bounded_and_can_be_muted():
    assert len(gaps(["2020-01-01"], "2026-01-01", expect_every="1s")) == MOST_GAPS
    muted = [{"monitor": "missing_batch", "mute": True}]
    assert not gaps(["2020-01-01"], "2026-01-01", expect_every="1d", monitors=muted)


def test_a_holiday_excuses_only_a_feed_that_rests_on_holidays_or_is_daily_and_has_met_none():
    always, memorial_day = pd.date_range("2025-05-01", "2025-07-03"), pd.Timestamp("2025-05-26")
    assert due(always, "2025-07-05", calendar="US") == ["2025-07-04 00:00"]
    assert not due(always.drop(memorial_day), "2025-07-05", calendar="US")
    assert not due(always[-12:], "2025-07-05", calendar="US")
    hours = pd.date_range("2025-06-25", "2025-07-03 23:00", freq="h")
    assert len(due(hours, "2025-07-04 03:00", calendar="US")) == 3
    assert not due(hours, "2025-07-04 03:00", calendar={"country": "US", "closed": "2025-07-04"})


def test_easter_monday_is_a_holiday_in_great_britain():
    assert not due(pd.bdate_range("2025-03-03", "2025-04-17"), "2025-04-22", calendar="GB")


def test_a_sparse_feed_may_have_a_quiet_day_but_not_a_quiet_week():
    contract = as_contract({})
    past = [replace(batch, rows=1 + batch.id % 3) for batch in history(RHYTHMS["daily"], contract)]
    found = [missing_batches(contract, past, past[-1].time + timedelta(days), arriving=True) for days in (2, 8)]
    assert list(map(len, found)) == [0, 7]


def test_a_feed_that_stops_for_christmas_may_stay_shut_until_new_year():
    assert not due(pd.date_range("2025-12-01", "2025-12-24"), "2026-01-02", calendar="US")
    assert due(pd.date_range("2025-12-01", "2025-12-28"), "2025-12-30", calendar="US") == ["2025-12-29 00:00"]


def test_a_silence_is_weighed_by_what_that_day_of_the_week_brings():
    contract = as_contract({})
    past = history(pd.date_range("2025-01-04", periods=35), contract)
    past = [replace(batch, rows=2 + batch.id % 3 if batch.time.weekday() == 5 else 400) for batch in past]

    def is_missed(batches):
        return bool(missing_batches(contract, batches, batches[-1].time + timedelta(2), arriving=True))

    assert (is_missed(past), is_missed(past[:-1])) == (False, True)
