"""Who owns each dataset, in one query however many there are."""

from ..engine.sql import Connection
from ..store.contracts import current_contracts


def owners_by_dataset(db: Connection) -> dict[str, tuple[str, ...]]:
    return {dataset: contract.owner for dataset, contract in current_contracts(db).items()}
