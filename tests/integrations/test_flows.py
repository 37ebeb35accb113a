"""Against a real Prefect server. The examples run in processes of their own, as a user's would."""

import os
import signal
import subprocess
import sys
from contextlib import contextmanager, suppress

import pytest
import requests

from tests.support.examples import blocks
from tests.support.programs import ROOT, free_port, require
from tests.support.servers import wait_for


@contextmanager
def running(command, folder, env):
    with (folder / "log").open("a") as log:
        process = subprocess.Popen(command, cwd=folder, env=env, stdout=log, stderr=log, start_new_session=True)
    try:
        yield process
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)  # its own group: it and its children
        process.wait()


@pytest.fixture
def env(tmp_path, workspace):
    (tmp_path / "site").mkdir()
    (tmp_path / "site" / "winnow").symlink_to(ROOT)
    port = free_port()
    env = os.environ | {
        "PYTHONPATH": str(tmp_path / "site"),
        "WINNOW_WORKSPACE": str(workspace.folder),
        "PREFECT_HOME": str(tmp_path / "prefect"),
        "PREFECT_API_URL": f"http://127.0.0.1:{port}/api",
        "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
        "DO_NOT_TRACK": "1",
        "PREFECT_RUNNER_POLL_FREQUENCY": "1",
    }
    options = f"--host 127.0.0.1 --port {port} --analytics-off --no-ui --no-services".split()

    def is_up():
        assert server.poll() is None, (tmp_path / "log").read_text()
        with suppress(requests.ConnectionError):
            return requests.get(f"{env['PREFECT_API_URL']}/health", timeout=60).ok

    with running([require("prefect"), "server", "start", *options], tmp_path, env) as server:
        wait_for(is_up, 300)
        yield env


def test_the_pages_examples(env, tmp_path, write, workspace):
    def api(path):
        return requests.post(f"{env['PREFECT_API_URL']}/{path}", json={}, timeout=60).json()

    def arrive(name, content):
        os.utime(write(f"incoming/{name}", content), (0, 0))

    (tmp_path / "incoming").mkdir()
    write("orders.yaml", "columns: {id: {required: true}}")
    arrive("orders_2025-03-04.csv", "id\n1\n")
    arrive("orders_2025-03-05.csv", "private\n2\n")
    gate, schedule = blocks("prefect.md", "python")
    blocked = "import os; os.rename('gold.parquet', 'first.parquet'); load_orders('incoming/orders_2025-03-05.csv')"
    done = subprocess.run(
        [sys.executable, write("gate.py", gate + blocked)], cwd=tmp_path, env=env, capture_output=True, check=False
    )
    assert b"BlockedBatchError: Batch 2 of orders is blocked" in done.stderr
    assert [path.name for path in tmp_path.glob("*.parquet")] == ["first.parquet"]
    assert sorted(run["state_type"] for run in api("flow_runs/filter")) == ["COMPLETED", "FAILED"]
    summaries = [artifact["data"] for artifact in api("artifacts/filter") if artifact["key"] == "winnow-scan"]
    assert sorted('"outcome": "blocked"' in summary for summary in summaries) == [False, True]

    arrive("orders_2025-03-06.csv", "")
    arrive("orders_2025-03-07.csv", "id\n3\n")
    os.utime(write("incoming/orders_2025-03-08.csv", "id\n4\n"))
    schedule = schedule.replace('pattern="*.csv"', 'pattern="*.csv", quiet_seconds=3600')
    with running([sys.executable, write("serve.py", schedule)], tmp_path, env):
        (deployment,) = wait_for(lambda: api("deployments/filter"), 300)
        assert deployment["schedules"][0]["schedule"]["interval"] == 300

        def run_now():
            address = f"{env['PREFECT_API_URL']}/flow_runs/{api(f'deployments/{deployment_id}/create_flow_run')['id']}"

            def ended():
                state = requests.get(address, timeout=60).json()["state"]
                return state["type"] in ("COMPLETED", "FAILED", "CRASHED") and state

            return wait_for(ended)

        deployment_id = deployment["id"]
        failure = run_now()["message"]
        assert [day in failure for day in ("03-04", "03-05", "03-06", "03-07")] == [False, True, True, False]
        assert [batch.batch_time.day for batch in workspace.batches("orders")] == [4, 5, 7]
        arrive("orders_2025-03-06.csv", "id\n5\n")
        assert run_now()["type"] == "COMPLETED"
    assert [batch.batch_time.day for batch in workspace.batches("orders")] == [4, 5, 6, 7]
