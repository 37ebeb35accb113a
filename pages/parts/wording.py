"""The store's terms in plain words."""

import math
from collections.abc import Sequence
from datetime import datetime

from core.model.cards import Card
from core.model.results import DatasetStatus

from .markup import Html, Tone, badge

SEVERITIES: dict[str, tuple[str, Tone]] = {
    "critical": ("Critical", "bad"),
    "high": ("High", "warn"),
    "low": ("Low", "info"),
}
TIERS = {1: "Rules", 2: "Unusual rows", 3: "Batch monitors"}
TYPES = {"record": "A row's value", "shape": "The structure", "batch": "The whole batch"}
VERDICTS = {
    "accept": "Accepted",
    "reject": "Rejected",
    "keep": "Kept",
    "correct": "Corrected",
    "report": "Marked as bad",
    "undo": "Undid",
    "recheck": "Rechecked",
}


def spoken(term: str) -> str:
    """`unit_change` as `Unit change`."""
    words = term.replace("_", " ")
    return words[:1].upper() + words[1:]


def when(moment: datetime) -> str:
    """`Tue 4 Mar 2025`, with the time unless it is midnight."""
    return f"{moment:%a} {moment.day} {moment:%b %Y}" + (f", {moment:%H:%M}" if moment.hour or moment.minute else "")


def period(times: Sequence[datetime]) -> str:
    if len(times) < 2:
        return "".join(map(when, times))
    return f"{len(times):,} batches, the latest {when(max(times))}"


def share(value: float | None) -> str:
    """Rounded down, so that 100% means all."""
    return "–" if value is None else f"{math.floor(value * 1000 + 1e-9) / 10:g}%"


def severity_badge(severity: str) -> Html:
    return badge(*SEVERITIES[severity])


def status_badge(status: DatasetStatus) -> Html:
    if status.blocked:
        return badge("Blocked", "bad")
    if status.alerts:
        return badge("On alert", "warn")
    return badge("Overdue", "warn") if status.overdue else badge("Fit to use", "good")


def found_by(card: Card) -> str:
    """The rule or model that fired."""
    kinds = {1: "Learned check", 2: "Outlier model", 3: "Batch monitor"}
    return f"{'Contract rule' if card.written else kinds[card.tier]}: {card.rule.replace('_', ' ')}"
