"""What the dashboard shows, as this user may see it. Each method imports its queries, so that `check` starts fast."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING

from ..engine.sql import connect, registered, scalar
from ..errors import NotAllowedError
from ..model.findings import CAUSES, SEVERITIES
from ..queries.masking import masked_cards
from ..store.cards import get_card, list_cards
from .base import WorkspaceBase

if TYPE_CHECKING:
    import pandas as pd

    from ..queries.detail import CardDetail
    from ..queries.log import Log
    from ..queries.quality import Health, Quality
    from ..queries.queue import CardFilter, Queue
    from ..queries.trends import Mark, MetricName, Series

TREND_BATCHES = 30
MOST_BATCHES = 20_000


class Browsing(WorkspaceBase):
    def owners(self) -> dict[str, list[str]]:
        """Each owner that a contract names, with their datasets."""
        from ..queries.owners import owners_by_dataset

        found: dict[str, list[str]] = {}
        with self._store.session() as db:
            for name, owners in owners_by_dataset(db).items():
                for owner in owners:
                    found.setdefault(owner.lower(), []).append(name)
        return found

    def quality(self, dataset: str | None = None, now: datetime | None = None) -> list[Quality]:
        """Each dataset's status, open cards and scores over its latest batches."""
        from ..pipeline.status import dataset_status
        from ..queries.owners import owners_by_dataset
        from ..queries.quality import Quality, read_health, with_overdue
        from ..queries.queue import open_cards

        with self._store.session() as db:
            names, health, counts = self._named_or_all(dataset), read_health(db, dataset, TREND_BATCHES), open_cards(db)
            owners = owners_by_dataset(db)
            statuses = [dataset_status(self._store, name, now or datetime.now(UTC)) for name in names]
            return [
                Quality(
                    status,
                    owners[status.dataset],
                    {severity: counts.get((status.dataset, severity), 0) for severity in SEVERITIES},
                    with_overdue(health[status.dataset], status),
                )
                for status in statuses
            ]

    def health(self, dataset: str) -> list[Health]:
        """The scores of every batch, oldest first."""
        from ..queries.quality import read_health

        with self._store.session() as db:
            return read_health(db, dataset, MOST_BATCHES)[dataset]

    def queue(
        self, wanted: CardFilter | None = None, limit: int = 1, offset: int = 0, last: Sequence[int] = ()
    ) -> Queue:
        """Some of the cards that match, most urgent first. Those in `last`, as when skipped, come after the rest."""
        from ..queries.queue import CardFilter, read_queue

        wanted = wanted or CardFilter()
        with self._store.session() as db:
            owned = None if wanted.owner is None else self.owners().get(wanted.owner.lower(), [])
            found = read_queue(db, wanted, owned, limit, offset, last)
            return replace(found, cards=self._shown(found.cards))

    def card_detail(self, card: int, records: int = 5, offset: int = 0) -> CardDetail:
        """A card with a few of its records. It is quick however many the card has."""
        from ..queries.detail import masked_detail, read_detail

        with self._store.session() as db:
            stored = get_card(db, card)
            detail = read_detail(db, self.folder, stored, int(records), int(offset))
            if mask := self._mask(stored.dataset):
                detail = masked_detail(detail, mask, whole=bool(masked_cards(db, stored.dataset, mask, [card])))
            may_decide = self.user.owns(self.contract(stored.dataset))
            return replace(detail, card=self._shown([stored])[0], may_decide=may_decide)

    def causes(self) -> list[str]:
        """Winnow's own, then those that reviewers have added."""
        from ..queries.queue import causes_in_use

        with self._store.session() as db:
            return list(dict.fromkeys([*CAUSES, *sorted(causes_in_use(db))]))

    def most_recent_dataset(self) -> str | None:
        """The dataset with the most recent run of batches."""
        with self._store.session() as db:
            return scalar(
                db, "SELECT dataset FROM batches GROUP BY dataset ORDER BY count(*) = 1, max(time) DESC, 1 DESC"
            )

    def batch_times(self, dataset: str) -> dict[int, datetime]:
        """Newest first, without late rows and replaced batches."""
        from ..queries.trends import batch_times

        with self._store.session() as db:
            return batch_times(db, dataset, self.contract(dataset).zone)

    def metrics(self, dataset: str) -> list[MetricName]:
        from ..queries.trends import QUALITY_METRICS, metric_names

        with self._store.session() as db:
            measured = metric_names(db, dataset, self._mask(dataset))
        return [*measured[:1], *QUALITY_METRICS, *measured[1:]]

    def series(self, dataset: str, key: str, around: datetime | None = None) -> Series | None:
        """A metric at each batch, with its expected range. None if the dataset has no such metric for this user."""
        from ..queries.trends import QUALITY, QUALITY_METRICS, Point, Series, metric_names, read_series

        if metric := next((one for one in QUALITY_METRICS if one.key == key), None):
            name = key.removeprefix(QUALITY)
            return Series(metric, [Point(one.time, one.scores.get(name, one.score)) for one in self.health(dataset)])
        with self._store.session() as db:
            found = metric_names(db, dataset, self._mask(dataset), key)
            return read_series(db, dataset, found[0], self.contract(dataset).zone, around) if found else None

    def marks(self, dataset: str) -> list[Mark]:
        """Each card of a dataset, at each time that it covers."""
        from ..queries.trends import read_marks

        with self._store.session() as db:
            marks, mask = read_marks(db, dataset, self.contract(dataset).zone), self._mask(dataset)
            if not mask:
                return marks
            titles = {card.id: card.title for card in self._shown(list_cards(db, dataset))}
        return [
            replace(one, title=titles[one.card], metrics=[key for key in one.metrics if not mask.touches(key)])
            for one in marks
        ]

    def spread(self, dataset: str, batch: int, column: str, by: str | None = None) -> pd.DataFrame:
        """A sample of one column, from a batch and from those before it, with the batch's outliers."""
        from ..queries.spread import read_spread

        if hidden := next(filter(self._mask(dataset).hides, (column, by)), None):
            raise NotAllowedError(f"{hidden} is sensitive, so only an owner of {dataset} may chart it. Choose another.")
        return read_spread(self._store, dataset, batch, column, by, self.contract(dataset).timezone)

    def hidden_columns(self, dataset: str, columns: Sequence[str]) -> list[str]:
        """Those of these columns that are masked for this user."""
        return list(filter(self._mask(dataset).hides, columns))

    def log(
        self,
        dataset: str | None = None,
        who: str | None = None,
        verdict: str | None = None,
        limit: int | None = None,
        offset: int = 0,
    ) -> Log:
        """Who decided what, with each card's title."""
        from ..queries.log import read_log

        with self._store.session() as db:
            found = read_log(db, dataset, who, verdict, limit, offset)
            cards = self._shown(list_cards(db, ids={one.card for one in found.decisions if one.card}))
            return replace(found, decisions=self._noted(found.decisions), titles={one.id: one.title for one in cards})

    def reviewers(self) -> list[str]:
        from ..queries.log import reviewers

        with self._store.session() as db:
            return reviewers(db)

    def export_log(
        self, to: Path, dataset: str | None = None, who: str | None = None, verdict: str | None = None
    ) -> int:
        """Writes the log as .csv, .xlsx or .parquet, and returns its number of decisions."""
        from ..writers import write_table

        with connect() as con, registered(con, self.log(dataset, who, verdict).table()) as lines:
            return write_table(con, f"FROM {lines}", to)
