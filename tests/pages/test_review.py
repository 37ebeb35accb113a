import re

import pandas as pd
from playwright.sync_api import expect

from core import User, Workspace
from tests.support.browser import choose, press, sees, settled, visit, visitor
from tests.support.browser_data import orders, scan_orders


def on_card(page, card):
    expect(page.locator(".heading")).to_contain_text(f"Card {card}")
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
    page.get_by_role("textbox", name="Note").fill("Told the vendor")
    press(page, "Accept: fix 3 rows")
    sees(page, "Accepted: 3 rows fixed")
    assert served.decisions()[0].note == "Told the vendor"

    page.get_by_role("link", name="Quarantine").click()
    press(page, "Download gold")
    with page.expect_download() as download:
        page.get_by_role("button", name="CSV", exact=True).click()
    gold = pd.read_csv(download.value.path()).set_index("id")
    assert gold.loc[[4, 6, 8], "currency"].tolist() == ["USD"] * 3
    assert len(gold) == 97


def test_review_by_keyboard_with_undo(served, page):
    cards = scan_orders(served)
    visit(page, f"{served.url}/review")
    for key, following in (("j", "amount"), ("a", "email"), ("u", "amount"), ("k", "email"), ("x", "currency")):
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
    page.get_by_role("button", name="Accept: remove").hover()
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)

    page.keyboard.down("k")
    on_card(page, cards["email"])
    page.keyboard.down("k")
    page.keyboard.up("k")
    page.keyboard.press("u")
    on_card(page, cards["amount"])
    assert [one.verdict for one in served.decisions()] == ["undo", "keep", "accept"]


def test_the_second_of_two_reviewers_is_told_what_happened(served, page, browser):
    cards = scan_orders(served)
    link = f"{served.url}/review?card={cards['amount']}"
    visit(page, link)
    with visitor(browser) as other:
        press(visit(other, link), "Keep")
        sees(other, "Kept: 2 rows let through")
    press(page, "Accept: remove 2 rows")
    sees(page, f"was already kept by {served.user.name}")
    assert len(served.rows("orders", "discarded")) == 0


def test_an_edited_fix_and_filters_in_the_address(served, page):
    cards = scan_orders(served)
    Workspace(served.folder, User("someone")).scan(orders(), "other", {"columns": {"amount": {"max": 5}}})
    visit(page, f"{served.url}/review")
    choose(page, "Dataset", "orders")
    on_card(page, cards["currency"])
    assert "dataset=orders" in page.url
    press(page, "Edit the fix")
    page.get_by_role("textbox", name="Right value").fill("EUR")
    press(page, "set all 3 rows to this value")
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


def test_single_rows_and_bulk_decisions(served, page):
    cards = scan_orders(served)
    visit(page, f"{served.url}/review?card={cards['amount']}&view=rows")
    tick(page, 0, 45)
    press(page, "Accept: remove 1 row")
    sees(page, "1 row discarded")
    assert served.card(cards["amount"]).anomalous_record_count == 1

    press(settled(page), "List")
    sees(page, "Tick a card")
    tick(settled(page), -1, 16)
    press(page, "Keep 3 cards")
    sees(page, "3 cards decided")
    assert len(served.rows("orders")) == 99
    press(page, "Undo 3 cards")
    sees(page, "3 cards are open again")
    assert len(served.cards()) == 3


def test_markup_in_names_values_and_notes_shows_as_typed(served, page):
    name, column = "**a** :smile: www.example.com -> $x$", "<b>c</b>"
    value = "![x](http://127.0.0.1/x.png) <img src=x> :red[r]"
    served.scan(pd.DataFrame({column: ["ok"] * 30 + [value]}), name, {"columns": {column: {"allowed": ["ok"]}}})
    visit(page, f"{served.url}/review")
    expect(page.locator("mark")).to_have_text(value)
    expect(page.locator(".records th").nth(1)).to_have_text(column)
    served.decide("keep", served.cards()[0].id, note=value)
    page.get_by_role("link", name="History").click()
    expect(page.locator(".listing")).to_contain_text(value)
    page.get_by_role("link", name="Datasets").click()
    page.get_by_role("link", name=name).click()
    sees(page, "Add a batch")
    assert page.get_by_role("heading", level=1).inner_text().replace("\u2060", "").strip() == name
    assert page.get_by_test_id("stMain").locator("img, b, h1 strong, .katex, a[href^=http]").count() == 0
