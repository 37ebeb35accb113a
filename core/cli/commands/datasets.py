"""status, batches, profile and export."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, cast

import click

from ...formatting import counted, listed, number, percent
from ..common import json_option, winnow, with_workspace
from ..output import print_json, progress_bar, say, shown
from ..tables import print_table

if TYPE_CHECKING:
    from ...model.results import DatasetStatus
    from ...workspace import Workspace
    from ...writers import RowCount

_SHAPES = {
    "log": "It is read as a log: each batch has new events.",
    "panel": "It is read as a panel: the same things come in each batch, and each has its own series.",
    "snapshot": "It is read as a snapshot: a row stands for a thing as it is now, so a changed value is an update.",
}


@winnow.command()
@click.argument("dataset", required=False)
@json_option
@with_workspace
def status(workspace: Workspace, dataset: str | None, as_json: bool) -> int:
    """Exit 1 while a dataset is not fit to use, and say why."""
    found = workspace.status(dataset)
    if as_json:
        print_json(found)
    elif not found:
        say(f"{workspace.folder} has no datasets yet. Run `winnow scan FILE`, or `winnow demo`.")
    else:
        rows = (
            (one.dataset, _state(one), one.batch_time, one.next_due, one.open_cards, _learning(one)) for one in found
        )
        print_table(("Dataset", "State", "Latest batch", "Next due", "Open cards", "Monitors"), rows)
        for one in found:
            for reason in one.reasons:
                cards = listed([str(card) for card in reason.cards], 10)
                see = f" See {'cards' if len(reason.cards) > 1 else 'card'} {cards}." if cards else ""
                say(f"{one.dataset}: {reason.text}{see}")
    return int(not all(one.ok for one in found))


def _state(status: DatasetStatus) -> str:
    states = (status.blocked and "blocked", status.overdue and "overdue", status.alerts and "alert")
    return "ok" if status.ok else ", ".join(one for one in states if one) or "not fit"


def _learning(status: DatasetStatus) -> str:
    return "still learning" if status.still_learning else "watching"


@winnow.command()
@click.argument("dataset")
@json_option
@with_workspace
def batches(workspace: Workspace, dataset: str, as_json: bool) -> None:
    """List a dataset's batches, with their rows in each layer."""
    found = workspace.batches(dataset)
    if as_json:
        print_json(found)
        return
    rows = (
        (str(one.batch), one.batch_time, one.rows, one.gold, one.quarantined, one.discarded, one.standing, one.source)
        for one in found
    )
    print_table(("Batch", "Time", "Bronze", "Gold", "Quarantine", "Discarded", "State", "Source"), rows)
    for one in found:
        for failure in one.failures:
            say(f"Batch {one.batch}: {failure}")


@winnow.command()
@click.argument("dataset")
@click.option("--batch", type=int, metavar="ID", help="[default: the latest]")
@json_option
@with_workspace
def profile(workspace: Workspace, dataset: str, batch: int | None, as_json: bool) -> None:
    """Show what was measured of a batch."""
    found = workspace.profile(dataset, batch)
    if as_json:
        print_json([found])
        return
    change = f", {found['change']['rows']:+,} on the batch before" if found["change"] else ""
    say(f"Batch {found['batch']}, {shown(found['batch_time'])}: {counted(found['rows'], 'row')}{change}.")
    if found["shape"]:
        say(_SHAPES[found["shape"]])
    rows = (
        (
            name,
            one["kind"],
            one["role"],
            percent(one["missing_rate"]),
            one["distinct"],
            *(None if one.get(measure) is None else number(one[measure]) for measure in ("min", "mean", "max")),
            ", ".join(f"{value} ({count:,})" for value, count in one.get("top", [])[:3]),
        )
        for name, one in found["columns"].items()
    )
    print_table(("Column", "Type", "Role", "Missing", "Distinct", "Min", "Mean", "Max", "Top values"), rows)
    for rule, count in found["failures"].items():
        say(f"{rule.replace(':', ' on ', 1).removesuffix(' on ')}: {counted(count, 'failure')}")


@winnow.command()
@click.argument("dataset")
@click.option(
    "--layer",
    type=click.Choice(["bronze", "silver", "gold", "quarantine", "discarded"]),
    default="gold",
    show_default=True,
)
@click.option(
    "--to", required=True, metavar="FILE", help="A .parquet, .csv or .xlsx file; or a URI, for Spark to write."
)
@click.option("--batch", type=int, metavar="ID", help="Only this batch's rows.")
@click.option("--with-ids", is_flag=True, help="Add winnow_batch and winnow_row, which identify each row for good.")
@click.option("--raw", is_flag=True, help="In a .csv, do not guard cells that a spreadsheet would run as formulas.")
@click.option("--since", type=int, metavar="REVISION", help="Only the rows added, changed or removed since then.")
@click.option("--engine", metavar="NAME", help="The Spark cluster to use. [default: the one that scanned the rows]")
@json_option
@with_workspace
def export(workspace: Workspace, since: int | None, as_json: bool, **options: Any) -> None:
    """Write a layer to a file, or its changes since an earlier export's revision."""
    from ...workspace.connecting import Exported

    if since is not None and options["batch"] is not None:
        raise click.UsageError("--since covers every batch, so --batch cannot go with it.")
    if since is not None and options["engine"] is not None:
        raise click.UsageError("--since takes its cluster from WINNOW_SPARK, so --engine cannot go with it.")
    with progress_bar("Exporting"):
        if since is None:
            revision = workspace.revision(options["dataset"])
            written = Exported(workspace.export(**options, revision=revision), revision)
        else:
            written = workspace.export_changes(
                options["dataset"], since, options["to"], options["layer"], options["raw"]
            )
    guarded = cast("RowCount", written.rows).guarded
    if as_json:
        print_json(
            [{name: options[name] for name in ("dataset", "layer", "to")} | vars(written) | {"guarded": guarded}]
        )
    else:
        what = counted(written.rows, "row" if since is None else "change")
        say(f"Wrote {what} of {options['layer']} to {options['to']}, as of revision {written.revision}.")
        if guarded:
            cells = f"{counted(guarded, 'cell')} that a spreadsheet would run as a formula"
            say(f"Put an apostrophe before {cells}. --raw writes the exact text.")
