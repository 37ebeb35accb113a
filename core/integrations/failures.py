"""A card for a source that cannot be read, or gold that cannot be published. It closes itself once that works again."""

import os
from datetime import UTC, datetime
from typing import Literal

from ..engine.sql import Connection
from ..errors import WinnowError
from ..model.findings import Draft, Finding
from ..store.batches import load_batches
from ..store.card_state import refresh_cards
from ..store.card_writer import file_drafts
from ..store.decisions import close_findings
from ..store.outbox import queue_alerts
from ..store.runs import open_failures

Rule = Literal["source_failed", "publish_failed"]
_WORDS: dict[Rule, tuple[str, str]] = {
    "source_failed": (
        "The source cannot be read",
        "Restore the source. This card closes at the next run that reads it",
    ),
    "publish_failed": ("Gold cannot be published", "Restore the target. This card closes when gold is published again"),
}


def message_of(error: Exception) -> str:
    """Another library's own words may hold an address or a row, so they are left out."""
    if isinstance(error, WinnowError):
        return str(error)
    if os.environ.get("WINNOW_DEBUG") or str(error) == "Query interrupted":  # the second is DuckDB's Ctrl+C
        raise error
    return f"Unexpected {type(error).__name__}. Run it again with WINNOW_DEBUG=1, and report what it prints."


def follow_failure(db: Connection, dataset: str, rule: Rule, before: str | None, error: str | None) -> list[int]:
    """Call it in a transaction, with the last error and this one. A card that was dismissed is not raised again."""
    if not (before or error):
        return []
    still_open = open_failures(db, dataset, rule)
    if not error:
        if still_open:
            close_findings(db, dataset, list(still_open), "It works again.")
        return []
    if still_open or error == before:
        return list(still_open.values())
    title, advice = _WORDS[rule]
    finding = Finding(
        tier=3,
        type="batch",
        rule=rule,
        columns=(),
        cause="missing_batch" if rule == "source_failed" else "other",
        title=title,
        reason=error,
        severity="high",
        fix=advice,
        written=True,
        variant=rule,
    )
    cards = file_drafts(db, dataset, [Draft(finding, [finding], datetime.now(UTC))])
    refresh_cards(db, dataset, cards, load_batches(db, dataset))
    queue_alerts(db, cards)
    return cards
