"""Whatever is scanned and decided, bronze = gold + quarantine + discarded, and no key is in gold twice."""

import os
import random

import pytest

from core import Edit, WinnowError
from core.engine.sql import BATCH, ROW, connect
from core.errors import BatchConflictError
from core.store.database import Store
from core.store.layers import Layers
from tests.support.datasets import Dataset

SEEDS = range(int(os.environ.get("WINNOW_TEST_SEEDS", "2")))
KEYS = list("ABCDEFGH")
CONTRACT = """
load: {load}
key: [k]
min_rows: 2
columns:
  k: {{allowed: [A, B, C, D, E, F, G, H]}}
  amount: {{type: decimal, min: 0}}
  size: {{max: 9, blocking: true}}
"""


def random_rows(rng):
    def row():
        key = rng.choice(KEYS)
        amount = rng.choice(["1", "2.5", "3", "4", "-1", "lots"])
        return f"{key.lower() if rng.random() < 0.2 else key},{amount},{99 if rng.random() < 0.06 else 1}\n"

    header = "k,total,size\n" if rng.random() < 0.1 else "k,amount,size\n"
    return header + "".join(row() for _ in range(rng.randint(1, 5)))


def take_step(data, rng):
    """Returns the card whose decision can be undone at once, if there is one."""
    workspace = data.workspace
    cards = workspace.cards(status="all") if workspace.datasets() else []
    waiting = [card for card in cards if card.status == "open"]
    decided = [card for card in cards if card.status in ("accepted", "rejected", "kept")]
    step = rng.choice(["scan"] * 2 + ["decide"] * 4 * bool(waiting) + ["undo"] * 2 * bool(decided))
    if step == "scan":
        day = rng.randint(1, 4)
        try:
            data.scan(random_rows(rng), day)
        except BatchConflictError:
            data.scan(random_rows(rng), day, force=True, **{rng.choice(["replace", "append"]): True})
    elif step == "undo":
        workspace.undo(rng.choice(decided).id)
    else:
        return decide_some(workspace, rng.choice(waiting), rng)
    return None


def decide_some(workspace, card, rng):
    verdict = rng.choice(["accept", "reject", "keep"])
    held = [(one.batch, one.row) for one in workspace.anomalies(card=card.id) if one.status == "open"]
    rows = [rng.choice(held)] if held and rng.random() < 0.3 else []
    edits = [Edit(rng.choice(KEYS), "k")] if held and verdict == "accept" and rng.random() < 0.3 else []
    try:
        workspace.decide(verdict, card.id, rows, edits=edits)
    except WinnowError as refusal:
        assert "cannot move on unchanged" in str(refusal)
        return None
    return card.id


def checked_layers(workspace):
    with connect() as con:
        layers = Layers(Store(workspace.folder), con, "d")
        found = {
            name: con.execute(f"SELECT {BATCH}, {ROW}, k FROM {layers.rows(name).relation} ORDER BY ALL").fetchall()
            for name in ("bronze", "gold", "quarantine", "discarded")
        }
        counts = layers.counts().values()
    parts = [row[:2] for name in ("gold", "quarantine", "discarded") for row in found[name]]
    assert sorted(parts) == [row[:2] for row in found["bronze"]]
    assert [sum(getattr(one, name) for one in counts) for name in ("gold", "quarantine")] == [
        len(found["gold"]),
        len(found["quarantine"]),
    ]
    keys = [row[2] for row in found["gold"]]
    assert len(keys) == len(set(keys))
    return found


@pytest.mark.parametrize("load", ["append", "snapshot", "upsert"])
@pytest.mark.parametrize("seed", SEEDS)
def test_no_row_is_lost_and_no_key_is_doubled(workspace, load, seed):
    rng, data = random.Random(f"{load} {seed}"), Dataset(workspace, CONTRACT.format(load=load))
    layers = None
    for _ in range(22):
        card = take_step(data, rng)
        before, layers = layers, checked_layers(workspace)
        if card and rng.random() < 0.3:
            workspace.undo(card)
            layers = checked_layers(workspace)
            assert layers == before
        if load != "snapshot" and layers["quarantine"]:
            assert workspace.cards(), "rows are held with no open card"
