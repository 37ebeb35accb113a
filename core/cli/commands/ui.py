"""ui."""

from __future__ import annotations

from contextlib import suppress
from typing import TYPE_CHECKING

import click

from ...errors import WinnowError
from ..common import winnow, with_workspace
from ..output import say

if TYPE_CHECKING:
    from ...workspace import Workspace


@winnow.command()
@click.option("--port", type=click.IntRange(1, 65535), metavar="N", help="[default: the first free one from 8501]")
@click.option("--address", default="127.0.0.1", show_default=True, help="Any but loopback needs sign-in set up.")
@click.option("--no-browser", is_flag=True, help="Do not open a browser.")
@with_workspace
def ui(workspace: Workspace, port: int | None, address: str, no_browser: bool) -> None:
    """Open the dashboard."""
    from ..server import launch

    with launch(workspace.folder, port, address, open_browser=not no_browser) as server:
        try:
            with suppress(KeyboardInterrupt):
                say(f"The dashboard is at {server.url}. Press Ctrl+C to stop it.")
                if status := server.wait():
                    raise WinnowError(f"The dashboard stopped with status {status}. Start it again.")
        finally:
            server.terminate()
