"""What real feeds do that looks like a fault, and the faults that must still show in them."""

from datetime import date

import numpy as np
import pandas as pd
import pytest

from tests.monitors.feed import Feed, alerts, causes
from tests.monitors.payments import changed, on, payments


def visits(offset, seed):
    """Rows in clumps. Visitors stay for some days and then leave, and each has one postcode, device and plan."""
    rng = np.random.default_rng([seed, offset])
    here = rng.choice(np.arange(6 * offset, 6 * offset + 40), 20, replace=False)
    everyone = np.random.default_rng(seed).random((4, 1000))
    visitor = here.repeat(1 + rng.poisson(np.exp(6 * everyone[3, here] ** 3)))
    traits = everyone[:, visitor]
    return pd.DataFrame(
        {
            "visitor_id": [f"V{number:04}" for number in visitor],
            "postcode": [f"P{number:05.0f}" for number in traits[0] * 99_999],
            "device": np.select([traits[1] < 0.15, traits[1] < 0.6], ["tablet", "phone"], "desktop"),
            "plan": np.where(traits[2] < 0.5, "free", "paid"),
            "seconds": rng.lognormal(3, 1, len(visitor)).round(4),
        }
    )


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_visitors_who_come_and_go_are_no_missing_segment_recoding_or_mix_up(seed):
    feed = Feed()
    found = [one for offset in range(70) for one in feed.send(on(offset), visits(offset, seed))]
    assert [one.title for one in found if one.repair] == []
    assert [one.title for one in alerts(found) if one.cause not in ("other", "partial_load", "volume_spike")] == []


def test_a_real_mix_up_still_shows_among_them():
    feed = Feed()
    for offset in range(30):
        feed.send(on(offset), visits(offset, 1))
    frame = visits(30, 1)
    (finding,) = alerts(feed.send(on(30), frame.assign(plan=frame.plan.sample(frac=1, random_state=0).array)))
    assert (finding.cause, finding.columns) == ("broken_relation", ("plan",))


def test_a_region_is_missed_though_only_a_few_regular_stores_are_in_it():
    def day(offset):
        rng = np.random.default_rng(offset)
        store = rng.integers(16, size=int(600 * rng.lognormal(0, 0.25)))
        regions = np.array(["north", "south", "east", "west"])[store % 4]
        return pd.DataFrame({"store_id": store, "region": regions, "amount": rng.lognormal(3, 1, len(store))})

    feed = Feed()
    for offset in range(30):
        feed.send(on(offset), day(offset))
    assert causes(feed.send(on(30), day(30).query("region != 'west'"))) == ["missing_segment"]


def test_a_few_tiny_values_in_a_segment_are_no_unit_change():
    def day(offset, tiny):
        rng = np.random.default_rng(offset)
        chances = rng.uniform(0.3, 0.7, (20, 9))
        chances[0, :3] *= 12**-3 if tiny else 1
        return pd.DataFrame({"race": np.repeat([f"race {n}" for n in range(20)], 9), "chance": chances.ravel()})

    feed = Feed()
    for offset in range(20):
        feed.send(on(offset), day(offset, False))
    assert causes(feed.send(on(20), day(20, True))) == ["other"]


def test_rows_that_are_alike_for_want_of_their_values_were_not_sent_again():
    def week(offset, flying):
        seats = np.random.default_rng(offset).integers(500, 900, 40) * flying
        return pd.DataFrame({"route": [f"R{n:02}" for n in range(40)], "seats": seats})

    feed = Feed()
    found = [feed.send(on(7 * offset), week(offset, offset < 20)) for offset in range(23)]
    assert [causes(findings) for findings in found[20:]] == [["default_values"]] * 3


def test_a_category_that_is_still_arriving_is_no_drift_alert(feed):
    for offset in range(36, 62):
        frame = payments(offset)
        arrived = np.random.default_rng(offset).random(len(frame)) < 0.012 * (offset - 35)
        assert "drift" not in causes(feed.send(on(offset), changed(frame, "account", "student", arrived)))


def test_a_year_s_batch_is_not_excused_by_new_year_s_day():
    def year(number):
        return payments(number, rows=400).drop(columns="paid_at")

    feed = Feed(calendar="US")
    for number in range(20):
        feed.send(date(2000 + number, 1, 1), year(number))
    frame = year(20)
    assert causes(feed.send(date(2020, 1, 1), frame[frame.amount < frame.amount.quantile(0.85)])) == ["other"]


def test_dates_that_are_kept_as_text_may_grow_longer_but_not_change_their_form():
    def month(number, form="{0.month}/{0.day}/{0.year}"):
        start = date(2020 + number // 12, 1 + number % 12, 1)
        closed = [form.format(start.replace(day=day)) for day in np.random.default_rng(number).integers(1, 29, 300)]
        return start, payments(number, rows=300)[:300].drop(columns="paid_at").assign(closed=closed)

    feed = Feed()
    assert [one.title for number in range(24) for one in alerts(feed.send(*month(number)))] == []
    assert [one.columns for one in alerts(feed.send(*month(24, "{0.year}-{0.month}-{0.day}")))] == [("closed",)]


@pytest.mark.parametrize(("rows", "found"), [(7, []), (18, ["default_values"])])
def test_an_ordinary_value_that_comes_a_few_times_in_a_small_batch_is_no_default(rows, found):
    def day(offset):
        return pd.DataFrame(np.random.default_rng(offset).normal(15, 4, (48, 2)).round(2), columns=["celsius", "wind"])

    feed = Feed()
    for offset in range(60):
        feed.send(on(offset), day(offset))
    chosen = np.random.default_rng(0).permutation(48) < rows
    assert causes(feed.send(on(60), changed(day(60), "celsius", 12.25, chosen))) == found


def rooms(offset):
    """Six thermometers, read every ten minutes. They wander, and are much alike."""
    walks = np.random.default_rng(offset).normal(0, 0.06, (144, 6)).cumsum(axis=0)
    levels = np.random.default_rng([1, offset]).normal(20, 0.5, 6)
    return pd.DataFrame((levels + walks).round(1), columns=[f"room_{n}" for n in range(6)])


def test_sensors_may_linger_at_any_value_but_not_drop_to_zero_or_stick():
    feed = Feed()
    assert [one.title for offset in range(40) for one in alerts(feed.send(on(offset), rooms(offset)))] == []
    zeros = changed(rooms(40), "room_2", 0, np.random.default_rng(0).random(144) < 0.15)
    assert causes(feed.copy().send(on(40), zeros)) == ["default_values"]
    assert [one.columns for one in alerts(feed.send(on(40), rooms(40).assign(room_2=20.3)))] == [("room_2",)]
