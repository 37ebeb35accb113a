"""A file and a contract that come from a browser: how the file reads, and what the contract may reach."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..contract import Contract, parse_contract
from ..contract.columns import OtherTable
from ..engine.sql import ROW, ident
from ..errors import ContractError, WinnowError
from ..pipeline.batching import batch_time, dataset_name
from ..sources import TIMES, describe_columns
from ..store.database import Store

if TYPE_CHECKING:
    from datetime import datetime

    import pandas as pd

    from ..suggest import Suggestion

SAMPLE_ROWS = 100


@dataclass(frozen=True)
class Preview:
    dataset: str  # the name that the file's own suggests, if any
    time: datetime | None  # a date in the file's name
    rows: int
    notes: list[str]  # how it was read
    sample: pd.DataFrame
    columns: dict[str, dict[str, Any]]  # as in a profile
    suggestions: list[Suggestion]

    @property
    def date_columns(self) -> list[str]:
        return [name for name, column in self.columns.items() if column["kind"] in TIMES]


def preview(store: Store, source: Path, stated: Contract, suggest: bool) -> Preview:
    from ..detectors.monitors.profile import describe
    from ..detectors.monitors.sample import read_sample
    from ..pipeline.suggest import table_to_learn_from
    from ..suggest import suggest_rules
    from .profiles import described

    with table_to_learn_from(store, source, None, stated) as (batch, opened):
        cells = ", ".join([ROW, *(ident(column.name) for column in batch.columns)])
        sample = batch.con.execute(f"SELECT {cells} FROM {batch.text} ORDER BY {ROW} LIMIT {SAMPLE_ROWS}").df()
        profile = described(describe(batch, read_sample(batch)) | {"failures": {}})
        suggestions = suggest_rules(batch) if suggest else []
        notes = [*opened.notes, *describe_columns(batch.columns)]
    try:
        name, time = dataset_name(source, None, None), batch_time(source, None, stated.zone)
    except WinnowError:
        name, time = "", None
    return Preview(name, time, batch.rows, notes, sample.drop(columns=ROW), profile["columns"], suggestions)


def confined_contract(text: str, workspace: Path, previous: Contract | None) -> Contract:
    """A contract that reads no file outside the workspace, no database and no variable, unless it already did."""
    allowed = _sources(previous) if previous else {}
    has_paths = previous and (allowed or previous.source or previous.publish)
    contract = parse_contract(text, previous.folder if previous and has_paths else workspace)
    if contract.source and contract.source.place != (previous and previous.source and previous.source.place):
        raise ContractError("A source cannot be set or moved here. Use the Sources page, or `winnow add`.")
    if contract.publish not in (None, previous and previous.publish):
        raise ContractError("Where gold is published cannot be set here. Use `winnow recheck DATASET --contract FILE`.")
    for reference in (one for place, one in _sources(contract).items() if place not in allowed):
        if not _is_file_inside(contract.folder, str(reference.source), workspace):
            raise ContractError(
                f"The contract references {reference.source}, which is not a file in the workspace. Add that table "
                "as a dataset and write `references: {dataset: NAME, column: COLUMN}`, or use the command line."
            )
    return contract


def _sources(contract: Contract) -> dict[str, OtherTable]:
    """By all that says what is read from each."""
    return {one.model_dump_json(exclude={"also"}): one for one in contract.outside_sources}


def _is_file_inside(folder: Path, source: str, workspace: Path) -> bool:
    if "://" in source or any(sign in source for sign in "$~*?[{\0"):  # a reader may expand these
        return False
    try:
        path = (folder / source).resolve()
        return path.is_relative_to(workspace) and path.is_file()
    except (OSError, RuntimeError):
        return False
