"""A generated feed of payments, with what makes real ones hard: weekends, skew, true zeros and true repeats."""

from datetime import date, timedelta

import numpy as np
import pandas as pd

START = date(2025, 1, 6)  # a Monday
SHOPS = np.array([f"{name} {kind}" for name in ("Oak", "Harbour", "Old Mill", "Northgate") for kind in "ABCDEFGHIJ"])


def on(offset):
    return START + timedelta(offset)


def payments(offset, seed=0, rows=None):
    rng, day = np.random.default_rng([seed, offset]), on(offset)
    count = rows or int((400 if day.weekday() < 5 else 200) * rng.lognormal(0, 0.04))
    shop, business = rng.integers(len(SHOPS), size=count), rng.random(count) < 0.3
    frame = pd.DataFrame(
        {
            "paid_at": pd.Timestamp(day) + pd.to_timedelta(np.sort(rng.integers(8 * 3600, 20 * 3600, count)), "s"),
            "card": [f"C{number:07}" for number in rng.integers(10**7, size=count)],
            "account": np.where(business, "business", "personal"),
            "channel": rng.choice(["web", "mobile", "atm"], count, p=[0.5, 0.3, 0.2]),
            "shop": SHOPS[shop],
            "till": 100 + 37 * shop % 41,
            "amount": (rng.lognormal(np.where(business, 5, 3), 0.5) + 1).round(2),
            "tip": np.where(rng.random(count) < 0.03, 0, rng.integers(1, 30, count)),
        }
    )
    twice = rng.random(count) < 0.01
    return frame.loc[frame.index.repeat(1 + twice)].reset_index(drop=True)


def changed(frame, column, values, where=True):
    return frame.assign(**{column: frame[column].mask(np.broadcast_to(where, len(frame)), values)})


def some(frame, share):
    return np.random.default_rng(1).random(len(frame)) < share


# A fault's name, to its cause and the damage that it does. These can be repaired exactly.
REPAIRABLE = {
    "opening rows again": ("duplicate_load", lambda f: pd.concat([f, f[:150]])),
    "middle rows again": ("duplicate_load", lambda f: pd.concat([f[:300], f[120:]])),
    "every row twice": ("duplicate_load", lambda f: f.loc[f.index.repeat(2)]),
    "cents in one channel": ("unit_change", lambda f: changed(f, "amount", f.amount * 100, f.channel == "atm")),
    "in two channels": ("unit_change", lambda f: changed(f, "amount", f.amount * 60, f.channel != "web")),
    "thousands everywhere": ("unit_change", lambda f: changed(f, "amount", f.amount / 1000)),
    "whole numbers by ten": ("unit_change", lambda f: changed(f, "tip", f.tip * 10, f.account == "business")),
    "texts swapped": ("swapped_columns", lambda f: f.assign(account=f.channel, channel=f.account)),
    "numbers swapped": ("swapped_columns", lambda f: f.assign(till=f.tip, tip=f.till)),
    "capitals": ("recoded_values", lambda f: changed(f, "channel", "WEB", (f.channel == "web") & some(f, 0.6))),
    "new name": ("recoded_values", lambda f: changed(f, "channel", "it's cash", f.channel == "atm")),
    "initials": ("recoded_values", lambda f: changed(f, "account", f.account.str[0].str.upper())),
}
