"""Every page and every kind of card draws, with no browser."""

import re
import shutil
from dataclasses import replace

import pandas as pd
import pytest
from streamlit.testing.v1 import AppTest

from core import User, Workspace
from core.contract import parse_contract
from core.model.cards import FlaggedValue
from core.store.contracts import save_contract
from pages.parts import page as page_setup
from pages.parts.data.contract_form import changed_text
from pages.parts.data.rules import as_typed
from pages.parts.review.card import explanation
from pages.parts.review.editing import _proposed_formula
from tests.support.browser_data import CONTRACT, orders, scan_orders
from tests.support.programs import ROOT

PAGES = sorted(file.stem for file in (ROOT / "pages").glob("*.py"))


@pytest.fixture(scope="module")
def varied(tmp_path_factory, sales_folder):
    folder = tmp_path_factory.mktemp("varied")
    workspace = Workspace(shutil.copytree(sales_folder, folder / "workspace"))
    scan_orders(workspace)
    workspace.scan(orders().rename(columns={"currency": "curr"}), "orders", at="2025-03-05")
    (folder / "ragged.csv").write_text("day,n\n2025-01-01,1\n2025-01-01,2,3\nnever,3\n2025-01-01,inf\n")
    workspace.scan(folder / "ragged.csv", contract={"columns": {"n": {"type": "integer"}}}, batch_by="day")
    workspace.scan(orders()[:0], "empty", {"expect_every": "1d"}, at="2025-03-04")
    for day in ("2025-03-04", "2025-03-05"):
        workspace.scan(pd.DataFrame({"id": [1, 2], "on": day}), "keyed", {"key": ["id"], "expect_every": "1d"}, at=day)
    workspace.scan(orders(), "decided", CONTRACT | {"rules": [{"sql": "id + amount <> 70"}]})
    workspace.decide("keep", workspace.cards("decided")[0].id)
    with workspace._store.transaction() as db:  # as `winnow add` leaves one
        save_contract(db, "awaited", parse_contract(""), "someone", given=False)
    workspace.monitor(pd.Timestamp("2025-03-07", tz="UTC").to_pydatetime())
    return workspace


@pytest.fixture
def draw(monkeypatch):
    def drawn(workspace, page, role="admin", /, **query):
        monkeypatch.setenv("WINNOW_WORKSPACE", str(workspace.folder))
        monkeypatch.setattr(page_setup, "signed_in_user", lambda folder: User("someone", role))
        app = AppTest.from_file(ROOT / "app.py", default_timeout=120).switch_page(f"pages/{page}.py")
        app.query_params.update({name: str(value) for name, value in query.items()})
        app.run()
        assert not app.exception, (page, query)
        assert 'role="alert"' not in markup(app), (page, query)
        return app

    return drawn


def buttons(app):
    """By their labels, as those are drawn."""
    return {one.label.replace("\\", ""): one for one in app.button}


def markup(app):
    return "".join(one.proto.body for one in app.get("html"))


@pytest.mark.parametrize("page", PAGES)
def test_an_empty_workspace_gets_a_helpful_page(draw, workspace, page):
    assert 'class="empty"' in markup(draw(workspace, page))
    assert not workspace.folder.exists()


@pytest.mark.parametrize("role", ["admin", "viewer"])
def test_every_dataset_and_card_draws(draw, varied, role):
    for page in ("overview", "datasets", "history"):
        draw(varied, page, role)
    draw(varied, "review", role, view="list", status="all")
    for dataset in varied.datasets() if role == "admin" else ["orders"]:
        for page, tab in [
            ("trends", ""),
            ("quarantine", ""),
            *(("datasets", tab) for tab in ("", "profile", "rules", "versions", "manage")),
        ]:
            draw(varied, page, role, dataset=dataset, tab=tab)
        draw(varied, "trends", role, dataset=dataset, view="batch", column="day" if dataset == "sales" else "")
    for card in varied.cards(None if role == "admin" else "orders", "all"):
        draw(varied, "review", role, card=card.id)
        draw(varied, "review", role, card=card.id, view="rows")


@pytest.mark.parametrize("page", ["overview", "review", "trends", "datasets", "quarantine", "history"])
def test_nonsense_in_the_address_falls_back_to_the_defaults(draw, varied, page):
    names = ("dataset", "owner", "tier", "metric", "segment", "dates", "batch", "column", "layer", "view", "who")
    draw(varied, page, card=999, page=999, **dict.fromkeys(names, "'..²"))


def test_buttons_say_what_they_do_to_a_blocked_batch_and_answer_the_load_question(draw, varied, tmp_path):
    copy = Workspace(shutil.copytree(varied.folder, tmp_path / "copy"))
    blocked = next(card for card in copy.cards("orders") if card.severity == "critical")
    assert "Accept: rename, release 100 rows" in buttons(draw(copy, "review", card=blocked.id))
    app = draw(copy, "review", card=next(card.id for card in copy.cards("keyed") if card.asks_load))
    next(one for label, one in buttons(app).items() if label.startswith("It is a snapshot")).click().run()
    assert copy.contract("keyed").load == "snapshot"


def test_a_pruned_batch_still_shows_its_cards_and_trends(draw, workspace):
    cards = scan_orders(workspace)
    workspace.decide("accept", list(cards.values()))
    workspace.prune("orders", "2025-04-01", lambda plan: True)
    assert workspace.card_detail(cards["currency"]).records[0].cells == {}
    draw(workspace, "review", card=cards["currency"])
    for page in ("trends", "quarantine", "datasets"):
        draw(workspace, page, dataset="orders")


def test_a_card_says_which_model_spoke_and_how_sure_it_is(varied):
    detail = varied.card_detail(varied.cards("decided")[0].id)
    model = {"version": 3, "probability": 0.12, "cause": "unit_change", "cause_probability": 0.8}
    detail.card.evidence["model"] = model | {"raised_severity": "high"}
    said = explanation(detail)
    assert all(part in said for part in ("Model 3", "12% sure", "80% sure of the cause, unit change", "It was high"))


def test_editing_a_fix_that_scales_many_numbers_starts_from_its_formula(varied):
    detail = varied.card_detail(varied.cards("decided")[0].id)
    pairs = [("8651", "86.51"), ("1700.0", "17"), ("4979", "49.79")]
    values = [FlaggedValue("Net amount", old, True, new, 1, 1) for old, new in pairs]
    assert _proposed_formula(replace(detail, values=values)) == '"Net amount" / 100'
    assert _proposed_formula(replace(detail, values=[*values, replace(values[0], value="5")])) is None


def test_the_contract_form_keeps_odd_values_and_leaves_no_empty_column():
    values, saved = ["a, b", 'say "x"', "NO"], "# mine\ncolumns: {kept: {min: 1}}\n"
    typed = {'["columns", "c", "allowed"]': as_typed(values), '["columns", "kept", "min"]': ""}
    text = changed_text(saved, saved, typed | {'["columns", "d", "required"]': False})
    columns = parse_contract(text).columns
    assert (list(columns), list(columns["c"].allowed), columns["kept"].min) == (["kept", "c"], values, None)
    assert list(parse_contract(changed_text(text, saved, dict.fromkeys(typed, ""))).columns) == ["kept"]


def test_pages_reach_the_store_and_the_detectors_only_through_the_workspace():
    inner = re.compile(r"^\s*(?:from|import) core\.(?:store|engine|pipeline|detectors|triage|profiling)\b", re.M)
    assert [file.name for file in (ROOT / "pages").rglob("*.py") if inner.search(file.read_text("utf-8"))] == []
