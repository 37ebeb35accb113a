"""Cards with a known truth: as labels for the models, or filed in a workspace without the cost of a scan."""

import random
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from itertools import groupby

from core.learning import Assessor
from core.learning.cases import Case, Label
from core.model.findings import Draft, Finding
from core.store.batches import load_batches
from core.store.card_state import refresh_cards
from core.store.card_writer import file_drafts
from core.store.database import Store

START = datetime(2025, 1, 1, tzinfo=UTC)
KINDS = ("unit_change", "missing_values", "recoded_values", "default_values", "broken_relation", "truncated_values")


def alert(cause, size=0.6, column="amount", **fields):
    features = {"size": size, "history": 1.0}
    finding = Finding(3, "batch", f"{cause}_monitor", (column,), cause, f"{column} is odd", "It is odd", "high")
    return replace(finding, features=features, **fields)


def dip(size=0.2, **fields):
    """Small ones are false alarms, and large ones real."""
    return alert("partial_load", size, **fields)


def story(count, seed=0, false_alarms=True, own_word=True):
    """Findings, each with its verdict and cause. A third are small dips; stale data is called `resend`."""
    rng = random.Random(seed)
    for turn in range(count):
        if turn % 3 == 1 and false_alarms:
            yield dip(rng.uniform(0.15, 0.25)), "reject", None
        elif turn % 12 == 5:
            yield dip(rng.uniform(0.8, 1.2)), "accept", "partial_load"
        elif turn % 12 == 3:
            yield alert("stale_data", rng.uniform(0.4, 1)), "accept", "resend" if own_word else "stale_data"
        else:
            yield alert(cause := rng.choice(KINDS), rng.uniform(0.4, 1)), "accept", cause


def case(finding, dataset="d"):
    return Case.of(dataset, Draft(finding, [finding], START))


def labels_of(told):
    return [Label(case(one), turn, verdict, cause, bool(cause)) for turn, (one, verdict, cause) in enumerate(told, 1)]


def file_cards(workspace, *findings, joining=False, later=0):
    """As a scan files them, the live model included, on the dataset `d`'s first batch. Each gets its own card."""
    store = Store(workspace.folder)
    if "d" not in workspace.datasets():
        (source := workspace.folder.parent / "first.csv").write_text("amount\n1\n", encoding="utf-8")
        workspace.scan(source, "d", at=START)
    assess, turn, ids = Assessor(store, "d"), len(workspace.cards(status="all")), []
    with store.transaction() as db:
        batches = load_batches(db, "d")
        for number, finding in enumerate(findings, turn):
            finding = finding if joining else replace(finding, variant=str(number))
            draft = Draft(finding, [finding], START + timedelta(days=number + later), batches[0].id)
            ids += file_drafts(db, "d", assess(db, [draft]))
        refresh_cards(db, "d", set(ids), batches)
    return [workspace.card(one) for one in ids]


def tell(workspace, told):
    """Files a story's cards, and decides them."""
    findings, verdicts, causes = zip(*told, strict=True)
    answers = zip(file_cards(workspace, *findings), verdicts, causes, strict=True)
    for (verdict, cause), alike in groupby(answers, key=lambda answer: answer[1:]):
        workspace.decide(verdict, [card.id for card, *_ in alike], cause=cause)
