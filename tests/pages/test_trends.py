import shutil

from playwright.sync_api import expect

from tests.support.browser import sees, settled, visit


def test_a_click_on_a_chart_opens_its_card(served, page, sales_folder):
    shutil.copytree(sales_folder, served.folder)
    (card,) = [card for card in served.cards() if card.cause == "partial_load"]
    visit(page, f"{served.url}/trends?metric=rows")
    sees(page, "Independence Day")
    settled(page).get_by_label(f"Card {card.id}: ").click()
    expect(page.locator(".heading")).to_contain_text(card.title)
    expect(page.get_by_role("img", name="Rows")).to_be_visible()
