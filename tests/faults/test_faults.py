"""Real processes that are killed, run out of disk, or work at the same time."""

import gzip
import json
import os
import random
import shutil
import subprocess
import sys
import time

import pandas as pd
import pytest

from core import Workspace
from core.store import formats
from tests.faults import worker
from tests.support.programs import ROOT, WINNOW, require

pytestmark = pytest.mark.skipif(os.name != "posix", reason="uses signals and resource limits")
ROUNDS = int(os.environ.get("WINNOW_TEST_KILL_ROUNDS", "1"))  # for each job


def start(folder, *job):
    command = [sys.executable, "-m", "tests.faults.worker", folder, *job]
    return subprocess.Popen(command, cwd=ROOT, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def acknowledged(output, kind):
    return {int(line.split()[1]) for line in output.splitlines() if line.startswith(kind)}


def layers(workspace):
    found = workspace.verify() if workspace.datasets() else []  # a first scan may be killed before it stores any
    assert all(one.ok for one in found)
    return {one.dataset: one.rows for one in found}


@pytest.fixture(scope="module")
def scanned(tmp_path_factory):
    workspace = Workspace(tmp_path_factory.mktemp("scanned") / "workspace")
    worker.scan(workspace)
    return workspace


@pytest.mark.parametrize("job", ["scan", "review", "retrain", "migrate"])
def test_kill_9_loses_nothing_and_a_rerun_finishes(tmp_path, scanned, monkeypatch, job):
    def begin(name):
        if job != "scan":
            shutil.copytree(scanned.folder, tmp_path / name)
        process = start(tmp_path / name, job)
        assert process.stdout.readline() == "ready\n"
        return process, Workspace(tmp_path / name)

    if job == "migrate":
        monkeypatch.setattr(formats, "MIGRATIONS", [*formats.MIGRATIONS, worker.MIGRATION])
        monkeypatch.setattr(worker, "migrate", Workspace.cards)
    process, undisturbed = begin("undisturbed")
    started = time.monotonic()
    assert (process.communicate()[1], process.returncode) == ("", 0)
    length, rng = time.monotonic() - started, random.Random(job)
    for turn in range(ROUNDS):
        process, workspace = begin(f"round {turn}")
        time.sleep(rng.uniform(0, length * 0.9))
        process.kill()
        output = process.stdout.read()
        process.communicate()
        batches = workspace.batches("d") if layers(workspace) else []
        assert acknowledged(output, "batch") <= {one.batch for one in batches}
        assert acknowledged(output, "decision") <= {one.id for one in workspace.decisions()}
        assert {one.rows for one in batches} <= {worker.ROWS}
        getattr(worker, job)(workspace)
        assert layers(workspace) == layers(undisturbed)


def test_four_scans_and_eight_reviewers_at_once(tmp_path):
    workspace = Workspace(tmp_path / "workspace")
    worker.scan(workspace, "old")
    scans = [("scan", "d", "1"), ("scan", "d", "5"), ("scan", "e"), ("scan", "f")]  # the first two share their keys
    processes = [start(workspace.folder, *job) for job in [*scans, *[("review", "old")] * 8]]
    outputs, errors = zip(*(process.communicate() for process in processes), strict=True)
    assert (set(errors), {process.returncode for process in processes}) == ({""}, {0})
    output = "".join(outputs)
    assert acknowledged(output, "batch") == {one.batch for name in "def" for one in workspace.batches(name)}
    assert acknowledged(output, "decision") == {one.id for one in workspace.decisions()}
    assert output.count("decision") == 16
    assert layers(workspace)["old"] == {"bronze": 160, "gold": 152, "quarantine": 0, "discarded": 8}
    assert sorted(workspace.rows("d")["id"]) == [n for n in range(160) if n % 10]


class TestAFailedScan:
    @pytest.fixture(autouse=True)
    def workspace(self, tmp_path, scanned):
        shutil.copytree(scanned.folder, tmp_path / "workspace")
        self.folder, self.before = tmp_path, self.state(Workspace(tmp_path / "workspace"))

    def state(self, workspace):
        return layers(workspace), workspace.cards(), sorted(workspace.folder.glob("bronze/*/*"))

    def scan(self, name, prefix=(), **options):
        command = [*prefix, *WINNOW, "scan", name, "--dataset", "d", "--at", "2025-03-05", "--workspace", "workspace"]
        return subprocess.run(command, cwd=self.folder, capture_output=True, text=True, **options)

    def assert_harmless(self, done, *words):
        assert (done.returncode, len(done.stderr.splitlines())) == (2, 1), done.stderr
        assert [word for word in words if word not in done.stderr] == []
        assert self.state(Workspace(self.folder / "workspace")) == self.before

    def new_rows(self, count):
        return pd.DataFrame({"id": range(1000, 1000 + count), "day": "2025-03-05", "amount": -1})

    @pytest.mark.parametrize("room", [20_000, 400_000], ids=["while writing bronze", "while committing"])
    def test_on_a_full_disk(self, room):
        import resource

        self.new_rows(30_000).to_csv(self.folder / "new.csv", index=False)
        done = self.scan("new.csv", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room)))
        self.assert_harmless(done, "Cannot use the workspace", "File too large", "free space")
        assert "{" not in done.stderr

    def test_in_a_read_only_folder(self):
        self.new_rows(5).to_csv(self.folder / "new.csv", index=False)
        subprocess.run(["chmod", "-R", "a-w", self.folder / "workspace"], check=True)
        as_mortal = [require("setpriv"), "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
        done = self.scan("new.csv", as_mortal)
        subprocess.run(["chmod", "-R", "u+w", self.folder / "workspace"], check=True)
        self.assert_harmless(done, "Cannot use the workspace", "permissions")

    @pytest.mark.parametrize("name", ["cut.parquet", "cut.csv.gz", "cut.jsonl.gz"])
    def test_of_a_truncated_file(self, name):
        rows = self.new_rows(5000)
        text = rows.to_csv(index=False) if "csv" in name else "\n".join(map(json.dumps, rows.to_dict("records")))
        whole = rows.to_parquet() if "parquet" in name else gzip.compress(text.encode())
        (self.folder / name).write_bytes(whole[: len(whole) // 2])
        self.assert_harmless(self.scan(name), name)
