"""check, scan and suggest."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ...errors import WinnowError
from ...formatting import counted, listed
from ..common import at_option, engine_option, json_option, winnow, with_workspace
from ..output import message_for, print_json, progress_bar, say, shown
from ..startup import OWN_PROCESS, start_arrow_without_pandas
from ..tables import print_table

if TYPE_CHECKING:
    from ...model.results import ScanResult
    from ...workspace import Workspace

MOST_BATCHES_SHOWN = 15


def table_options(command: Callable[..., Any]) -> Callable[..., Any]:
    table = click.option("--table", metavar="NAME", help="The table to read, when SOURCE is a database.")
    return table(click.option("--query", metavar="SQL", help="A query to read, in place of a table.")(command))


def watermark_options(command: Callable[..., Any]) -> Callable[..., Any]:
    watermark = click.option("--watermark", metavar="COLUMN", help="Read only a database's new rows, by this column.")
    overlap = click.option(
        "--overlap", metavar="SPAN", help="How far before the watermark to look for late rows. [default: 1h, or 10000]"
    )
    return watermark(overlap(command))


@winnow.command()
@click.argument("source")
@click.option("--contract", required=True, metavar="FILE", help="The rules to check.")
@at_option
@table_options
@watermark_options
@engine_option
@json_option
@with_workspace
def check(workspace: Workspace, as_json: bool, **options: Any) -> int:
    """Check a file or table against a contract's rules, and store nothing."""
    with progress_bar("Checking"):
        report = workspace.check(**options)
    if as_json:
        print_json([report])
        return int(not report.passed)
    for note in report.notes:
        say(note)
    if report.failures:
        rows = (
            (one.rule, one.column, one.anomalous_record_count, ", ".join(map(str, one.rows[:5])), one.reason)
            for one in report.failures
        )
        print_table(("Rule", "Column", "Rows", "First rows", "Reason"), rows)
    verdict = "all rules pass" if report.passed else f"{counted(len(report.failures), 'rule')} failed"
    say(f"{counted(report.rows, 'row')} checked: {verdict}.")
    return int(not report.passed)


@winnow.command()
@click.argument("source")
@click.option("--dataset", metavar="NAME", help="[default: the contract's, else the file's name without any date]")
@click.option("--contract", metavar="FILE", help="Its rules and settings. Given once, they are kept.")
@at_option
@click.option("--batch-by", metavar="COLUMN", help="Make one batch for each day of this column.")
@click.option("--replace", is_flag=True, help="These rows correct the batch stored for this time.")
@click.option("--append", is_flag=True, help="These are late rows for the batch stored for this time.")
@click.option("--force", is_flag=True, help="Allow a --replace or a snapshot that halves the rows.")
@table_options
@watermark_options
@engine_option
@click.option("--storage", metavar="URI", help="The folder in which a Spark cluster keeps the rows. It is kept.")
@json_option
@with_workspace
def scan(workspace: Workspace, as_json: bool, **options: Any) -> int:
    """Run all three tiers on a file or table, and store the batch and its cards."""
    done: list[ScanResult] = []
    has_driver = any(options[name] for name in ("table", "query", "watermark", "engine"))  # it may count on pandas
    if click.get_current_context().obj is OWN_PROCESS and not has_driver:
        start_arrow_without_pandas()
    with progress_bar("Scanning") as advance:

        def note_progress(results: Sequence[ScanResult], total: int) -> None:
            # The last result waits for the checks that follow the scan, which may add cards to it.
            print_json(results[len(done) : total - 1] if as_json else ())
            done[:] = results
            advance(len(results), total)

        try:
            results = workspace.scan(**options, progress=note_progress)
        except (Exception, KeyboardInterrupt) as error:
            if not done:
                raise
            days = " to ".join(dict.fromkeys(shown(result.batch_time) for result in (done[0], done[-1])))
            stored = f"Stored so far: {days} ({counted(len(done), 'batch', 'batches')})."
            raise WinnowError(f"{message_for(error)} {stored} Run the same command to resume.") from error
    if as_json:
        print_json(results[-1:])
    else:
        _report(results)
    return int(any(result.blocked for result in results))


def _report(results: Sequence[ScanResult]) -> None:
    if not results:
        say("There are no new rows, so nothing changed.")
        return
    stored = [result for result in results if result.outcome != "unchanged"]
    for note in dict.fromkeys(note for result in stored for note in result.notes):
        say(note)
    if len(results) > MOST_BATCHES_SHOWN:
        say(f"The last {MOST_BATCHES_SHOWN} of {len(results):,} batches:")
    rows = [
        (str(one.batch), one.batch_time, one.rows, one.gold, one.quarantined, _cards(one.cards), _state(one))
        for one in results[-MOST_BATCHES_SHOWN:]
    ]
    print_table(("Batch", "Time", "Rows", "Gold", "Quarantined", "Cards", ""), rows)
    if not stored:
        say(f"{results[0].dataset} already has these rows, so nothing changed.")
        return
    gold, held = sum(one.gold for one in stored), sum(one.quarantined for one in stored)
    discarded = f", {gone:,} discarded" if (gone := sum(one.discarded for one in stored)) else ""
    say(f"{results[0].dataset}: {counted(gold, 'row')} in gold, {held:,} in quarantine{discarded}.")
    for failure, count in Counter(failure for result in stored for failure in result.failures).items():
        say(failure + (f" ({counted(count, 'batch', 'batches')})" if len(stored) > 1 else ""))
    if blocked := [shown(one.batch_time) for one in stored if one.blocked]:
        say(f"Blocked: {listed(blocked)}.")
    if cards := {card for result in stored for card in result.cards}:
        say(f"{counted(len(cards), 'card')} to review: run `winnow cards`, or `winnow ui`.")
    if stored[-1].still_learning:
        say("The batch monitors are still learning what is normal for this dataset.")


def _cards(cards: Sequence[int]) -> str:
    return listed([str(card) for card in cards], 4)


def _state(result: ScanResult) -> str:
    return "blocked" if result.blocked else "" if result.outcome == "stored" else result.outcome


@winnow.command()
@click.argument("source", required=False)
@click.option("--dataset", metavar="NAME", help="With no SOURCE, learn from this dataset's stored rows.")
@click.option("--contract", metavar="FILE", help="Read the file by this contract's `read:` settings.")
@table_options
@with_workspace
def suggest(workspace: Workspace, source: str | None, dataset: str | None, **options: Any) -> None:
    """Print a contract learned from a file or table, or from a dataset's history."""
    if source and not dataset and not Path(source).exists() and source in workspace.datasets():
        source, dataset = None, source
    with progress_bar("Learning"):
        text = workspace.suggest(source, dataset, **options)
    click.echo(text, nl=False)
