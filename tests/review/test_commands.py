"""The commands that review cards, as a person types them."""

import shlex

import click
import pytest
from click.testing import CliRunner

from core.cli import winnow
from tests.support.datasets import Dataset


@pytest.fixture
def run(workspace):
    def ran(line):
        arguments = [*shlex.split(line), "--workspace", str(workspace.folder)]
        result = CliRunner().invoke(winnow, arguments, standalone_mode=False, catch_exceptions=False)
        return result.return_value or 0, result.stdout

    return ran


def test_anomalies_shows_the_first_and_says_how_to_get_all(workspace, run):
    Dataset(workspace, "columns: {n: {min: 0}}").scan("id,n\n" + "".join(f"{n},-{n}\n" for n in range(1, 61)))
    shown = run("anomalies")[1]
    assert ("1:50 " in shown, "1:51 " in shown, "first 50 of 60. Add --all" in shown) == (True, False, True)
    assert "1:60 " in run("anomalies --all")[1]
    assert len(run("anomalies --json")[1].splitlines()) == 60


def test_assign_snooze_formula_correct_and_undo(workspace, run, write):
    data = Dataset(workspace, "columns: {n: {min: 0}}")
    data.scan("id,n\n1,-4\n2,7\n")
    assert run("review assign 1 --to ann")[1] == "Card 1 is in the queue of ann.\n"
    assert run("review snooze 1 --until 2999-01-02")[1] == "Card 1 is snoozed until 2999-01-02 00:00 UTC.\n"
    assert "Snoozed until" in run("cards")[1]
    assert run("review snooze 1 --until ''")[1] == "Card 1 is in the queue of ann.\n"
    with pytest.raises(click.UsageError, match="snooze needs --until"):
        run("review snooze 1")
    with pytest.raises(click.UsageError, match="reject does not take --to"):
        run("review reject 1 --to ann")
    assert run("review accept 1 --formula 'abs(n)'")[1] == "Card 1: Accepted: 1 row fixed.\n"
    fixed = write("fixed.csv", "winnow_batch,winnow_row,n\n1,1,-9\n1,2,8\n")
    status, said = run(f"correct d {fixed}")
    assert (status, "Not taken: Row 1:1: n is -9" in said, "undo --decision 2" in said) == (1, True, True)
    assert data.layer("gold", "n") == ["4", "8"]
    run("review undo --decision 2")
    assert data.layer("gold", "n") == ["4", "7"]
