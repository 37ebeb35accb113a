"""A layer's rows, masked and searched."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import replace
from typing import TYPE_CHECKING

from ..contract import name_key
from ..engine.execution import collect, count_rows, is_remote, materialize
from ..engine.sql import BATCH, ROW, Connection, ident, literal, registered
from ..sources import MALFORMED
from ..store.database import Store, among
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
            theirs = f"FROM findings WHERE {among('card', masked_cards(db, dataset, mask))}"
            held = pull(db, con, f"SELECT batch, row FROM anomalies WHERE finding IN (SELECT id {theirs})")
            blocked = pull(db, con, f"SELECT batch {theirs} AND holds = 'batch'")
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
    for batch, row, column, _ in mask.strays.everywhere() if is_remote(con, rows.relation) else mask.strays.at_hand:
        places[column].append({"batch": batch, "row": row})
    covered = {}
    for name in (name for name in rows.columns if name_key(name) in places):
        with registered(con, pa.Table.from_pylist(places[name_key(name)])) as given:
            strayed = f"({BATCH}, {ROW}) IN (SELECT (batch, row) FROM {materialize(con, f'FROM {given}')})"
        covered[name] = f"CASE WHEN {strayed} THEN {literal(HIDDEN)} ELSE {ident(name)}::VARCHAR END"
    return covered


def search(con: Connection, query: str, text: str, limit: int, offset: int) -> tuple[pd.DataFrame, int]:
    """The query's first two columns are the batch and the row. Cells come back as text, so that none is rounded."""
    batch, row, *names = map(ident, con.sql(query).columns)
    cells = [f"{name}::VARCHAR" for name in names]
    line = f"lower(concat_ws(chr(10), '', {', '.join(cells)}))"
    matches = f"contains({line}, lower({literal(text.strip())}))" if text.strip() and names else "true"
    found = f"(FROM ({query}) WHERE {matches})"
    # A cluster need not copy a whole layer.
    found = found if is_remote(con, found) else materialize(con, f"FROM {found}")
    newest = collect(con, f"FROM {found} ORDER BY 1 DESC, 2 LIMIT {int(limit) + int(offset)}")
    shown = ", ".join([batch, row, *(f"{cell} AS {name}" for cell, name in zip(cells, names, strict=True))])
    page = f"SELECT {shown} FROM {newest} ORDER BY 1 DESC, 2 LIMIT {int(limit)} OFFSET {int(offset)}"
    return con.execute(page).df(), count_rows(con, found)
