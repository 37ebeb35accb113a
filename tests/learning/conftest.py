import shutil

import pytest

from core import Workspace
from tests.learning.cards import story, tell


@pytest.fixture(scope="package")
def _told(tmp_path_factory):
    workspace = Workspace(tmp_path_factory.mktemp("told") / "workspace")
    tell(workspace, story(24))
    return workspace.folder


@pytest.fixture(scope="package")
def _trained(_told, tmp_path_factory):
    workspace = Workspace(shutil.copytree(_told, tmp_path_factory.mktemp("trained") / "workspace"))
    assert workspace.retrain().outcome == "promoted"
    return workspace.folder


@pytest.fixture
def decided(_told, tmp_path):
    """A workspace with 24 decided cards."""
    return Workspace(shutil.copytree(_told, tmp_path / "workspace"))


@pytest.fixture
def trained(_trained, tmp_path):
    """The same, with model 1 live."""
    return Workspace(shutil.copytree(_trained, tmp_path / "workspace"))
