"""add, run, sources and contract."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from ...errors import WinnowError
from ...formatting import counted, listed
from ..common import json_option, winnow, with_workspace
from ..output import print_json, progress_bar, say
from ..stopping import until_stopped
from ..tables import print_table

if TYPE_CHECKING:
    from ...integrations.running.adding import Added
    from ...integrations.running.runner import RunResult
    from ...workspace import Workspace


@winnow.command()
@click.argument("source")
@click.option(
    "--tables", metavar="PATTERN", multiple=True, help="Only these, such as 'order*' or 'sales.*'. Repeatable."
)
@click.option("--schedule", metavar="WHEN", help="How often to read them: 15m, 1h, or a cron line. [default: 1d]")
@json_option
@with_workspace
def add(workspace: Workspace, source: str, tables: tuple[str, ...], schedule: str | None, as_json: bool) -> None:
    """Set up a dataset for each table of a database, or each family of files in a folder.

    SOURCE is an address, a path, a connection's name, or a contract file that has a `source`.
    """
    with progress_bar("Looking"):
        added = workspace.add(source, tables, schedule)
    if as_json:
        print_json(added)
    else:
        _report(added)
    if all(one.outcome == "skipped" for one in added):
        raise WinnowError("None of the tables can be read. Check what the database lets this user see.")


def _report(added: list[Added]) -> None:
    if new := [one for one in added if one.outcome in ("added", "changed")]:
        rows = [
            (
                one.dataset,
                one.reads,
                one.load or "append",
                ", ".join(one.key),
                one.watermark,
                one.history,
                _parents(one),
            )
            for one in new
        ]
        print_table(("Dataset", "Reads", "Load", "Key", "Watermark", "History by", "References"), rows)
    if there := [one.dataset for one in added if one.outcome == "exists"]:
        say(f"Watched already, and left as they are: {listed(there, 10)}.")
    for one in added:
        if one.note:
            say(f"Left out {one.reads}: {one.note}")
    if new:
        say(f"Set up {counted(len(new), 'dataset')}. `winnow run` reads {'them' if new[1:] else 'it'}.")


def _parents(added: Added) -> str:
    return ", ".join(dict.fromkeys(added.references.values()))


@winnow.command()
@click.argument("datasets", metavar="[DATASET]...", nargs=-1)
@click.option("--now", is_flag=True, help="Read the sources whether or not they are due.")
@click.option("--forever", is_flag=True, help="Keep running, and read each source as it falls due.")
@click.option("--force", is_flag=True, help="Accept a table or a file that has lost most of its rows.")
@json_option
@with_workspace
def run(workspace: Workspace, datasets: tuple[str, ...], now: bool, forever: bool, force: bool, as_json: bool) -> int:
    """Scan the sources that are due, raise overdue cards, publish gold, and send alerts."""
    report = (lambda result: print_json([result])) if as_json else tell_of
    if forever and force:
        raise WinnowError("--force is for one run that you have looked into, so --forever cannot go with it.")
    if forever:
        with until_stopped(at_once=False) as stopped:  # an alert that is cut off would be sent again
            for result in workspace.keep_running(lambda: bool(stopped), datasets, now):
                report(result)
        return 0
    if not workspace.datasets():
        raise WinnowError(
            f"The workspace {workspace.folder} has no dataset. Start with `winnow add`, or check its path."
        )
    results = workspace.run(datasets, now, force, report)
    if not results and not as_json:
        say("Nothing is due." if workspace.sources() else "No dataset has a source. `winnow add` sets them up.")
    return int(any(one.blocked or one.error or one.publish_error for one in results))


def tell_of(result: RunResult) -> None:
    sentences = {
        "scanned": f"{counted(result.rows, 'row')} read, {result.quarantined:,} of them quarantined.",
        "unchanged": "Nothing new.",
        "failed": result.error,
    }
    said = [
        sentences.get(result.outcome),
        "A batch is blocked." if result.blocked else None,
        None if result.published is None else f"Published {counted(result.published, 'row')}.",
        result.publish_error,
        f"See card {listed([str(card) for card in result.cards])}." if result.cards else None,
    ]
    say(f"{result.dataset}: {' '.join(filter(None, said))}", aside=bool(result.error or result.publish_error))


@winnow.command()
@json_option
@with_workspace
def sources(workspace: Workspace, as_json: bool) -> None:
    """List each source with its last run, next run and last error."""
    states = workspace.sources()
    if as_json:
        print_json(states)
    elif not states:
        say("No dataset has a source. `winnow add` sets them up.")
    else:
        rows = [
            (one.dataset, one.reads, one.schedule, one.last_run, one.next_run or "now", one.error or one.publish_error)
            for one in states
        ]
        print_table(("Dataset", "Reads", "Schedule", "Last run", "Next run", "Error"), rows)


@winnow.command()
@click.argument("dataset")
@with_workspace
def contract(workspace: Workspace, dataset: str) -> None:
    """Print a dataset's contract, to edit it or to keep it in version control."""
    current = workspace.contract(dataset)
    click.echo(current.text, nl=not current.text.endswith("\n"))
