"""Faults to plant in a day's rows. Each method of `Damage` is named for the cause that its card should give."""

import hashlib
from dataclasses import dataclass
from functools import partial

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
        return self._allowed(NEEDS)

    @property
    def unnamed_kinds(self):
        return self._allowed(UNNAMED)

    def _allowed(self, kinds):
        return [kind for kind, needs in kinds.items() if all(getattr(self, need) for need in needs)]


NEEDS, UNNAMED = {}, {}


def fault(*needs, among=NEEDS):
    def registered(method):
        among[method.__name__] = needs
        return method

    return registered


unnamed = partial(fault, among=UNNAMED)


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


class OtherDamage(Damage):
    """Faults that no cause is named for. One that does not apply to the day's rows leaves them as they were."""

    def _edited(self, names, edit, least=0.25):
        """Edits one of these columns in some of its rows, or in all."""
        name = self._one_of(names)
        return self._overwritten(name, self._scattered(least, 1.2), edit(self.rows[name]))

    def _like(self, values, column):
        return values.round().astype(column.dtype) if pd.api.types.is_integer_dtype(column) else values

    @unnamed("measures")
    def capped(self):
        values = self.rows[name := self._one_of(self.targets.measures)]
        limit = values.quantile(self.rng.uniform(0.6, 0.85), interpolation="lower")
        return self.rows.assign(**{name: values.clip(upper=limit)})

    @unnamed("measures")
    def rounded(self):
        def coarse(values):
            step = 10 ** np.floor(np.log10(max(values.std(), 1e-6)))
            return self._like((values / step).round() * step, values)

        return self._edited(self.targets.measures, coarse, 0.5)

    @unnamed("measures")
    def negated(self):
        return self._edited(self.targets.measures, lambda values: -values, 0.15)

    @unnamed("measures")
    def filtered(self):
        values = self.rows[self._one_of(self.targets.measures)]
        return self.rows[(values <= values.quantile(self.rng.uniform(0.65, 0.85))).fillna(True)]

    @unnamed("measures")
    def carried_forward(self):
        name = self._one_of(self.targets.measures + self.targets.texts)
        return self.rows.assign(**{name: self.rows[name].mask(self._scattered(0.3, 0.7)).ffill().bfill()})

    @unnamed("texts")
    def prefixed(self):
        return self._edited(self.targets.texts + self.targets.segments, lambda texts: "old_" + texts, 0.15)

    @unnamed("texts")
    def hashed(self):
        return self._edited(self.targets.texts, lambda texts: texts.map(_digest, na_action="ignore"))

    @unnamed("segments")
    def merged(self):
        name, chosen = self._segment()
        others = self.rows[name][~chosen].mode()
        return self._overwritten(name, chosen, others[0]) if len(others) else self.rows

    @unnamed("measures")
    def fanned_out(self):
        """A join finds two matches for some rows."""
        name, copies = self._one_of(self.targets.measures + self.targets.texts), self.rows[self._scattered(0.15, 0.4)]
        copies = copies.assign(**{name: self.rows[name].sample(len(copies), random_state=self.rng).array})
        return pd.concat([self.rows, copies]).sort_index(kind="stable")

    @unnamed("measures")
    def offset(self):
        return self._edited(self.targets.measures, lambda v: self._like(v + 2 * v.std().round(), v), 0.5)

    @unnamed("measures")
    def jittered(self):
        return self._edited(self.targets.measures, lambda v: self._like(v * self.rng.normal(1, 0.1, len(v)), v), 0.5)

    @unnamed("measures")
    def wrapped(self):
        """An overflow: large values start again from zero."""
        values = self.rows[name := self._one_of(self.targets.measures)]
        limit = values.quantile(self.rng.uniform(0.5, 0.8), interpolation="lower")
        return self._overwritten(name, (values > limit).fillna(False), values % limit) if limit > 0 else self.rows

    @unnamed("measures")
    def averaged(self):
        """Gaps are filled with the mean."""
        values = self.rows[name := self._one_of(self.targets.measures)]
        return self._overwritten(name, self._scattered(0.15, 0.4), self._like(values * 0 + values.mean(), values))

    @unnamed("texts")
    def reversed_text(self):
        return self._edited(self.targets.texts, lambda texts: texts.str[::-1])

    @unnamed("texts")
    def garbled(self):
        return self._edited(self.targets.texts, lambda texts: texts.str.replace("[AEN1]", "Ã‰", regex=True), 0.15)

    @unnamed("texts")
    def first_character_lost(self):
        return self._edited(self.targets.texts, lambda texts: texts.str[1:], 0.5)

    @unnamed("segments")
    def labels_exchanged(self):
        values = self.rows[name := self._one_of(self.targets.segments)]
        labels = list(values.value_counts().index[:3])
        return self.rows.assign(**{name: values.replace(dict(zip(labels, labels[1:] + labels[:1], strict=True)))})

    @unnamed("dependents")
    def one_row_down(self):
        name = self._one_of(self.targets.dependents + self.targets.measures)
        return self.rows.assign(**{name: self.rows[name].shift().bfill()})

    @unnamed("swap")
    def overwritten_by_neighbour(self):
        first, second = self.targets.swap
        return self._overwritten(first, self._scattered(0.3, 1.2), self.rows[second])

    @unnamed()
    def test_rows(self):
        """A few rows are sent over and over, with other times or amounts."""
        copies = self.rows.sample(3, random_state=self.rng).sample(len(self.rows) // 4, replace=True, random_state=0)
        fresh = {name: self.rows[name].head(len(copies)).array for name in (self.targets.time, *self.targets.measures)}
        return pd.concat([self.rows, copies.assign(**fresh)])

    @unnamed()
    def clock_shifted(self):
        times = self.rows[name := self.targets.time]
        hours = (times - times.dt.normalize() + pd.Timedelta(hours=self._one_of([-5, 3, 8]))) % pd.Timedelta(days=1)
        return (
            self.rows.assign(**{name: (times.dt.normalize() + hours).astype(times.dtype)})
            if times.nunique() > 1
            else self.rows
        )

    @unnamed("texts")
    def padded(self):
        return self._edited(self.targets.texts, lambda texts: texts.str.pad(int(texts.str.len().max()), "right", "_"))

    @unnamed("measures", "segments")
    def other_currency(self):
        values = self.rows[name := self._one_of(self.targets.measures)]
        return self._overwritten(name, self._segment()[1], self._like((values * 1.35).round(2), values))

    @unnamed("segments")
    def rare_labels_pooled(self):
        values = self.rows[name := self._one_of(self.targets.segments)]
        return self._overwritten(name, ~values.isin(values.value_counts().index[:2]), "Misc")

    @unnamed("measures")
    def sorted_alone(self):
        name = self._one_of(self.targets.measures + self.targets.texts)
        return self.rows.assign(**{name: self.rows[name].sort_values().array})

    @unnamed("measures")
    def decimals_cut(self):
        return self._edited(self.targets.measures, lambda values: values // 1, 0.4)

    @unnamed("measures", "segments")
    def stuck_in_a_segment(self):
        name, chosen = self._one_of(self.targets.measures), self._segment()[1]
        return self._overwritten(name, chosen, self.rows[name][chosen].iloc[0])

    @unnamed("segments")
    def segment_sent_twice(self):
        return pd.concat([self.rows, self.rows[self._segment()[1]]]).sort_index(kind="stable")

    @unnamed("dependents")
    def some_rows_mixed_up(self):
        return self._edited(self.targets.dependents, lambda values: values.sample(frac=1, random_state=0).array)

    @unnamed("texts")
    def digits_masked(self):
        return self._edited(self.targets.texts, lambda texts: texts.str.replace(r"\d", "9", regex=True))

    @unnamed("texts")
    def deduplicated_on_one_column(self):
        rows = self.rows.drop_duplicates(self._one_of(self.targets.texts))
        return rows if len(rows) < 0.85 * len(self.rows) else self.rows

    @unnamed("texts")
    def words_reordered(self):
        return self._edited(self.targets.texts, lambda texts: texts.str.replace(r"^(\S+) (.+)", r"\2 \1", regex=True))

    @unnamed("segments")
    def labels_at_random(self):
        return self._edited(
            self.targets.segments, lambda labels: self.rng.choice(labels.dropna().unique(), len(labels))
        )

    @unnamed("measures")
    def logarithms(self):
        return self._edited(self.targets.measures, lambda v: self._like(np.log1p(v.abs()).round(2), v), 0.15)

    @unnamed("measures")
    def small_values_filtered(self):
        values = self.rows[self._one_of(self.targets.measures)]
        return self.rows[(values >= values.quantile(self.rng.uniform(0.2, 0.4))).fillna(True)]

    @unnamed("texts")
    def written_twice(self):
        return self._edited(self.targets.texts + self.targets.segments, lambda texts: texts + texts, 0.1)

    @unnamed("measures")
    def yesterdays_column(self):
        name = self._one_of(self.targets.measures + self.targets.texts)
        return self.rows.assign(**{name: self.before[name].iloc[np.arange(len(self.rows)) % len(self.before)].array})

    @unnamed("measures")
    def running_total(self):
        name = self._one_of(self.targets.measures)
        return self.rows.assign(**{name: self.rows[name].cumsum()})

    @unnamed("measures")
    def halved(self):
        return self._edited(self.targets.measures, lambda values: self._like((values / 2).round(2), values), 0.4)

    @unnamed("texts")
    def repeated_headers(self):
        chosen = self._scattered(0.05, 0.15)
        return self.rows.assign(
            **{name: self.rows[name].mask(chosen, name) for name in self.targets.texts + self.targets.segments}
        )

    # The kinds from here on were not scored until the monitors' design was settled.

    @unnamed("measures")
    def floored(self):
        values = self.rows[name := self._one_of(self.targets.measures)]
        return self.rows.assign(
            **{name: values.clip(lower=values.quantile(self.rng.uniform(0.25, 0.45), interpolation="higher"))}
        )

    @unnamed("measures")
    def tax_added(self):
        return self._edited(self.targets.measures, lambda values: self._like((values * 1.6).round(2), values), 1)

    @unnamed("measures")
    def squared(self):
        return self._edited(self.targets.measures, lambda values: values * values, 0.2)

    @unnamed("measures")
    def binned(self):
        values = self.rows[name := self._one_of(self.targets.measures)]
        quarters = values.astype(float).groupby(pd.qcut(values.astype(float), 4, duplicates="drop"), observed=True)
        return self.rows.assign(**{name: self._like(quarters.transform("median").round(2), values)})

    @unnamed("texts")
    def quoted(self):
        return self._edited(self.targets.texts + self.targets.segments, lambda texts: "['" + texts + "']", 0.15)

    @unnamed("texts")
    def separators_dropped(self):
        return self._edited(self.targets.texts, lambda texts: texts.str.replace(r"[ _-]", "", regex=True), 0.4)

    @unnamed("segments")
    def codes_for_labels(self):
        return self._edited(
            self.targets.segments,
            lambda texts: pd.Series(pd.factorize(texts, sort=True)[0] + 1, texts.index).astype("string"),
            0.3,
        )

    @unnamed("texts")
    def one_value_for_the_last_rows(self):
        values = self.rows[name := self._one_of(self.targets.texts)]
        return self.rows.assign(
            **{name: values.mask(np.arange(len(values)) > len(values) * self.rng.uniform(0.4, 0.7)).ffill()}
        )

    @unnamed()
    def middle_lost(self):
        return pd.concat([self.rows[: len(self.rows) // 4], self.rows[3 * len(self.rows) // 4 :]])

    @unnamed("segments")
    def segment_thinned(self):
        return self.rows[~(self._segment()[1] & self._scattered(0.85, 0.95))]


def _digest(text):
    return hashlib.sha256(text.encode()).hexdigest()[:12]
