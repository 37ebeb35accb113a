import os

import pytest


@pytest.fixture(autouse=True)
def no_real_services(monkeypatch):
    """A developer's own alert routes and catalogues must not hear from the tests."""
    for name in list(os.environ):
        if name.startswith(("WINNOW_", "OPENLINEAGE_", "PG", "PREFECT_API")) and not name.startswith("WINNOW_TEST_"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
