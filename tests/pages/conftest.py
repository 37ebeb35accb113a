import shutil

import pytest

from core import Workspace
from tests.support.browser import chromium, serving, visitor
from tests.support.browser_data import build_sales


@pytest.fixture(scope="package")
def browser():
    with chromium() as running:
        yield running


@pytest.fixture(scope="package")
def _server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("served") / "workspace"
    with serving(folder, start_in=folder.parent) as url:
        yield folder, url


@pytest.fixture
def served(_server):
    """The shared server's workspace, emptied. Its `url` is the dashboard's."""
    folder, url = _server
    shutil.rmtree(folder, ignore_errors=True)
    workspace = Workspace(folder)
    workspace.url = url
    return workspace


@pytest.fixture
def page(browser):
    with visitor(browser) as opened:
        yield opened
        assert opened.outside == []


@pytest.fixture(scope="package")
def sales_folder(tmp_path_factory):
    """A workspace with a history, to be copied."""
    return build_sales(tmp_path_factory.mktemp("sales")).folder
