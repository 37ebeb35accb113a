"""impact, report and import."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from ...formatting import listed
from ..common import json_option, winnow, with_workspace
from ..output import print_json, say
from ..tables import print_table

if TYPE_CHECKING:
    from ...workspace import Workspace


@winnow.command()
@click.argument("card", type=int)
@json_option
@with_workspace
def impact(workspace: Workspace, card: int, as_json: bool) -> None:
    """Show what lies downstream of a card, and who has access."""
    found = workspace.impact(card)
    if as_json:
        print_json([found])
        return
    if found.downstream:
        rows = ((one.name, one.kind, one.steps, one.known_from) for one in found.downstream)
        print_table(("Downstream", "Kind", "Steps", "Known from"), rows)
    elif found.downstream_complete:
        say(f"Nothing is known to read {found.dataset}.")
    if found.access:
        print_table(("Who", "Effect", "Detail", "Policy"), (list(vars(one).values()) for one in found.access))
    elif found.access is not None:
        say("Ranger's policies for it give nobody access.")
    for note in found.notes:
        say(note)


@winnow.command()
@click.option("--to", default="winnow-report", show_default=True, metavar="DIR", help="The folder to write in.")
@click.option("--format", "file_format", type=click.Choice(["parquet", "csv"]), default="parquet", show_default=True)
@json_option
@with_workspace
def report(workspace: Workspace, to: str, file_format: str, as_json: bool) -> None:
    """Write a star schema of data quality, for Power BI and other BI tools."""
    tables = workspace.report(to, file_format)
    if as_json:
        print_json({"table": table, "rows": rows} for table, rows in tables.items())
        return
    print_table(("Table", "Rows"), tables.items())
    say(f"Wrote them to {to}. In Power BI, paste its winnow.pq into a blank query.")


@winnow.command("import")
@click.argument("file")
@click.option("--table", metavar="NAME", help="The model or table to take, when FILE has several.")
@click.option("--to", metavar="DIR", help="Write a contract for each table in this folder, in place of printing one.")
def import_rules(file: str, table: str | None, to: str | None) -> None:
    """Make contracts from a Great Expectations suite, a dbt schema.yml or project, or an ODCS file."""
    from ...integrations.importers import import_contract, import_contracts

    if to is None:
        imported = import_contract(file, table)
        click.echo(imported.text, nl=False)
        _list_changes(imported.left_out, imported.differences)
        return
    written = import_contracts(file, to, table)
    contracts = written.contracts.values()
    left_out = [f"{one.dataset}: {omission}" for one in contracts for omission in one.left_out]
    differing: dict[str, list[str]] = {}
    for one in contracts:
        for difference in one.differences:
            differing.setdefault(difference, []).append(str(one.dataset))
    _list_changes(left_out + written.left_out, [f"{listed(names, 5)}: {text}" for text, names in differing.items()])
    rows = ((one.dataset, str(path), len(one.left_out)) for path, one in written.contracts.items())
    print_table(("Dataset", "Contract", "Rules left out"), rows)


def _list_changes(left_out: list[str], differences: list[str]) -> None:
    for omission in left_out:
        say(f"Not carried over: {omission}", aside=True)
    for difference in differences:
        say(f"Differs: {difference}", aside=True)
