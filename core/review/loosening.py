"""Open cards under a contract that mutes their check, or that holds fewer kinds of finding than before."""

import json
from dataclasses import replace
from datetime import UTC
from typing import Any

from ..contract import Contract, Hold
from ..model.cards import NOT_LEARNED
from ..model.findings import Draft, Finding
from ..store.card_writer import holds
from ..store.database import among, records
from ..store.outcomes import stored_cards
from ..triage import is_muted, with_hold
from .transaction import DecisionTransaction

_STORED_AS_IS = ("tier", "type", "rule", "cause", "reason", "severity", "count", "withdraws", "written", "variant")


def close_muted(now: DecisionTransaction, contract: Contract) -> None:
    learned = [one for one in _open_findings(now) if not one["written"] and one["rule"] not in NOT_LEARNED]
    _close(now, [one["id"] for one in learned if is_muted(contract, one["rule"], one["columns"])])


def apply_new_hold(now: DecisionTransaction, hold: Hold) -> None:
    """A card that would now hold less is closed, and raised again as it would be today. Gold is never held again."""
    stored = _open_findings(now)
    cards = {one["card"] for one in stored if one["holds"] != "nothing"}
    for card in stored_cards(now.db, cards):
        own = [one for one in stored if one["card"] == card["id"]]
        said = {"title": card["title"], "fix": card["advice"], "features": json.loads(card["features"])}
        said |= {"columns": tuple(card["columns"]), "evidence": json.loads(card["evidence"])}
        said |= {name: card[name] for name in ("tier", "type", "rule", "severity", "written")}
        findings = [_rebuilt(now, one) for one in own]
        lead = replace(findings[0], **said)
        drafts = [
            with_hold(Draft(lead, [finding], one["time"].replace(tzinfo=UTC), one["batch"], card["raised_cause"]), hold)
            for one, finding in zip(own, findings, strict=True)
        ]
        holding = [draft for draft, one in zip(drafts, own, strict=True) if one["holds"] != "nothing"]
        if any(holds(part) == "nothing" for draft in holding for part in draft.findings):
            _close(now, [one["id"] for one in own])
            now.file([replace(draft, lead=holding[0].lead) for draft in drafts])


def _open_findings(now: DecisionTransaction) -> list[dict[str, Any]]:
    return records(now.db, f"""{now.state("status IS NULL OR status = 'open'")} FROM open_findings ORDER BY id""")


def _rebuilt(now: DecisionTransaction, stored: dict[str, Any]) -> Finding:
    """With the anomalies that are still open."""
    query = (
        f"""{now.state(f"id = {stored['id']}")} SELECT * EXCLUDE (finding, batch) FROM open_anomalies ORDER BY row"""
    )
    return Finding(
        **{name: stored[name] for name in _STORED_AS_IS},
        title="",
        columns=tuple(stored["columns"]),
        metrics=tuple(stored["metrics"]),
        renames=json.loads(stored["renames"]),
        evidence=json.loads(stored["evidence"]),
        flows=stored["holds"] == "nothing",
        anomalies=now.db.sql(query).to_arrow_table() if stored["has_rows"] else None,
    )


def _close(now: DecisionTransaction, findings: list[int]) -> None:
    if findings:
        state = now.state(among("id", findings))
        now.append("SELECT id AS finding, batch, 'clear' AS effect FROM open_findings WHERE NOT has_rows", state)
        now.clear("FROM open_anomalies", state)
