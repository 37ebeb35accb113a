"""review and correct."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import click

from ..common import json_option, winnow, with_workspace
from ..output import print_json, progress_bar, say

if TYPE_CHECKING:
    from ...model.cards import Decision, RowId
    from ...workspace import Workspace

MOST_REFUSALS = 50  # that are printed
REMEDIES = ("fix", "empty", "remove", "write_off", "allow", "mute", "new_normal")


def _row_ids(context: click.Context, option: click.Parameter, given: tuple[str, ...]) -> list[RowId]:
    if stray := next((one for one in given if not re.fullmatch(r"\d{1,18}:\d{1,18}", one)), None):
        raise click.BadParameter(f"'{stray}' is not BATCH:ROW, such as 4:17")
    return [(int(one.split(":")[0]), int(one.split(":")[1])) for one in given]


@winnow.command()
@click.argument("verdict", type=click.Choice(["accept", "reject", "keep", "undo", "assign", "snooze"]))
@click.argument("ids", metavar="ID...", type=int, nargs=-1, required=True)
@click.option("--row", "rows", metavar="BATCH:ROW", multiple=True, callback=_row_ids, help="Decide only this row.")
@click.option("--cause", help="The true cause, if the card names another. It may be a word of your own.")
@click.option("--note", help="Why, for the log.")
@click.option("--value", help="With accept: your own value for the cell. An empty one means missing.")
@click.option("--column", help="The column that gets --value or --formula, where the card blames no single cell.")
@click.option("--formula", metavar="SQL", help="With accept: work the value out from each row, as in 'amount / 100'.")
@click.option("--remedy", type=click.Choice(REMEDIES), help="How to accept or reject; see above.")
@click.option("--decision", is_flag=True, help="With undo: the IDs are decisions, as `winnow decisions` lists them.")
@click.option("--to", metavar="WHO", help="With assign: whose queue. An empty one gives the cards back to all owners.")
@click.option("--until", metavar="TIME", help="With snooze: ISO 8601, or a length such as 3d. An empty one wakes them.")
@click.option("--load", type=click.Choice(["snapshot", "upsert"]), help="With accept: answer how the dataset loads.")
@json_option
@with_workspace
def review(workspace: Workspace, verdict: Any, ids: tuple[int, ...], as_json: bool, **options: Any) -> None:
    """Decide cards, or single rows of one.

    \b
    accept  a real problem: apply the fix; a held row with no fix is discarded
    reject  a false alarm: the rows move on unchanged, and count as normal
    keep    unusual, but real: the rows move on unchanged, and nothing is learned
    undo    take the latest decision back
    assign  put the cards in one person's queue
    snooze  take the cards out of the queue for a while

    \b
    --remedy, with accept:
      fix         only the rows that have a fix; the others stay open
      empty       set the wrong cells to missing, and keep the rows
      remove      discard the rows, or the batch, held or not
      write_off   the rows that a short batch lacks will never come
    --remedy, with reject:
      allow       add the values to the contract's list
      mute        silence this learned check on these columns
      new_normal  the change is real, and here to stay
    """
    given = {name: value for name, value in options.items() if value not in (None, [], False)}
    if stray := [name for name in given if name not in _OPTIONS.get(verdict, _DECIDING)]:
        raise click.UsageError(f"{verdict} does not take --{stray[0].removesuffix('s')}.")
    if verdict in ("assign", "snooze"):
        _set_aside(workspace, verdict, ids, given, as_json)
        return
    with progress_bar("Deciding"):
        made = _undo(workspace, ids, **given) if verdict == "undo" else _decide(workspace, verdict, ids, **given)
    if as_json:
        print_json(made)
        return
    for decision in made:
        say(f"Card {decision.card}: {decision.summary}" if decision.card else decision.summary)


_DECIDING = ("rows", "cause", "note", "value", "formula", "column", "remedy", "load")
_OPTIONS = {"undo": ("rows", "note", "decision"), "assign": ("to",), "snooze": ("until",)}


def _decide(workspace: Workspace, verdict: Any, ids: Sequence[int], **given: Any) -> list[Decision]:
    from ...model.cards import Edit

    edit = {name: given.pop(name) for name in ("value", "formula", "column") if name in given}
    if edit and ("value" in edit) == ("formula" in edit):
        raise click.UsageError("Give either --value or --formula, and --column only with one of them.")
    return workspace.decide(verdict, ids, edits=[Edit(**edit)] if edit else [], **given)


def _undo(workspace: Workspace, ids: Sequence[int], decision: bool = False, **given: Any) -> list[Decision]:
    if decision and "rows" in given:
        raise click.UsageError("A decision is undone whole. Drop --row or --decision.")
    return workspace.undo_decisions(ids, **given) if decision else workspace.undo(ids, **given)


def _set_aside(workspace: Workspace, verb: str, ids: Sequence[int], given: dict[str, str], as_json: bool) -> None:
    (option,) = _OPTIONS[verb]
    if option not in given:
        raise click.UsageError(f"{verb} needs --{option}.")
    cards = getattr(workspace, verb)(ids, given[option] or None)
    if as_json:
        print_json(cards)
        return
    for card in cards:
        queue = f"the queue of {card.assignee}" if card.assignee else "its owners' queue"
        until = card.snoozed_until
        say(f"Card {card.id} is " + (f"snoozed until {until:%Y-%m-%d %H:%M %Z}." if until else f"in {queue}."))


@winnow.command()
@click.argument("dataset")
@click.argument("file")
@click.option("--note", help="Why, for the log.")
@click.option("--preview", is_flag=True, help="Say what would happen, and change nothing.")
@json_option
@with_workspace
def correct(workspace: Workspace, dataset: str, file: str, note: str | None, preview: bool, as_json: bool) -> None:
    """Correct cells that Winnow missed, from a file that `export --with-ids` wrote and you edited.

    Each changed cell is fixed in gold, and each unchanged one is labelled as right. The exit status is 1 if any
    cell was refused; the others are still corrected.
    """
    with progress_bar("Comparing the rows"):
        result = workspace.correct(dataset, file, note, preview)
    if as_json:
        print_json([result])
    else:
        say(result.summary + (f" To undo it: winnow review undo --decision {result.decision}" * (not preview)))
        for reason in result.refused[:MOST_REFUSALS]:
            say(f"Not taken: {reason}")
        if len(result.refused) > MOST_REFUSALS:
            say(f"{len(result.refused):,} were not taken in all. --json lists them.")
    if result.refused:
        raise click.exceptions.Exit(1)
