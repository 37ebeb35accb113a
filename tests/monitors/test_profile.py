import math
from dataclasses import astuple
from datetime import date
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

from core.detectors.monitors.charting import history_of, metric_of, segment_metrics
from core.profiling import sample
from tests.monitors.feed import Feed, alerts
from tests.monitors.payments import on, payments


def test_a_profile_agrees_with_pandas():
    feed, frame = Feed(), payments(0)
    frame.loc[:9, "amount"] = None
    feed.send(on(0), frame, passing="channel = 'web'")
    profile, amount = feed.seen.profile, frame.amount
    assert (profile["rows"], profile["gold"]) == (len(frame), (frame.channel == "web").sum())
    assert profile["columns"]["channel"]["top"] == [list(pair) for pair in frame.channel.value_counts().items()]
    found = profile["columns"]["amount"]
    assert (found["missing"], found["distinct"]) == (10, amount.nunique())
    assert [found[key] for key in ("min", "max", "mean", "std")] == pytest.approx(
        amount.agg(["min", "max", "mean", "std"]).tolist()
    )
    assert found["quantiles"]["0.9"] == pytest.approx(amount.quantile(0.9))
    assert found["total"] == pytest.approx(amount[frame.channel == "web"].sum())


def test_a_large_batch_is_counted_in_full_and_described_from_a_sample(monkeypatch):
    monkeypatch.setattr(sample, "BATCH_ROWS", 1000)
    feed, frame = Feed(), payments(0, rows=20_000).drop_duplicates()
    frame.loc[:6, "amount"] = None
    feed.send(on(0), frame)
    columns = feed.seen.profile["columns"]
    assert feed.seen.profile["sampled"] < 1200
    assert (columns["amount"]["missing"], columns["amount"]["max"]) == (frame.amount.isna().sum(), frame.amount.max())
    assert (columns["channel"]["distinct"], columns["card"]["distinct"]) == (3, pytest.approx(20_000, rel=0.1))
    assert columns["channel"]["top"][0] == ["web", pytest.approx(10_000, rel=0.1)]


def test_a_sampled_batch_is_repaired_in_full(feed, monkeypatch):
    monkeypatch.setattr(sample, "BATCH_ROWS", 250)
    today = payments(36)
    (finding,) = alerts(
        feed.send(on(36), today.assign(amount=today.amount.mask(today.channel == "web", today.amount * 100)))
    )
    assert feed.repaired(finding.repair).amount.tolist() == today.amount.tolist()


AWKWARD = [
    lambda rng, n: rng.normal(0, 1, n),
    lambda rng, n: rng.choice([0.0, math.inf, -math.inf, math.nan, 1e308, -1e99, 5e-324], n),
    lambda rng, n: rng.integers(-(2**62), 2**62, n),
    lambda rng, n: rng.integers(0, 3, n),
    lambda rng, n: np.zeros(n),
    lambda rng, n: np.full(n, math.nan),
    lambda rng, n: pd.array([None] * n, "string"),
    lambda rng, n: pd.array(rng.choice(["", "a'b", "{x}", "É" * 200, "null", "A'B"], n), "string"),
    lambda rng, n: rng.random(n) < 0.5,
    lambda rng, n: pd.array(rng.choice([date.min, date.max, date(2025, 1, 1)], n), "date32[pyarrow]"),
    lambda rng, n: pd.to_datetime(rng.integers(0, 2 * 10**9, n), unit="s", utc=True),
    lambda rng, n: [Decimal(int(value)) / 100 for value in rng.integers(1, 10**6, n)] or np.zeros(0),
]


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("seed", range(4))
def test_no_batch_breaks_the_monitors(seed):
    """After a steady start, sizes run from none upwards, and columns come, go and change their type."""
    rng, feed = np.random.default_rng(seed), Feed()
    usual = dict(zip(["a", 'b"', "c:d", "select", "é", "content"], rng.choice(AWKWARD, 6, replace=False), strict=True))
    for offset in range(24):
        rows, makers = 80, usual
        if offset >= 10:
            rows = int(rng.choice([0, 1, 2, 80, 80, 400]))
            makers = {
                n: rng.choice(AWKWARD) if rng.random() < 0.3 else m for n, m in usual.items() if rng.random() < 0.9
            }
        findings = feed.send(on(offset), pd.DataFrame({name: make(rng, rows) for name, make in makers.items()}))
        numbers = [part for metric in feed.seen.metrics for part in astuple(metric) if isinstance(part, float)]
        assert all(map(math.isfinite, numbers + [value for f in findings for value in f.features.values()]))
        assert feed.metric("rows").value == rows


def test_a_wide_table_keeps_to_a_few_metrics():
    feed = Feed()
    feed.send(on(0), pd.DataFrame(np.random.default_rng(0).random((20, 400))).rename(columns=str))
    assert len(feed.seen.profile["columns"]) == 400
    assert len(feed.seen.metrics) <= 150


def test_a_series_that_was_not_stored_is_charted_from_the_profiles(feed):
    profiles = [(batch.time, batch.profile) for batch in feed.history.batches]
    charts = {chart.key: chart for chart in segment_metrics(profiles[-1][1])}
    chart = charts["segment_level:amount:account:business"]
    assert metric_of(chart.key, chart.label, chart.column, chart.segment) == chart
    points = history_of(chart, feed.contract, profiles)
    assert points[0][1:] == (None, None, None)
    assert all(
        low < value < high and expected == pytest.approx(150, rel=0.1) for value, expected, low, high in points[7:]
    )
    value, _, low, high = history_of(charts["share:channel:atm"], feed.contract, profiles)[-1]
    assert low < value == pytest.approx((payments(35).channel == "atm").mean()) and value < high
