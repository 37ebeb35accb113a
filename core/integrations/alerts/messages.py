"""What an alert says. A card's title, fix and evidence may hold row values, so none of them is used."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime, time
from typing import Any, NamedTuple

from ...formatting import counted, listed
from ...model.cards import Card

MOST_LISTED = 20
LONGEST_NAME = 60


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


def alert(card: Card, owners: Sequence[str]) -> Message:
    lines = [
        f"Rule: {card.rule}" + (f", on {_columns(card)}" if card.columns else ""),
        f"Rows: {card.anomalous_record_count:,}",
        f"Batch: {_when(card.batch_times[-1])}" + (", blocked" if card.severity == "critical" else ""),
        *([f"Owner: {listed(owners)}"] if owners else []),
        f"Review card {card.id}: {_link(card)}",
    ]
    shared = ("dataset", "severity", "cause", "rule", "columns", "anomalous_record_count")
    facts = {"card": card.id} | {name: getattr(card, name) for name in shared}
    facts |= {"batch_time": card.batch_times[-1].isoformat(), "owner": list(owners), "link": _link(card)}
    level = "failure" if card.severity == "critical" else "warning"
    return Message(f"[{card.severity}] {_headline(card)}", "\n".join(lines), level, facts)


def digest(cards: Sequence[Card], held: Sequence[Held]) -> Message:
    lines = [
        f"{_headline(card)}, {counted(card.anomalous_record_count, 'row')}: {_link(card)}"
        for card in cards[:MOST_LISTED]
    ]
    if len(cards) > MOST_LISTED:
        lines.append(f"And {len(cards) - MOST_LISTED:,} more: {_dashboard()}/review")
    lines += ["", *(f"{one.dataset}: {counted(one.rows, 'row')} held, since {_when(one.since)}" for one in held)]
    lines += [*([] if held else ["No rows are held."]), "Further high cards today go in the next digest."]
    return Message(f"Digest: {counted(len(cards), 'card')} beyond the daily budget", "\n".join(lines), "info")


def _headline(card: Card) -> str:
    return f"{card.dataset}: {card.cause.replace('_', ' ')}" + (f" in {_columns(card)}" if card.columns else "")


def _columns(card: Card) -> str:
    return listed([" ".join(name.split())[:LONGEST_NAME] for name in card.columns], 3)


def _when(moment: datetime) -> str:
    return f"{moment:%Y-%m-%d}" if moment.time() == time() else f"{moment:%Y-%m-%d %H:%M %Z}"


def _link(card: Card) -> str:
    return f"{_dashboard()}/review?card={card.id}"


def _dashboard() -> str:
    return (os.environ.get("WINNOW_DASHBOARD_URL") or "http://localhost:8501").rstrip("/")
