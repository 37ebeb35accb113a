import pandas as pd
from playwright.sync_api import expect

from tests.support.browser import click_cell, download, press, reload, sees, settled, tab, visit
from tests.support.browser_data import scan_orders


def test_a_download_follows_the_search_and_discarded_rows_say_why(served, page):
    served.decide("accept", scan_orders(served)["amount"])
    visit(page, f"{served.url}/quarantine?dataset=orders")
    page.get_by_placeholder("Any value or reason").fill("hunter")
    page.get_by_role("heading", name="Quarantine").click()
    assert pd.read_csv(download(page, "Download 1 held row"))["id"].tolist() == [21]
    visit(page, f"{served.url}/quarantine?dataset=orders&layer=discarded")
    expect(page.get_by_test_id("stDataFrame")).to_contain_text("Why it was discarded")
    expect(page.get_by_test_id("stDataFrame")).to_contain_text("Removed on card")


def test_an_owner_corrects_a_cell_and_a_spreadsheet_of_gold(served, page, write):
    def amounts():
        return served.rows("orders").set_index("id")["amount"][:3].tolist()

    scan_orders(served)
    tab(visit(page, f"{served.url}/quarantine?dataset=orders"), "Gold")
    sees(page, "click it to correct it")
    click_cell(page, row=1, column="amount")
    page.get_by_label("The right value").fill("-1")
    press(page, "Correct this cell")
    expect(page.get_by_role("alert")).to_contain_text("-1")
    page.get_by_label("The right value").fill("77")
    page.get_by_role("button", name="Correct this cell").dblclick()
    sees(page, "amount is now 77")
    assert amounts() == [20, 77, 20] and len(served.decisions()) == 1
    press(settled(page), "Undo")
    sees(page, "Undone")
    assert amounts() == [20, 20, 20]

    reload(page).get_by_text("Correct many rows").click()
    sheet = pd.read_csv(download(page, "Download 94 rows to correct"))[:10]
    sheet.loc[[0, 2], "amount"] = [31, 33]
    page.locator("input[type=file]").set_input_files(write("fixed.csv", sheet.to_csv(index=False)))
    sees(page, "would correct 2 cells in 2 rows")
    assert amounts() == [20, 20, 20]
    page.get_by_role("button", name="Correct 2 cells").dblclick()
    expect(page.get_by_role("button", name="Undo")).to_be_visible()
    assert amounts() == [31, 20, 33]
    visit(page, f"{served.url}/quarantine?dataset=orders&layer=gold&decision={served.decisions()[0].id}")
    sees(page, "2 rows of decision")
