"""Changes that no cause is named for, and what their cards say."""

import re

import numpy as np
import pandas as pd
import pytest

from tests.monitors.feed import Feed, alerts, causes
from tests.monitors.payments import changed, on, payments, some
from tests.monitors.shapes import SETTINGS, SHAPES

TODAY = payments(36)
CHANGES = {
    "prefixed": ("card", lambda f: changed(f, "card", "X-" + f.card, some(f, 0.3)), 'card start with "X-C"; none did'),
    "suffixed": ("shop", lambda f: changed(f, "shop", f.shop + " (old)", some(f, 0.5)), 'end with " (old)"'),
    "hashed": ("shop", lambda f: f.assign(shop=[f"{n * 2654435761:x}" for n in f.index + 9]), "none did before"),
    "capped": ("amount", lambda f: f.assign(amount=f.amount.clip(upper=100)), "have amount = 100; none did before"),
    "rounded": ("amount", lambda f: f.assign(amount=f.amount.round()), "are whole numbers"),
    "negated": ("amount", lambda f: changed(f, "amount", -f.amount, some(f, 0.2)), "are negative; none were before"),
    "filtered": ("amount", lambda f: f[f.amount < 120], "None of the rows have amount above"),
    "carried on": ("card", lambda f: f.assign(card=f.card.mask(some(f, 0.4)).ffill()), "same card as the row before"),
    "a shifted clock": (
        "paid_at",
        lambda f: f.assign(paid_at=f.paid_at - pd.Timedelta(hours=5)),
        "paid_at before 11:00",
    ),
    "fanned out": ("card", lambda f: pd.concat([f, f[::5].assign(card=f.card.str[:-1] + "0")]), "everything but card"),
}


@pytest.mark.parametrize("name", CHANGES)
def test_a_change_with_no_known_cause_is_told_in_words_with_no_fix(feed, name):
    column, damage, words = CHANGES[name]
    (finding,) = alerts(feed.send(on(36), damage(TODAY)))
    assert (finding.cause, finding.repair) == ("other", None)
    assert column in finding.columns and column in finding.title
    assert words in " ".join([finding.reason, *finding.evidence["points"]])
    assert not re.search(r"\d%", finding.title)
    charted = feed.metric(finding.evidence["metric"])
    assert not charted.low <= charted.value <= charted.high
    assert not alerts(feed.send(on(37), payments(37)))


def test_a_card_names_the_segment_and_shows_changed_rows_beside_ordinary_ones(feed):
    rows = (TODAY.channel == "mobile").to_numpy()
    (finding,) = alerts(feed.send(on(36), changed(TODAY, "card", "X-" + TODAY.card, rows)))
    assert finding.title.endswith("only where channel = mobile")
    examples = {name: rows[np.array(numbers) - 1] for name, numbers in finding.evidence["examples"].items()}
    assert examples["changed"].all() and not examples["ordinary"].any()
    assert finding.count == pytest.approx(rows.sum(), abs=3)


def test_scattered_amounts_in_cents_are_repaired(feed):
    (finding,) = alerts(feed.send(on(36), changed(TODAY, "tip", TODAY.tip * 1000, some(TODAY, 0.1))))
    assert finding.cause == "unit_change"
    assert feed.repaired(finding.repair).tip.tolist() == TODAY.tip.tolist()


def test_a_factor_that_is_wrong_for_some_rows_is_no_fix(feed):
    (finding,) = alerts(feed.send(on(36), changed(TODAY, "amount", TODAY.amount * 100, some(TODAY, 0.8))))
    assert finding.repair is None or feed.repaired(finding.repair).amount.tolist() == TODAY.amount.tolist()


def test_a_new_value_is_not_a_recoding_of_an_old_one(feed):
    findings = feed.send(on(36), changed(TODAY, "channel", "web+", some(TODAY, 0.08)))
    assert [(finding.severity, finding.repair) for finding in findings] == [("low", None)]


def test_a_segment_that_came_twice_is_a_duplicate_load_though_it_moves_the_mix(feed):
    found = feed.send(on(36), pd.concat([TODAY, TODAY[TODAY.channel == "web"]]).sort_index(kind="stable"))
    assert causes(found) == ["duplicate_load"]


def test_a_few_values_that_take_over_a_column_of_codes_are_an_alert(feed):
    masked = changed(TODAY, "card", "C999999" + (TODAY.index % 4).astype(str), some(TODAY, 0.3))
    assert [finding.columns for finding in alerts(feed.send(on(36), masked))] == [("card",)]


def test_more_rows_with_high_codes_are_no_news(five_weeks):
    feed = five_weeks.copy(columns={"till": {"role": "identifier"}})
    found = feed.send(on(36), pd.concat([TODAY[TODAY.till > 120], TODAY[TODAY.till <= 120][::2]]).sort_index())
    assert not [finding.title for finding in found if "till above" in finding.title or "till below" in finding.title]


def test_two_wild_days_do_not_hide_a_worse_one():
    def day(offset, share):
        frame = payments(offset, rows=200)
        return changed(frame, "shop", None, np.random.default_rng(offset).random(len(frame)) < share)

    feed = Feed()
    for offset in range(35):
        feed.send(on(offset), day(offset, {2: 0.35, 5: 0.3}.get(offset, 0.04)))
    assert not alerts(feed.copy().send(on(35), day(35, 0.3)))
    assert causes(feed.send(on(35), day(35, 0.5))) == ["missing_values"]
    charted = feed.metric("missing:shop")
    assert charted.value > charted.high


def test_rows_that_a_join_dropped_for_their_blank_key_are_a_missing_segment():
    def day(offset, share=0.25):
        frame = payments(offset)
        return changed(frame, "channel", None, np.random.default_rng(offset).random(len(frame)) < share)

    feed = Feed()
    for offset in range(22):
        feed.send(on(offset), day(offset))
    assert not alerts(feed.copy().send(on(22), day(22, 0.08)))
    (finding,) = alerts(feed.send(on(22), day(22).dropna()))
    assert finding.title == "Rows are missing: there are none where channel = blank"


def test_a_load_that_kept_one_row_for_each_customer_names_that_column():
    def day(offset):
        frame = payments(offset, rows=1000)
        return frame.assign(card=[f"C{n:07}" for n in np.random.default_rng(offset).integers(1500, size=len(frame))])

    feed = Feed()
    for offset in range(22):
        feed.send(on(offset), day(offset))
    (finding,) = alerts(feed.copy().send(on(22), day(22).drop_duplicates("card")))
    assert (finding.columns, finding.title) == (("card",), "No rows have the same card as an earlier row")
    one_card = changed(day(22), "card", "C0009999", some(day(22), 0.09))
    assert [finding.columns for finding in alerts(feed.send(on(22), one_card))] == [("card",)]


def test_a_file_in_another_order_is_no_alert(feed):
    assert not alerts(feed.send(on(36), TODAY.sort_values("shop")))


def test_one_large_customer_is_worth_a_look_and_no_alert():
    def day(offset, burst):
        frame = payments(offset)
        rows = some(frame, burst)
        return changed(changed(frame, "card", f"C{offset:07}", rows), "shop", "Oak A", rows).drop(columns="till")

    feed = Feed()
    for offset in range(22):
        feed.send(on(offset), day(offset, 0.04))
    findings = feed.send(on(22), day(22, 0.3))
    assert [(finding.severity, finding.variant) for finding in findings] == [("low", "burst")]


@pytest.mark.parametrize("shape", ["tiny", "hourly", "weekly", "growing", "panel", "snapshot"])
def test_an_ordinary_feed_of_any_shape_raises_no_alert(shape):
    feed = Feed(**SETTINGS.get(shape, {}))
    for number in range(40):
        assert not causes(feed.send(*SHAPES[shape](number, np.random.default_rng([2, number])))), number


def test_muting_one_monitor_leaves_the_others(five_weeks):
    feed = five_weeks.copy(monitors=[{"monitor": "level", "mute": True}])
    dearer = changed(TODAY, "amount", (TODAY.amount * 1.9).round(2))
    assert not alerts(feed.copy(monitors=[{"monitor": "level", "mute": True}]).send(on(36), dearer))
    assert [finding.columns for finding in alerts(feed.send(on(36), dearer.assign(card="X" + dearer.card)))] == [
        ("card",)
    ]


@pytest.mark.parametrize("name", ["week", "period"])
def test_a_period_of_the_owners_own_calendar_may_turn_in_the_middle_of_a_batch(name):
    feed = Feed()
    for offset in range(32):
        frame = payments(offset)
        frame[name] = 40 + (frame.paid_at - pd.Timestamp(on(-2)) - pd.Timedelta(hours=11)).dt.days // 9
        assert not alerts(feed.send(on(offset), frame))
    frame = payments(32).assign(**{name: 43})
    assert causes(feed.send(on(32), changed(frame, name, None, some(frame, 0.3)))) == ["missing_values"]


def test_a_party_is_worth_a_look_though_no_column_names_it():
    def day(offset, share):
        rng = np.random.default_rng(offset)
        columns = {name: rng.integers(1, 9, 80) for name in ("nights", "guests", "floor", "wait", "requests")}
        party = rng.random(80) < share
        columns = {name: np.where(party, 1 + offset % 8, cells) for name, cells in columns.items()}
        return pd.DataFrame(columns).assign(paid=rng.lognormal(5, 0.3, 80))

    feed = Feed()
    for offset in range(22):
        feed.send(on(offset), day(offset, 0.05 * (offset % 5)))
    assert [(finding.severity, finding.variant) for finding in feed.send(on(22), day(22, 0.6))] == [("low", "burst")]


def test_a_segment_that_has_often_stayed_away_is_not_missing():
    def day(offset):
        frame = payments(offset, rows=100)
        return changed(frame, "channel", "web", (frame.channel == "atm") & (offset < 12 or offset == 45))

    feed = Feed()
    for offset in range(45):
        feed.send(on(offset), day(offset))
    assert not alerts(feed.send(on(45), day(45)))


def test_a_column_that_comes_into_use_is_worth_a_look_and_no_alert():
    feed = Feed()
    for offset in range(22):
        feed.send(on(offset), payments(offset).assign(discount=np.nan))
    findings = feed.send(on(22), payments(22).assign(discount=lambda frame: frame.tip / 4))
    assert [(finding.severity, finding.columns) for finding in findings] == [("low", ("discount",))]


def test_a_column_of_times_is_not_swapped_with_one_of_words():
    def day(offset, in_runs):
        rng = np.random.default_rng(offset)
        runs, scattered = np.arange(60) // 6, rng.permutation(60)
        times, kinds = (runs, scattered) if in_runs == "at" else (np.sort(scattered), runs)
        at = pd.Timestamp(on(offset)) + pd.to_timedelta(times * (6 if in_runs == "at" else 1) * 1200 + 1, "s")
        return pd.DataFrame({"at": at, "kind": [f"K{n}" for n in rng.permutation(900)[kinds] + 100]})

    feed = Feed()
    for offset in range(16):
        feed.send(on(offset), day(offset, "at"))
    findings = alerts(feed.send(on(16), day(16, "kind")))
    assert findings and not any(finding.repair for finding in findings)
