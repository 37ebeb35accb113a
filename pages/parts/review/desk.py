"""One reviewer's visit: what they skipped, typed and can undo, and what they were last told."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, TypeVar

import streamlit as st

from core import WinnowError, Workspace
from core.errors import StaleCardError
from core.formatting import counted
from core.model.cards import Card, Decision, summarise

from ..links import set_query
from ..markup import Tone
from ..wording import cause_named, when, without_commands
from .choices import Answer

Result = TypeVar("Result")


@dataclass(frozen=True)
class Removal:
    """An answer that waits to be confirmed."""

    answer: Answer
    cards: Sequence[Card]
    given: dict[str, Any]


@dataclass
class Desk:
    """A plain object, since a second click may interrupt a callback at its next use of Streamlit's own state."""

    skipped: list[int] = field(default_factory=list)
    answered: set[tuple[int, int]] = field(default_factory=set)  # cards, at the revisions that were answered
    undoable: list[list[Decision]] = field(default_factory=list)
    undone: set[int] = field(default_factory=set)
    message: tuple[str, Tone] | None = None
    made: list[Decision] = field(default_factory=list)  # that the message is about
    confirming: Removal | None = None
    remarking: str | None = None  # the key of the note whose fields are open
    turn: int = 0  # it counts answers, and is in the key of every field, so that none outlives its answer
    read: dict[int, Any] = field(default_factory=dict)  # the latest few cards, as they were drawn
    sheet: dict[Any, Any] = field(default_factory=dict)  # the rows that were drawn this turn, on any page

    def key(self, name: str, card: Card | None, *parts: object) -> str:
        return "_".join(map(str, (name, card.id if card else "list", self.turn, *parts)))

    def once_past(self, card: Card | None, action: Callable[[], None]) -> Callable[[], None]:
        """For the next card's buttons. If the answer to this one was refused, the reviewer must see that instead."""

        def act() -> None:
            if not card or (card.id, card.revision) in self.answered or self.skipped[-1:] == [card.id]:
                action()

        return act

    def answer(self, workspace: Workspace, answer: Answer, cards: Sequence[Card], **given: Any) -> None:
        if answer.asks_first:
            self.confirming = Removal(answer, cards, given)
        else:
            self.decide(workspace, answer, cards, **given)

    def decide(self, workspace: Workspace, answer: Answer, cards: Sequence[Card], **given: Any) -> None:
        """Decides the cards only as they were drawn, and moves on unless the answer was refused."""
        revisions, self.confirming = {card.id: card.revision for card in cards}, None
        if self.answered >= revisions.items():
            return  # the second half of a double click
        note, cause = (self._remark(name, cards) for name in ("note", "cause"))
        given |= {"note": note, "cause": cause and cause_named(cause), "remedy": answer.remedy, "load": answer.load}
        with workspace.reading():  # the store is opened once, not for each step
            made = self._attempt(
                lambda: workspace.decide(answer.verdict, list(revisions), revisions=revisions, **given)
            )
            if not made:
                return
            self.answered |= revisions.items()
            self.undoable.append(made)
            several = summarise(f"{counted(len(made), 'card')} decided", made)
            self._tell(f"Card {made[0].card}. {made[0].summary}" if len(made) == 1 else several, "good", made)
            goes_on = not _in_list() and workspace.card(cards[0].id).status == "open"
        if not goes_on:
            _next_card()
        elif st.query_params.get("view") == "fix":
            set_query(view=None)

    def undo(self, workspace: Workspace, decisions: Sequence[Decision]) -> None:
        cards = list(dict.fromkeys(one.card for one in decisions))
        if decisions[0].id in self.undone:
            return  # the second half of a double click
        self.undoable = [made for made in self.undoable if made[0].id != decisions[0].id]
        if made := self._attempt(lambda: workspace.undo_decisions([one.id for one in decisions])):
            self.undone.add(decisions[0].id)
            what = f"card {cards[0]}" if len(cards) == 1 else counted(len(cards), "card")
            self._tell(summarise(f"The answer to {what} is undone", made), "info", made)
            reopened = len(cards) == 1 and decisions[0].verdict in ("accept", "reject", "keep")
            set_query(card=cards[0] if reopened else None, view="list" if len(cards) > 1 else None, page=None)

    def assign(self, workspace: Workspace, cards: Sequence[Card], to: str | None) -> None:
        if done := self._attempt(lambda: workspace.assign([card.id for card in cards], to)):
            whose = f"assigned to {done[0].assignee}" if done[0].assignee else "back in every owner's queue"
            self._set_aside(f"{_subject(cards)} {whose}.", cards)

    def snooze(self, workspace: Workspace, cards: Sequence[Card], until: datetime | str | None) -> None:
        if done := self._attempt(lambda: workspace.snooze([card.id for card in cards], until)):
            moment = done[0].snoozed_until
            state = f"snoozed until {when(moment)} {moment:%Z}. No row moved" if moment else "back in the queue"
            self._set_aside(f"{_subject(cards)} {state}.", cards)

    def skip(self, card: Card) -> None:
        self.skipped = [*(one for one in self.skipped if one != card.id), card.id]
        self.message = self.confirming = None
        _next_card()

    def refuse(self, why: str) -> None:
        self.message, self.made = (why, "warn"), []

    def _set_aside(self, message: str, cards: Sequence[Card]) -> None:
        ids = [card.id for card in cards]
        self.skipped = [*(one for one in self.skipped if one not in ids), *ids]
        self._tell(message, "good", [])
        _next_card()

    def _tell(self, message: str, tone: Tone, made: list[Decision]) -> None:
        self.message, self.made, self.turn, self.sheet = (message, tone), made, self.turn + 1, {}

    def _remark(self, name: str, cards: Sequence[Card]) -> str | None:
        return (st.session_state.get(self.key(name, None if _in_list() else cards[0])) or "").strip() or None

    def _attempt(self, action: Callable[[], Result]) -> Result | None:
        try:
            return action()
        except WinnowError as error:
            self.message, self.made = (
                (without_commands(error), "warn" if isinstance(error, StaleCardError) else "bad"),
                [],
            )
            return None


def my_desk() -> Desk:
    return st.session_state.setdefault("desk", Desk())


def _in_list() -> bool:
    return st.query_params.get("view") == "list"


def _next_card() -> None:
    set_query(card=None, page=None, view="list" if _in_list() else None)


def _subject(cards: Sequence[Card]) -> str:
    return f"Card {cards[0].id} is" if len(cards) == 1 else f"{len(cards)} cards are"
