"""A layer's rows, masked and searched."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection
from dataclasses import replace
from typing import TYPE_CHECKING

from ..contract import name_key
from ..engine.execution import collect, copy_if_here, count_rows, materialize, stream
from ..engine.sql import BATCH, ROW, Connection, ident, literal, registered
from ..model.cards import RowId
from ..sources import MALFORMED
from ..store.database import Store
from ..store.decisions import decided_rows_sql
from ..store.exposure import rows_on_cards_sql
from ..store.layers import REASON, LayerRows
from ..store.stored_rows import pull
from .masking import HIDDEN, HIDDEN_REASON, Mask, masked_cards

if TYPE_CHECKING:
    import pandas as pd


def masked_rows(store: Store, con: Connection, dataset: str, mask: Mask, rows: LayerRows, reasons: bool) -> LayerRows:
    """The hidden cells are gone from the relation itself, so no search or sort can tell what they were."""
    covered = {name: literal(HIDDEN) for name in rows.columns if mask.hides(name)}
    covered = _without_strays(con, mask, rows) | covered
    if rows.has_malformed:
        # A malformed row's cells may each hold a neighbour's value.
        shown = {
            name: f"CASE WHEN {MALFORMED} IS NULL THEN {covered.get(name, ident(name))} END" for name in rows.columns
        }
        shown = {name: literal(HIDDEN) if mask.hides(name) else cell for name, cell in shown.items()}
        covered = shown | {MALFORMED: f"CASE WHEN {MALFORMED} IS NOT NULL THEN {literal(HIDDEN)} END"}
    if reasons:
        with store.session() as db:
            held, blocked = (pull(db, con, query) for query in rows_on_cards_sql(masked_cards(db, dataset, mask)))
        telling = f"({BATCH}, {ROW}) IN (SELECT (batch, row) FROM {held}) OR {BATCH} IN (FROM {blocked})"
        covered[REASON] = f"CASE WHEN {telling} THEN {literal(HIDDEN_REASON)} ELSE {REASON} END"
    if not covered:
        return rows
    cells = ", ".join(f"{cell} AS {ident(name)}" for name, cell in covered.items())
    return replace(rows, relation=f"(SELECT * REPLACE ({cells}) FROM {rows.relation})")


def _without_strays(con: Connection, mask: Mask, rows: LayerRows) -> dict[str, str]:
    """SQL for each column into which a sensitive value has strayed."""
    import pyarrow as pa

    if not mask.strays:
        return {}
    places = defaultdict(list)
    for batch, row, column, _ in mask.strays.found_with(rows.whole):
        places[column].append({"batch": batch, "row": row})
    covered = {}
    for name in (name for name in rows.columns if name_key(name) in places):
        with registered(con, pa.Table.from_pylist(places[name_key(name)])) as given:
            strayed = f"({BATCH}, {ROW}) IN (SELECT (batch, row) FROM {materialize(con, f'FROM {given}')})"
        covered[name] = f"CASE WHEN {strayed} THEN {literal(HIDDEN)} ELSE {ident(name)}::VARCHAR END"
    return covered


def matching(
    store: Store, con: Connection, query: str, text: str, decision: int | None, only: Collection[RowId] | None = None
) -> str:
    """A relation of some of a query's rows. Its first two columns are the batch and the row."""
    batch, row, *names = map(ident, con.sql(query).columns)
    line = f"lower(concat_ws(chr(10), '', {', '.join(f'{name}::VARCHAR' for name in names)}))"
    conditions = [f"contains({line}, lower({literal(text.strip())}))" if text.strip() and names else "true"]
    if decision is not None:
        with store.session() as db:
            decided = pull(db, con, decided_rows_sql(int(decision)))
        rows, whole = (
            f"SELECT (batch, row) FROM {decided} WHERE row NOTNULL",
            f"SELECT batch FROM {decided} WHERE row ISNULL",
        )
        conditions.append(f"(({batch}, {row}) IN ({rows}) OR {batch} IN ({whole}))")
    if only is not None:
        conditions.append(f"list_contains({[[int(a), int(b)] for a, b in only]}::BIGINT[][], [{batch}, {row}])")
    return f"(FROM ({query}) WHERE {' AND '.join(conditions)})"


def page_of(con: Connection, found: str, limit: int, offset: int) -> tuple[pd.DataFrame, int]:
    """The newest batch's rows first, and their number in all. Cells come back as text, so that none is rounded."""
    batch, row, *names = map(ident, con.sql(f"FROM {found}").columns)
    found = copy_if_here(con, f"FROM {found}") or found
    newest = collect(con, f"FROM {found} ORDER BY 1 DESC, 2 LIMIT {int(limit) + int(offset)}")
    shown = ", ".join([batch, row, *(f"{name}::VARCHAR AS {name}" for name in names)])
    page = f"SELECT {shown} FROM {newest} ORDER BY 1 DESC, 2 LIMIT {int(limit)} OFFSET {int(offset)}"
    return con.execute(page).df(), count_rows(con, found)


def in_order(con: Connection, found: str, with_ids: bool) -> str:
    """A query for all of them, on this machine."""
    ids = ", ".join(map(ident, con.sql(f"FROM {found}").columns[:2]))
    return f"SELECT * {'' if with_ids else f'EXCLUDE ({ids})'} FROM {stream(con, f'FROM {found}')} ORDER BY {ids}"
