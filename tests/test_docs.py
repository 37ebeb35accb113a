"""The manual's examples run, and its links lead somewhere."""

import re

import pandas as pd
import pytest

from core.cli import winnow
from core.contract import parse_contract
from tests.support.programs import ROOT
from tests.support.transcripts import replayed

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(encoding="utf-8"), re.DOTALL)


def test_the_python_example_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (example,) = blocks("docs/cli.md", "python")
    exec(example.replace("winnow.core", "core"), {})
    assert (tmp_path / "winnow-workspace" / "store.duckdb").exists()


def test_getting_started_prints_what_its_page_shows(tmp_path):
    page = (ROOT / "docs/getting-started.md").read_text(encoding="utf-8")
    assert replayed(page, tmp_path) == page
    gold = (tmp_path / "clean.csv").read_text(encoding="utf-8-sig").splitlines()
    assert (len(gold), gold[6], gold[14]) == (16, "6,Boston,USD,27.20", "14,Boston,USD,5.00")


def test_the_example_detector_raises_a_card(workspace, monkeypatch):
    (example,) = blocks("docs/architecture.md", "python")
    exec(example.replace("winnow.core", "core"), made := {})
    monkeypatch.setattr("core.detectors.registry.DETECTORS", (made["Records"](),))
    for day, amounts in enumerate(([1.5, 2.5, 9.5], [3.5, 950.5]), 1):
        workspace.scan(pd.DataFrame({"amount": amounts}), "d", at=f"2025-03-0{day}")
    assert [(one.rule, one.row, one.value) for one in workspace.anomalies()] == [("record_high", 2, "950.5")]


def test_the_example_contracts_are_valid():
    first, *_ = [parse_contract(example) for example in blocks("docs/contracts.md", "yaml")]
    assert first.columns["amount"].blocking


def test_every_command_is_in_the_manual():
    manual = (ROOT / "docs/cli.md").read_text(encoding="utf-8")
    assert [name for name in winnow.commands if not re.search(rf"`{name}\b", manual)] == []


def anchors(page):
    """As GitHub makes them from headings."""
    headings = re.findall(r"^#+ (.+)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {"", *(re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings)}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files_and_their_headings(page):
    links = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8"))
    targets = [(page.parent / (file or page.name), anchor) for file, anchor in links]
    assert [path for path, _ in targets if not path.exists()] == []
    assert [(path.name, anchor) for path, anchor in targets if anchor and anchor not in anchors(path)] == []
