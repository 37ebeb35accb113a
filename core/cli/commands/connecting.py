"""impact."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from ..common import json_option, winnow, with_workspace
from ..output import print_json, print_table, say

if TYPE_CHECKING:
    from ...workspace import Workspace


@winnow.command()
@click.argument("card", type=int)
@json_option
@with_workspace
def impact(workspace: Workspace, card: int, as_json: bool) -> None:
    """Show what lies downstream of a card, and who has access."""
    found = workspace.impact(card)
    if as_json:
        print_json([found])
        return
    if found.downstream:
        rows = ((one.name, one.kind, one.steps, one.known_from) for one in found.downstream)
        print_table(("Downstream", "Kind", "Steps", "Known from"), rows)
    elif found.downstream_complete:
        say(f"Nothing is known to read {found.dataset}.")
    if found.access:
        print_table(("Who", "Effect", "Detail", "Policy"), (list(vars(one).values()) for one in found.access))
    elif found.access is not None:
        say("Ranger's policies for it give nobody access.")
    for note in found.notes:
        say(note)
