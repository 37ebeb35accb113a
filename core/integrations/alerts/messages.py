"""What an alert says. A card's title, fix and evidence may hold row values, so none of them is used."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, time
from typing import Any, NamedTuple

from ...contract import Contract
from ...formatting import counted, listed
from ...model.cards import Card
from ...model.metric_keys import business_key

MOST_LISTED = 20
LONGEST_NAME = 60
# These cards are about no batch. Their reasons may name a server, so the alert does not give them.
_OUTAGES = {"source_failed": "the source cannot be read", "publish_failed": "gold cannot be published"}


@dataclass(frozen=True)
class Message:
    title: str
    body: str
    level: str  # Apprise's: info, warning or failure
    facts: dict[str, Any] = field(default_factory=dict)  # the same, for programs


class Held(NamedTuple):
    dataset: str
    rows: int
    since: datetime


def alert(card: Card, contract: Contract) -> Message:
    metric, is_outage = _metric(card, contract), card.rule in _OUTAGES
    batch = f"{_when(card.batch_times[-1])}{', blocked' if card.severity == 'critical' else ''}"
    said = {
        "Rule": card.rule + (f", on {_columns(card)}" if card.columns else ""),
        "Metric": metric,
        "Groups that differ" if card.rule == "reconciliation" else "Rows": _counted(card),
        "Since" if is_outage else "Batch": batch,
        "Owner": contract.owner and listed(contract.owner),
        "Assigned to": card.assignee,
        f"Review card {card.id}": _link(card),
    }
    lines = [f"{label}: {text}" for label, text in said.items() if text]
    shared = ("dataset", "severity", "cause", "rule", "columns", "anomalous_record_count", "held", "assignee")
    facts = {"card": card.id} | {name: getattr(card, name) for name in shared}
    facts |= {"batch_time": card.batch_times[-1].isoformat(), "owner": list(contract.owner), "link": _link(card)}
    level = "failure" if card.severity == "critical" else "warning"
    return Message(f"[{card.severity}] {_headline(card, contract)}", "\n".join(lines), level, facts)


def digest(cards: Sequence[Card], contracts: Mapping[str, Contract], held: Sequence[Held]) -> Message:
    lines = []
    for card in cards[:MOST_LISTED]:
        size = counted(card.anomalous_record_count, "group" if card.rule == "reconciliation" else "row")
        parts = [_headline(card, contracts[card.dataset]), *([size] if _counted(card) else [])]
        lines.append(f"{', '.join(parts)}: {_link(card)}")
    if len(cards) > MOST_LISTED:
        lines.append(f"And {len(cards) - MOST_LISTED:,} more: {_dashboard()}/review")
    lines += ["", *(f"{one.dataset}: {counted(one.rows, 'row')} held, since {_when(one.since)}" for one in held)]
    lines += [*([] if held else ["No rows are held."]), "Further high cards today go in the next digest."]
    return Message(f"Digest: {counted(len(cards), 'card')} beyond the daily budget", "\n".join(lines), "info")


def _headline(card: Card, contract: Contract) -> str:
    metric = _metric(card, contract)
    if card.rule in _OUTAGES:
        problem = _OUTAGES[card.rule]
    elif metric and card.rule == "metric":
        problem = f"{metric} is past its limit"
    elif metric and card.rule == "reconciliation":
        problem = f"{metric} {'does not match' if 'groups' in card.evidence else 'could not be compared'}"
    else:
        subject = metric or (card.columns and _columns(card))
        problem = card.cause.replace("_", " ") + (f" in {subject}" if subject else "")
    return f"{card.dataset}: {problem}"


def _metric(card: Card, contract: Contract) -> str | None:
    """The name of the metric that it is about, as the contract has it. The card's own text may add a segment."""
    about = business_key(card.title) if card.rule == "reconciliation" else str(card.evidence.get("metric"))
    return max(
        (one.name for one in contract.metrics if about.startswith(business_key(one.name))), key=len, default=None
    )


def _counted(card: Card) -> str | None:
    count = card.anomalous_record_count
    if card.rule == "reconciliation":
        return f"{count:,}" if "groups" in card.evidence else None
    if card.rule in _OUTAGES:
        return None
    return f"{count:,} ({f'{card.held:,}' if card.held else 'none'} held by this card)" if count else "0"


def _columns(card: Card) -> str:
    return listed([" ".join(name.split())[:LONGEST_NAME] for name in card.columns], 3)


def _when(moment: datetime) -> str:
    return f"{moment:%Y-%m-%d}" if moment.time() == time() else f"{moment:%Y-%m-%d %H:%M %Z}"


def _link(card: Card) -> str:
    return f"{_dashboard()}/review?card={card.id}"


def _dashboard() -> str:
    return (os.environ.get("WINNOW_DASHBOARD_URL") or "http://localhost:8501").rstrip("/")
