"""cards, anomalies, review, recheck and decisions."""

from __future__ import annotations

import re
from itertools import islice
from typing import TYPE_CHECKING, Any

import click

from ...formatting import counted, listed
from ..common import dataset_option, json_option, winnow, with_workspace
from ..output import print_json, print_table, progress_bar, say, shown

if TYPE_CHECKING:
    from ...model.cards import Anomaly, Card, Decision, RowId
    from ...workspace import Workspace

TABLE_ROWS = 1000  # anomalies are printed in tables of this many, so that a million start at once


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
    return ". ".join(filter(None, (card.fix, discards)))


@winnow.command()
@dataset_option
@click.option("--card", type=int, metavar="ID", help="Only this card's.")
@json_option
@with_workspace
def anomalies(workspace: Workspace, dataset: str | None, card: int | None, as_json: bool) -> None:
    """List every row-level anomaly."""
    found = workspace.anomalies(dataset, card)
    if as_json:
        print_json(found)
        return
    tables = 0
    while chunk := list(islice(found, TABLE_ROWS)):
        rows = ((str(one.card), f"{one.batch}:{one.row}", one.rule, one.reason, _fix(one), one.status) for one in chunk)
        print_table(("Card", "Row", "Rule", "Reason", "Fix", "Status"), rows)
        tables += 1
    if not tables:
        say("No anomalies.")


def _fix(anomaly: Anomaly) -> str:
    if anomaly.fix is None:
        return ""
    return "drop the row" if anomaly.fix["action"] == "drop" else f"set to {anomaly.fix['value'] or 'missing'}"


def _row_ids(context: click.Context, option: click.Parameter, given: tuple[str, ...]) -> list[RowId]:
    if stray := next((one for one in given if not re.fullmatch(r"\d{1,18}:\d{1,18}", one)), None):
        raise click.BadParameter(f"'{stray}' is not BATCH:ROW, such as 4:17")
    return [(int(one.split(":")[0]), int(one.split(":")[1])) for one in given]


@winnow.command()
@click.argument("verdict", type=click.Choice(["accept", "reject", "keep", "undo"]))
@click.argument("ids", metavar="ID...", type=int, nargs=-1, required=True)
@click.option("--row", "rows", metavar="BATCH:ROW", multiple=True, callback=_row_ids, help="Decide only this row.")
@click.option("--cause", help="The true cause, if the card names another. It may be a word of your own.")
@click.option("--note", help="Why, for the log.")
@click.option("--value", help="With accept: your own value for the cell. An empty one means missing.")
@click.option("--column", help="The column that gets --value, where the card blames no single cell.")
@click.option("--load", type=click.Choice(["snapshot", "upsert"]), help="With accept: answer how the dataset loads.")
@json_option
@with_workspace
def review(
    workspace: Workspace,
    verdict: Any,
    ids: tuple[int, ...],
    value: str | None,
    column: str | None,
    as_json: bool,
    **options: Any,
) -> None:
    """Decide cards, or single rows of one.

    \b
    accept  a real problem: apply the fix, and discard wrong rows that have none
    reject  a false alarm: the rows move on unchanged, and count as normal
    keep    unusual, but real: the rows move on unchanged, and nothing is learned
    undo    take the latest decision back
    """
    from ...model.cards import Edit

    if column is not None and value is None:
        raise click.UsageError("--column needs --value.")
    if verdict == "undo" and (value is not None or options["cause"] or options["load"]):
        raise click.UsageError("undo takes only --row and --note.")
    with progress_bar("Deciding"):
        if verdict == "undo":
            made = workspace.undo(ids, options["rows"], options["note"])
        else:
            made = workspace.decide(verdict, ids, edits=[] if value is None else [Edit(value, column)], **options)
    if as_json:
        print_json(made)
        return
    for decision in made:
        say(f"Card {decision.card}: {decision.summary}")


@winnow.command()
@click.argument("dataset")
@click.option("--contract", metavar="FILE", help="A changed contract, which is kept for later batches too.")
@click.option("--preview", is_flag=True, help="Say what would happen, and change nothing.")
@json_option
@with_workspace
def recheck(workspace: Workspace, dataset: str, contract: str | None, preview: bool, as_json: bool) -> None:
    """Check held rows again, after a contract or referenced data has changed."""
    with progress_bar("Checking held rows"):
        result = workspace.recheck(dataset, contract, preview)
    if as_json:
        print_json([result])
        return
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
                one.decided_at,
                one.who,
                one.dataset,
                str(one.card or ""),
                one.summary + " (undone)" * one.undone,
                one.note,
            )
            for one in found
        )
        print_table(("When", "Who", "Dataset", "Card", "Decision", "Note"), rows)
