"""Two owners and a viewer, each signed in, on the Review and History pages."""

import re
from contextlib import ExitStack

from playwright.sync_api import expect

from core import Workspace
from tests.pages.test_sign_in import SECRETS, identity_provider
from tests.support.browser import press, sees, serving, visit, visitor
from tests.support.browser_data import CONTRACT, SECRET, orders
from tests.support.programs import free_port

ANN, BO = "ann@example.com", "bo@example.com"


def test_owners_share_out_cards_and_a_viewer_only_looks(browser, tmp_path):
    workspace, port = Workspace(tmp_path / "workspace"), free_port()
    workspace.scan(orders(), "orders", CONTRACT | {"owner": [ANN, BO]}, at="2025-03-04")
    cards = {card.columns[0]: card.id for card in workspace.cards()}
    workspace.scan(
        orders()[["id", "amount"]], "refunds", {"owner": BO, "columns": {"amount": {"min": 0}}}, at="2025-03-03"
    )
    with ExitStack() as stack:
        provider = stack.enter_context(identity_provider())
        (tmp_path / ".streamlit").mkdir()
        (tmp_path / ".streamlit" / "secrets.toml").write_text(SECRETS.format(port=port, provider=provider))
        url = stack.enter_context(serving(workspace.folder, port, start_in=tmp_path))

        def signed_in(email):
            page = visit(stack.enter_context(visitor(browser)), f"{url}/review")
            press(page, "Sign in")
            page.locator("input[name=sub]").fill(email)
            press(page, "Authorize")
            sees(page, "open card")
            return page

        ann = signed_in(ANN)
        sees(ann, "3 open cards")
        press(ann, "Assign or snooze")
        press(ann, re.compile(r"^bo\W"))
        sees(ann, f"Card {cards['currency']} is assigned to {BO}")
        sees(ann, "2 open cards")
        press(ann, "Assign or snooze")
        press(ann, "For a day")
        sees(ann, "1 open card, 1 snoozed")
        press(ann, "Type a fix")
        ann.get_by_role("textbox", name="Right value").press_sequentially("private@example.com")
        press(ann, "Accept")
        sees(ann, "Nothing to review")

        bo = signed_in(BO)
        sees(bo, "2 open cards, 1 snoozed")
        sees(bo, f"Assigned to {BO}")
        visit(bo, f"{url}/history")
        sees(bo, "private@example.com")
        expect(bo.get_by_role("link", name="Undo")).to_have_count(1)

        viewer = signed_in("viewer@example.com")
        expect(viewer.get_by_role("button", name="Assign or snooze")).to_have_count(0)
        visit(viewer, f"{url}/history?undo=1")
        sees(viewer, ANN)
        assert SECRET not in viewer.content() and "private@" not in viewer.content()
        expect(viewer.get_by_text("Undo")).to_have_count(0)
