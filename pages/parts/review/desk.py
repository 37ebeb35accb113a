"""One reviewer's sitting: what they skipped, what they can undo, and what they were last told."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import streamlit as st

from core import WinnowError, Workspace
from core.errors import StaleCardError
from core.formatting import counted
from core.model.batch import Verdict
from core.model.cards import Card, Decision

from ..links import set_query
from ..markup import Tone


@dataclass
class Desk:
    """A plain object, since a second click may interrupt a callback at its next use of Streamlit's own state."""

    skipped: list[int] = field(default_factory=list)
    answered: set[tuple[int, int]] = field(default_factory=set)  # cards, at the revisions that were answered
    undoable: list[list[Decision]] = field(default_factory=list)
    message: tuple[str, Tone] | None = None

    def decide(self, workspace: Workspace, verdict: Verdict, cards: Sequence[Card], **answer: Any) -> None:
        """Decides the cards only as they were drawn, and moves on unless the answer was refused."""
        revisions = {card.id: card.revision for card in cards}
        if self.answered >= revisions.items():
            return  # the second half of a double click
        remarks: dict[str, Any] = {name: _remark(name, cards) for name in ("note", "cause")}
        made = self._attempt(
            workspace, lambda: workspace.decide(verdict, list(revisions), revisions=revisions, **remarks, **answer)
        )
        if made:
            self.answered |= revisions.items()
            self.undoable.append(made)
            self.message = _summary(made), "good"
            if not answer.get("rows") or workspace.card(cards[0].id).status != "open":
                set_query(card=None, page=None, view=None if len(cards) == 1 and _on_one_card() else "list")

    def undo(self, workspace: Workspace, decisions: Sequence[Decision]) -> None:
        cards = [one.card for one in decisions if one.card]
        self.undoable = [made for made in self.undoable if made[0].id != decisions[0].id]
        if self._attempt(workspace, lambda: workspace.undo(cards, only=[one.id for one in decisions])):
            self.message = (
                f"Undone: {f'card {cards[0]} is' if len(cards) == 1 else f'{len(cards)} cards are'} open again.",
                "info",
            )
            set_query(card=cards[0] if len(cards) == 1 else None, view=None if len(cards) == 1 else "list")

    def skip(self, card: Card) -> None:
        self.skipped = [*(one for one in self.skipped if one != card.id), card.id]
        self.message = None
        set_query(card=None)

    def _attempt(self, workspace: Workspace, action: Callable[[], list[Decision]]) -> list[Decision]:
        try:
            with workspace.reading():  # the store is opened once, not for each step
                return action()
        except WinnowError as error:
            self.message = str(error), "warn" if isinstance(error, StaleCardError) else "bad"
            return []


def my_desk() -> Desk:
    return st.session_state.setdefault("desk", Desk())


def remark_key(name: str, cards: Sequence[Card]) -> str:
    """A note typed for one card must not follow the reviewer to the next."""
    return f"{name}_{cards[0].id}_{cards[0].revision}" if _on_one_card() else f"{name}_{len(my_desk().answered)}"


def _remark(name: str, cards: Sequence[Card]) -> str | None:
    return (st.session_state.get(remark_key(name, cards)) or "").strip() or None


def _on_one_card() -> bool:
    return st.query_params.get("view") != "list"


def _summary(made: Sequence[Decision]) -> str:
    if len(made) == 1:
        return f"Card {made[0].card}. {made[0].summary}"
    totals = {word: sum(getattr(one, name) for one in made) for name, word in _EFFECTS.items()}
    effects = ", ".join(f"{counted(count, 'row')} {word}" for word, count in totals.items() if count)
    return f"{counted(len(made), 'card')} decided{f': {effects}' if effects else ''}."


_EFFECTS = {"fixed": "fixed", "discarded": "discarded", "released": "let through"}
