"""What Winnow missed and an owner did not: wrong cells, and a bad batch. Each gets a card, decided as it is made."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from typing import Any, cast

from ..contract import clean_text
from ..engine.sql import BATCH, ROW, Connection
from ..errors import WinnowError
from ..formatting import listed
from ..model.cards import CORRECTION, REPORTED_MISS, Edit, RowId
from ..model.findings import Draft, Finding, anomaly_table
from ..model.rows import text_of
from ..store.batches import StoredBatch
from ..store.database import Store, next_id
from ..store.labels import record_checked
from ..store.outcomes import anomalies_sql, metric_named, raised_findings, set_card_of
from .revalidate import NO_ROWS, Scope, check_returning, rekeyed_by, settle
from .transaction import DecisionTransaction, deciding, listed_rows
from .typed_values import column_named, ensure_passing


@dataclass(frozen=True)
class CellChange:
    row: RowId
    column: str
    old: str | None
    new: str | None


def correcting(
    store: Store, db: Connection, dataset: str, who: str, note: str | None
) -> AbstractContextManager[DecisionTransaction]:
    return deciding(store, db, dataset, "correct", who, note=note, whole=False)


def correct_cells(store: Store, db: Connection, dataset: str, edits: Sequence[Edit], who: str, note: str | None) -> int:
    """Returns the decision's id."""
    if not edits or any(not edit.row or edit.column is None or edit.formula or edit.was for edit in edits):
        raise WinnowError("Give each correction a row, a column and a value.")
    with correcting(store, db, dataset, who, note) as now:
        given = {
            (cast(RowId, tuple(edit.row or ())), column_named(now, str(edit.column))): edit.value for edit in edits
        }
        current, changes = _current_cells(now, list(given)), []
        for (row, column), value in given.items():
            if (row, column) not in current:
                raise WinnowError(f"{dataset} has no {column} in row {row[0]}:{row[1]}, or that row was discarded.")
            new = None if value is None else clean_text(str(value)) or None
            changes += [CellChange(row, column, current[row, column], new)] * (new != current[row, column])
        if not changes:
            raise WinnowError("That is the value already there, so there is nothing to correct.")
        apply_changes(now, changes)
    return now.id


def _current_cells(now: DecisionTransaction, cells: Sequence[tuple[RowId, str]]) -> dict[tuple[RowId, str], str | None]:
    scope = Scope(now, f"FROM {listed_rows([row for row, _ in cells])}")
    found: dict[tuple[RowId, str], str | None] = {}
    for _, rows in scope.groups(scope.batches, without="dropped", here=True):
        for name in {name for _, name in cells}:
            for column in rows.named([name]):
                texts = now.con.execute(f"SELECT {BATCH}, {ROW}, {text_of(column)} FROM {rows.well_formed}")
                found |= {((batch, row), name): text for batch, row, text in texts.fetchall()}
    return found


def apply_changes(
    now: DecisionTransaction,
    changes: Sequence[CellChange],
    checked: Mapping[int, Sequence[int]] | None = None,
    columns: Sequence[str] = (),
) -> None:
    """Sets the cells, inside `correcting`. In `columns` of each batch's `checked` rows, the other cells are right."""
    record_checked(now.db, now.id, checked or {}, columns)
    if not changes:
        return
    now.file(_drafts(now, changes))
    own = raised_findings(now.db, [now.id])
    set_card_of(now.db, now.id, min(own.values()))
    typed = f'(SELECT finding, batch, row, "column", fix AS value {anomalies_sql(own)})'
    now.append(f"SELECT *, 'set' AS effect FROM {typed}")
    # A learned check doubted the old value. The written rules are run again on the new one.
    now.clear(
        f"""SELECT a.* FROM open_anomalies a JOIN live_findings f ON f.id = a.finding JOIN {typed} t
        ON (t.batch, t.row) = (a.batch, a.row)
        WHERE a."column" = t."column" OR (a."column" IS NULL AND list_contains(f.columns, t."column"))""",
        now.state("tier > 1 OR NOT (written OR rule IN ('type', 'unique'))", {one.row[0] for one in changes}),
    )
    settle(now, [now.id], f"SELECT batch, row FROM {typed}", rekeyed_by(now, [now.id]), "checked")
    ensure_passing(now, typed)


def _drafts(now: DecisionTransaction, changes: Sequence[CellChange]) -> list[Draft]:
    names = tuple(dict.fromkeys(one.column for one in changes))
    lead = Finding(
        tier=1,
        type="record",
        rule=CORRECTION,
        columns=names,
        cause="invalid_value",
        title=f"An owner corrected {listed(names)}",
        reason="{value} should be {fix}",
        flows=True,
    )
    cells: dict[int, dict[str, list[CellChange]]] = defaultdict(lambda: defaultdict(list))
    for change in changes:
        cells[change.row[0]][change.column].append(change)

    def finding(column: str, own: Sequence[CellChange]) -> Finding:
        values = {"value": [one.old for one in own], "fix": [one.new for one in own]}
        anomalies = anomaly_table([one.row[1] for one in own], column=column, action="set", **values)
        return replace(lead, columns=(column,), anomalies=anomalies, count=len(own))

    times = {batch.id: batch.time for batch in now.before}
    return [Draft(lead, [finding(*one) for one in own.items()], times[batch], batch) for batch, own in cells.items()]


def report_batch(
    store: Store, db: Connection, dataset: str, batch: int, metric: str | None, who: str, **remarks: Any
) -> int:
    """Takes a batch out of gold, and leaves the monitors a flag of what they missed. Returns the decision's id."""
    with deciding(store, db, dataset, "report", who, card=next_id(db, "cards"), **remarks) as now:
        stored = _standing_batch(now, batch)
        label, column = metric_named(db, stored.id, metric) if metric else (None, None)
        finding = Finding(
            tier=3,
            type="batch",
            rule=REPORTED_MISS,
            columns=(column,) if column else (),
            cause=remarks.get("cause") or "other",
            title="An owner marked this batch as bad",
            reason="No check had caught it" + (f". It shows in: {label}" if label else ""),
            severity="high",
            count=stored.data_rows,
            withdraws=True,
            metrics=(metric,) if metric else (),
            evidence={"metric": metric} if metric else {},
        )
        now.file([Draft(finding, [finding], stored.time, stored.id)])
        now.end(raised_findings(db, [now.id]), "withdraw")
        check_returning(now, NO_ROWS)  # the snapshot before it may stand again
    return now.id


def _standing_batch(now: DecisionTransaction, batch: int) -> StoredBatch:
    stored = next((one for one in now.before if one.id == batch), None)
    if stored is None:
        raise WinnowError(f"{now.dataset} has no batch {batch}. `winnow batches` lists them.")
    if stored.pruned:
        raise WinnowError(f"The rows of batch {batch} were pruned, so it cannot be marked any more.")
    # A snapshot that a later one has superseded is out of gold already, but the monitors still learn from it.
    if stored.discarded and stored.standing != "superseded":
        raise WinnowError(f"Batch {batch} is {stored.standing}, so it is already out of gold.")
    return stored
