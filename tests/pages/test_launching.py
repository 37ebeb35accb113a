import socket
import subprocess
import sys
import tomllib

import pytest

from tests.support.programs import ROOT, WINNOW, free_port, winnow


def test_a_port_that_is_taken_gets_one_clear_message(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        done = winnow(tmp_path, "ui", "--no-browser", "--port", taken.getsockname()[1])
    assert done.returncode == 2
    assert "Choose another --port" in done.stderr and "Traceback" not in done.stderr


@pytest.mark.skipif(sys.platform == "win32", reason="Windows ends a process without telling it")
def test_stopping_the_command_stops_its_server(tmp_path):
    command = [*WINNOW, "ui", "--no-browser", "--port", str(port := free_port())]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, text=True) as running:
        said = running.stdout.readline()
        running.terminate()
    assert f"http://127.0.0.1:{port}" in said and running.returncode == 0
    with socket.socket() as probe:
        assert probe.connect_ex(("127.0.0.1", port)) != 0


def test_streamlit_run_gets_the_safe_settings_too():
    settings = tomllib.loads((ROOT / ".streamlit" / "config.toml").read_text(encoding="utf-8"))
    assert settings["server"]["address"] == "127.0.0.1"
    assert settings["browser"]["gatherUsageStats"] is False
    assert settings["client"]["showErrorDetails"] == "none"
