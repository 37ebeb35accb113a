"""Deletes a dataset for good, or takes one wrong batch out of it."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from ..errors import WinnowError
from ..formatting import listed
from ..model.findings import Draft, Finding
from ..review.revalidate import NO_ROWS, check_returning
from ..review.transaction import deciding
from ..store.batches import REMOVAL, StoredBatch, ensure_none_revived, load_batches
from ..store.cluster_bronze import remove_rows
from ..store.contracts import current_contract
from ..store.database import Store, forget_caches, next_id
from ..store.datasets import count_of, delete_rows
from .renaming import named_by


@dataclass(frozen=True)
class Deletion:
    dataset: str
    batches: int
    rows: int
    cards: int
    decisions: int
    bytes: int
    done: bool = False


def delete(store: Store, dataset: str, confirm: Callable[[Deletion], bool]) -> Deletion:
    """No lock is held while `confirm` asks, so the plan is made again afterwards and must be the same."""
    plan, _ = _plan(store, dataset)
    if not confirm(plan):
        return plan
    with store.explained(), store.files_lock(), store.dataset_lock(dataset):
        with store.transaction() as db:
            again, batches = _plan(store, dataset)
            if (again.batches, again.rows) != (plan.batches, plan.rows):
                raise WinnowError(f"{dataset} has changed since you were asked, so nothing was deleted. Run it again.")
            delete_rows(db, dataset)
        forget_caches(store, dataset)
        for batch in batches:
            remove_rows(store, batch)
    return replace(plan, done=True)


def _plan(store: Store, dataset: str) -> tuple[Deletion, list[StoredBatch]]:
    with store.session() as db:
        current_contract(db, dataset)
        if others := named_by(store, dataset):
            raise WinnowError(
                f"{dataset} is named in the contract of {listed(others)}, whose checks need it. "
                "Take it out of there first."
            )
        batches, counts = load_batches(db, dataset), [count_of(db, one, dataset) for one in ("cards", "decisions")]
    size = sum(path.stat().st_size for one in batches if (path := store.folder / one.file).exists())
    rows = sum(one.rows for one in batches if not one.pruned)
    return Deletion(dataset, len(batches), rows, counts[0], counts[1], size), batches


def remove_batch(store: Store, dataset: str, batch: int, who: str, note: str | None) -> int:
    """Returns the decision's id. It is on a card of its own, so it shows in the history and can be undone."""
    with store.dataset_lock(dataset), store.transaction() as db:
        found = next((one for one in load_batches(db, dataset) if one.id == batch), None)
        if found is None:
            raise WinnowError(f"{dataset} has no batch {batch}. `winnow batches` lists them.")
        if found.void or found.pruned:
            state = "pruned" if found.pruned else found.standing
            raise WinnowError(f"Batch {batch} was {state} already, so there is nothing to remove.")
        card, finding = next_id(db, "cards"), next_id(db, "findings")
        with deciding(store, db, dataset, "report", who, card=card, note=note) as now:
            removal = _removal(found)
            now.file([Draft(removal, [removal], found.time, batch)])
            now.append(f"SELECT {finding} AS finding, {batch} AS batch, 'withdraw' AS effect")
            ensure_none_revived(now.before, now.batches())
            check_returning(now, NO_ROWS)
    return now.id


def _removal(batch: StoredBatch) -> Finding:
    return Finding(
        tier=1,
        type="batch",
        rule=REMOVAL,
        columns=(),
        cause="other",
        title=f"Batch {batch.id} does not belong in this dataset",
        reason="Its owner removed it",
        fix="Remove the batch",
        count=batch.rows,
        withdraws=True,
        written=True,
    )
