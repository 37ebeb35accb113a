"""A generated feed, and the incidents that are planted in it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import date, timedelta

import numpy as np
import pandas as pd

DAYS = 90

Rng = np.random.Generator
Damage = Callable[[pd.DataFrame, Rng], pd.DataFrame]


@dataclass(frozen=True)
class Feed:
    table: pd.DataFrame
    incidents: dict[date, str]  # each day on which one was planted, and its cause


def generate(
    last_day: date, seed: int, ordinary: Callable[[date, Rng], pd.DataFrame], plan: Mapping[int, tuple[str, Damage]]
) -> Feed:
    """`plan` has an incident's cause and its damage for some of the days, counted from 0."""
    days, incidents = [], {}
    for age in range(DAYS):
        day, rng = last_day - timedelta(days=DAYS - 1 - age), np.random.default_rng([seed, age])
        rows = ordinary(day, rng)
        if age in plan:
            incidents[day], damage = plan[age]
            rows = damage(rows, rng)
        days.append(rows)
    return Feed(pd.concat(days, ignore_index=True), incidents)


def partial_load(rows: pd.DataFrame, rng: Rng) -> pd.DataFrame:
    return rows.head(int(len(rows) * rng.uniform(0.3, 0.5)))


def duplicate_load(rows: pd.DataFrame, rng: Rng) -> pd.DataFrame:
    return pd.concat([rows, rows.head(int(len(rows) * rng.uniform(0.4, 0.8)))])


def missing_batch(rows: pd.DataFrame, rng: Rng) -> pd.DataFrame:
    return rows.head(0)


def without(column: str, value: str) -> Damage:
    return lambda rows, rng: rows[rows[column] != value]


def overwritten(column: str, value: object) -> Damage:
    """About a third of a column gets one value."""
    return lambda rows, rng: rows.assign(**{column: rows[column].mask(rng.random(len(rows)) < 0.35, value)})


def in_cents(column: str, segment: str, value: str) -> Damage:
    return lambda rows, rng: rows.assign(
        **{column: rows[column].mask(rows[segment] == value, (rows[column] * 100).round())}
    )


def in_capitals(column: str, value: str) -> Damage:
    return lambda rows, rng: rows.assign(**{column: rows[column].replace(value, value.upper())})


def cut_short(column: str, width: int) -> Damage:
    return lambda rows, rng: rows.assign(**{column: rows[column].str[:width]})


def shuffled(column: str) -> Damage:
    return lambda rows, rng: rows.assign(**{column: rng.permutation(rows[column].to_numpy())})


def swapped(first: str, second: str) -> Damage:
    return lambda rows, rng: rows.assign(**{first: rows[second], second: rows[first]})
