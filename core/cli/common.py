"""The command group, and the options that commands share."""

from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any

import click

_WORKSPACE_HELP = "The workspace's folder. [default: $WINNOW_WORKSPACE, else ./winnow-workspace]"

json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON object per line.")
dataset_option = click.option("--dataset", metavar="NAME", help="Only this dataset.")
at_option = click.option(
    "--at", metavar="TIME", help="The batch's time, ISO 8601. [default: a date in the file's name, else now]"
)
engine_option = click.option(
    "--engine", metavar="NAME", help="duckdb, spark, or a Spark master or Spark Connect address. [default: duckdb]"
)


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.option("--workspace", metavar="DIR", type=Path, help=_WORKSPACE_HELP)
@click.version_option(package_name="winnow-dq")
def winnow(workspace: Path | None) -> None:
    """A data quality watchdog: it finds what is wrong, names the cause and proposes the fix.

    Exit status: 0 done; 1 the data failed a check or is blocked; 2 the job could not be done.
    """


def named_folder(folder: Path | None) -> Path | None:
    """--workspace may stand before the command or after it."""
    return folder or click.get_current_context().find_root().params["workspace"]


workspace_option = click.option("--workspace", "folder", metavar="DIR", type=Path, help=_WORKSPACE_HELP)


def with_workspace(command: Callable[..., Any]) -> Callable[..., Any]:
    """Adds --workspace, and passes the opened workspace as the first argument."""

    @wraps(command)
    def opening(folder: Path | None, **options: Any) -> Any:
        from ..workspace import Workspace

        return command(Workspace(named_folder(folder)), **options)

    return workspace_option(opening)
