"""Decisions to models."""

from ..sql import Connection
from ..store.database import Store
from ..store.filing import Draft


class Assessor:
    """Lets the live model speak on the cards of one scan."""

    def __init__(self, store: Store, dataset: str) -> None:
        self.notes: list[str] = []

    def __call__(self, db: Connection, drafts: list[Draft]) -> list[Draft]:
        return drafts
