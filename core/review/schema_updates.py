"""Decisions that change how a batch is read: a renamed column, a type that was wrongly inferred, the load mode."""

from collections.abc import Mapping
from dataclasses import replace

from ..contract import Contract, Load, as_contract, name_key
from ..contract.editing import Set, edited
from ..detectors.rules import batch_findings, column_findings, compile_rules
from ..detectors.rules.values import KIND_WORDS
from ..engine.execution import head
from ..engine.sql import ROW, ident, scalar
from ..errors import WinnowError
from ..model.rows import Rows, data_rows, read_rows, text_of, unreadable
from ..sources import Column, read_columns
from ..store.batches import BatchSchema, StoredBatch, remembered_columns
from ..store.bronze import bronze_relation
from ..store.contracts import current_contract, save_contract
from ..store.stored_rows import StoredRows
from .revalidate import Scope
from .transaction import DecisionTransaction


def columns_under(
    transaction: DecisionTransaction, batch: StoredBatch, contract: Contract, names: Mapping[str, str]
) -> list[Column]:
    """A batch's columns, read afresh. `names` gives each raw column's name in the dataset."""
    old = batch.reading.columns
    cells = ", ".join(f"{ident(one.source)} AS {ident(names[one.source])}" for one in old)
    bronze = bronze_relation(transaction.con, transaction.store.folder, [batch])
    relation = (
        f"(SELECT {', '.join([ROW, *batch.reading.extras, cells])} FROM {data_rows(bronze, batch.reading.extras)})"
    )
    remembered = {one.name: one for one in [*remembered_columns(transaction.before), *old]}
    raw = {names[one.source]: one.source_type for one in old}
    read = read_columns(transaction.con, relation, raw, contract, list(remembered.values()))
    return [replace(new, source=one.source) for one, new in zip(old, read, strict=True)]


def rename_columns(transaction: DecisionTransaction, renames: Mapping[int, Mapping[str, str]]) -> None:
    """`renames` has, for each batch, a missing column's name and the name of the column that took its place."""
    readings = {}
    for batch in (one for one in transaction.batches() if one.id in renames):
        restored = {successor: name for name, successor in renames[batch.id].items()}
        names = {one.source: restored.get(one.name, one.name) for one in batch.reading.columns}
        columns = columns_under(transaction, batch, transaction.contract_of(batch), names)
        readings[batch.id] = replace(batch.reading, columns=tuple(columns))
    transaction.reread(readings)
    check_batches(transaction, [one for one in transaction.batches() if one.id in renames])


def check_batches(transaction: DecisionTransaction, batches: list[StoredBatch]) -> None:
    """The written rules about a whole batch, again: closes what no longer applies, and raises what now does."""
    rules = "tier = 1 AND written AND NOT has_rows AND rule <> 'reconciliation'"
    state = transaction.state(rules, [one.id for one in batches])
    listing = "SELECT id, batch, rule, columns, variant, id IN (SELECT id FROM open_findings) FROM live_findings"
    standing = transaction.db.execute(f"{state} {listing}").fetchall()
    known = [column.name for column in remembered_columns(transaction.before)]
    stored = StoredRows(transaction.store, transaction.con, transaction.dataset, batches)
    for batch in batches:
        ((_, rows),) = stored.groups([batch])
        contract = transaction.contract_of(batch)
        missing = compile_rules(contract, rows, lambda reference: "", known).missing
        found = column_findings(contract, rows.names, batch.rows, missing)
        found += batch_findings(contract, rows, batch.rows, batch.time) if batch.whole else []
        now = {(one.rule, one.columns, one.variant): one for one in found}
        earlier = {
            (rule, (*columns,), variant): (id, open)
            for id, of, rule, columns, variant, open in standing
            if of == batch.id
        }
        ended = [id for key, (id, open) in earlier.items() if open and key not in now]
        transaction.end(ended, "clear")
        transaction.file(transaction.drafts([one for key, one in now.items() if key not in earlier], batch))


def let_pass_unchanged(transaction: DecisionTransaction, card: int, chosen: str) -> None:
    """A value that its type cannot hold would reach gold as a blank. A type that was only inferred gives way."""
    if scalar(transaction.db, f"SELECT count(*) FROM {chosen} WHERE rule = 'malformed_row'"):
        raise WinnowError(
            f"The rows of card {card} do not fit the table's columns, so they cannot move on unchanged. "
            "Accept the card to discard them, or correct the file and scan it with --replace."
        )
    doubtful = f"""SELECT batch, row, "column" FROM {chosen} WHERE rule IN ('type', 'format')"""
    names = [name for (name,) in transaction.db.execute(f'SELECT DISTINCT "column" FROM ({doubtful})').fetchall()]
    if not names:
        return
    scope = Scope(transaction, doubtful)
    readings: dict[int, BatchSchema] = {}
    for batches, rows in scope.groups(scope.batches, without="dropped"):
        lossy = [(one, value) for one in rows.columns if one.name in names if (value := _lost_value(rows, one))]
        for column, value in lossy:
            if column.declared:
                raise WinnowError(
                    f"{column.name} is '{value}' on card {card}, which is not {KIND_WORDS[column.kind]}, so it cannot "
                    "move on unchanged. Accept the card to fix or discard such rows, type a value for them, "
                    "or change the contract and run `winnow recheck`."
                )
        if lossy:
            readings |= {one.id: _as_text(transaction, one, [column.name for column, _ in lossy]) for one in batches}
    transaction.reread(readings)


def _lost_value(rows: Rows, column: Column) -> str | None:
    return scalar(rows.con, head(rows.con, text_of(column), f"(FROM {rows.relation} WHERE {unreadable(column)})", 1))


def _as_text(transaction: DecisionTransaction, batch: StoredBatch, names: list[str]) -> BatchSchema:
    texts = as_contract({"columns": {name: {"type": "text"} for name in names}})
    texts = texts.model_copy(update={"read": transaction.contract_of(batch).read})
    read = columns_under(transaction, batch, texts, {one.source: one.name for one in batch.reading.columns})
    columns = [
        replace(new, declared=False) if old.name in names else old
        for old, new in zip(batch.reading.columns, read, strict=True)
    ]
    return replace(batch.reading, columns=tuple(columns))


def adopt_contract(
    transaction: DecisionTransaction, batches: list[StoredBatch], contract: Contract, version: int
) -> None:
    """Reads batches under another contract, except for a column in which a row that has passed would lose a value."""
    stored = StoredRows(transaction.store, transaction.con, transaction.dataset, batches)
    listed = set(map(name_key, contract.named_columns))
    readings = {}
    for batch in batches:
        old = batch.reading.columns
        # A column that the contract now knows by the source's own name needs no mapping.
        names = {one.source: one.source if name_key(one.source) in listed else one.name for one in old}
        columns = columns_under(transaction, batch, contract, names)
        if batch.standing == "live" and tuple(columns) != old:
            raw = bronze_relation(transaction.con, transaction.store.folder, [batch])
            rows = read_rows(transaction.con, raw, columns, batch.reading.extras, stored.edits, stored.edited)
            passed = rows.without(stored.marked("dropped OR held_by_tier IS NOT NULL"))
            columns = [
                was if new != was and _lost_value(passed, new) else new for was, new in zip(old, columns, strict=True)
            ]
        zone = contract.timezone if batch.standing == "blocked" else batch.reading.timezone  # gold never shifts
        readings[batch.id] = replace(batch.reading, contract_version=version, columns=tuple(columns), timezone=zone)
    transaction.reread(readings)


def answer_load(transaction: DecisionTransaction, load: Load, key: list[str], who: str) -> None:
    """Writes the answer to the dataset's contract, and applies it to the batches that came without one."""
    contract = current_contract(transaction.db, transaction.dataset)
    if contract.load not in (None, load):
        raise WinnowError(f"The contract now says load: {contract.load}. Give that answer, or change the contract.")
    if contract.load is None:
        if load == "upsert" and not (contract.key or key):
            raise WinnowError("An upsert needs a key, and no column stands out as one. Put key: in the contract first.")
        contract = edited(contract, Set(("load",), load), *([Set(("key",), key)] if key and not contract.key else []))
        save_contract(transaction.db, transaction.dataset, contract, who, given=False, decision=transaction.id)
    unstated = [one for one in transaction.batches() if one.reading.load == "append" and not one.discarded]
    transaction.reread({one.id: replace(one.reading, load=load, key=contract.key) for one in unstated})
