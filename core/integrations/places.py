"""Where a contract's `source` or `publish` points."""

import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from ..contract import Contract
from ..contract.sources import PublishSettings, SourceSettings
from ..errors import SourceError, WinnowError
from ..sources.databases import Selection, database_at
from ..sources.databases.addresses import without_address
from ..sources.databases.base import Database
from ..sources.databases.selection import as_path
from .connections import address_of


@dataclass(frozen=True)
class Place:
    address: str  # it may hold a secret; a local path is absolute
    connection: str | None = None

    @classmethod
    def at(cls, address: str | None, connection: str | None = None, folder: Path = Path()) -> "Place":
        if connection:
            address, folder = address_of(connection), Path()
        address = as_path(str(address).strip())
        is_local = "://" not in address
        return cls(os.path.abspath(folder / os.path.expanduser(address)) if is_local else address, connection)  # noqa: PTH100, PTH111

    @classmethod
    def of(cls, contract: Contract, settings: SourceSettings | PublishSettings) -> "Place":
        address = settings.address if isinstance(settings, SourceSettings) else settings.to
        return cls.at(address, settings.connection, contract.folder)

    @property
    def path(self) -> Path | None:
        return None if "://" in self.address else Path(self.address)

    @property
    def label(self) -> str | None:
        """What stands for the address of a named connection, in every message."""
        return self.connection and f"[{self.connection}]"

    def database(self) -> Database | None:
        return database_at(self.address, self.label)

    def hidden(self, message: str) -> str:
        """A message that is fit to store, and to show to anyone."""
        if self.path:
            return message.replace(self.address, self.label or self.path.name)
        return without_address(message, self.address)


def selection_for(contract: Contract) -> Selection | None:
    """None for a source of files."""
    source = contract.source
    assert source
    place = Place.of(contract, source)
    if database := place.database():
        if source.files:
            raise SourceError(f"{database.label} is a database, so it has no `files`. Name its `table`.")
        return Selection(database, source.table, source.query, source.watermark, source.overlap)
    if source.table or source.query or source.watermark:
        problem = "is gone" if place.path and not place.path.exists() else "is no database that can be read in place"
        raise SourceError(f"{place.label or place.address} {problem}. Restore it, or correct the contract's source.")
    return None


def fit_to_store(message: str, contract: Contract, settings: SourceSettings | PublishSettings | None) -> str:
    with suppress(WinnowError):  # a connection that is not set has nothing to hide
        return Place.of(contract, settings).hidden(message) if settings else message
    return message
