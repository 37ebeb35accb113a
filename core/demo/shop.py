"""Generated daily snapshots of a chain's stock."""

from datetime import date
from itertools import product

import numpy as np
import pandas as pd

from . import feed
from .feed import Feed, Rng

STORES = ("Harbour", "Old Town", "Riverside", "Station", "Airport", "Hillside")
GOODS = {
    "kitchen": ("kettle", "frying pan", "teapot", "bread bin"),
    "garden": ("watering can", "flower pot", "bird feeder", "lantern"),
    "office": ("desk lamp", "letter tray", "wall clock", "pen holder"),
}
FINISHES = ("Copper", "Enamel", "Bamboo", "Stoneware")

INCIDENTS = {
    30: ("missing_segment", feed.without("store", "Airport")),
    34: ("default_values", feed.overwritten("on_hand", 0)),
    38: ("truncated_values", feed.cut_short("product", 9)),
    42: ("unit_change", feed.in_cents("unit_price", "store", "Harbour")),
    46: ("broken_relation", feed.shuffled("product")),
    50: ("missing_values", feed.overwritten("unit_price", np.nan)),
    54: ("swapped_columns", feed.swapped("product", "category")),
    58: ("recoded_values", feed.in_capitals("category", "garden")),
    62: ("partial_load", feed.partial_load),
    67: ("missing_batch", feed.missing_batch),
    72: ("missing_segment", feed.without("store", "Station")),
    82: ("broken_relation", feed.shuffled("unit_price")),
    87: ("missing_segment", feed.without("store", "Riverside")),
}


def stock(last_day: date) -> Feed:
    shelves = _shelves()
    return feed.generate(last_day, 4, lambda day, rng: _counted(day, shelves, rng), INCIDENTS)


def _shelves() -> pd.DataFrame:
    rng = np.random.default_rng(3)
    goods = [
        (kind, f"{finish} {thing}") for kind, things in GOODS.items() for thing, finish in product(things, FINISHES)
    ]
    catalogue = pd.DataFrame(goods, columns=["category", "product"])
    catalogue.insert(0, "sku", [f"SKU-{1001 + number}" for number in range(len(goods))])
    catalogue["unit_price"] = (rng.lognormal(3, 0.5, len(goods)).round() + 0.95).round(2)
    catalogue["usual"] = rng.integers(25, 80, len(goods))
    return pd.DataFrame({"store": STORES}).merge(catalogue, how="cross")


def _counted(day: date, shelves: pd.DataFrame, rng: Rng) -> pd.DataFrame:
    # Shelves are filled on Monday, and run down through the week.
    on_hand = rng.poisson(shelves["usual"] * (1.15 - 0.05 * day.weekday()))
    if rng.random() < 0.3:
        on_hand[rng.integers(len(on_hand))] = -rng.integers(1, 4)
    rows = shelves.drop(columns="usual").assign(on_hand=on_hand)
    rows.insert(0, "stock_date", day)
    return rows
