import re

import pandas as pd
from playwright.sync_api import expect

from core import User, Workspace
from tests.support.browser import choose, press, sees, settled, visit, visitor
from tests.support.browser_data import orders, scan_orders


def on_card(page, card):
    expect(page.locator(".linked:not(.ahead) .heading")).to_contain_text(f"Card {card}")
    expect(page).to_have_url(re.compile(rf"card={card}\b"))
    settled(page)


def test_an_accepted_fix_is_in_the_downloaded_gold(served, page):
    cards = scan_orders(served)
    visit(page, served.url)
    page.get_by_role("link", name="currency has values").click()
    on_card(page, cards["currency"])
    expect(page.locator("del")).to_have_text(["usd"] * 3)
    expect(page.locator("ins")).to_have_text(["USD"] * 3)
    expect(page.get_by_role("button", name="Accept: fix 3 rows")).to_be_in_viewport(ratio=1)
    assert page.evaluate("[...document.querySelectorAll('section')].every(s => s.scrollHeight <= s.clientHeight)")

    press(page, "Note and cause")
    page.keyboard.type("a bank's fault")  # at once, and without clicking the field: no letter may be a shortcut
    page.get_by_role("textbox", name="Note").fill("Told the vendor")
    page.get_by_label("The real cause").press_sequentially("Vendor typo")
    assert served.decisions() == []
    press(page, "Accept: fix 3 rows")
    sees(page, "Accepted: 3 rows fixed")
    assert [(one.note, one.cause) for one in served.decisions()] == [("Told the vendor", "vendor_typo")]

    page.get_by_role("link", name="See the rows").click()
    press(page, "Download 3 ")
    with page.expect_download() as download:
        page.get_by_role("button", name="CSV", exact=True).click()
    gold = pd.read_csv(download.value.path()).set_index("id")
    assert gold.loc[[4, 6, 8], "currency"].tolist() == ["USD"] * 3
    assert (len(gold), len(served.rows("orders"))) == (3, 97)


def test_review_by_keyboard_with_undo(served, page):
    cards = scan_orders(served)
    visit(page, f"{served.url}/review")
    for key, following in (("j", "amount"), ("x", "email"), ("u", "amount"), ("k", "email"), ("x", "currency")):
        page.keyboard.press(key)
        on_card(page, cards[following])
    page.keyboard.press("a")
    sees(page, "Nothing to review")
    statuses = {name: served.card(card).status for name, card in cards.items()}
    assert statuses == {"currency": "accepted", "amount": "kept", "email": "rejected"}
    assert len(served.rows("orders")) == 100


def test_a_double_click_or_a_held_key_decides_one_card(served, page):
    cards = scan_orders(served)
    visit(page, f"{served.url}/review")
    box = page.get_by_role("button", name="Accept: fix").bounding_box()
    page.mouse.click(box["x"] + 20, box["y"] + 20)
    on_card(page, cards["amount"])
    # The second click of a slow double click, which lands on the next card's button.
    page.get_by_role("button", name="Empty the cell").hover()
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)

    page.keyboard.down("k")
    on_card(page, cards["email"])
    page.keyboard.down("k")
    page.keyboard.up("k")
    page.keyboard.press("u")
    on_card(page, cards["amount"])
    assert [one.verdict for one in served.decisions()] == ["undo", "keep", "accept"]


def test_the_next_card_can_be_answered_while_the_last_answer_is_being_stored(served, page):
    cards = scan_orders(served)
    visit(page, f"{served.url}/review")
    with served.reading():  # the answers wait for the store meanwhile
        page.keyboard.press("a")
        expect(page.locator(".ahead .heading")).to_contain_text(f"Card {cards['amount']}")
        expect(page.get_by_role("button", name="Remove 2 rows")).to_be_enabled()
        page.keyboard.press("k")
        page.keyboard.press("x")  # the third card is not there yet
    on_card(page, cards["email"])
    expect(page.locator(".ahead")).to_have_count(0)
    assert [(one.card, one.verdict) for one in served.decisions()] == [
        (cards["amount"], "keep"),
        (cards["currency"], "accept"),
    ]


def test_the_second_of_two_reviewers_is_told_what_happened(served, page, browser):
    cards = scan_orders(served)
    link = f"{served.url}/review?card={cards['amount']}"
    visit(page, link)
    with visitor(browser) as other:
        press(visit(other, link), "Keep")
        sees(other, "Kept: 2 rows let through")
    with served.reading():
        press(page, "Remove 2 rows")
        expect(page.locator(".ahead .heading")).to_contain_text(f"Card {cards['currency']}")
        page.keyboard.press("a")  # before the refusal has come, so it must not count
    sees(page, f"was already kept by {served.user.name}")
    on_card(page, cards["amount"])
    expect(page.locator(".ahead")).to_have_count(0)
    assert [one.verdict for one in served.decisions()] == ["keep"]


def test_an_edited_fix_and_filters_in_the_address(served, page):
    cards = scan_orders(served)
    Workspace(served.folder, User("someone")).scan(orders(), "other", {"columns": {"amount": {"max": 5}}})
    visit(page, f"{served.url}/review")
    choose(page, "Dataset", "orders")
    on_card(page, cards["currency"])
    assert "dataset=orders" in page.url
    press(page, "Edit the fix")
    page.get_by_role("textbox", name="Right value for usd").fill("Euro")
    sees(page, "currency is Euro, which is not USD or EUR")
    page.get_by_role("textbox", name="Right value for usd").fill("EUR")
    press(page, "Accept")
    on_card(page, cards["amount"])
    assert served.rows("orders").set_index("id").loc[4, "currency"] == "EUR"


def test_a_waiting_page_says_so_clear_of_the_account_menu(served, page):
    scan_orders(served)
    with served.reading():  # the page waits for the store meanwhile
        page.goto(f"{served.url}/review")
        running, account = page.get_by_test_id("stStatusWidget"), page.locator(".st-key-account")
        expect(account).to_be_visible()
        expect(running).to_have_css("position", "fixed")  # the styles may come a moment later
        expect(running).to_be_in_viewport()
        assert running.bounding_box()["y"] > account.bounding_box()["y"] + account.bounding_box()["height"]
    sees(page, "Accept: fix 3 rows")


def tick(page, row, x):
    """The grid is a canvas, which heeds a click only once it has drawn its cells and seen the pointer."""
    expect(page.locator("canvas td").first).to_be_attached()
    grid, place = page.locator(".dvn-scroller"), {"x": x, "y": 33 * row + 50}
    grid.hover(position=place)
    grid.click(position=place, delay=50)


def test_a_bulk_decision_is_undone_from_history_after_a_reload(served, page):
    scan_orders(served)
    visit(page, f"{served.url}/review?view=list")
    tick(page, -1, 16)
    press(page, "Keep 3 cards")
    sees(page, "3 cards decided: 6 rows let through")
    visit(page, f"{served.url}/history")
    page.get_by_role("link", name="Undo").first.click()
    page.get_by_role("button", name="Undo all 3").dblclick()
    sees(page, "3 decisions undone")
    assert (len(served.cards()), len(served.decisions())) == (3, 6)


def scan_cents(workspace):
    """One card, on which 12 amounts are a hundred times too large."""
    table = pd.DataFrame({"id": range(1, 41), "amount": [8651.0 + n if n < 12 else 20.5 for n in range(40)]})
    workspace.scan(table, "payments", {"columns": {"amount": {"max": 500}}}, at="2025-03-04")
    return workspace.cards()[0].id


def test_a_value_typed_for_a_single_row_is_stored_without_enter(served, page):
    visit(page, f"{served.url}/review?card={scan_cents(served)}&view=rows")
    page.get_by_label("Right amount of row 2 ").press_sequentially("7777")
    sees(page, "amount is 7777, which is above the maximum")
    page.get_by_label("Right amount of row 2 ").fill("77.77")
    page.get_by_role("button", name="Accept: fix").dblclick()
    sees(page, "Accepted: 1 row fixed")
    assert float(served.rows("payments").set_index("id").loc[2, "amount"]) == 77.77

    page.get_by_label("Choose row 3 ").press("Space")
    press(page, "Remove 1 row")
    sees(page, "1 row discarded")
    visit(page, f"{served.url}/history")
    typed = page.locator(".log tbody tr").nth(1)
    for text in ("Card 1", "Batch 1, Tue 4 Mar 2025", "Row 2", "77.77 typed", "1 row fixed"):
        expect(typed).to_contain_text(text)
    expect(page.locator(".log th").first).to_have_text(re.compile(r"When \(.+\)"))
    typed.get_by_role("link", name="Undo").click()
    press(page, "Undo this decision")
    sees(page, "1 row is held again")
    assert served.rows("payments", "discarded")["id"].tolist() == [3]
    assert 2 in served.rows("payments", "quarantine")["id"].tolist()


def test_no_key_removes_rows_many_are_asked_about_and_a_formula_fixes_each(served, page):
    card = scan_cents(served)
    visit(page, f"{served.url}/review")
    page.keyboard.press("a")
    page.get_by_role("button", name="Remove 12 rows").dblclick()
    sees(page, "Remove 12 rows?")
    assert served.decisions() == []
    press(page, "Cancel")
    press(page, "Type a fix")
    page.keyboard.type("xk")
    page.get_by_text("A formula").click()
    page.get_by_role("textbox", name="Formula").press_sequentially("amount / 100")
    press(page, "Accept")
    sees(page, "Accepted: 12 rows fixed")
    assert [float(one) for one in served.rows("payments")["amount"][:2]] == [86.51, 86.52]
    press(page, f"Undo card {card}")
    press(page, "Remove 12 rows")
    press(page, "Yes, remove 12 rows")
    sees(page, "12 rows discarded")


def test_on_a_phone_the_next_card_starts_at_its_top(served, browser):
    cards = scan_orders(served)
    with visitor(browser, 390, 700) as phone:
        visit(phone, f"{served.url}/review")
        phone.get_by_role("button", name="Single rows").scroll_into_view_if_needed()
        phone.mouse.wheel(0, 2000)
        expect(phone.locator(".title")).not_to_be_in_viewport()
        press(phone, "Accept: fix 3 rows")
        on_card(phone, cards["amount"])
        expect(phone.locator(".heading")).to_be_in_viewport(ratio=1)
        assert phone.evaluate("document.documentElement.scrollWidth") == 390


def test_markup_in_names_values_and_notes_shows_as_typed(served, page):
    name, column = "**a** :smile: www.example.com -> $x$", "<b>c</b>"
    value = "![x](http://127.0.0.1/x.png) <img src=x> :red[r]"
    served.scan(pd.DataFrame({column: ["ok"] * 30 + [value]}), name, {"columns": {column: {"allowed": ["ok"]}}})
    visit(page, f"{served.url}/review")
    expect(page.locator(".records mark")).to_have_text(value)
    expect(page.locator(".records th").nth(1)).to_have_text(column)
    served.decide("keep", served.cards()[0].id, note=value)
    page.get_by_role("link", name="History").click()
    expect(page.locator(".listing")).to_contain_text(value)
    page.get_by_role("link", name="Datasets").click()
    page.get_by_role("link", name=name).click()
    sees(page, "Add a batch")
    assert page.get_by_role("heading", level=1).inner_text().replace("\u2060", "").strip() == name
    assert page.get_by_test_id("stMain").locator("img, b, h1 strong, .katex, a[href^=http]").count() == 0
