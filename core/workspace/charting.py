"""A dataset over time, as this user may see it. Each method imports its queries, so that `check` starts fast."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from datetime import date, datetime
from typing import TYPE_CHECKING

from ..contract import name_key
from ..errors import NotAllowedError
from ..model.metric_keys import BUSINESS, QUALITY
from ..store.cards import list_cards
from .base import WorkspaceBase

if TYPE_CHECKING:
    import pandas as pd

    from ..queries.quality import Health
    from ..queries.trends import Mark, MetricName, Series

MOST_BATCHES = 20_000


class Charting(WorkspaceBase):
    def most_recent_dataset(self) -> str | None:
        """The dataset with the most recent run of batches."""
        from ..store.measures import most_recent_dataset

        with self._store.session() as db:
            return most_recent_dataset(db)

    def batch_times(self, dataset: str) -> dict[int, datetime]:
        """Newest first, without late rows and batches that were replaced or removed."""
        from ..store.measures import whole_batches

        with self._store.session() as db:
            zone = self.contract(dataset).zone
            return {batch: time.astimezone(zone) for batch, time in whole_batches(db, dataset).items()}

    def special_days(self, dataset: str, start: date, end: date) -> dict[date, str]:
        """The holidays and other named days of the dataset's calendar."""
        from ..detectors.monitors import special_days

        return dict(special_days(self.contract(dataset), start, end))

    def health(self, dataset: str) -> list[Health]:
        """The scores of every batch, oldest first."""
        from ..queries.quality import read_health

        with self._store.session() as db:
            return read_health(db, self._named_or_all(dataset), MOST_BATCHES)[dataset]

    def metrics(self, dataset: str) -> list[MetricName]:
        from ..queries.trends import QUALITY_METRICS, metric_names

        with self._store.session() as db:
            measured = metric_names(db, dataset, self._mask(dataset))
        leading = sum(one.key == "rows" or one.key.startswith(BUSINESS) for one in measured)
        return [*measured[:leading], *QUALITY_METRICS, *measured[leading:]]

    def series(self, dataset: str, key: str, around: Sequence[datetime] = ()) -> Series | None:
        """A metric at each batch, with its expected range. None if the dataset has no such metric for this user."""
        from ..queries.trends import QUALITY_METRICS, Point, Series, metric_names, read_series

        if metric := next((one for one in QUALITY_METRICS if one.key == key), None):
            name = key.removeprefix(QUALITY)
            return Series(metric, [Point(one.time, one.scores.get(name, one.score)) for one in self.health(dataset)])
        with self._store.session() as db:
            found = metric_names(db, dataset, self._mask(dataset), key)
            return read_series(db, dataset, found[0], self.contract(dataset), around) if found else None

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

        mask, charted = self._mask(dataset), {name_key(name) for name in (column, by) if name}
        if hidden := next(filter(mask.hides, (column, by)), None):
            raise NotAllowedError(f"{hidden} is sensitive, so only an owner of {dataset} may chart it. Choose another.")
        strays = {(one, row) for one, row, name, _ in mask.strays.at_hand if name in charted} if mask.strays else ()
        return read_spread(self._store, dataset, batch, column, by, self.contract(dataset).timezone, strays)

    def outliers_judged_by(self, batch: int, column: str) -> list[str]:
        """The columns that say which rows a batch's outliers were compared with."""
        from ..store.measures import outliers_judged_by

        with self._store.session() as db:
            return outliers_judged_by(db, batch, column)

    def hidden_columns(self, dataset: str, columns: Sequence[str]) -> list[str]:
        """Those of these columns that are masked for this user."""
        return list(filter(self._mask(dataset).hides, columns))
