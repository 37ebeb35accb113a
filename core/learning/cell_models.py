"""Each dataset's own model of wrong cells, as it is stored."""

from typing import Any

from ..engine.sql import Connection
from ..store.models import live_version, model_file
from .files import unpacked


def read_cell_model(db: Connection, dataset: str, version: int) -> dict[str, Any] | None:
    file = model_file(db, version, dataset)
    return None if file is None else unpacked(file, f"Model {version} of {dataset}")


def live_cell_model(db: Connection, dataset: str) -> dict[str, Any] | None:
    return read_cell_model(db, dataset, live_version(db, dataset))
