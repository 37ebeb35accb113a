"""What every part of a workspace shares."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from ..contract import Contract
from ..contract.access import User, local_user
from ..errors import NotAllowedError
from ..model.cards import Card, Decision
from ..queries.masking import Mask, mask_for, masked_cards, without_details
from ..store.contracts import current_contract, dataset_zones
from ..store.database import Store


def default_folder() -> Path:
    return Path(os.environ.get("WINNOW_WORKSPACE") or "winnow-workspace")


class WorkspaceBase:
    def __init__(self, folder: Path | str | None = None, user: User | None = None) -> None:
        """Nothing is created until something is stored."""
        self.folder = Path(folder or default_folder()).expanduser().resolve()
        self._user = user or local_user()
        self._store = Store(self.folder)

    @property
    def user(self) -> User:
        """Every check of a permission starts here, so a page that was left open can do nothing after a sign-out."""
        if self._user.sign_in and self._user.sign_in.is_over:
            raise NotAllowedError("You are no longer signed in. Reload the page, and sign in again.")
        return self._user

    def datasets(self) -> list[str]:
        with self._store.session() as db:
            return list(dataset_zones(db))

    def contract(self, dataset: str) -> Contract:
        """The dataset's current contract; its `text` is the YAML. Where columns are masked, its rules are left out."""
        with self._store.session() as db:
            return self._mask(dataset).contract(current_contract(db, dataset))

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Several reads on one connection, which see one state. Scans wait meanwhile, so keep it short."""
        with self._store.session():
            yield

    def _require_owner(self, *datasets: str) -> None:
        for dataset in datasets:
            self.user.require_owner(dataset, self.contract(dataset))

    def _mask(self, dataset: str) -> Mask:
        """What this user may not see of a dataset."""
        return mask_for(self._store, self.user, dataset)

    def _shown(self, cards: Sequence[Card]) -> list[Card]:
        """Cards as this user may see them."""
        hidden: set[int] = set()
        with self._store.session() as db:
            for dataset in {card.dataset for card in cards}:
                ids = [card.id for card in cards if card.dataset == dataset]
                hidden |= masked_cards(db, dataset, self._mask(dataset), ids)
        return [without_details(card) if card.id in hidden else card for card in cards]

    def _noted(self, decisions: Sequence[Decision]) -> list[Decision]:
        """Decisions as this user may see them."""
        masks = {dataset: self._mask(dataset) for dataset in {one.dataset for one in decisions}}
        return [masks[one.dataset].decision(one) for one in decisions]

    def _named_or_all(self, dataset: str | None) -> list[str]:
        if dataset is None:
            return self.datasets()
        self.contract(dataset)  # refuses a name that is unknown
        return [dataset]
