"""Small workspaces for the dashboard's tests."""

from datetime import date, timedelta

import numpy as np
import pandas as pd

from core import Workspace

OWNER = "owner@example.com"
SECRET = "hunter2"
CONTRACT = {
    "owner": OWNER,
    "columns": {
        "currency": {"allowed": ["USD", "EUR"]},
        "amount": {"min": 0, "why": "Refunds have their own feed"},
        "email": {"pattern": r"\S+@\S+", "sensitive": True},
    },
}


def orders(rows=100):
    """Three cards, in this order: 3 rows say usd, 2 amounts are negative, and 1 email is none."""
    table = pd.DataFrame({"id": range(1, rows + 1), "currency": "USD", "amount": 20, "email": "buyer@example.com"})
    table.loc[::2, "currency"] = "EUR"
    table.loc[[3, 5, 7], "currency"] = "usd"
    table.loc[[10, 11], "amount"] = -4
    table.loc[20, "email"] = SECRET
    return table


def scan_orders(workspace):
    """The cards' ids, by column."""
    workspace.scan(orders(), "orders", CONTRACT, at="2025-03-04")
    return {card.columns[0]: card.id for card in workspace.cards("orders")}


def sales(days=18, seed=1):
    """A steady feed across the 4th of July, whose last day is cut short."""
    rng = np.random.default_rng(seed)
    sizes = [*rng.integers(195, 205, days - 1), 30]
    when = np.repeat([date(2025, 7, 1) + timedelta(day) for day in range(days)], sizes)
    size = len(when)
    shops = rng.choice(["north", "south"], size)
    return pd.DataFrame({"day": when, "shop": shops, "price": rng.lognormal(3, 0.3, size).round(2)})


def build_sales(folder):
    workspace = Workspace(folder)
    workspace.scan(sales(), "sales", {"calendar": "US"}, batch_by="day")
    return workspace
