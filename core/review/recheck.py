"""Held rows, checked again after the contract or the data that it references has changed."""

from ..contract import Contract
from ..detectors.outliers.named import named_findings
from ..detectors.rules import validate_rules
from ..engine.sql import BATCH, ROW, Connection, connect, literal, registered, scalar
from ..errors import ContractError
from ..model.batch import NoHistory
from ..model.cards import Recheck
from ..pipeline.batching import Arrival
from ..pipeline.detect import as_batch
from ..store.batches import StoredBatch
from ..store.contracts import current_contract, save_contract
from ..store.database import Store
from ..store.layers import Layers
from ..store.stored_rows import StoredRows
from .revalidate import NO_ROWS, Scope, check_keys, check_returning, check_rules
from .schema_updates import adopt_contract, check_batches
from .transaction import DecisionTransaction, deciding


class _RollBack(Exception):
    """Leaves a transaction with nothing stored."""


def recheck(store: Store, dataset: str, contract: Contract | None, who: str, given: bool, preview: bool) -> Recheck:
    """`preview` works out the same result, and stores nothing."""
    with store.session() as db:
        contract = contract or current_contract(db, dataset)
        current_contract(db, dataset)
    try:
        with store.transaction() as db:
            gold, _, cards = _standing(store, db, dataset)
            version = save_contract(db, dataset, contract, who, given)
            with deciding(store, db, dataset, "recheck", who) as now:
                validate_rules(now.con, contract)
                _check_held_rows(now, contract, version)
            gold_now, held, cards_now = _standing(store, db, dataset)
            result = Recheck(
                dataset, max(0, gold_now - gold), held, sorted(cards - cards_now), sorted(cards_now - cards)
            )
            if preview:
                raise _RollBack
    except _RollBack:
        pass
    return result


def _standing(store: Store, db: Connection, dataset: str) -> tuple[int, int, set[int]]:
    """Rows that have left quarantine, rows in it, and the open cards."""
    with connect(current_contract(db, dataset).timezone) as con:
        layers = Layers(store, con, dataset)
        held = sum(layers.held().values())
    cards = db.execute(f"SELECT id FROM cards WHERE dataset = {literal(dataset)} AND status = 'open'").fetchall()
    return sum(one.rows for one in layers.batches if not one.pruned) - held, held, {card for (card,) in cards}


def _check_held_rows(now: DecisionTransaction, contract: Contract, version: int) -> None:
    held = _listed_now(now, "holds <> 'nothing'")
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
    check_returning(now, NO_ROWS)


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
        waiting = "SELECT DISTINCT dataset FROM findings WHERE rule = 'references' AND status = 'open' ORDER BY 1"
        children = [name for (name,) in db.execute(waiting).fetchall()]
        children = [name for name in children if parent in current_contract(db, name).parents]
    for child in children:
        try:
            with (
                store.transaction() as db,
                deciding(store, db, child, "recheck", who, note=f"{parent} changed") as now,
            ):
                orphans = _listed_now(now, "rule = 'references'")
                check_rules(Scope(now, f"FROM {orphans}"), "checked", only=lambda rule: rule.name == "references")
                if not scalar(db, f"SELECT count(*) FROM outcomes WHERE decision = {now.id}"):
                    raise _RollBack
                check_returning(now, NO_ROWS)
        except (_RollBack, ContractError):
            continue  # a child whose own references are broken says so at its next scan, not at its parent's
        release_orphans(store, child, who)
