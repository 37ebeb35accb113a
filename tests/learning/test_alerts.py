"""What rejected alerts do to later ones, through real scans of a daily feed."""

import pandas as pd

from tests.monitors.payments import on, payments


def scan(workspace, days, without=None):
    """`without` has, for some days, the channel that sends nothing."""
    frames = [(day := payments(one))[day.channel != (without or {}).get(one)] for one in days]
    return workspace.scan(pd.concat(frames), "payments", batch_by="paid_at")


def test_rejected_closures_of_one_channel_never_bury_the_loss_of_another(decided):
    closures = dict.fromkeys((22, 25, 31, 35), "mobile")
    scan(decided, range(38), closures)
    alerts = [card for card in decided.cards("payments") if card.cause == "missing_segment"]
    assert len(alerts) >= 2 and all("mobile" in card.title for card in alerts)
    decided.decide("reject", [card.id for card in alerts])
    assert decided.retrain().outcome == "promoted"
    replay = decided.replay_alerts("payments")
    assert {one.time.date() for one in replay.false_alarms} <= set(map(on, closures))
    assert f"of {len(replay.false_alarms)} false alarms" in replay.sentence

    *_, last = scan(decided, range(38, 42), {38: "mobile", 41: "atm"})
    (card,) = (card for card in map(decided.card, last.cards) if card.cause == "missing_segment")
    assert (card.severity, "channel = atm" in card.title, len(card.batch_times)) == ("high", True, 1)
    assert decided.status("payments")[0].alerts == [card.id]
