"""Files findings on cards: a new card, or the open one that they continue."""

import json
from collections.abc import Sequence
from datetime import datetime
from typing import Any

from ..engine.sql import Connection, literal, registered
from ..model.findings import Draft, Finding
from .database import insert, next_id, revision, stored_time


def holds(finding: Finding) -> str:
    if finding.flows:
        return "nothing"
    if finding.severity == "critical" or finding.withdraws:
        return "batch"
    if finding.anomalies is None or (finding.tier == 3 and finding.severity == "low"):
        return "nothing"
    return "rows"


def file_drafts(
    db: Connection, dataset: str, drafts: Sequence[Draft], since: datetime | None = None, decision: int | None = None
) -> list[int]:
    """Returns the cards' ids. An alert continues a card only if that card was still growing at `since`.

    What a decision's check raises gets cards of its own, so that its undo can take them back whole.
    """
    if not drafts:
        return []
    joinable = {} if decision else joinable_cards(db, dataset, since)
    first_card, first_finding, now = next_id(db, "cards"), next_id(db, "findings"), revision(db)
    cards: list[dict[str, Any]] = []
    findings: list[dict[str, Any]] = []
    anomalies = []
    for draft in drafts:
        if draft.signature not in joinable:
            joinable[draft.signature] = first_card + len(cards)
            signature = None if decision else draft.signature
            cards.append({"id": joinable[draft.signature], "dataset": dataset, "signature": signature} | _card(draft))
        for finding in draft.findings:
            ids: dict[str, Any] = {
                "id": first_finding + len(findings),
                "dataset": dataset,
                "card": joinable[draft.signature],
            }
            status = None if decision else "open"  # which spares `refresh_cards` an update, as a rule
            findings.append(ids | _finding(draft, finding) | {"raised_by": decision, "revision": now, "status": status})
            if finding.anomalies is not None:
                anomalies.append((ids["id"], draft.batch, finding.anomalies))
    insert(db, "cards", cards)
    insert(db, "findings", findings)
    _insert_anomalies(db, anomalies)
    return sorted({finding["card"] for finding in findings})


def joinable_cards(db: Connection, dataset: str, since: datetime | None) -> dict[str, int]:
    """The open card that a draft of each signature would continue."""
    growing = f"list_max(times) >= {literal(stored_time(since))}::TIMESTAMP" if since else "true"
    query = f"""SELECT signature, id FROM cards WHERE dataset = {literal(dataset)} AND status = 'open'
        AND signature IS NOT NULL AND (severity = 'low' OR {growing}) ORDER BY id"""
    return dict(db.execute(query).fetchall())


def gaps_after(db: Connection, dataset: str, time: datetime) -> list[tuple[datetime, datetime]]:
    """The spans with no batch that are on a card already, in stored time."""
    query = f"SELECT earliest, latest FROM findings WHERE dataset = {literal(dataset)} AND batch IS NULL"
    return db.execute(f"{query} AND latest > {literal(stored_time(time))}").fetchall()


def _shared(finding: Finding) -> dict[str, Any]:
    return {
        "tier": finding.tier,
        "type": finding.type,
        "rule": finding.rule,
        "columns": list(finding.columns),
        "severity": finding.severity,
        "written": finding.written,
        "evidence": json.dumps(finding.evidence),
    }


def _card(draft: Draft) -> dict[str, Any]:
    lead = draft.lead
    return _shared(lead) | {
        "raised_cause": draft.cause or lead.cause,
        "title": lead.title,
        "advice": lead.fix,
        "features": json.dumps(lead.features),
        "raised_at": stored_time(),
    }


def _finding(draft: Draft, finding: Finding) -> dict[str, Any]:
    due = finding.due
    return _shared(finding) | {
        "batch": draft.batch,
        "time": stored_time(draft.time),
        "earliest": due and stored_time(due.earliest),
        "latest": due and stored_time(due.latest),
        "variant": finding.variant,
        "cause": finding.cause,
        "reason": finding.reason,
        "count": finding.count,
        "has_rows": finding.anomalies is not None,
        "holds": holds(finding),
        "withdraws": finding.withdraws,
        "renames": json.dumps(finding.renames),
        "metrics": list(finding.metrics),
    }


def _insert_anomalies(db: Connection, found: Sequence[tuple[int, int | None, Any]]) -> None:
    import pyarrow as pa

    tables = [
        table.append_column("finding", pa.repeat(finding, len(table))).append_column(
            "batch", pa.repeat(batch, len(table))
        )
        for finding, batch, table in found
    ]
    if tables:
        with registered(db, pa.concat_tables(tables)) as given:
            db.execute(f"INSERT INTO anomalies BY NAME FROM {given}")
