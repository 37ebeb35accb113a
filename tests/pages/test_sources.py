"""Sources, from a named connection to a failed run, with no terminal."""

from playwright.sync_api import expect

from core import Workspace
from tests.support.browser import choose, press, sees, serving, settled, visit
from tests.support.databases import in_sqlite
from tests.support.programs import free_port


def test_an_admin_ticks_tables_and_follows_their_runs(page, tmp_path, monkeypatch):
    in_sqlite(
        shop := tmp_path / "shop.db",
        "CREATE TABLE customers (id INT PRIMARY KEY); INSERT INTO customers VALUES (1), (2); CREATE TABLE notes (a)",
    )
    monkeypatch.setenv("WINNOW_CONNECTION_SHOP", str(shop))
    monkeypatch.setenv("WINNOW_CONNECTION_DOWN", f"postgresql://me:hunter2@127.0.0.1:{free_port()}/db")
    workspace = Workspace(tmp_path / "workspace")
    with serving(workspace.folder, start_in=tmp_path) as url:
        visit(page, f"{url}/sources")
        choose(page, "Connection", "down")
        sees(page, "Cannot connect to [down]")
        shown = page.inner_text("body")
        choose(page, "Connection", "shop")
        page.get_by_text("customers", exact=True).click()
        sees(page, "Watch 1 table")
        choose(page, "Schedule", "Every hour")
        press(settled(page), "Watch 1 table")
        sees(page, "2 rows")
        assert (workspace.datasets(), workspace.contract("customers").schedule) == (["customers"], "1h")

        shop.unlink()
        expect(page.get_by_role("button", name="Run now")).to_be_enabled()
        press(settled(page), "Run now")
        sees(page, "[shop] is gone")
        shown += page.inner_text("body") + workspace.contract("customers").text
    assert [secret for secret in ("hunter2", "127.0.0.1", str(tmp_path)) if secret in shown] == []
