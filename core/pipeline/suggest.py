"""Hands the suggester a table: a source, or the rows that a dataset has had."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from datetime import datetime
from typing import Any

from ..contract import Contract, as_contract, parse_contract
from ..contract.access import is_covered
from ..engine.execution import count_rows, stream
from ..engine.sql import BATCH, ROW, Connection, column_types, connect, fresh_name, ident, scalar
from ..errors import WinnowError
from ..model.batch import Batch
from ..model.rows import read_rows, unstored
from ..sources import Column, Source, open_source, read_columns
from ..store.contracts import current_contract, dataset_zones
from ..store.database import Store
from ..store.layers import Layers
from ..suggest import Suggestion, contract_text, suggest_rules
from .batching import Arrival, dataset_name
from .detect import as_batch


def suggested_contract(store: Store, source: Any, dataset: str | None, contract: Contract | None) -> str:
    if source is None and dataset is None:
        raise WinnowError("Give a file, or name a dataset with --dataset, to learn a contract from.")
    with store.session() as db:
        current = current_contract(db, str(dataset)) if source is None or dataset in dataset_zones(db) else None
    stated = contract or (current if source is None else None) or parse_contract("")
    sensitive = stated.sensitive | (current.sensitive if current else frozenset())
    with table_to_learn_from(store, source, dataset, stated, sensitive) as (batch, _):
        secret = [one.name for one in batch.columns if is_covered(one.name, sensitive)]
        marked = as_contract({"columns": {name: {"sensitive": True} for name in secret}})
        batch = replace(batch, contract=batch.contract.model_copy(update={"columns": marked.columns}))
        suggestions = [*suggest_rules(batch), *(Suggestion(name, "sensitive", True, "") for name in secret)]
    try:
        name: str | None = dataset_name(source, dataset, contract)
    except WinnowError:
        name = None
    return contract_text(name, suggestions, stated.read)


@contextmanager
def table_to_learn_from(
    store: Store,
    given: Any,
    dataset: str | None,
    stated: Contract,
    sensitive: Collection[str] = (),
    remembered: Sequence[Column] | None = None,
) -> Iterator[tuple[Batch, Source]]:
    """The table with no rules applied, and no row that has a stray `sensitive` value.

    Only `stated`'s way of reading counts, unless the table is to follow batches whose columns are `remembered`.
    """
    plain = parse_contract("").model_copy(update={"read": stated.read, "timezone": stated.timezone})
    contract = plain if remembered is None else stated
    with connect(contract.timezone) as con:
        if given is None:
            source = _stored(store, con, str(dataset))
        else:
            source = open_source(con, given, contract.read, list(contract.named_columns))
        count = scalar(con, f"SELECT count(*) FROM {source.relation}")
        columns = read_columns(con, source.relation, source.columns, contract, remembered or (), traits=source.traits)
        rows = read_rows(con, unstored(source.relation), columns, source.extras)
        arrival = Arrival(datetime.now(contract.zone), source.relation, count)
        if sensitive and (strayed := _rows_with_strays(con, source, sensitive)):
            left_out = f"(SELECT 0::BIGINT AS {BATCH}, unnest({sorted(strayed)}) AS {ROW})"
            rows, arrival = rows.without(left_out), replace(arrival, rows=count - len(strayed))
        yield as_batch(rows, contract, arrival), source


def _rows_with_strays(con: Connection, source: Source, sensitive: Collection[str]) -> set[int]:
    from ..profiling.strays import SAMPLE_ROWS, StrayFinder, sample_cells

    columns, share = {name: name for name in source.columns}, SAMPLE_ROWS / max(1, count_rows(con, source.relation))
    finder = StrayFinder(sample_cells(con, source.relation, columns, share), sensitive)
    return {row for _, row, *_ in finder.find(con, unstored(source.relation), columns)}


def _stored(store: Store, con: Connection, dataset: str) -> Source:
    silver, table = Layers(store, con, dataset).rows("silver"), fresh_name("history")
    rows = stream(con, f"FROM {silver.relation}")
    cells = ", ".join([f"row_number() OVER (ORDER BY {BATCH}, {ROW}) AS {ROW}", *map(ident, silver.columns)])
    if not scalar(con, f"CREATE TEMP TABLE {table} AS SELECT {cells} FROM {rows} ORDER BY 1"):
        raise WinnowError(f"No row of {dataset} has passed its rules yet. Suggest from a file instead.")
    types = column_types(con, f"FROM {table}")
    return Source(dataset, table, {name: types[name] for name in silver.columns})
