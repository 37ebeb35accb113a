"""ui."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from ...errors import WinnowError
from ..common import winnow, with_workspace
from ..output import say
from ..stopping import until_stopped
from .running import tell_of

if TYPE_CHECKING:
    from ...workspace import Workspace


@winnow.command()
@click.option("--port", type=click.IntRange(1, 65535), metavar="N", help="[default: the first free one from 8501]")
@click.option("--address", default="127.0.0.1", show_default=True, help="Any but loopback needs sign-in set up.")
@click.option("--no-browser", is_flag=True, help="Do not open a browser.")
@click.option("--no-run", is_flag=True, help="Leave the sources to another process's `winnow run`.")
@with_workspace
def ui(workspace: Workspace, port: int | None, address: str, no_browser: bool, no_run: bool) -> None:
    """Open the dashboard, and scan the sources as they fall due."""
    from ..server import launch

    with launch(workspace.folder, port, address, open_browser=not no_browser) as server:
        try:
            with until_stopped(at_once=True) as stopped:  # a batch that is not stored yet is read again
                say(f"The dashboard is at {server.url}. Press Ctrl+C to stop it.")
                if not no_run:
                    for result in workspace.keep_running(
                        lambda: bool(stopped) or server.poll() is not None, only_sources=True
                    ):
                        tell_of(result)
                if not stopped and (status := server.wait()):
                    raise WinnowError(f"The dashboard stopped with status {status}. Start it again.")
        finally:
            server.terminate()
