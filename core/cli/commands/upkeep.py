"""verify, backup, prune, rename, delete and remove-batch."""

from __future__ import annotations

import sys
from datetime import UTC, datetime
from typing import TYPE_CHECKING

import click

from ...errors import WinnowError
from ...formatting import counted, listed
from ..common import json_option, winnow, with_workspace
from ..output import print_json, progress_bar, say

if TYPE_CHECKING:
    from ...upkeep.deleting import Deletion
    from ...upkeep.pruning import Pruning
    from ...workspace import Workspace


@winnow.command()
@click.argument("dataset", required=False)
@json_option
@with_workspace
def verify(workspace: Workspace, dataset: str | None, as_json: bool) -> int:
    """Check the files against the store, that no row is lost, and that no key repeats in gold."""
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
            f"{counted(plan.gold, 'gold row')} and {plan.discarded:,} discarded ({_size(plan.bytes)}). "
            "Their profiles, cards, decisions and unique keys stay.",
            aside=as_json,
        )
        return not preview and (yes or _asked("Remove them?"))

    result = workspace.prune(dataset, cutoff, confirm)
    if as_json:
        print_json([result])
        return
    for reason, count in result.spared.items():
        say(f"Spared: {counted(count, 'batch', 'batches')} {reason}.")
    removed = result.done and result.batches
    say(f"Removed {counted(len(result.batches), 'batch', 'batches')}." if removed else "Nothing was removed.")


@winnow.command()
@click.argument("old")
@click.argument("new")
@json_option
@with_workspace
def rename(workspace: Workspace, old: str, new: str, as_json: bool) -> None:
    """Give a dataset another name. Its history, and other datasets' references to it, follow."""
    followed = workspace.rename(old, new)
    if as_json:
        print_json([{"old": old, "new": new, "contracts_changed": followed}])
        return
    say(f"Renamed {old} to {new}." + (f" The contracts of {listed(followed)} now name it." if followed else ""))
    say(f"Change the name in your own scripts and contract files too: a scan as {old} would start a new dataset.")


@winnow.command()
@click.argument("dataset")
@click.option("--yes", is_flag=True, help="Do not ask.")
@json_option
@with_workspace
def delete(workspace: Workspace, dataset: str, yes: bool, as_json: bool) -> None:
    """Delete a dataset with all its rows, cards and decisions. It asks first."""

    def confirm(plan: Deletion) -> bool:
        say(
            f"This deletes {dataset} for good: {counted(plan.batches, 'batch', 'batches')} with "
            f"{counted(plan.rows, 'row')} ({_size(plan.bytes)}), {counted(plan.cards, 'card')}, "
            f"{counted(plan.decisions, 'decision')} and its contract.",
            aside=as_json,
        )
        return yes or _asked("Delete it?")

    result = workspace.delete(dataset, confirm)
    if as_json:
        print_json([result])
    else:
        say(f"Deleted {dataset}." if result.done else "Nothing was removed.")


@winnow.command("remove-batch")
@click.argument("dataset")
@click.argument("batch", type=int)
@click.option("--note", metavar="TEXT", help="Why, for the history.")
@json_option
@with_workspace
def remove_batch(workspace: Workspace, dataset: str, batch: int, note: str | None, as_json: bool) -> None:
    """Discard a batch that should not have been scanned. It can be undone."""
    decision = workspace.remove_batch(dataset, batch, note)
    if as_json:
        print_json([decision])
    else:
        say(f"Removed batch {batch} of {dataset}. To bring it back, run `winnow review undo {decision.card}`.")


def _asked(question: str) -> bool:
    if not sys.stdin.isatty():
        raise WinnowError("There is no terminal to ask on, so nothing was removed. Add --yes to go ahead.")
    return click.confirm(question, err=True)


def _size(count: int) -> str:
    from rich.filesize import decimal

    return decimal(count)
