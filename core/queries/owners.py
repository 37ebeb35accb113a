"""Who owns each dataset, in one query however many there are."""

from ..engine.sql import Connection
from ..store.contracts import ContractVersion


def owners_by_dataset(db: Connection) -> dict[str, tuple[str, ...]]:
    found = db.execute("""SELECT dataset, version, text, folder, given, author, saved_at FROM contracts
        WHERE decision IS NULL OR decision NOT IN (SELECT unnest(undoes) FROM decisions)
        QUALIFY version = max(version) OVER (PARTITION BY dataset) ORDER BY dataset""").fetchall()
    return {dataset: ContractVersion(*stored).contract.owner for dataset, *stored in found}
