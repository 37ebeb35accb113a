"""verify, backup and prune."""

from __future__ import annotations

import sys
from datetime import UTC, datetime
from typing import TYPE_CHECKING

import click

from ...errors import WinnowError
from ...formatting import counted, number
from ..common import json_option, winnow, with_workspace
from ..output import print_json, progress_bar, say

if TYPE_CHECKING:
    from ...upkeep.pruning import Pruning
    from ...workspace import Workspace


@winnow.command()
@click.argument("dataset", required=False)
@json_option
@with_workspace
def verify(workspace: Workspace, dataset: str | None, as_json: bool) -> int:
    """Check the files against the store, and that no row is lost."""
    with progress_bar("Verifying"):
        found = workspace.verify(dataset)
    print_json(found if as_json else ())
    for one in () if as_json else found:
        equation = "{bronze:,} bronze = {gold:,} gold + {quarantine:,} quarantine + {discarded:,} discarded"
        sound = one.ok and f"{counted(one.batches, 'batch', 'batches')} intact; {equation.format(**one.rows)}."
        for line in [sound] if sound else one.problems:
            say(f"{one.dataset}: {line}")
    if not found and not as_json:
        say(f"{workspace.folder} has no datasets.")
    return int(not all(one.ok for one in found))


@winnow.command()
@click.argument("to", metavar="[FOLDER]", required=False)
@json_option
@with_workspace
def backup(workspace: Workspace, to: str | None, as_json: bool) -> None:
    """Copy the workspace to a new folder, by default beside it. The copy is itself a workspace."""
    with progress_bar("Backing up"):
        folder = workspace.backup(to or f"{workspace.folder}-backup-{datetime.now(UTC):%Y%m%dT%H%M%SZ}")
    if as_json:
        print_json([{"backup": str(folder)}])
    else:
        say(f"Backed up to {folder}. To restore it, move it into place or name it with --workspace.")
    for place in workspace.cluster_folders():
        say(f"The rows in {place} are not in the backup, which points at them. Copy that folder too.", aside=True)


@winnow.command()
@click.argument("dataset")
@click.option("--before", metavar="TIME", help="Batches earlier than this time, ISO 8601.")
@click.option("--older-than", metavar="LENGTH", help="Batches older than this, such as 90d.")
@click.option("--yes", is_flag=True, help="Do not ask.")
@click.option("--preview", is_flag=True, help="Say what would be removed, and remove nothing.")
@json_option
@with_workspace
def prune(
    workspace: Workspace,
    dataset: str,
    before: str | None,
    older_than: str | None,
    yes: bool,
    preview: bool,
    as_json: bool,
) -> None:
    """Remove the rows of old batches, gold rows included. It asks first."""
    from ...contract import parse_duration

    if (before is None) == (older_than is None):
        raise click.UsageError("Give either --before or --older-than.")
    try:
        cutoff = before or datetime.now(UTC) - parse_duration(older_than)
    except (ValueError, OverflowError) as error:
        raise click.BadParameter(str(error), param_hint="--older-than") from None

    def confirm(plan: Pruning) -> bool:
        say(
            f"This removes {counted(len(plan.batches), 'batch', 'batches')} of {dataset} for good: "
            f"{counted(plan.gold, 'gold row')} and {plan.discarded:,} discarded ({number(plan.bytes / 1e6)} MB). "
            "Their profiles, cards, decisions and unique keys stay.",
            aside=as_json,
        )
        if not (yes or preview or sys.stdin.isatty()):
            raise WinnowError("There is no terminal to ask on, so nothing was removed. Add --yes to go ahead.")
        return not preview and (yes or click.confirm("Remove them?", err=True))

    result = workspace.prune(dataset, cutoff, confirm)
    if as_json:
        print_json([result])
        return
    for reason, count in result.spared.items():
        say(f"Spared: {counted(count, 'batch', 'batches')} {reason}.")
    removed = result.done and result.batches
    say(f"Removed {counted(len(result.batches), 'batch', 'batches')}." if removed else "Nothing was removed.")
