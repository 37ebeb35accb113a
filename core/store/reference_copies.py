"""The last known values of references that point at a server.

They stand in during an outage. Decisions use them too, since the store is locked while one is made.
"""

import hashlib
import uuid
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from ..contract import Contract, Reference
from ..errors import ContractError, OutageError, log
from ..sources.databases.selection import is_server, selection_of
from .database import Store


def server_references(contract: Contract) -> list[Reference]:
    return [one for one in contract.references if is_server(one.source)]


def current_values(store: Store, reference: Reference) -> Any:
    """Asks the server, so call it outside any session. It keeps a copy only in a workspace that exists."""
    import pyarrow.parquet as pq

    selection, path = selection_of(reference.source, reference.table), _path(store, reference)
    assert selection
    try:
        values = selection.values_of(reference.column)
    except OutageError as error:
        if not path.exists():
            raise
        copied = datetime.fromtimestamp(path.stat().st_mtime, UTC)
        log.warning(f"{error} Using the values of {reference.table} as of {copied:%Y-%m-%d %H:%M} UTC.")
        return path
    if store.folder.exists():
        with store.explained():
            path.parent.mkdir(exist_ok=True)
            pq.write_table(values, draft := path.with_name(uuid.uuid4().hex))
            draft.replace(path)
    return values


def copied_values(store: Store, reference: Reference) -> Path:
    if not (path := _path(store, reference)).exists():
        raise ContractError(f"The values of {reference.table} have not been read yet. Run `winnow recheck` first.")
    return path


def _path(store: Store, reference: Reference) -> Path:
    place = reference.model_dump_json(exclude={"also"})
    return store.folder / "references" / f"{hashlib.sha256(place.encode()).hexdigest()}.parquet"
