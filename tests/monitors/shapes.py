"""Ordinary feeds of many shapes. Each is a function of a batch's number and a seed, and gives its time and rows."""

from datetime import datetime, timedelta

import numpy as np
import pandas as pd

START = datetime(2025, 1, 6)
WORDS = ["alder", "birch", "cedar", "damson", "elm", "fir", "gorse", "hazel", "ivy", "juniper", "larch", "maple"]


def orders(rng, time, count, hours=24, first=1000):
    count = int(count)
    product = rng.zipf(1.4, count) % 60
    return pd.DataFrame(
        {
            "placed_at": time + pd.to_timedelta(np.sort(rng.integers(hours * 3600, size=count)), "s"),
            "order_id": first + np.arange(count),
            "reference": [f"R{first + n}" for n in range(count)],
            "product": [f"{WORDS[n % 12]} {n}" for n in product],
            "price": 1.99 + product * 7 % 40,
            "quantity": rng.geometric(0.5, count),
            "region": rng.choice(["north", "south", "east", "west"], count, p=[0.4, 0.3, 0.2, 0.1]),
            "discount": np.where(rng.random(count) < 0.1, rng.lognormal(1, 0.5, count).round(2), 0),
            "note": pd.array(np.where(rng.random(count) < 0.2, rng.choice(WORDS, count), None), "string"),
        }
    )


def tiny(n, rng):
    return (time := START + timedelta(n)), orders(rng, time, 1 + rng.poisson(4), first=20 * n)


def noisy(n, rng):
    return (time := START + timedelta(n)), orders(rng, time, 150 * rng.lognormal(0, 0.5), first=900 * n)


def hourly(n, rng):
    time = START + timedelta(hours=n)
    busy = (0.1 + np.exp(-(((time.hour - 13) / 4) ** 2))) * (0.5 if time.weekday() >= 5 else 1)
    return time, orders(rng, time, 1 + rng.poisson(200 * busy), hours=1, first=300 * n).assign(hour=time.hour)


def weekly(n, rng):
    return (time := START + timedelta(weeks=n)), orders(rng, time, rng.normal(500, 40), hours=168, first=700 * n)


def growing(n, rng):
    time = START + timedelta(n)
    return time, orders(rng, time, 100 * 1.04**n * rng.normal(1, 0.05), first=int(3000 * 1.04**n))


def wide(n, rng):
    makers = [
        lambda: rng.lognormal(3, 0.5, 200).round(2),
        lambda: rng.choice(WORDS, 200),
        lambda: rng.poisson(3, 200),
        lambda: rng.normal(rng.normal(0, 0.3), 1, 200),
    ]
    return START + timedelta(n), pd.DataFrame({f"c{at}": makers[at % 4]() for at in range(160)})


def panel(n, rng):
    rate = np.random.default_rng(0).lognormal(6, 1, 40)
    daily = rate * 1.02**n
    rows = {"meter": [f"M{at:02}" for at in range(40)], "used": (daily * rng.normal(1, 0.05, 40)).round()}
    return START + timedelta(n), pd.DataFrame(rows | {"total": (50 * daily + 10 * rate * n).round()})


def weather(n, rng):
    base = 8 - 10 * np.cos(n / 58) + 4 * np.sin(n / 1.7) + rng.normal(0, 2)
    rain = (rng.random() < 0.35) * rng.gamma(0.6, 3, 96).round(1) * (rng.random(96) < 0.5)
    rows = {"station": np.repeat(WORDS[:4], 24), "celsius": (base + rng.normal(0, 2, 96)).round(1), "rain": rain}
    return START + timedelta(n), pd.DataFrame(rows | {"pressure": rng.normal(rng.normal(1013, 8), 1.5, 96).round(1)})


def snapshot(n, rng):
    count, same = 400 + 3 * n, np.random.default_rng(0)
    tier, joined = same.choice(["free", "plus", "pro"], 2000)[:count], same.integers(900, size=2000)[:count]
    rows = {"id": np.arange(count), "tier": np.where(rng.random(count) < 0.02, "pro", tier)}
    balance = same.lognormal(5, 1, 2000)[:count] * (1.05 ** (n // 20))  # all are repriced now and then
    dates = START - pd.to_timedelta(joined, "D")
    return START + timedelta(n), pd.DataFrame(rows | {"balance": balance.round(2), "joined": dates})


SHAPES = {shape.__name__: shape for shape in (tiny, noisy, hourly, weekly, growing, wide, panel, weather, snapshot)}
SETTINGS = {"panel": {"panel": ["meter"]}, "snapshot": {"load": "snapshot"}}
