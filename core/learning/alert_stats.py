"""Watching the watchdog: how much it raises, how often it is right, and how long its cards wait."""

from dataclasses import dataclass
from datetime import date, timedelta

from ..engine.sql import Connection
from ..store.verdicts import card_tallies

MOST_WEEKS = 26


@dataclass(frozen=True)
class Tally:
    """Of the cards that share a week, a dataset or a rule. What they do not share is None."""

    week: date | None  # the Monday before the card's first batch
    dataset: str | None
    rule: str | None
    cards: int
    alerts: int  # high and critical
    lowered: int  # alerts that a model made low
    real: int  # accepted or kept
    rejected: int
    waiting: int
    resolution: timedelta | None  # the median, from raising a card to its last decision

    @property
    def acceptance(self) -> float | None:
        return self.real / decided if (decided := self.real + self.rejected) else None


@dataclass(frozen=True)
class Watch:
    overall: Tally
    weeks: list[Tally]  # oldest first, within half a year of the latest
    datasets: list[Tally]
    rules: list[Tally]  # of each dataset, the noisiest first


def read_watch(db: Connection, dataset: str | None = None, rule: str | None = None) -> Watch:
    tallies = [Tally(**one) for one in card_tallies(db, dataset, rule)]
    weeks = {one.week: one for one in tallies if one.week}
    recent = [one for week, one in weeks.items() if max(weeks) - week < timedelta(weeks=MOST_WEEKS)]
    return Watch(
        overall=next(one for one in tallies if one.week is None and one.dataset is None),
        weeks=recent,
        datasets=[one for one in tallies if one.dataset is not None and one.rule is None],
        rules=[one for one in tallies if one.rule is not None],
    )
