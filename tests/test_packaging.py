"""The installed product: what a wheel holds, and that it works away from the checkout."""

import json
import os
import shutil
import subprocess
import sys
import zipfile

import pytest

from tests.support.programs import ROOT, require

SHIPPED = ("app.py", "core", "pages", "data", ".streamlit")


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """A folder with the built wheel's contents."""
    folder = tmp_path_factory.mktemp("wheel")
    litter = shutil.ignore_patterns("__pycache__", "secrets.toml")
    for name in (*SHIPPED, "pyproject.toml", "requirements.txt", "README.md", "LICENSE"):
        source, copy = ROOT / name, folder / "source" / name
        copy.parent.mkdir(exist_ok=True)
        shutil.copytree(source, copy, ignore=litter) if source.is_dir() else shutil.copy(source, copy)
    subprocess.run([require("uv"), "build", "--quiet", "--out-dir", folder, folder / "source"], check=True)
    (wheel,) = folder.glob("*.whl")
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(folder / "site")
    return folder / "site"


def files_in(folder):
    found = [path for name in SHIPPED for path in [folder / name, *(folder / name).rglob("*")] if path.is_file()]
    return {path.relative_to(folder) for path in found if path.suffix != ".pyc" and path.name != "secrets.toml"}


def test_the_wheel_has_every_file_and_one_top_level_name(installed):
    assert files_in(installed / "winnow") == files_in(ROOT)
    assert [path.name for path in installed.iterdir() if path.suffix != ".dist-info"] == ["winnow"]


def test_the_installed_command_checks_the_demos_flights(installed, tmp_path):
    data = installed / "winnow" / "data"
    script = f"import winnow.core.cli as cli; assert cli.__file__.startswith({str(installed)!r}); cli.main()"
    command = [sys.executable, "-c", script, "check", data / "flights.parquet", "--contract", data / "flights.yaml"]
    environment = os.environ | {"PYTHONPATH": str(installed)}
    done = subprocess.run([*command, "--json"], cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert [failure["rule"] for failure in json.loads(done.stdout)["failures"]] == ["references"]
