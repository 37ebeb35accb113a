"""Removes the rows of old batches. What the store knows of them stays."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from ..contract import Contract, name_key
from ..detectors.rules import stated_keys
from ..engine.sql import ROW, Connection, connect, ident
from ..errors import WinnowError
from ..store.batch_facts import mark_pruned, open_cards_by_batch
from ..store.batches import StoredBatch
from ..store.bronze import bronze_relation, digest_sum, stored_digests
from ..store.cluster_bronze import remove_rows, rewritten
from ..store.contracts import contract_versions, current_contract, current_contracts
from ..store.database import Store, forget_caches
from ..store.layers import LayerCounts, Layers


@dataclass(frozen=True)
class Pruning:
    dataset: str
    batches: list[int]
    gold: int  # rows that leave gold
    discarded: int
    bytes: int
    spared: dict[str, int]  # old batches that stay, counted by the reason
    done: bool = False


def prune(store: Store, dataset: str, before: datetime, confirm: Callable[[Pruning], bool]) -> Pruning:
    """No lock is held while `confirm` asks, so the plan is made again afterwards and must be the same."""
    plan, _ = _plan(store, dataset, before)
    if plan.batches and not confirm(plan):
        return plan
    with store.explained(), store.files_lock(), store.dataset_lock(dataset), store.session():
        again, batches = _plan(store, dataset, before)
        if (again.batches, again.gold) != (plan.batches, plan.gold):
            raise WinnowError(f"{dataset} has changed since you were asked, so nothing was pruned. Run it again.")
        forget_caches(store, dataset)
        for batch in batches:
            with connect(batch.reading.timezone) as con:
                _keep_only_keys(store, con, dataset, batch)
    return replace(plan, done=True)


def _plan(store: Store, dataset: str, before: datetime) -> tuple[Pruning, list[StoredBatch]]:
    with store.session() as db, connect(current_contract(db, dataset).timezone) as con:
        layers = Layers(store, con, dataset)
        counts = layers.counts()
        under_review = open_cards_by_batch(db, dataset)
        referenced = any(dataset in one.parents for one in current_contracts(db).values())
    current = any(one.standing == "live" and one.reading.load != "append" for one in layers.batches)

    def reason_to_spare(batch: StoredBatch, rows: LayerCounts) -> str | None:
        if batch.id in under_review or rows.quarantine:
            return "under review"
        if rows.gold and current:
            return "with current rows of a snapshot or upsert"
        return "referenced by another dataset" if rows.gold and referenced else None

    old = [one for one in layers.batches if one.time < before and not one.pruned]
    reasons = {one.id: reason_to_spare(one, counts[one.id]) for one in old}
    going = [one for one in old if not reasons[one.id]]
    plan = Pruning(
        dataset,
        [one.id for one in going],
        gold=sum(counts[one.id].gold for one in going),
        discarded=sum(counts[one.id].discarded for one in going),
        bytes=sum((store.folder / one.file).stat().st_size for one in going),
        spared=dict(Counter(filter(None, reasons.values()))),
    )
    return plan, going


def _key_columns(contracts: Sequence[Contract]) -> set[str]:
    return {name_key(name) for contract in contracts for names, _, _ in stated_keys(contract) for name in names}


def _keep_only_keys(store: Store, con: Connection, dataset: str, batch: StoredBatch) -> None:
    with store.session() as db:
        keys = _key_columns([one.contract for one in contract_versions(db, dataset)])
    needed = batch.standing == "live" and batch.reading.load == "append"
    kept = [column for column in batch.reading.columns if needed and name_key(column.name) in keys]
    # A malformed row holds no key, and its text must go with the rest.
    extras = [f"{extra}[:0] AS {extra}" for extra in batch.reading.extras]
    cells = ", ".join([ROW, *(ident(column.source) for column in kept), *extras])
    place = batch if kept else batch.excerpt  # with no key to keep, an excerpt has room for all that is left
    remainder = f"(SELECT {cells} FROM {bronze_relation(con, store.folder, [place])} WHERE {bool(kept)})"
    digest = digest_sum(con, stored_digests(con, store.folder, batch))
    with rewritten(store, dataset, con, place, remainder) as file, store.transaction() as db:
        mark_pruned(db, batch.id, file, [column.name for column in kept], digest)
        file.publish()
    remove_rows(store, batch)
