import socket
import subprocess
import time
from contextlib import contextmanager

import pandas as pd
import pytest
from playwright.sync_api import expect

from core import Workspace
from tests.support.browser import download, press, sees, serving, visit, visitor
from tests.support.browser_data import OWNER, SECRET, scan_orders
from tests.support.programs import free_port, require

OTHER_OWNER = "other@example.com"
SECRETS = """[auth]
redirect_uri = "http://127.0.0.1:{port}/oauth2callback"
cookie_secret = "only for this test, and long enough for it"
client_id = "winnow"
client_secret = "only for this test"
server_metadata_url = "http://127.0.0.1:{provider}/.well-known/openid-configuration"

[roles]
admins = ["admin@example.com"]
viewers = ["*@example.com"]
trust_provider = true
"""


@contextmanager
def identity_provider():
    """It needs an older Authlib than Streamlit's, so it runs in an environment of its own."""
    port = free_port()
    tool = [require("uv"), "tool", "run", "--with", "authlib<1.7", "oidc-provider-mock==0.3.4", "--port", str(port)]
    with subprocess.Popen(tool, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as provider:
        try:
            deadline = time.monotonic() + 300
            while not answers(port):
                assert provider.poll() is None and time.monotonic() < deadline, f"{tool} did not start"
                time.sleep(0.1)
            yield port
        finally:
            provider.terminate()


def answers(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@pytest.fixture(scope="module")
def team(tmp_path_factory):
    folder, port = tmp_path_factory.mktemp("team"), free_port()
    workspace = Workspace(folder / "workspace")
    workspace.ids = scan_orders(workspace)
    workspace.scan(pd.DataFrame({"n": [1, 2, -3]}), "stock", {"owner": OTHER_OWNER, "columns": {"n": {"min": 0}}})
    with identity_provider() as provider:
        (folder / ".streamlit").mkdir()
        (folder / ".streamlit" / "secrets.toml").write_text(SECRETS.format(port=port, provider=provider))
        with serving(workspace.folder, port, start_in=folder) as workspace.url:
            yield workspace


@contextmanager
def signed_in(browser, team, email):
    """Arrives by a link to the card about a sensitive value."""
    with visitor(browser) as page:
        visit(page, f"{team.url}/review?card={team.ids['email']}")
        sees(page, "Sign in to Winnow")
        assert "orders" not in page.inner_text("body")
        press(page, "Sign in")
        page.locator("input[name=sub]").fill(email)
        press(page, "Authorize")
        yield page


def test_a_viewer_looks_but_sees_no_sensitive_value(browser, team):
    with signed_in(browser, team, "viewer@example.com") as page:
        sees(page, "Only an owner of orders")
        sees(page, "details hidden")
        assert SECRET not in page.content()
        expect(page.get_by_role("button", name="Accept")).to_have_count(0)
        visit(page, f"{team.url}/quarantine?dataset=orders")
        held = download(page, "Download 6 held rows").read_text(encoding="utf-8")
        assert "usd" in held and SECRET not in held and "buyer@" not in held
        visit(page, f"{team.url}/quarantine?dataset=orders&layer=gold")
        expect(page.get_by_text("Correct many rows")).to_have_count(0)
        sees(visit(page, f"{team.url}/datasets?dataset=orders&tab=rules"), "Only an admin may change a contract")


def test_each_owner_has_their_own_tiles_and_corrects_only_their_own_rows(browser, team):
    for email, own, other, cards in ((OWNER, "orders", "stock", "3 cards"), (OTHER_OWNER, "stock", "orders", "1 card")):
        with signed_in(browser, team, email) as page:
            page.get_by_role("link", name="Overview").click()
            sees(page, f"Review {cards}")
            expect(page.locator(".scorecard h2")).to_have_text([own])
            assert sum(map(int, page.locator(".figure strong").all_inner_texts()[1::2])) == int(cards[0])
            for dataset in (own, other):
                visit(page, f"{team.url}/quarantine?dataset={dataset}&layer=gold")
                expect(page.get_by_test_id("stDataFrame")).to_be_visible()
                expect(page.get_by_text("Correct many rows")).to_have_count(int(dataset == own))


def test_an_owner_decides_but_does_not_add_data(browser, team):
    with signed_in(browser, team, OWNER) as page:
        expect(page.locator(".records mark")).to_have_text(SECRET)
        press(page, "Keep")
        sees(page, "Kept: 1 row")
        assert team.decisions()[0].who == OWNER
        team.undo(team.ids["email"])
        page.get_by_role("link", name="Add data").click()
        sees(page, "Only an admin may add data")


def test_an_admin_may_add_data_and_sees_nothing_after_signing_out(browser, team):
    with signed_in(browser, team, "admin@example.com") as page:
        sees(page, SECRET)
        other_tab = visit(page.context.new_page(), page.url)
        sees(other_tab, SECRET)
        page.get_by_role("link", name="Add data").click()
        sees(page, "Choose a file")
        page.locator(".st-key-account button").first.click()
        sees(page, "You are an admin")
        press(page, "Sign out")
        press(page, "End session")  # the provider's own question
        sees(other_tab, "Your last sign-in has ended")
        expect(other_tab.get_by_text(SECRET)).to_have_count(0)
        sees(page, "Sign in to Winnow")
        visit(page, f"{team.url}/review?card={team.ids['email']}")
        sees(page, "Sign in to Winnow")
        assert SECRET not in page.content()


def test_a_stranger_whom_the_provider_knows_sees_nothing(browser, team):
    with signed_in(browser, team, "someone@example.org") as page:
        sees(page, "You have no access")
        assert "orders" not in page.inner_text("body")


def test_on_every_interface_with_no_sign_in_a_first_deep_link_shows_no_data(workspace, page):
    cards = scan_orders(workspace)
    with serving(workspace.folder, address="0.0.0.0") as url:
        visit(page, f"{url}/review?card={cards['currency']}")
        sees(page, "Set up sign-in first")
        assert "orders" not in page.inner_text("body")
