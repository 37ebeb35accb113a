"""cards, anomalies, recheck and decisions."""

from __future__ import annotations

from itertools import islice
from typing import TYPE_CHECKING

import click

from ...formatting import counted, listed
from ..common import dataset_option, json_option, winnow, with_workspace
from ..output import print_json, progress_bar, say, shown
from ..tables import print_table

if TYPE_CHECKING:
    from ...model.cards import Anomaly, Card, Decision
    from ...workspace import Workspace

FIRST_ROWS = 50  # of anomalies: about a screenful
TABLE_ROWS = 1000  # all of them are printed in tables of this many, so that a million start at once


@winnow.command()
@dataset_option
@click.option("--status", type=click.Choice(["open", "accepted", "rejected", "kept", "closed", "all"]), default="open")
@json_option
@with_workspace
def cards(workspace: Workspace, dataset: str | None, status: str, as_json: bool) -> None:
    """List cards, most urgent first."""
    found = workspace.cards(dataset, status)
    if as_json:
        print_json(found)
    elif not found:
        say("No cards." if status == "all" else f"No {status} cards.")
    else:
        rows = (
            (str(one.id), one.severity, one.dataset, _when(one), one.anomalous_record_count, one.title, _next(one))
            for one in found
        )
        print_table(("Card", "Severity", "Dataset", "Batch", "Rows", "Problem", "Fix"), rows)


def _when(card: Card) -> str:
    earlier = len(card.batch_times) - 1
    return shown(card.batch_times[-1]) + (f" +{earlier}" if earlier else "")


def _next(card: Card) -> str:
    if card.status != "open":
        return f"({card.status})"
    discards = f"Accepting discards {counted(card.discards, 'row')}" if card.discards else None
    flowing = "Its rows are not held" if card.type == "record" and not card.held else None
    queue = (
        card.assignee and f"Assigned to {card.assignee}",
        f"Snoozed until {shown(card.snoozed_until)}" if card.snoozed_until else None,
    )
    return ". ".join(filter(None, (card.fix, discards, flowing, *queue)))


@winnow.command()
@dataset_option
@click.option("--card", type=int, metavar="ID", help="Only this card's.")
@click.option("--all", "everything", is_flag=True, help=f"Every one, not the first {FIRST_ROWS}. --json gives all too.")
@json_option
@with_workspace
def anomalies(workspace: Workspace, dataset: str | None, card: int | None, everything: bool, as_json: bool) -> None:
    """List the cells and rows that were flagged."""
    if as_json:
        print_json(workspace.anomalies(dataset, card))
        return
    with workspace.reading():
        found = workspace.anomalies(dataset, card, None if everything else FIRST_ROWS)
        total = workspace.count_anomalies(dataset, card)
    while chunk := list(islice(found, TABLE_ROWS)):
        rows = ((str(one.card), f"{one.batch}:{one.row}", one.rule, one.reason, _fix(one), one.status) for one in chunk)
        print_table(("Card", "Row", "Rule", "Reason", "Fix", "Status"), rows)
    if not total:
        say("No anomalies.")
    elif total > FIRST_ROWS and not everything:
        say(f"These are the first {FIRST_ROWS} of {total:,}. Add --all to see every one, or --json for a program.")


def _fix(anomaly: Anomaly) -> str:
    if anomaly.fix is None:
        return ""
    return "drop the row" if anomaly.fix["action"] == "drop" else f"set to {anomaly.fix['value'] or 'missing'}"


@winnow.command()
@click.argument("dataset")
@click.option("--contract", metavar="FILE", help="A changed contract, which is kept for later batches too.")
@click.option("--gold", is_flag=True, help="Look at all stored rows again, with all that has been learned.")
@click.option("--preview", is_flag=True, help="Say what would happen, and change nothing.")
@json_option
@with_workspace
def recheck(workspace: Workspace, dataset: str, contract: str | None, gold: bool, preview: bool, as_json: bool) -> None:
    """Check held rows again, after a contract or referenced data has changed."""
    with progress_bar("Looking at stored rows" if gold else "Checking held rows") as advance:
        result = workspace.recheck(dataset, contract, preview, gold, advance)
    if as_json:
        print_json([result])
        return
    if gold:
        say(result.summary + f" To undo it: winnow review undo --decision {result.decision}" * bool(result.decision))
    cards = {"Closed": result.closed_cards, "New": result.new_cards}
    say(f"{'Would release' if preview else 'Released'} {counted(result.released, 'row')}; {result.still_held:,} held.")
    for label, ids in cards.items():
        if ids:
            say(f"{label} cards: {listed([str(card) for card in ids], 20)}.")


@winnow.command()
@dataset_option
@click.option("--card", type=int, metavar="ID", help="Only this card's.")
@json_option
@with_workspace
def decisions(workspace: Workspace, dataset: str | None, card: int | None, as_json: bool) -> None:
    """List who decided what, newest first."""
    found: list[Decision] = workspace.decisions(dataset, card)
    if as_json:
        print_json(found)
    elif not found:
        say("No decisions.")
    else:
        rows = (
            (
                str(one.id),
                one.decided_at,
                one.who,
                one.dataset,
                str(one.card or ""),
                one.summary + " (undone)" * one.undone,
                one.note,
            )
            for one in found
        )
        print_table(("Id", "When", "Who", "Dataset", "Card", "Decision", "Note"), rows)
