"""The state of each dataset, for the dashboard. Each method imports its queries, so that `check` starts fast."""

from __future__ import annotations

from datetime import UTC, datetime
from typing import TYPE_CHECKING

from ..store.contracts import current_contracts
from .base import WorkspaceBase

if TYPE_CHECKING:
    from ..queries.quality import Overview, Quality


class Browsing(WorkspaceBase):
    def owners(self) -> dict[str, list[str]]:
        """Each owner that a contract names, with their datasets."""
        found: dict[str, list[str]] = {}
        with self._store.session() as db:
            for name, contract in current_contracts(db).items():
                for owner in contract.owner:
                    found.setdefault(owner.lower(), []).append(name)
        return found

    def quality(self, dataset: str | None = None, now: datetime | None = None) -> list[Quality]:
        """Each dataset's status, open cards and scores over its latest batches."""
        from ..queries.quality import read_overview

        return read_overview(self._store, self._named_or_all(dataset), None, now or datetime.now(UTC)).shown

    def overview(self, text: str = "", owner: str | None = None, limit: int = 20, offset: int = 0) -> Overview:
        """The datasets whose name or owner holds a text, trouble first. With `owner`, theirs and their cards."""
        from ..queries.quality import read_overview

        with self._store.session() as db:
            names = [
                name
                for name, contract in current_contracts(db).items()
                if any(text.strip().casefold() in said.casefold() for said in (name, *contract.owner))
                and (owner is None or owner.lower() in map(str.lower, contract.owner))
            ]
            return read_overview(self._store, names, owner, datetime.now(UTC), slice(offset, offset + limit))
