"""A workspace that any release stored opens whole. Each archive holds the same story, and is never made again."""

import tarfile
from pathlib import Path

import pytest

from core import Workspace
from core.store.formats import current_format
from tests.support.datasets import Dataset


@pytest.mark.parametrize("format", range(1, current_format() + 1))
def test_a_released_workspace_opens_whole_and_goes_on(tmp_path, format):
    opens_whole_and_goes_on(f"format-{format}", tmp_path)


def opens_whole_and_goes_on(name, tmp_path):
    with tarfile.open(Path(__file__).with_name("released") / f"{name}.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    workspace = Workspace(tmp_path / "workspace")
    data = Dataset(workspace, workspace.contract("d").text)
    assert (data.ids(), workspace.verify()[0].ok) == ([[1, 3, 4], [5], [2]], True)
    assert data.layer("gold", "amount", "currency", "day") == [
        ("1250.50", "USD", "2025-03-25"),
        ("80.00", "USD", "2025-03-25"),
        ("7.50", "USD", "2025-03-26"),
    ]
    assert [(one.who, one.note) for one in workspace.decisions()] == [("reviewer", "checked")] * 2
    workspace.undo(data.card("allowed", "accepted").id)
    data.scan("id;amount;currency;day\n1;2,0;USD;27.03.2025\n6;2,0;USD;27.03.2025\n", day=3)
    assert data.ids() == [[1, 4, 6], [3, 5, 1], [2]]
    assert workspace.retrain().needed
