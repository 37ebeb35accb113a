"""A feed with an error that no check could know of: a scanner adds its own mark to some depots' names."""

import numpy as np
import pandas as pd

from core import Edit

MARK = " East"
TOWNS = [f"{start}{end}" for start in ("Ash", "Elm", "Oak", "Stan", "Kings", "Mil") for end in ("ford", "ton", "by")]


def parcels(day, rows=200):
    rng = np.random.default_rng(day)
    return pd.DataFrame(
        {
            "parcel": [f"P{day:02}{number:04}" for number in range(rows)],
            "depot": np.char.add(rng.choice(TOWNS, rows), np.where(rng.random(rows) < 0.3, MARK, "")),
            "service": rng.choice(["express", "standard"], rows),
            "weight": rng.normal(20, 3, rows).round(1),
        }
    )


def marked(frame):
    """The numbers of the rows that have the error."""
    return set(frame.index[frame.depot.str.endswith(MARK)] + 1)


def scan(workspace, day, dataset="parcels", **options):
    return workspace.scan(parcels(day), dataset, at=f"2025-01-{day:02}", **options)[0]


def check_rows(workspace, dataset="parcels"):
    """As an owner would on the Retrain page. Returns the rows that were offered, and the decision."""
    rows = workspace.rows_to_teach(dataset)
    edits = [
        Edit(one.cells["depot"].removesuffix(MARK), "depot", (one.batch, one.row))
        for one in rows
        if one.cells["depot"].endswith(MARK)
    ]
    return rows, workspace.confirm_rows(dataset, rows, edits)


def flagged(workspace, batch, dataset="parcels"):
    """The open anomalies on a batch's depots, by row."""
    standing = {card.id for card in workspace.cards(dataset)}
    found = workspace.anomalies(dataset)
    return {one.row: one for one in found if one.card in standing and (one.batch, one.column) == (batch, "depot")}
