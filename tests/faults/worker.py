"""A process for the fault tests to kill, or to run beside others. It prints each step once that is acknowledged."""

import sys

import pandas as pd

from core import Workspace
from core.errors import StaleCardError
from core.store import formats

DAYS, ROWS = 4, 40
CONTRACT = {"load": "append", "columns": {"id": {"unique": True}, "amount": {"min": 0}}}
MIGRATION = "CREATE TABLE filler AS FROM range(2_000_000); ALTER TABLE cards ADD COLUMN colour VARCHAR"


def days(first_day=1):
    """Every tenth row fails, which gives each dataset a card of 16 rows."""
    ids = range(DAYS * ROWS)
    return pd.DataFrame(
        {"id": ids, "day": [f"2025-03-{first_day + n // ROWS:02}" for n in ids], "amount": [n % 10 - 1 for n in ids]}
    )


def acknowledge(*words):
    print(*words, flush=True)


def scan(workspace, dataset="d", first_day="1"):
    def stored(done, total):
        if done:
            acknowledge("batch", done[-1].batch)

    workspace.scan(days(int(first_day)), dataset, CONTRACT, batch_by="day", progress=stored)


def review(workspace, dataset="d"):
    for anomaly in list(workspace.anomalies(dataset)):
        if anomaly.status == "open" and anomaly.rule == "min":
            try:
                verdict = "accept" if anomaly.row % 20 == 1 else "keep"
                acknowledge("decision", workspace.decide(verdict, anomaly.card, [(anomaly.batch, anomaly.row)])[0].id)
            except StaleCardError:  # another reviewer was first
                continue


def retrain(workspace):
    workspace.retrain()


def migrate(workspace):
    formats.MIGRATIONS.append(MIGRATION)
    workspace.cards()


if __name__ == "__main__":
    import core.review.recheck  # noqa: F401  (so that the time after "ready" goes to the job, not to imports)

    folder, job, *arguments = sys.argv[1:]
    acknowledge("ready")
    globals()[job](Workspace(folder), *arguments)
