"""A dataset's life in the browser. Nobody here presses Enter."""

import pandas as pd
from playwright.sync_api import expect

from tests.support.browser import choose, press, reload, sees, settled, tab, turn_to, visit
from tests.support.browser_data import orders, scan_orders


def test_a_draft_outlasts_tabs_and_reloads_and_is_previewed_saved_and_restored(served, page):
    scan_orders(served)
    first = served.contract("orders").text
    visit(page, f"{served.url}/datasets?dataset=orders&tab=contract")
    editor = page.get_by_role("textbox", name="Contract")
    editor.fill(first.replace("min: 0", "minimum: 0"))
    press(page, "Check and preview")
    sees(page, "the nearest known one is 'min'")
    editor.fill(f"{first}# typed here\n")
    tab(page, "Rules")

    page.get_by_label("amount: at least").fill("-10")
    page.get_by_label("id: role").select_option("identifier")
    page.get_by_label("Hold rows for").select_option("written")
    press(page, "Check and preview")
    sees(page, "would release 2 held rows and close 1 card")
    expect(page.get_by_test_id("stDataFrame").locator("td").filter(has_text="-4")).to_have_count(
        2 * 2
    )  # and its reason
    assert len(served.rows("orders")) == 94

    expect(reload(page).get_by_label("amount: at least")).to_have_value("-10")
    page.get_by_label("currency: one of").fill('USD, EUR, "a, b"')
    page.get_by_role("button", name="Save and recheck").dblclick()
    sees(page, "Saved as version 2")
    saved = served.contract("orders")
    assert (saved.hold, saved.columns["id"].role, saved.columns["amount"].min) == ("written", "identifier", "-10")
    assert saved.columns["currency"].allowed == ("USD", "EUR", "a, b") and "# typed here" in saved.text
    assert len(served.rows("orders")) == 96

    tab(page, "Earlier versions")
    sees(page, "--- Version 1")
    choose(page, "Version", "Version 1,", exact=False)
    press(page, "Restore version 1")
    sees(page, "Version 1 is in force again")
    assert [one.text == first for one in served.contract_versions("orders")] == [True, False, True]


def test_a_dataset_is_renamed_and_deleted(served, page):
    scan_orders(served)
    served.scan(orders(), "other")
    visit(page, f"{served.url}/datasets?dataset=orders&tab=manage")
    page.get_by_label("New name").fill("purchases")
    page.get_by_test_id("stForm").get_by_role("button", name="Rename").click()
    expect(page.get_by_role("heading", name="purchases")).to_be_visible()
    tab(settled(page), "Rename or delete")
    sees(page, "removes 100 rows in 1 batch, with 3 cards")
    press(page, "Delete for good")
    sees(page, "Nothing was deleted")
    page.get_by_label("Type the dataset's name").fill("purchases")
    press(page, "Delete for good")
    expect(page.locator(".listing tbody tr")).to_have_count(1)
    assert served.datasets() == ["other"]


def test_trouble_comes_first_says_why_and_back_returns_to_the_search(served, page):
    for name in ("sound one", "sound two"):
        served.scan(pd.DataFrame({"n": [1, 2]}), name)
    served.scan(pd.DataFrame({"n": [1, 2]}), "wanting", {"min_rows": 5})
    visit(page, f"{served.url}/datasets")
    expect(page.locator(".listing tbody strong")).to_have_text(["wanting", "sound one", "sound two"])
    page.get_by_placeholder("Dataset or owner").fill("WANT")
    page.get_by_role("heading", name="Datasets").click()
    expect(page.locator(".listing tbody strong")).to_have_text(["wanting"])
    sees(page, "The latest batch is blocked")
    page.get_by_role("link", name="Card 1").click()
    expect(page.locator(".heading")).to_contain_text(served.card(1).title)
    settled(page).go_back()
    expect(page.locator(".listing tbody strong")).to_have_text(["wanting"])
    expect(page.get_by_placeholder("Dataset or owner")).to_have_value("WANT")
    turn_to(page, "overview?search=sound")
    expect(page.locator(".scorecard h2")).to_have_text(["sound one", "sound two"])
