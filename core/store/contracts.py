"""Every version of each dataset's contract."""

from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache
from pathlib import Path
from zoneinfo import ZoneInfo

from ..contract import Contract, parse_contract
from ..engine.sql import Connection, literal, scalar
from ..errors import WinnowError
from ..formatting import listed
from .database import insert, stored_time

_STANDING = "(FROM contracts WHERE decision IS NULL OR decision IN (SELECT id FROM standing_decisions))"


@dataclass(frozen=True)
class ContractVersion:
    version: int
    text: str
    folder: str
    given: bool
    author: str
    saved_at: datetime

    @property
    def contract(self) -> Contract:
        return _parsed(self.text, self.folder)

    def matches(self, contract: Contract) -> bool:
        has_paths = contract.source or contract.publish or contract.outside_sources
        return self.text == contract.text and (not has_paths or Path(self.folder) == contract.folder)


@lru_cache(maxsize=1024)
def _parsed(text: str, folder: str) -> Contract:
    return parse_contract(text, Path(folder))


def contract_versions(db: Connection, dataset: str, undone: bool = False) -> list[ContractVersion]:
    """Oldest first. `undone` adds those that a decision wrote and an undo took back."""
    found = db.execute(f"""SELECT version, text, folder, given, author, saved_at
        FROM {"contracts" if undone else _STANDING} WHERE dataset = {literal(dataset)} ORDER BY version""")
    return [ContractVersion(*row) for row in found.fetchall()]


def current_contract(db: Connection, dataset: str) -> Contract:
    if versions := contract_versions(db, dataset):
        return versions[-1].contract
    names = list(dataset_zones(db))
    step = f"The datasets are {listed(names, 10)}." if names else "Scan a file first, or check the workspace's path."
    raise WinnowError(f"There is no dataset named '{dataset}'. {step}")


def current_contracts(db: Connection) -> dict[str, Contract]:
    query = f"SELECT dataset, arg_max(text, version), arg_max(folder, version) FROM {_STANDING} GROUP BY 1 ORDER BY 1"
    return {dataset: _parsed(text, folder) for dataset, text, folder in db.execute(query).fetchall()}


def contract_in_force(db: Connection, dataset: str, given: Contract | None) -> Contract:
    """A pipeline passes the same file every day. Until that file changes, later edits and answers stand."""
    versions = contract_versions(db, dataset)
    last_given = next((one for one in reversed(versions) if one.given), None)
    if given is not None and not (last_given and last_given.matches(given)):
        return given
    return versions[-1].contract if versions else parse_contract("")


def save_contract(
    db: Connection, dataset: str, contract: Contract, author: str, given: bool, decision: int | None = None
) -> int:
    """The contract's version number, which is new unless it is the current one."""
    versions = contract_versions(db, dataset)
    if versions and versions[-1].matches(contract):
        current = versions[-1]
        if given and not current.given:  # from now on, the same file leaves later edits alone
            where = f"dataset = {literal(dataset)} AND version = {current.version}"
            db.execute(f"UPDATE contracts SET given = true WHERE {where}")
        return current.version
    version = scalar(db, f"SELECT coalesce(max(version), 0) + 1 FROM contracts WHERE dataset = {literal(dataset)}")
    row = {
        "dataset": dataset,
        "version": version,
        "text": contract.text,
        "folder": str(contract.folder),
        "timezone": contract.timezone,
        "given": given,
        "author": author,
        "saved_at": stored_time(),
        "decision": decision,
    }
    insert(db, "contracts", [row])
    return version


def dataset_zones(db: Connection) -> dict[str, ZoneInfo]:
    """Every dataset, by name, with its time zone."""
    query = f"SELECT dataset, arg_max(timezone, version) FROM {_STANDING} GROUP BY 1 ORDER BY 1"
    return {dataset: ZoneInfo(zone) for dataset, zone in db.execute(query).fetchall()}
