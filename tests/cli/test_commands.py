import json
import subprocess
import sys

import pytest
from click.testing import CliRunner

from core.cli import winnow as command
from tests.support.programs import ROOT, winnow

CONTRACT = "dataset: orders\ncolumns: {currency: {allowed: [USD, EUR]}, amount: {min: 0}}"
ORDERS = "id,currency,amount\n1,USD,5\n2,EUR,6\n3,usd,7\n"


@pytest.fixture
def run(tmp_path, write, monkeypatch):
    """The command in this process: its exit status, and what it printed."""
    write("c.yaml", CONTRACT)
    write("in.csv", ORDERS)
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("WINNOW_WORKSPACE", raising=False)

    def ran(line):
        result = CliRunner().invoke(command, line.split(), standalone_mode=False, catch_exceptions=False)
        printed = [json.loads(one) for one in result.stdout.splitlines()] if "--json" in line else result.stdout
        return result.return_value or 0, printed

    return ran


def test_the_whole_loop_in_json(run, tmp_path):
    status, (report,) = run("check in.csv --contract c.yaml --json")
    assert (status, report["rows"], report["failures"][0]["rows"]) == (1, 3, [3])
    assert not (tmp_path / "winnow-workspace").exists()
    status, (batch,) = run("scan in.csv --contract c.yaml --at 2025-03-04 --json")
    assert (status, batch["batch_time"], batch["gold"], batch["cards"]) == (0, "2025-03-04T00:00:00+00:00", 2, [1])
    (card,) = run("cards --json")[1]
    assert (card["cause"], card["fix"], card["columns"]) == ("recoded_values", "Replace usd with USD", ["currency"])
    (anomaly,) = run("anomalies --card 1 --json")[1]
    assert (anomaly["row"], anomaly["fix"], anomaly["quarantined"]) == (3, {"action": "set", "value": "USD"}, True)
    assert run("status --json")[0] == 1
    assert run("review accept 1 --row 1:3 --note typo --json")[1][0]["fixed"] == 1
    assert (run("status orders --json")[0], run("anomalies --json")[1][0]["quarantined"]) == (0, False)
    assert run("export orders --layer gold --to gold.csv --json")[1][0]["rows"] == 3
    assert (tmp_path / "gold.csv").read_text(encoding="utf-8-sig").split() == ORDERS.replace("usd", "USD").split()


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("check in.csv --contract c.yaml", "3 rows checked: 1 rule failed"),
        ("scan in.csv --dataset orders --at 2025-03-04", "nothing changed"),
        ("cards", "Replace usd with USD"),
        ("anomalies", "currency is usd, which is not USD or EUR"),
        ("review accept 1 --value EUR", "Card 1: Accepted: 1 row fixed."),
        ("recheck orders --preview", "Would release 0 rows; 1 held."),
        ("status", "1 open alert. See card 1."),
        ("batches orders", "in.csv"),
        ("profile orders", "allowed on currency: 1 failure"),
        ("decisions", "No decisions."),
        ("suggest orders", "dataset: orders"),
        ("verify", "3 bronze = 2 gold + 1 quarantine + 0 discarded"),
        ("backup", "Backed up to"),
        ("prune orders --older-than 1d --yes", "Spared: 1 batch under review."),
        ("rename orders sales", "Renamed orders to sales."),
        ("delete orders --yes", "This deletes orders for good: 1 batch with 3 rows"),
        ("remove-batch orders 1", "To bring it back, run `winnow review undo 2`."),
    ],
)
def test_each_command_speaks_to_people(run, line, words):
    run("scan in.csv --contract c.yaml --at 2025-03-04")
    assert words in run(line)[1]


def test_a_blocked_scan_exits_1(run, write):
    write("in.csv", "id\n1\n")
    assert run("scan in.csv --contract c.yaml")[0] == 1


def test_the_workspace_option_goes_before_or_after_the_command(run):
    run("--workspace here scan in.csv --contract c.yaml")
    assert (len(run("cards --workspace here --json")[1]), run("cards --json")[1]) == (1, [])


def test_values_are_printed_as_text(run, write):
    write("in.csv", "id,currency,amount\n1,[red]{fix}\x1b[2J,5\n")
    run("scan in.csv --contract c.yaml")
    assert r"currency is [red]{fix}\x1b[2J," in run("anomalies")[1]


@pytest.mark.parametrize(
    ("files", "line", "words"),
    [
        ({}, "scan nope.csv", "nope.csv"),
        ({"c.yaml": "a: ["}, "scan in.csv --contract c.yaml", "not valid YAML at line 1"),
        ({"c.yaml": "columns: {id: {pattern: '('}}"}, "scan in.csv --contract c.yaml", "pattern of id"),
        ({"in.csv": b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR"}, "scan in.csv", "in.csv"),
        ({}, "scan in.csv --at yesterday", "not an ISO 8601 time"),
        ({}, "review accept 7", "There is no card 7"),
    ],
)
def test_bad_input_exits_2_with_one_message_and_stores_nothing(tmp_path, write, files, line, words):
    for name, content in ({"in.csv": ORDERS} | files).items():
        write(name, content)
    done = winnow(tmp_path, *line.split())
    assert (done.returncode, done.stdout, len(done.stderr.splitlines())) == (2, "", 1)
    assert words in done.stderr
    assert not (tmp_path / "workspace").exists()


def test_the_machines_time_zone_and_locale_change_nothing(tmp_path, write):
    write("заказы [1].csv", "id,city\n1,Köln\n")
    done = winnow(
        tmp_path, "scan", "заказы [1].csv", "--at", "2025-03-04", "--json", env={"TZ": "Asia/Tokyo", "LC_ALL": "C"}
    )
    batch = json.loads(done.stdout)
    assert (batch["dataset"], batch["batch_time"]) == ("заказы [1]", "2025-03-04T00:00:00+00:00")


def test_help_loads_no_heavy_library():
    script = "import sys, core.cli; print(sorted({'duckdb', 'pandas', 'pydantic', 'rich', 'numpy'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", script], cwd=ROOT, capture_output=True, text=True).stdout == "[]\n"
