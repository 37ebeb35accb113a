"""Checks the files against the store, that every layer can be read, each row is in one, and no key repeats."""

from collections.abc import Iterator
from dataclasses import dataclass

import duckdb

from ..contract import name_key
from ..engine.execution import repartition, totals, union
from ..engine.sql import BATCH, ROW, cause_of, connect, ident
from ..formatting import counted, listed
from ..store.batch_facts import batch_files
from ..store.bronze import checksum
from ..store.contracts import current_contract
from ..store.database import Store, among
from ..store.keys import known_repeats
from ..store.layers import LAYERS, Layers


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
            timezone, files = current_contract(db, dataset).timezone, batch_files(db, dataset)
        problems = list(_damaged_files(store, files))
        rows: dict[str, int] = {}
        if not problems:
            rows, problems = _layer_problems(store, dataset, timezone, sum(count for *_, count in files))
    return Verification(dataset, not problems, len(files), rows, problems)


def _damaged_files(store: Store, files: list[tuple[int, str, str, int]]) -> Iterator[str]:
    for batch, file, recorded, _ in files:
        path = store.folder / file
        if not path.exists():
            yield f"The file of batch {batch} is missing. Restore {file} from a backup."
        elif checksum(path) != recorded:
            yield f"The file of batch {batch} has changed since it was stored. Restore {file} from a backup."


def _layer_problems(store: Store, dataset: str, timezone: str, recorded: int) -> tuple[dict[str, int], list[str]]:
    with connect(timezone) as con:
        with store.session() as db:
            layers, on_cards = Layers(store, con, dataset, reasons=True), known_repeats(db, con, dataset)
        if unreadable := list(_unreadable_layers(layers)):
            return {}, unreadable
        rows, astray = _count_layers(layers)
        problems = list(_repeated_keys(layers, on_cards))
    if rows["bronze"] != recorded:
        problems.append(f"Bronze has {counted(rows['bronze'], 'row')}, but the store records {recorded:,}.")
    if astray:
        problems.append(f"Not in exactly one of gold, quarantine and discarded: {counted(astray, 'row')}.")
    return rows, problems


def _unreadable_layers(layers: Layers) -> Iterator[str]:
    """Counting rows would not read their cells, so every cell is hashed."""
    for name in LAYERS:
        try:
            totals(layers.con, ["bit_xor(hash(*COLUMNS(*)))"], layers.rows(name).relation)
        except duckdb.Error as error:
            yield f"The {name} layer cannot be read: {cause_of(error)}."


def _repeated_keys(layers: Layers, on_cards: str) -> Iterator[str]:
    """Gold's rows that came under a key must still be told apart by it, with the types that they have in gold."""
    con, gold, live = layers.con, layers.rows("gold"), [one for one in layers.batches if one.standing == "live"]
    if not (key := next((one.reading.key for one in reversed(live) if one.reading.key), ())):
        return
    names = {name_key(name): ident(name) for name in gold.columns}
    if not all(name_key(name) in names for name in key):
        return
    cells = [names[name_key(name)] for name in key]
    keyed = among(BATCH, [one.id for one in live if one.reading.key == key])
    present = " AND ".join(f"{cell} IS NOT NULL" for cell in cells)
    rows = f"SELECT {', '.join(cells)} FROM {gold.relation} ANTI JOIN {on_cards} USING ({BATCH}, {ROW})"
    (together,) = repartition(con, [f"{rows} WHERE {keyed} AND {present}"], by=cells)
    (repeated,) = totals(
        con, ["count(*)"], f"(SELECT 1 FROM {together} GROUP BY {', '.join(cells)} HAVING count(*) > 1)"
    )
    if repeated:
        yield f"Gold has more than one row for {counted(repeated, 'value')} of its key, {listed(key)}."


def _count_layers(layers: Layers) -> tuple[dict[str, int], int]:
    """Each layer's rows, and how many rows break bronze = gold + quarantine + discarded."""
    con, names = layers.con, ("bronze", "gold", "quarantine", "discarded")
    each = [f"SELECT {BATCH}, {ROW}, '{name}' AS layer FROM {layers.rows(name).relation}" for name in names]
    (placed,) = repartition(con, [f"FROM {union(con, each)}"], by=[BATCH, ROW])
    times = ", ".join(f"count_if(layer = '{name}') AS {name}" for name in names)
    sums = [*(f"sum({name})" for name in names), "count_if(bronze <> 1 OR gold + quarantine + discarded <> 1)"]
    *counts, astray = totals(con, sums, f"(SELECT {times} FROM {placed} GROUP BY {BATCH}, {ROW})")
    return dict(zip(names, counts, strict=True)), astray
