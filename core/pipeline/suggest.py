"""Hands the suggester a table: a source, or the rows that a dataset has had."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from typing import Any

from ..contract import Contract, parse_contract
from ..engine.execution import stream
from ..engine.sql import BATCH, ROW, Connection, column_types, connect, fresh_name, ident, scalar
from ..errors import WinnowError
from ..model.batch import Batch
from ..model.rows import read_rows, unstored
from ..sources import Source, open_source, read_columns
from ..store.contracts import current_contract
from ..store.database import Store
from ..store.layers import Layers
from ..suggest import contract_text, suggest_rules
from .batching import Arrival, dataset_name
from .detect import as_batch


def suggested_contract(store: Store, source: Any, dataset: str | None, contract: Contract | None) -> str:
    if source is None and dataset is None:
        raise WinnowError("Give a file, or name a dataset with --dataset, to learn a contract from.")
    if contract is None and source is None:
        with store.session() as db:
            contract = current_contract(db, str(dataset))
    stated = contract or parse_contract("")
    with table_to_learn_from(store, source, dataset, stated) as (batch, _):
        suggestions = suggest_rules(batch)
    try:
        name: str | None = dataset_name(source, dataset, contract)
    except WinnowError:
        name = None
    return contract_text(name, suggestions, stated.read)


@contextmanager
def table_to_learn_from(
    store: Store, given: Any, dataset: str | None, stated: Contract
) -> Iterator[tuple[Batch, Source]]:
    """The table with no rules applied: only `stated`'s way of reading it."""
    contract = parse_contract("").model_copy(update={"read": stated.read, "timezone": stated.timezone})
    with connect(contract.timezone) as con:
        source = _stored(store, con, str(dataset)) if given is None else open_source(con, given, contract.read)
        count = scalar(con, f"SELECT count(*) FROM {source.relation}")
        columns = read_columns(con, source.relation, source.columns, contract)
        rows = read_rows(con, unstored(source.relation), columns, source.extras)
        yield as_batch(rows, contract, Arrival(datetime.now(contract.zone), source.relation, count)), source


def _stored(store: Store, con: Connection, dataset: str) -> Source:
    silver, table = Layers(store, con, dataset).rows("silver"), fresh_name("history")
    rows = stream(con, f"FROM {silver.relation}")
    cells = ", ".join([f"row_number() OVER (ORDER BY {BATCH}, {ROW}) AS {ROW}", *map(ident, silver.columns)])
    if not scalar(con, f"CREATE TEMP TABLE {table} AS SELECT {cells} FROM {rows} ORDER BY 1"):
        raise WinnowError(f"No row of {dataset} has passed its rules yet. Suggest from a file instead.")
    types = column_types(con, f"FROM {table}")
    return Source(dataset, table, {name: types[name] for name in silver.columns})
