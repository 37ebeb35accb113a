"""The rest of the data platform."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..store.cards import get_card
from .base import WorkspaceBase

if TYPE_CHECKING:
    from ..integrations.catalogues import Impact


class Connecting(WorkspaceBase):
    def impact(self, card: int) -> Impact:
        """What lies downstream of a card's dataset, and who has access to it.

        It asks Atlas and Ranger where the contract names them, which may take seconds: call it outside any session.
        """
        from ..integrations.catalogues import impact_of

        with self._store.session() as db:
            dataset = get_card(db, card).dataset
            contracts = {name: self.contract(name) for name in self.datasets()}
        return impact_of(dataset, contracts, with_access=self.user.owns(contracts[dataset]))
