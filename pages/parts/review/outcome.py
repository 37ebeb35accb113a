"""What a decision did, with a link to the rows that it changed."""

from collections.abc import Sequence

from core.model.cards import Decision

from ..links import link
from ..markup import Html, Tone, callout


def rows_link(decision: Decision, label: str = "See the rows") -> Html | None:
    """To the layer that most of its rows are in now."""
    counts = {
        "gold": max(decision.fixed - decision.held, 0) + decision.released,
        "discarded": decision.discarded,
        "quarantine": decision.held,
    }
    layer = max(counts, key=counts.__getitem__)
    if decision.undone or not counts[layer]:
        return None
    return link("quarantine", label, dataset=decision.dataset, layer=layer, decision=decision.id)


def outcome_notice(text: str, tone: Tone, made: Sequence[Decision]) -> Html:
    further = rows_link(made[0]) if len(made) == 1 else link("history", "See each") if made else None
    return callout(tone, text, " ", further)
