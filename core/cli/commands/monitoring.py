"""monitor."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..common import json_option, winnow, with_workspace
from ..output import print_json, say

if TYPE_CHECKING:
    from ...workspace import Workspace


@winnow.command()
@json_option
@with_workspace
def monitor(workspace: Workspace, as_json: bool) -> None:
    """Raise a card for each dataset whose next batch is overdue."""
    raised = [workspace.card(card) for card in workspace.monitor()]
    if as_json:
        print_json(raised)
        return
    for card in raised:
        say(f"Card {card.id}, {card.dataset}: {card.title}")
    if not raised:
        say("No newly overdue batch.")
