"""retrain, models, rollback and proposals."""

from __future__ import annotations

import shlex
from typing import TYPE_CHECKING

import click

from ...formatting import counted
from ..common import dataset_option, json_option, winnow, with_workspace
from ..output import print_json, progress_bar, say
from ..tables import print_table

if TYPE_CHECKING:
    from ...workspace import Workspace


@winnow.command()
@json_option
@with_workspace
def retrain(workspace: Workspace, as_json: bool) -> None:
    """Train on the decisions so far. Only a better model goes live."""
    with progress_bar("Retraining") as advance:
        result = workspace.retrain(lambda share, step: advance(int(100 * share), 100))
    if as_json:
        print_json([result])
        return
    for taught in result.datasets:
        say(taught.message)
        if taught.version:
            for line in (taught.version.figures.summary, *taught.version.figures.fixes):
                say(f"  {line}")
        if taught.outcome == "promoted":
            say(f"  To look at the stored rows again: winnow recheck {shlex.quote(taught.dataset)} --gold")
    say(f"Models of cards: {result.message}" if result.datasets else result.message)
    if result.version:
        figures = result.version.figures
        say(f"False alarms: {figures.worth.summary} {figures.worth.reason}")
        say(f"Causes: {figures.causes.summary} {figures.causes.reason}")


@winnow.command()
@click.option("--dataset", metavar="NAME", help="Only this dataset's models of wrong cells.")
@json_option
@with_workspace
def models(workspace: Workspace, dataset: str | None, as_json: bool) -> None:
    """List the versions of the models, newest first."""
    of_cards, of_cells = workspace.models() if dataset is None else [], workspace.cell_models(dataset)
    if as_json:
        print_json(of_cards if dataset is None else of_cells)
        return
    if of_cards:
        print_table(
            ["Model", "Status", "Better on", "Trained (UTC)", "Cards", "Spared", "Missed", "Causes right"],
            (
                (str(one.version), one.status, one.figures.improved, one.trained_at, one.labels, *one.figures.in_brief)
                for one in of_cards
            ),
        )
    if of_cells:
        print_table(
            ["Dataset", "Model", "Status", "Trained (UTC)", "Cells", "Wrong ones found", "Right ones flagged"],
            (
                (one.dataset, str(one.version), one.status, one.trained_at, one.labels, *one.figures.in_brief)
                for one in of_cells
            ),
        )
    if not of_cards and not of_cells:
        say("No model has been trained. `winnow retrain` trains one on the decisions so far.")


@winnow.command()
@click.argument("version", type=click.IntRange(0), required=False)
@click.option("--dataset", metavar="NAME", help="This dataset's model of wrong cells, in place of the models of cards.")
@json_option
@with_workspace
def rollback(workspace: Workspace, version: int | None, dataset: str | None, as_json: bool) -> None:
    """Make an earlier model live: by default the one before, or 0 for none."""
    from ...learning.versions import now_live

    live = workspace.roll_back(version, dataset)
    if as_json:
        print_json([{"live": live}])
    else:
        say(now_live(live, dataset))


@winnow.command()
@dataset_option
@click.option("--approve", metavar="ID", help="Save this change to the contract, and check the held rows again.")
@click.option("--decline", metavar="ID", help="Leave the rule as written.")
@json_option
@with_workspace
def proposals(
    workspace: Workspace, dataset: str | None, approve: str | None, decline: str | None, as_json: bool
) -> None:
    """List, approve or decline changes to written rules that keep being rejected."""
    if approve is not None and decline is not None:
        raise click.UsageError("Give either --approve or --decline.")
    results: list[object]
    if approve is not None:
        results = [done := workspace.approve(approve)]
        lines = [
            f"The contract of {done.dataset} is changed: {counted(done.released, 'row')} let through, "
            f"{done.still_held:,} still held. If your pipeline passes a contract file, make the same change there."
        ]
    elif decline is not None:
        workspace.decline(decline)
        results, lines = [{"declined": decline}], ["The rule stays as written."]
    else:
        results, lines = [*(found := workspace.proposals(dataset))], []
        for one in found:
            lines += [f"{one.dataset}: {one.rule} was rejected {one.rejections:,} times. {one.summary}?"]
            lines += [*one.diff.splitlines(), f"To apply it: winnow proposals --approve {one.id}", ""]
    print_json(results if as_json else ())
    for line in () if as_json else lines or ["No change is proposed."]:
        say(line)
