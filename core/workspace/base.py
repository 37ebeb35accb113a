"""What every part of a workspace shares."""

import os
from pathlib import Path

from ..access import User, local_user
from ..contract import Contract
from ..store.contracts import current_contract, dataset_zones
from ..store.database import Store


def default_folder() -> Path:
    return Path(os.environ.get("WINNOW_WORKSPACE") or "winnow-workspace")


class WorkspaceBase:
    def __init__(self, folder: Path | str | None = None, user: User | None = None) -> None:
        """Nothing is created until something is stored."""
        self.folder = Path(folder or default_folder()).expanduser().resolve()
        self.user = user or local_user()
        self._store = Store(self.folder)

    def datasets(self) -> list[str]:
        with self._store.session() as db:
            return list(dataset_zones(db))

    def contract(self, dataset: str) -> Contract:
        """The dataset's current contract; its `text` is the YAML."""
        with self._store.session() as db:
            return current_contract(db, dataset)

    def _named_or_all(self, dataset: str | None) -> list[str]:
        if dataset is None:
            return self.datasets()
        self.contract(dataset)  # refuses a name that is unknown
        return [dataset]
