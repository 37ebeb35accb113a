"""Rejects widen a dataset's limits, and reported misses tighten them."""

from dataclasses import replace

from core.detectors.monitors import replay_decisions
from core.model.batch import Flag
from core.model.cards import REPORTED_MISS
from tests.monitors.feed import alerts, causes
from tests.monitors.payments import changed, on, payments, some


def report_miss(feed, *columns):
    flag = Flag(REPORTED_MISS, "other", columns, "", "high", (), "accept")
    feed.history.batches[-1] = replace(feed.history.batches[-1], flags=(flag,), blocked=True)


def blanks(offset, share):
    frame = payments(offset, rows=400)
    return changed(frame, "shop", None, some(frame, share))


def test_a_reported_miss_tightens_the_limits_of_its_column(feed):
    assert not alerts(feed.send(on(36), blanks(36, 0.04)))
    untaught = feed.copy()
    report_miss(feed, "shop")
    assert not alerts(untaught.send(on(37), blanks(37, 0.04)))
    assert causes(feed.send(on(37), blanks(37, 0.04))) == ["missing_values"]
    assert not alerts(feed.send(on(38), payments(38)))
    said = replay_decisions(feed.contract, feed.history.batches).sentence
    assert said == "Today's limits would have caught the one that you reported."


def test_scattered_false_alarms_widen_the_limits_and_a_replay_tells_so(feed):
    for offset, rows in [(36, 285), (37, 400), (38, 540), (39, 400), (40, 200), (41, 200)]:
        assert bool(alerts(feed.send(on(offset), payments(offset, rows=rows)))) == (rows not in (200, 400))
    untaught = feed.copy()
    feed.decide("reject")
    assert causes(untaught.send(on(42), payments(42, rows=260))) == ["partial_load"]
    assert not alerts(feed.send(on(42), payments(42, rows=260)))
    assert causes(feed.send(on(43), payments(43, rows=80))) == ["partial_load"]
    feed.decide("accept")
    hindsight = replay_decisions(feed.contract, feed.history.batches)
    assert hindsight.sentence == "Today's limits would have spared 2 of 2 false alarms."
    assert [one.alerts_now for one in hindsight.incidents] == [True]


def test_a_reject_is_of_one_segment_alone(feed):
    def without(offset, channel):
        return alerts(feed.send(on(offset), payments(offset).query("channel != @channel")))

    (closed,) = without(36, "mobile")
    feed.decide("reject")
    assert not without(37, "mobile")
    (outage,) = without(38, "atm")
    assert (outage.cause, outage.variant, closed.variant) == ("missing_segment", "channel=atm", "channel=mobile")


def test_profiles_of_the_last_release_still_serve(feed):
    def as_stored_then(batch):
        return replace(batch, profile={key: batch.profile[key] for key in ("rows", "gold", "sampled", "columns")})

    feed.history.batches[:] = map(as_stored_then, feed.history.batches)
    assert not feed.copy().send(on(36), payments(36))
    assert causes(feed.copy().send(on(36), blanks(36, 0.3))) == ["missing_values"]
    assert causes(feed.send(on(36), payments(36).query("channel != 'atm'"))) == ["missing_segment"]


def test_rejecting_a_quiet_day_hides_no_other_incident(feed):
    assert causes(feed.send(on(36), payments(36, rows=100))) == ["partial_load"]
    feed.decide("reject")
    assert causes(feed.copy().send(on(37), payments(37, rows=40))) == ["partial_load"]
    for offset in range(37, 45):
        feed.send(on(offset), payments(offset))
    assert causes(feed.copy().send(on(45), payments(45, rows=120))) == ["partial_load"]
    for offset in range(45, 50):
        feed.send(on(offset), payments(offset))
    assert not alerts(feed.send(on(50), payments(50, rows=100)))  # the same weekday
