"""Reconciliations in the store: each has at most one open finding, which follows the two sides as they change."""

import json
from collections.abc import Sequence
from typing import NamedTuple

from ..engine.sql import Connection, literal, registered, scalar
from ..model.findings import Draft
from .card_writer import file_drafts
from .database import among, stored_time
from .stored_rows import pull

RULE = "reconciliation"


class OpenFinding(NamedTuple):
    id: int
    card: int
    severity: str


def reconciling_datasets(db: Connection) -> list[str]:
    """All that have, or once had, a reconciliation, and perhaps others. It spares a scan reading every contract."""
    query = "SELECT DISTINCT dataset FROM contracts WHERE contains(text, 'equals') ORDER BY 1"
    return [name for (name,) in db.execute(query).fetchall()]


def undecided(db: Connection, dataset: str) -> dict[str, list[OpenFinding]]:
    """By metric. A finding counts even if its batch has been replaced, since it is about the whole dataset."""
    found: dict[str, list[OpenFinding]] = {}
    for variant, *finding in db.execute(f"""SELECT variant, id, card, severity FROM findings
        WHERE {_ours(dataset)} AND (status = 'open' OR id NOT IN (SELECT finding FROM outcomes))
        ORDER BY id DESC""").fetchall():
        found.setdefault(variant, []).append(OpenFinding(*finding))
    return found


def known_gaps(db: Connection, con: Connection, dataset: str, metric: str) -> str:
    """A table in `con` of the `key` and `gap` that a reviewer has answered."""
    decided = f"{_ours(dataset)} AND variant = {literal(metric)} AND status IN ('accepted', 'rejected', 'kept')"
    return pull(db, con, f"SELECT key, gap FROM differences WHERE finding IN (SELECT id FROM findings WHERE {decided})")


def save_finding(db: Connection, dataset: str, draft: Draft, gaps: object, was: OpenFinding | None) -> int:
    """Files the draft, or brings the open finding and its card up to date. `gaps` is an Arrow table. Gives the card."""
    new = draft.lead
    if was is None:
        (card,) = file_drafts(db, dataset, [draft])
        finding = scalar(db, f"SELECT max(id) FROM findings WHERE card = {card}")
    else:
        finding, card, _ = was
        db.execute(
            "UPDATE findings SET batch = ?, time = ?, count = ?, reason = ?, columns = ?, evidence = ? WHERE id = ?",
            [
                draft.batch,
                stored_time(draft.time),
                new.count,
                new.reason,
                [*new.columns],
                json.dumps(new.evidence),
                finding,
            ],
        )
    db.execute(
        "UPDATE cards SET title = ?, advice = ?, columns = ?, evidence = ? WHERE id = ?",
        [new.title, new.fix, [*new.columns], json.dumps(new.evidence), card],
    )
    forget_gaps(db, [finding])
    with registered(db, gaps) as given:
        db.execute(f"INSERT INTO differences SELECT {literal(dataset)}, {finding}, key, gap FROM {given}")
    return card


def is_unchanged(db: Connection, was: OpenFinding, draft: Draft) -> bool:
    stored = db.execute(f"SELECT batch, status, reason, evidence FROM findings WHERE id = {was.id}").fetchall()[0]
    return stored == (draft.batch, "open", draft.lead.reason, json.dumps(draft.lead.evidence))


def forget_gaps(db: Connection, findings: Sequence[int]) -> None:
    db.execute(f"DELETE FROM differences WHERE {among('finding', findings)}")


def _ours(dataset: str) -> str:
    return f"dataset = {literal(dataset)} AND rule = '{RULE}'"
