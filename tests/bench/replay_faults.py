"""Faults to plant in a day's rows. Each method of `Damage` is named for the cause that its card should give."""

from dataclasses import dataclass

import numpy as np
import pandas as pd


@dataclass(frozen=True)
class Targets:
    """Where faults may go. Winnow is told only the time column."""

    time: str
    measures: tuple = ()
    segments: tuple = ()
    texts: tuple = ()
    swap: tuple = ()
    dependents: tuple = ()

    @property
    def causes(self):
        """Those that these columns allow."""
        return [cause for cause, needs in NEEDS.items() if all(getattr(self, need) for need in needs)]


NEEDS = {}


def fault(*needs):
    def registered(method):
        NEEDS[method.__name__] = needs
        return method

    return registered


@dataclass
class Damage:
    targets: Targets
    rows: pd.DataFrame
    before: pd.DataFrame  # the previous day's rows
    rng: np.random.Generator

    def _one_of(self, options):
        return options[self.rng.integers(len(options))]

    def _scattered(self, least, most):
        return self.rng.random(len(self.rows)) < self.rng.uniform(least, most)

    def _opening(self, least, most):
        return self.rows.head(max(1, round(len(self.rows) * self.rng.uniform(least, most))))

    def _segment(self):
        """A column, and the rows of a value that fills a tenth of it, or else its commonest."""
        name = self._one_of(self.targets.segments)
        shares = pd.concat([day[name].value_counts(normalize=True) for day in (self.before, self.rows)], axis=1)
        shares = shares.fillna(0).min(axis=1)
        value = self._one_of(shares.index[shares >= min(0.1, shares.max())])
        return name, self.rows[name].isin([value])

    def _overwritten(self, name, chosen, values):
        return self.rows.assign(**{name: self.rows[name].mask(chosen, values)})

    @fault()
    def missing_batch(self):
        return self.rows.head(0)

    @fault()
    def partial_load(self):
        return self._opening(0.3, 0.6)

    @fault()
    def duplicate_load(self):
        return pd.concat([self.rows, self._opening(0.3, 1)])

    @fault()
    def stale_data(self):
        time = self.targets.time
        days = (self.rows[time].min().date() - self.before[time].min().date()).days
        return self.before.assign(**{time: self.before[time] + pd.DateOffset(days=days)})

    @fault("segments")
    def missing_segment(self):
        return self.rows[~self._segment()[1]]

    @fault("measures")
    def missing_values(self):
        name = self._one_of(self.targets.measures + self.targets.segments + self.targets.texts)
        return self._overwritten(name, self._scattered(0.15, 0.4), None)

    @fault("measures")
    def default_values(self):
        name = self._one_of(self.targets.measures + self.targets.texts)
        return self._overwritten(name, self._scattered(0.1, 0.4), "UNKNOWN" if name in self.targets.texts else 0)

    @fault("measures", "segments")
    def unit_change(self):
        name = self._one_of(self.targets.measures)
        return self._overwritten(name, self._segment()[1], self.rows[name] * self._one_of([60, 100, 1000]))

    @fault("segments")
    def recoded_values(self):
        name, chosen = self._segment()
        return self._overwritten(name, chosen, self.rows[name].str.swapcase())

    @fault("swap")
    def swapped_columns(self):
        first, second = self.targets.swap
        return self.rows.rename(columns={first: second, second: first})[self.rows.columns]

    @fault("dependents")
    def broken_relation(self):
        name = self._one_of(self.targets.dependents)
        return self.rows.assign(**{name: self.rows[name].sample(frac=1, random_state=self.rng).array})

    @fault("texts")
    def truncated_values(self):
        texts = self.rows[name := self._one_of(self.targets.texts)]
        width = max(1, int(0.6 * texts.str.len().median()))
        return self._overwritten(name, self._scattered(0.3, 1), texts.str.slice(stop=width))
