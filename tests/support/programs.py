"""Real programs that tests run."""

import os
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
WINNOW = [sys.executable, "-c", f"import sys; sys.path.insert(0, {str(ROOT)!r}); from core.cli import main; main()"]


def winnow(folder, *args, env=None):
    """Runs the command in `folder`, on the workspace `folder/workspace`."""
    environment = os.environ | {"WINNOW_WORKSPACE": str(Path(folder) / "workspace")} | (env or {})
    command = [*WINNOW, *map(str, args)]
    return subprocess.run(command, cwd=folder, env=environment, capture_output=True, encoding="utf-8", check=False)


def require(*names):
    """The path of the first program found. A developer may lack it, but CI may not."""
    if found := next(filter(None, map(shutil.which, names)), None):
        return found
    if os.environ.get("CI"):
        pytest.fail(f"{names[0]} is not installed")
    pytest.skip(f"needs {names[0]} on PATH")


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]
