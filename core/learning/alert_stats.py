"""Watching the watchdog: how much it raises, how often it is right, and how long its cards wait."""

from dataclasses import dataclass
from datetime import date, timedelta

from ..engine.sql import Connection
from ..store.database import equal, records

MOST_WEEKS = 26


@dataclass(frozen=True)
class Tally:
    """Of the cards that share a week, a dataset or a rule. What they do not share is None."""

    week: date | None  # the Monday before the card's first batch
    dataset: str | None
    rule: str | None
    cards: int
    alerts: int  # high and critical
    lowered: int  # by a model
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
    found = records(
        db,
        f"""WITH decided AS (
            SELECT card AS id, max(decided_at) AS at, bool_or(verdict <> 'reject') AS real FROM decisions
            WHERE verdict IN ('accept', 'keep', 'reject') AND id NOT IN (SELECT unnest(undoes) FROM decisions)
            GROUP BY card
        ),
        chosen AS (
            SELECT dataset, rule, severity, status, date_trunc('week', list_min(times))::DATE AS week,
                severity <> (evidence ->> '$.model.raised_severity') AS lowered,
                CASE WHEN status <> 'open' THEN decided.real END AS real,
                CASE WHEN status <> 'open' THEN decided.at - raised_at END AS wait
            FROM cards LEFT JOIN decided USING (id)
            WHERE status <> 'undone' AND {equal("dataset", dataset)} AND {equal("rule", rule)}
        )
        SELECT week, dataset, rule, count(*) AS cards, count(*) FILTER (severity <> 'low') AS alerts,
            count(*) FILTER (lowered) AS lowered, count(*) FILTER (real) AS real,
            count(*) FILTER (NOT real) AS rejected, count(*) FILTER (status = 'open') AS waiting,
            median(wait) AS resolution
        FROM chosen GROUP BY GROUPING SETS ((), (week), (dataset), (dataset, rule))
        ORDER BY week, rejected DESC, alerts DESC, cards DESC, dataset, rule""",
    )
    tallies = [Tally(**one) for one in found]
    weeks = {one.week: one for one in tallies if one.week}
    recent = [one for week, one in weeks.items() if max(weeks) - week < timedelta(weeks=MOST_WEEKS)]
    return Watch(
        overall=next(one for one in tallies if one.week is None and one.dataset is None),
        weeks=recent,
        datasets=[one for one in tallies if one.dataset is not None and one.rule is None],
        rules=[one for one in tallies if one.rule is not None],
    )
