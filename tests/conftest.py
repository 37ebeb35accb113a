import os

import pytest

from core import Workspace

# A developer's own workspace, alert routes and catalogues must not hear from the tests.
OWN_SETTINGS = ("WINNOW_", "OPENLINEAGE_", "PG", "PREFECT_API", "AWS_", "MYSQL_", "FSSPEC_")
for name in list(os.environ):
    if name.startswith(OWN_SETTINGS) and not name.startswith("WINNOW_TEST_"):
        del os.environ[name]
os.environ |= {"DO_NOT_TRACK": "1", "PREFECT_SERVER_ANALYTICS_ENABLED": "false", "GX_ANALYTICS_ENABLED": "false"}
os.environ["AWS_EC2_METADATA_DISABLED"] = "true"
os.environ["WINNOW_STRICT"] = "1"  # a detector that fails must fail its test
os.environ["no_proxy"] = ",".join(filter(None, [os.environ.get("no_proxy"), "127.0.0.1"]))


@pytest.fixture
def workspace(tmp_path):
    return Workspace(tmp_path / "workspace")


@pytest.fixture
def write(tmp_path):
    """Writes a file under the test's folder, and returns its path."""

    def written(name, content):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return written
