"""demo."""

import time
from pathlib import Path
from subprocess import Popen

import click

from ..common import named_folder, winnow
from ..output import progress_bar, say

LONGEST_WAIT = 25  # seconds of loading before the dashboard opens, and shows the rest as a progress bar


@winnow.command()
@click.option("--workspace", "folder", metavar="DIR", type=Path, help="The demo's folder. [default: ./winnow-demo]")
@click.option("--port", type=click.IntRange(1, 65535), help="[default: the first free one from 8501]")
@click.option("--no-browser", is_flag=True, help="Print the address, and open no browser.")
@click.option("--no-ui", is_flag=True, help="Build the workspace, and stop there.")
def demo(folder: Path | None, port: int | None, no_browser: bool, no_ui: bool) -> None:
    """Build the demo workspace through the real pipeline, and open the dashboard."""
    from ...demo import NOTICE, build_demo, demo_folder
    from ...workspace import Workspace
    from ..server import launch

    workspace, started = Workspace(named_folder(folder) or demo_folder()), time.monotonic()
    servers: list[Popen[bytes]] = []

    def open_dashboard() -> None:
        if not servers and not no_ui:
            servers.append(server := launch(workspace.folder, port, open_browser=not no_browser))
            say(f"The dashboard is at {server.url}. Press Ctrl+C to stop it.")

    say(NOTICE)
    try:
        with progress_bar("Scanning the demo's data") as advance:

            def note_progress(done: int, total: int, label: str) -> None:
                advance(done, total)
                if done * 3 >= total or time.monotonic() - started > LONGEST_WAIT:
                    open_dashboard()

            build_demo(workspace, note_progress)
        say(f"The demo is ready in {workspace.folder}. Other commands reach it with --workspace.")
        open_dashboard()
        for server in servers:
            server.wait()
    except KeyboardInterrupt:
        say("Stopped. `winnow demo` goes on from here.")
    finally:
        for server in servers:
            server.terminate()
            server.wait()
