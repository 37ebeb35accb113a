"""Starts the dashboard's server, as a child process."""

import http.client
import os
import socket
import subprocess
import sys
import time
import webbrowser
from pathlib import Path

from ..errors import WinnowError

APP = Path(__file__).absolute().parents[2] / "app.py"  # its theme and safe settings are in .streamlit/ beside it
USUAL_PORTS = range(8501, 8601)
SECONDS_TO_START = 120


class Server(subprocess.Popen[bytes]):
    url: str


def launch(folder: Path, port: int | None = None, address: str = "127.0.0.1", open_browser: bool = True) -> Server:
    """Returns once the server answers at its `url`. The caller ends it."""
    port = _free_port(address, port)
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(address, address)
    settings = {
        "server.address": address,
        "server.port": port,
        "server.headless": "true",
        "server.baseUrlPath": "",
        "browser.gatherUsageStats": "false",
        "logger.hideWelcomeMessage": "true",
        "logger.level": "warning",
    }
    # -P: a file in the working directory must not stand in for a module.
    command = [sys.executable, "-P", "-m", "streamlit", "run", str(APP), *(f"--{k}={v}" for k, v in settings.items())]
    environment = os.environ | {"WINNOW_WORKSPACE": str(Path(folder).absolute())}
    server = Server(command, env=environment, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL)
    server.url = f"http://{f'[{host}]' if ':' in host else host}:{port}"
    try:
        _wait_for(server, host, port)
    except BaseException:
        server.kill()
        server.wait()
        raise
    if open_browser:
        webbrowser.open(server.url)
    return server


def _free_port(address: str, wanted: int | None) -> int:
    family = socket.AF_INET6 if ":" in address else socket.AF_INET
    for port in [wanted] if wanted else USUAL_PORTS:
        try:
            with socket.create_server((address, port), family=family):
                return port
        except OSError as error:
            cause = str(error.strerror).partition(" (")[0]
    raise WinnowError(f"Cannot listen on {address}, port {port}: {cause}. Choose another --port or --address.")


def _wait_for(server: Server, host: str, port: int) -> None:
    deadline = time.monotonic() + SECONDS_TO_START
    while server.poll() is None and time.monotonic() < deadline:
        connection = http.client.HTTPConnection(host, port, timeout=5)
        try:
            connection.request("GET", "/_stcore/health")
            if connection.getresponse().status == 200:
                return
        except (OSError, http.client.HTTPException):
            pass  # not listening yet
        finally:
            connection.close()
        time.sleep(0.1)
    raise WinnowError(f"The dashboard did not start on port {port}. Run `streamlit run {APP}` to see why.")
