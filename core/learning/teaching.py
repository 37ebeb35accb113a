"""Retrains one dataset's model of wrong cells, on that dataset's labels alone."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

from ..engine.sql import Connection, literals, registered
from ..model.batch import Batch, History
from ..model.cards import CORRECTION
from ..store.batches import load_batches
from ..store.contracts import dataset_zones
from ..store.database import Store, among, digest, records
from ..store.history import latest_decision
from ..store.labels import labelled_cells
from ..store.models import live_version, save_switch, save_version, undone_since
from .cell_models import read_cell_model
from .cell_scores import CellFigures
from .files import UnloadableModelError, packed
from .versions import Version, is_up_to_date, libraries, list_versions

if TYPE_CHECKING:
    from ..detectors.cells.teaching import Example

MOST_BATCHES = 30  # that labels are taken from, since each is read and checked again
MOST_OF_A_KIND = 300  # labels with one answer, on one column of one batch: a card may have had a million rows

# Gives each of some batches of a dataset as it arrived: its id, its rows, and the history before it.
Reader = Callable[[str, Collection[int]], AbstractContextManager[Iterator[tuple[int, Batch, History]]]]


@dataclass(frozen=True)
class Teaching:
    dataset: str
    outcome: Literal["promoted", "not_promoted", "unchanged", "withdrawn", "failed"]
    message: str
    version: Version[CellFigures] | None = None


@dataclass(frozen=True)
class CellCounts:
    wrong: int
    right: int
    new: int  # since the last retrain


def cell_versions(db: Connection, dataset: str) -> list[Version[CellFigures]]:
    return list_versions(db, CellFigures.from_json, dataset)


def count_cells(db: Connection, dataset: str) -> CellCounts:
    labels = usable_labels(db, dataset)
    trained_on = max((one.last_decision for one in cell_versions(db, dataset)), default=0)
    wrong = sum(one["wrong"] for one in labels)
    return CellCounts(wrong, len(labels) - wrong, sum(one["decision"] > trained_on for one in labels))


def can_be_taught(db: Connection, dataset: str) -> bool:
    return bool(live_version(db, dataset) or usable_labels(db, dataset))


def usable_labels(db: Connection, dataset: str) -> list[dict[str, Any]]:
    """The labels that say something of a cell by itself, on batches whose rows are still there.

    A cell that broke a written rule, was repaired with its batch, or was wrong for its row may look like any other.
    """
    labels = labelled_cells(db, dataset)
    if not len(labels):
        return []
    from ..detectors.cells.diagnoses import Fault

    of_cells = f"tier = 1 AND rule IN ({literals([CORRECTION, *(fault.name for fault in Fault)])})"
    readable = among("batch", [one.id for one in load_batches(db, dataset) if not one.pruned and one.in_history])
    with registered(db, labels) as given:
        return records(
            db,
            f"""WITH usable AS (FROM {given} WHERE {readable} AND ({of_cells} OR (tier = 2 AND NOT wrong)))
            FROM usable WHERE batch IN (
                SELECT batch FROM usable GROUP BY batch
                ORDER BY bool_or(rule = '{CORRECTION}') DESC, max(decision) DESC, batch DESC LIMIT {MOST_BATCHES}
            ) QUALIFY {MOST_OF_A_KIND} >= row_number() OVER (
                PARTITION BY batch, "column", wrong ORDER BY rule <> '{CORRECTION}', hash(row)
            ) ORDER BY batch, row, "column" """,
        )


def teach_dataset(store: Store, dataset: str, who: str, read: Reader) -> Teaching | None:
    """None where it has no label and no model. The store is held only to read the labels, and to save."""
    from ..detectors.cells.teaching import teach

    with store.session() as db:
        labels, versions, decided = usable_labels(db, dataset), cell_versions(db, dataset), latest_decision(db, dataset)
        live = next((one for one in versions if one.live), None)
        rival, current = _rival(db, dataset, live)
    if not labels and rival is live:
        return None
    fingerprint = digest([(*one.values(),) for one in labels])
    if rival is live and is_up_to_date(versions, fingerprint, live.version if live else 0):
        return Teaching(dataset, "unchanged", f"No label on {dataset} has changed since its model was trained.")
    examples = _examples(dataset, labels, rival.last_decision if rival else 0, read)
    model = teach(examples)
    figures = _tried(examples, current, rival) if model else None
    with store.transaction() as db:
        if dataset not in dataset_zones(db) or latest_decision(db, dataset) < decided:
            return None  # it was renamed or deleted meanwhile
        if rival is not live:
            save_switch(db, 0, who, dataset)
        if model is None or figures is None:
            message = f"No label on {dataset} stands any more, so its model is out of use."
            return None if rival is live else Teaching(dataset, "withdrawn", message)
        number = versions[0].version + 1 if versions else 1
        row = {"dataset": dataset, "version": number, "who": who, "labels": len(labels), "digest": fingerprint}
        row |= {"last_decision": decided, "against": rival.version if rival else 0, "promoted": figures.goes_live}
        save_version(db, row | {"figures": figures.to_json(), "libraries": libraries(), "file": packed(model)})
        if figures.goes_live:
            save_switch(db, number, who, dataset)
        saved = cell_versions(db, dataset)[0]
    return Teaching(dataset, "promoted" if saved.promoted else "not_promoted", saved.summary, saved)


def _rival(
    db: Connection, dataset: str, live: Version[CellFigures] | None
) -> tuple[Version[CellFigures] | None, dict[str, Any] | None]:
    """The model to beat. One that is damaged, or that learned from a decision since undone, no longer counts."""
    if live and not undone_since(db, dataset, live.last_decision):
        with suppress(UnloadableModelError):
            return live, read_cell_model(db, dataset, live.version)
    return None, None


def _examples(dataset: str, labels: list[dict[str, Any]], trained_on: int, read: Reader) -> list[Example]:
    from ..detectors.cells.teaching import Label, examples_from

    by_batch: dict[int, list[Label]] = {}
    for one in labels:
        label = Label(one["row"], one["column"], one["wrong"], one["known"], one["value"], one["decision"] > trained_on)
        by_batch.setdefault(one["batch"], []).append(label)
    with read(dataset, by_batch.keys()) as batches:
        return [one for id_, batch, history in batches for one in examples_from(batch, history, by_batch[id_])]


def _tried(examples: list[Example], current: dict[str, Any] | None, rival: Version[CellFigures] | None) -> CellFigures:
    from ..detectors.cells.teaching import evaluate

    found = evaluate(examples, current)
    return CellFigures(**vars(found), new_fixes=len(set(found.fixes) - set(rival.figures.fixes if rival else ())))
