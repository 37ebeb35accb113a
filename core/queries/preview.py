"""How a file reads, before anything of it is stored."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..contract import Contract, name_key
from ..engine.sql import ROW, ident
from ..errors import WinnowError
from ..pipeline.batching import batch_time, dataset_name
from ..sources import TIMES, Doubt, column_doubts, describe_columns
from ..store.batches import load_batches, remembered_columns
from ..store.database import Store
from ..suggest import Suggestion, suggest_rules

if TYPE_CHECKING:
    from datetime import date, datetime

    import pandas as pd

    from ..model.batch import Batch

SAMPLE_ROWS = 100
ONE_DAY = 0.9  # of a column's dates on one day make the file that day's


@dataclass(frozen=True)
class Preview:
    dataset: str  # the name that the file's own suggests, if any
    time: datetime | None  # a date in the file's name
    rows: int
    notes: list[str]  # how it was read
    doubts: list[Doubt]
    sample: pd.DataFrame
    columns: dict[str, dict[str, Any]]  # as in a profile
    days: dict[str, dict[date, int]]  # for each column of dates, its rows on each day
    lacking: list[str]  # the columns of the dataset's latest batch that the file does not have
    matching: int  # and how many it has
    suggestions: list[Suggestion]

    @property
    def day_of_rows(self) -> tuple[str, date] | None:
        """The first column whose dates are nearly all one day, and that day."""
        commonest = ((name, max(rows, key=rows.__getitem__), rows) for name, rows in self.days.items() if rows)
        return next(((name, day) for name, day, rows in commonest if rows[day] >= ONE_DAY * self.rows), None)


def preview(store: Store, source: Path, stated: Contract, suggest: bool, dataset: str | None) -> Preview:
    from ..detectors.monitors.profile import describe
    from ..pipeline.suggest import table_to_learn_from
    from ..profiling.sample import read_sample, sample_condition
    from .profiles import described

    with store.session() as db:
        stored = [one for one in load_batches(db, dataset) if one.standing == "live"] if dataset else []
    known = remembered_columns(stored) if dataset else None
    with table_to_learn_from(store, source, None, stated, remembered=known) as (batch, opened):
        cells = ", ".join([ROW, *(ident(column.name) for column in batch.columns)])
        sample = batch.con.execute(f"SELECT {cells} FROM {batch.text} ORDER BY {ROW} LIMIT {SAMPLE_ROWS}").df()
        profile = described(describe(batch, read_sample(batch, sample_condition(batch))) | {"failures": {}})
        suggestions = suggest_rules(batch) if suggest else []
        days = {column.name: _days(batch, column.name) for column in batch.columns if column.kind in TIMES}
    usual, present = remembered_columns(stored[-1:]), {name_key(column.name) for column in batch.columns}
    lacking = [column.name for column in usual if name_key(column.name) not in present]
    try:
        name = dataset_name(source, None, None)
    except WinnowError:
        name = ""
    return Preview(
        dataset=name,
        time=batch_time(source, None, stated.zone),
        rows=batch.rows,
        notes=[*opened.notes, *describe_columns(batch.columns)],
        doubts=[*opened.doubts, *column_doubts(batch.columns)],
        sample=sample.drop(columns=ROW),
        columns=profile["columns"],
        days=days,
        lacking=lacking,
        matching=len(usual) - len(lacking),
        suggestions=suggestions,
    )


def _days(batch: Batch, column: str) -> dict[date, int]:
    day = f"{ident(column)}::DATE"
    query = f"SELECT {day}, count(*) FROM {batch.arrived} WHERE year({day}) BETWEEN 1000 AND 9000 GROUP BY 1 ORDER BY 1"
    return dict(batch.con.execute(query).fetchall())
