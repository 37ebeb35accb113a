"""The state of each dataset, for the dashboard. Each method imports its queries, so that `check` starts fast."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime
from typing import TYPE_CHECKING

from ..model.findings import SEVERITIES
from ..queries.owners import owners_by_dataset
from .base import WorkspaceBase

if TYPE_CHECKING:
    from ..queries.quality import Overview, Quality

TREND_BATCHES = 30


class Browsing(WorkspaceBase):
    def owners(self) -> dict[str, list[str]]:
        """Each owner that a contract names, with their datasets."""
        found: dict[str, list[str]] = {}
        with self._store.session() as db:
            for name, owners in owners_by_dataset(db).items():
                for owner in owners:
                    found.setdefault(owner.lower(), []).append(name)
        return found

    def quality(self, dataset: str | None = None, now: datetime | None = None) -> list[Quality]:
        """Each dataset's status, open cards and scores over its latest batches."""
        now = now or datetime.now(UTC)
        with self._store.session():
            return self._scored(self._unscored(self._named_or_all(dataset), None, now), now)

    def overview(self, text: str = "", owner: str | None = None, limit: int = 20, offset: int = 0) -> Overview:
        """The datasets whose name or owner holds a text, trouble first. With `owner`, theirs and their cards."""
        from ..queries.quality import Overview
        from ..queries.queue import open_cards

        now, wanted = datetime.now(UTC), text.strip().casefold()
        with self._store.session() as db:
            names = [
                name
                for name, owners in owners_by_dataset(db).items()
                if any(wanted in said.casefold() for said in (name, *owners))
                and (owner is None or owner.lower() in map(str.lower, owners))
            ]
            found = sorted(self._unscored(names, owner, now), key=lambda one: one.urgency)
            cards = Counter[str]()  # an owner may be assigned a card of a dataset that names no owner
            for (_, severity), count in open_cards(db, owner).items():
                cards[severity] += count
            fit, overdue = sum(one.status.ok for one in found), sum(one.status.overdue for one in found)
            return Overview(len(found), fit, overdue, cards, self._scored(found[offset : offset + limit], now))

    def _unscored(self, names: Sequence[str], owner: str | None, now: datetime) -> list[Quality]:
        from ..pipeline.scan_jobs import ScanJobs
        from ..pipeline.status import dataset_statuses
        from ..queries.quality import Quality
        from ..queries.queue import open_cards

        scans = {job.dataset: job for job in ScanJobs(self.folder).unfinished()}
        with self._store.session() as db:
            owners, counts = owners_by_dataset(db), open_cards(db, owner)
            statuses = dataset_statuses(self._store, names, now) if names else []
        return [
            Quality(status, owners[name], {one: counts.get((name, one), 0) for one in SEVERITIES}, scans.get(name))
            for name, status in zip(names, statuses, strict=True)
        ]

    def _scored(self, found: Sequence[Quality], now: datetime) -> list[Quality]:
        from ..queries.quality import read_health, with_overdue

        with self._store.session() as db:
            health = read_health(db, [one.status.dataset for one in found], TREND_BATCHES)
        return [
            replace(one, history=with_overdue(health[one.status.dataset], one.status, now, TREND_BATCHES))
            for one in found
        ]
