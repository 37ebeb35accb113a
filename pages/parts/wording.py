"""The store's terms in plain words."""

import math
import re
from collections.abc import Sequence
from datetime import datetime

from core.formatting import listed
from core.model.cards import CORRECTION, REPORTED_MISS, Card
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
    "accept": "Accepted", "reject": "Rejected", "keep": "Kept", "correct": "Corrected", "report": "Marked as bad",
    "undo": "Undone", "recheck": "Rechecked", "rescan": "Looked again",
}  # fmt: skip
GOLD = "Gold is the checked rows, which your reports and exports read."
_CAUSES = {
    "broken_relation": "Values do not match", "recoded_values": "Other spelling or code", "other": "Unexplained change",
    "missing_segment": "Missing group of rows", "schema_change": "Changed columns", "default_values": "Placeholders",
    "volume_spike": "Too many rows", "outlier": "Unusual value", "truncated_values": "Values cut short",
}  # fmt: skip
# One stored cause covers several things, which a reader would not call by one name.
_CAUSE_OF_RULE = {
    "references": "Unknown reference", "unusual_combination": "Unusual combination", "relations": "Mixed-up rows",
    "unique": "Repeated key", "reconciliation": "Totals differ", "metric": "Past its limit", "correction": "Correction",
    "source_failed": "Source unreachable", "publish_failed": "Not published", "removed_batch": "Removed batch",
}  # fmt: skip
# The library's advice is for someone who has the command line or a contract's text at hand.
_FOR_A_TERMINAL = re.compile(r"`|\s--[a-z]|\bread: |\b(?:day_first|header_row|encoding|sheet|decimal|delimiter): ")


def without_commands(message: object) -> str:
    first, *rest = re.split(r"(?<=[.;])\s+", str(message))
    kept = " ".join([first, *(one for one in rest if not _FOR_A_TERMINAL.search(f" {one}"))])
    return kept if kept.endswith("?") else f"{kept.rstrip('.;')}."


def spoken(term: str) -> str:
    """`unit_change` as `Unit change`."""
    words = term.replace("_", " ")
    return words[:1].upper() + words[1:]


def cause_words(cause: str) -> str:
    return _CAUSES.get(cause) or spoken(cause)


def cause_named(words: str) -> str:
    """The stored cause for what `cause_words` shows. Any other words are a cause of the reviewer's own."""
    return next((cause for cause, shown in _CAUSES.items() if shown.casefold() == words.casefold()), words)


def card_cause(card: Card) -> str:
    """A cause that a reviewer gave, or that a check could name, says more than the check's rule."""
    vague = card.cause in ("broken_relation", "other", "invalid_value") or (card.rule, card.status) == (
        "unique",
        "open",
    )
    return (vague and _CAUSE_OF_RULE.get(card.rule)) or cause_words(card.cause)


def on_cards(cards: Sequence[int]) -> str:
    """`card 7`, or `cards 7 and 9`."""
    return f"card{'s' * (len(cards) > 1)} {listed([str(card) for card in cards])}"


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
    return (
        badge("Fit to use", "good") if status.ok else badge("Overdue" if status.overdue else "Not fit to use", "warn")
    )


def found_by(card: Card) -> str:
    """The rule or model that fired."""
    if card.rule in (CORRECTION, REPORTED_MISS):
        return "Reported by an owner"
    if card.rule in ("source_failed", "publish_failed"):
        return "Found by a scheduled run"
    kinds = {1: "a check that Winnow learned", 2: "comparing rows with their like", 3: "comparing batches"}
    source = "a rule of the contract" if card.written and card.tier < 3 else kinds[card.tier]
    return f"Found by {source} ({card.rule.replace('_', ' ')})"
