"""Held rows, checked again after the contract or the data that it references has changed."""

from ..contract import Contract
from ..detectors.outliers.named import named_findings
from ..detectors.rules import validate_rules
from ..engine.execution import collect
from ..engine.sql import BATCH, ROW, connect, registered, scalar
from ..errors import ContractError
from ..model.batch import NoHistory
from ..model.cards import Recheck, RowId
from ..pipeline.batching import Arrival
from ..pipeline.detect import as_batch
from ..store.batches import StoredBatch
from ..store.card_queue import open_card_ids
from ..store.contracts import contract_versions, current_contract, save_contract
from ..store.database import Store
from ..store.layers import Layers
from ..store.moves import released_rows
from ..store.outcomes import datasets_with_orphans, has_outcomes
from ..store.stored_rows import StoredRows
from .loosening import apply_new_hold, close_muted
from .reconciliation import reconcile
from .revalidate import NO_ROWS, Scope, check_keys, check_returning, check_rules
from .schema_updates import adopt_contract, check_batches
from .transaction import DecisionTransaction, attempt, deciding, roll_back

MOST_ROWS_LISTED = 200  # of those that a recheck releases


def recheck(
    store: Store, dataset: str, contract: Contract | None, who: str, given: bool, preview: bool, seen: int | None = None
) -> Recheck:
    """Saves the contract, checks held rows again, and lets other datasets follow. Call it outside any session.

    `preview` works out the same result, and stores nothing. With `seen`, only if that version is still the latest.
    """
    with store.session() as db:
        current = current_contract(db, dataset)
    with attempt(store, preview) as db:
        if seen not in (None, (latest := contract_versions(db, dataset)[-1]).version):
            raise ContractError(
                f"{latest.author} saved version {latest.version} while you were editing. "
                "Discard your changes to see it, and make them again on that version."
            )
        contract, cards = contract or current, open_card_ids(db, dataset)
        version = save_contract(db, dataset, contract, who, given)
        with deciding(store, db, dataset, "recheck", who) as now:
            validate_rules(now.con, contract)
            held_before = sum(Layers(store, now.con, dataset).held().values())
            close_muted(now, contract)
            _check_held_rows(now, contract, version)
            if any(now.contract_of(one).hold != contract.hold for one in now.before):
                apply_new_hold(now, contract.hold)
            check_returning(now, NO_ROWS)
        cards_now = open_card_ids(db, dataset)
        with connect(contract.timezone) as con:
            layers = Layers(store, con, dataset)
            held = sum(layers.held().values())
            released = max(0, held_before - held)
            rows = _released_rows(now, layers) if released else []
        result = Recheck(dataset, released, held, sorted(cards - cards_now), sorted(cards_now - cards), rows)
    if not preview:
        follow_up(store, dataset, who)
    return result


def _released_rows(now: DecisionTransaction, layers: Layers) -> list[RowId]:
    live = [one.id for one in layers.batches if one.standing == "live"]
    rows = released_rows(now.db, now.dataset, now.id, live, MOST_ROWS_LISTED)
    for batch in filter(now.was_blocked, live):
        if len(rows) < MOST_ROWS_LISTED:
            gold = f"SELECT {BATCH}, {ROW} FROM {layers.rows('gold', batch).relation} LIMIT {MOST_ROWS_LISTED}"
            rows += layers.con.execute(f"FROM {collect(layers.con, gold)}").fetchall()
    return sorted(set(rows))[:MOST_ROWS_LISTED]


def follow_up(store: Store, dataset: str, who: str) -> None:
    """After a dataset's gold or silver has changed: the checks of other datasets that depend on it."""
    release_orphans(store, dataset, who)
    reconcile(store, dataset, who)


def _check_held_rows(now: DecisionTransaction, contract: Contract, version: int) -> None:
    held = _listed_now(now, "holds <> 'nothing' OR written")
    with_held = {one for (one,) in now.db.execute(f"SELECT DISTINCT batch FROM {held}").fetchall()}
    waiting = [
        one for one in now.before if one.standing == "blocked" or (one.standing == "live" and one.id in with_held)
    ]
    waiting = [one for one in waiting if not one.pruned]
    outdated = [one for one in waiting if one.reading.contract_version != version]
    new_methods = {one.id for one in outdated if now.contract_of(one).outliers != contract.outliers}
    adopt_contract(now, outdated, contract, version)
    blocked = {one.id for one in waiting if one.standing == "blocked"}
    check_batches(now, [one for one in now.batches() if one.id in blocked])
    check_rules(Scope(now, f"FROM {held}", blocked), "obsolete")
    for batch in (one for one in now.batches() if one.id in new_methods):
        _check_named_outliers(now, batch, contract)
    check_keys(Scope(now, f"FROM {held}", blocked), "obsolete")


def _listed_now(now: DecisionTransaction, findings: str) -> str:
    table = f"held_{now.id}"
    now.db.execute(
        f"CREATE OR REPLACE TEMP TABLE {table} AS {now.state(findings)} SELECT batch, row FROM open_anomalies"
    )
    return table


def _check_named_outliers(now: DecisionTransaction, batch: StoredBatch, contract: Contract) -> None:
    """Closes the anomalies of named methods that, as the contract now sets them, would not raise them."""
    import pyarrow as pa

    state = now.state("tier = 2 AND written", [batch.id])
    if not scalar(now.db, f"{state} SELECT count(*) FROM open_anomalies"):
        return
    stored = StoredRows(now.store, now.con, now.dataset, [batch])
    ((_, rows),) = stored.groups()
    silver = rows.without(f"(SELECT {BATCH}, {ROW} FROM {stored.marks} WHERE dropped OR held_by_tier = 1)")
    # An old batch may lack a column that the contract has come to name.
    usable = tuple(one for one in contract.outliers if rows.named([*filter(None, [one.column]), *one.columns, *one.by]))
    arrival = Arrival(batch.time, "", batch.rows)
    found = named_findings(as_batch(silver, contract.model_copy(update={"outliers": usable}), arrival), NoHistory())
    still = [row for one in found if one.anomalies for row in one.anomalies["row"].to_pylist()]
    with registered(now.db, pa.table({"row": pa.array(still, pa.int64())})) as given:
        query = (
            f"SELECT DISTINCT finding, batch, row, 'clear' AS effect FROM open_anomalies ANTI JOIN {given} USING (row)"
        )
        now.append(query, state)


def release_orphans(store: Store, parent: str, who: str) -> None:
    """Checks again the rows of other datasets that wait for a parent in this one."""
    with store.session() as db:
        children = [name for name in datasets_with_orphans(db) if parent in current_contract(db, name).parents]
    for child in children:
        changed = False
        try:
            with (
                attempt(store) as db,
                deciding(store, db, child, "recheck", who, note=f"{parent} changed") as now,
            ):
                orphans = _listed_now(now, "rule = 'references'")
                check_rules(Scope(now, f"FROM {orphans}"), "checked", only=lambda rule: rule.name == "references")
                if not has_outcomes(db, now.id):
                    roll_back()
                check_returning(now, NO_ROWS)
                changed = True
        except ContractError:
            continue  # a child whose own references are broken says so at its next scan, not at its parent's
        if changed:
            release_orphans(store, child, who)
