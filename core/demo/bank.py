"""Generated bank accounts and their transactions."""

from datetime import date

import numpy as np
import pandas as pd

from . import feed
from .feed import Feed, Rng

ACCOUNTS = 1200
USUAL_AMOUNT = {"youth": 20, "personal": 65, "business": 900, "corporate": 8000}
CHANNELS = {"web": 0.3, "mobile": 0.35, "branch": 0.15, "atm": 0.2}
CURRENCIES = {"USD": 0.8, "EUR": 0.12, "GBP": 0.08}
PURPOSES = {"groceries": 0.3, "transport": 0.2, "utilities": 0.15, "restaurants": 0.2, "equipment": 0.15}

INCIDENTS = {
    31: ("duplicate_load", feed.duplicate_load),
    35: ("unit_change", feed.in_cents("amount", "channel", "mobile")),
    39: ("missing_values", feed.overwritten("purpose", None)),
    43: ("partial_load", feed.partial_load),
    47: ("recoded_values", feed.in_capitals("purpose", "groceries")),
    51: ("missing_segment", feed.without("channel", "web")),
    55: ("missing_batch", feed.missing_batch),
    59: ("default_values", feed.overwritten("purpose", "UNKNOWN")),
    64: ("swapped_columns", feed.swapped("channel", "purpose")),
    70: ("missing_values", feed.overwritten("channel", None)),
    80: ("partial_load", feed.partial_load),
    85: ("duplicate_load", feed.duplicate_load),
    89: ("unit_change", feed.in_cents("amount", "channel", "atm")),
}
# Now and then the branches close for a day. It looks like a lost segment, but it has no cause: nothing is wrong.
CLOSURES = dict.fromkeys((17, 22, 26, 28, 37, 41, 45, 53, 61, 66, 72, 82), ("", feed.without("channel", "branch")))


def accounts() -> pd.DataFrame:
    kinds = np.random.default_rng(1).choice(list(USUAL_AMOUNT), ACCOUNTS, p=[0.2, 0.5, 0.2, 0.1])
    return pd.DataFrame({"account_id": [f"AC{number:05}" for number in range(ACCOUNTS)], "account_type": kinds})


def transactions(last_day: date) -> Feed:
    holders = accounts()
    plan = INCIDENTS | CLOSURES
    return feed.generate(last_day, 2, lambda day, rng: _with_slips(_payments(day, holders, rng), rng), plan)


def _payments(day: date, holders: pd.DataFrame, rng: Rng) -> pd.DataFrame:
    count = int(rng.normal(260 if day.weekday() >= 5 else 420, 12))
    payers = holders.iloc[rng.integers(ACCOUNTS, size=count)].reset_index(drop=True)

    def drawn(shares: dict[str, float]) -> np.ndarray:
        return rng.choice(list(shares), count, p=list(shares.values()))

    return pd.DataFrame(
        {
            "transaction_id": [f"TX{day:%y%m%d}{number:04}" for number in range(count)],
            "booked_at": pd.Timestamp(day) + pd.to_timedelta(np.sort(rng.integers(6 * 3600, 23 * 3600, count)), "s"),
            "account_id": payers["account_id"],
            "account_type": payers["account_type"],
            "channel": drawn(CHANNELS),
            "purpose": drawn(PURPOSES),
            "amount": (payers["account_type"].map(USUAL_AMOUNT) * rng.lognormal(0, 0.4, count)).round(2),
            "currency": drawn(CURRENCIES),
            "receipt_email": payers["account_id"].str.lower() + "@example.com",
        }
    )


def _with_slips(rows: pd.DataFrame, rng: Rng) -> pd.DataFrame:
    """The stray faults of an ordinary day."""
    first, second, third, fourth, fifth = rng.choice(len(rows), 5, replace=False)
    if rng.random() < 0.4:
        rows.loc[first, "currency"] = rows.loc[first, "currency"].lower()
    if rng.random() < 0.15:
        rows.loc[second, "channel"] = rng.choice(["moblie", "Web", "brnach"])
    if rng.random() < 0.1:
        rows.loc[third, "amount"] *= -1
    if rng.random() < 0.06:
        rows.loc[fourth, "account_id"] = f"AC9{rng.integers(10_000):04}"
    if rng.random() < 0.06:
        rows.loc[fifth, "receipt_email"] = rows.loc[fifth, "receipt_email"].replace("@", " at ")
    if rng.random() < 0.08:
        rows.loc[rng.choice(rows.index[rows["account_type"] == "youth"]), "amount"] = round(rng.uniform(6000, 9000), 2)
    return rows
