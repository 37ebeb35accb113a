"""Checks the files against the store, and that every row is in exactly one layer."""

from collections.abc import Iterator
from dataclasses import dataclass

from ..engine.execution import repartition, totals, union
from ..engine.sql import BATCH, ROW, connect, literal
from ..formatting import counted
from ..store.bronze import checksum
from ..store.contracts import current_contract
from ..store.database import Store
from ..store.layers import Layers


@dataclass(frozen=True)
class Verification:
    dataset: str
    ok: bool
    batches: int
    rows: dict[str, int]  # in each layer; empty when a damaged file keeps them from being counted
    problems: list[str]


def verify(store: Store, dataset: str) -> Verification:
    with store.dataset_lock(dataset):
        with store.session() as db:
            timezone = current_contract(db, dataset).timezone
            listing = "SELECT id, file, checksum, CASE WHEN kept IS NULL THEN rows ELSE 0 END FROM batches"
            files = db.execute(f"{listing} WHERE dataset = {literal(dataset)} ORDER BY id").fetchall()
        problems = list(_damaged_files(store, files))
        rows: dict[str, int] = {}
        if not problems:
            rows, astray = _count_layers(store, dataset, timezone)
            if rows["bronze"] != (recorded := sum(count for *_, count in files)):
                problems.append(f"Bronze has {counted(rows['bronze'], 'row')}, but the store records {recorded:,}.")
            if astray:
                problems.append(f"Not in exactly one of gold, quarantine and discarded: {counted(astray, 'row')}.")
    return Verification(dataset, not problems, len(files), rows, problems)


def _damaged_files(store: Store, files: list[tuple[int, str, str, int]]) -> Iterator[str]:
    for batch, file, recorded, _ in files:
        path = store.folder / file
        if not path.exists():
            yield f"The file of batch {batch} is missing. Restore {file} from a backup."
        elif checksum(path) != recorded:
            yield f"The file of batch {batch} has changed since it was stored. Restore {file} from a backup."


def _count_layers(store: Store, dataset: str, timezone: str) -> tuple[dict[str, int], int]:
    """Each layer's rows, and how many rows break bronze = gold + quarantine + discarded."""
    names = ("bronze", "gold", "quarantine", "discarded")
    with connect(timezone) as con:
        layers = Layers(store, con, dataset)
        each = [f"SELECT {BATCH}, {ROW}, '{name}' AS layer FROM {layers.rows(name).relation}" for name in names]
        (placed,) = repartition(con, [f"FROM {union(con, each)}"], by=[BATCH, ROW])
        times = ", ".join(f"count_if(layer = '{name}') AS {name}" for name in names)
        sums = [*(f"sum({name})" for name in names), "count_if(bronze <> 1 OR gold + quarantine + discarded <> 1)"]
        *counts, astray = totals(con, sums, f"(SELECT {times} FROM {placed} GROUP BY {BATCH}, {ROW})")
    return dict(zip(names, counts, strict=True)), astray
