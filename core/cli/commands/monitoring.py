"""monitor and stream: the commands that keep running."""

from __future__ import annotations

import time
from typing import TYPE_CHECKING, Any

import click

from ...errors import WinnowError
from ...formatting import counted, listed
from ..common import json_option, winnow, with_workspace
from ..output import print_json, say
from ..stopping import until_stopped

if TYPE_CHECKING:
    from ...model.results import ScanResult
    from ...workspace import Workspace


@winnow.command()
@click.option("--every", metavar="SPAN", help="Keep running, and look again this often, such as 1m.")
@json_option
@with_workspace
def monitor(workspace: Workspace, every: str | None, as_json: bool) -> None:
    """Raise a card for each dataset whose next batch is overdue, and send pending alerts."""
    from ...contract import parse_duration

    if every is None:
        if not _look(workspace, as_json) and not as_json:
            say("No newly overdue batch.")
        return
    try:
        pause = parse_duration(every).total_seconds()
    except ValueError as error:
        raise click.BadParameter(str(error), param_hint="--every") from None
    with until_stopped(at_once=False) as stopped:  # an alert that is cut off would be sent again
        while not stopped:
            again = time.monotonic() + pause
            try:
                _look(workspace, as_json)
            except WinnowError as error:
                say(f"winnow: {error}", aside=True)
            while not stopped and time.monotonic() < again:
                time.sleep(0.2)


def _look(workspace: Workspace, as_json: bool) -> bool:
    raised = [workspace.card(card) for card in workspace.monitor()]
    if as_json:
        print_json(raised)
    else:
        for card in raised:
            say(f"Card {card.id}, {card.dataset}: {card.title}")
    return bool(raised)


@winnow.command()
@click.argument("topic")
@click.option("--dataset", metavar="NAME", help="[default: the contract's, else the topic's name]")
@click.option("--contract", metavar="FILE", help="Its rules and settings. Given once, they are kept.")
@click.option("--batch-size", type=click.IntRange(1), default=100_000, show_default=True, help="Messages in a batch.")
@click.option("--batch-time", metavar="SPAN", default="5m", show_default=True, help="The longest that a message waits.")
@click.option("--group", default="winnow", show_default=True, help="The consumer group that is told the offsets.")
@click.option("--until-caught-up", is_flag=True, help="Stop at the topic's end.")
@json_option
@with_workspace
def stream(workspace: Workspace, as_json: bool, **options: Any) -> int:
    """Scan a Kafka topic of JSON records, batch after batch."""
    blocked = False
    with until_stopped(at_once=True) as stopped:  # what is not stored yet is read again
        for result in workspace.stream(**options):
            blocked |= result.blocked
            if as_json:
                print_json([result])
            else:
                say(_summary(result))
            if stopped:
                break
    return int(blocked and not stopped)


def _summary(result: ScanResult) -> str:
    rows = f"{counted(result.gold, 'row')} in gold, {result.quarantined:,} in quarantine"
    cards = f" See card {listed([str(card) for card in result.cards])}." if result.cards else ""
    return f"Batch {result.batch} of {result.dataset}{', blocked' * result.blocked}: {rows}.{cards}"
