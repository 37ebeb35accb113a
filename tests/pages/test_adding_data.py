import json
import shutil

from playwright.sync_api import expect

from core import Workspace
from tests.support.browser import choose, press, sees, settled, visit
from tests.support.browser_data import orders, sales, scan_orders


def upload(page, path):
    page.locator("input[type=file]").set_input_files(path)
    sees(page, "How it was read")
    settled(page)


def test_from_an_empty_workspace_to_the_first_decided_card(served, page, write):
    table = sales(days=4)
    table.loc[[5, 300], "shop"] = "NORTH"
    press(visit(page, served.url), "Upload a file")
    upload(page, write("shop sales.csv", table.to_csv(index=False, sep=";")))
    sees(page, f"{len(table)} rows and 3 columns")
    sees(page, "1 rule would flag rows")
    assert served.datasets() == []

    choose(page, "Split into daily batches by", "day")
    page.get_by_role("button", name="Scan").click()
    sees(page, "in 4 batches")
    press(page, "Review 1 card")
    press(page, "Accept: fix 2 rows")
    sees(page, "Nothing to review")
    assert set(served.rows("shop sales")["shop"]) == {"north", "south"}
    assert served.contract("shop sales").columns["shop"].allowed


def test_a_bad_file_is_explained_and_a_later_batch_asks_whether_it_replaces(served, page, write):
    scan_orders(served)
    visit(page, f"{served.url}/upload?dataset=orders")
    page.locator("input[type=file]").set_input_files(write("broken.parquet", b"PAR1 nothing"))
    expect(page.get_by_role("alert").filter(has_text="broken.parquet")).to_be_visible()

    upload(page, write("orders-2025-03-04.csv", orders(90).to_csv(index=False)))
    expect(page.get_by_role("button", name="Scan")).to_be_disabled()
    page.get_by_text("Replace it with this file").click()
    press(page, "Scan")
    sees(page, "90 rows in 1 batch")
    assert [one.standing for one in served.batches("orders")] == ["replaced", "live"]


def test_a_contract_is_validated_previewed_and_saved(served, page):
    scan_orders(served)
    text = served.contract("orders").text
    visit(page, f"{served.url}/datasets?dataset=orders&tab=contract")
    editor = page.get_by_role("textbox", name="Contract")
    editor.fill(text.replace("min: 0", "minimum: 0"))
    press(page, "Check and preview")
    sees(page, "the nearest known one is 'min'")

    editor.fill(text.replace("min: 0", "min: -10"))
    press(page, "Check and preview")
    sees(page, "would release 2 held rows and close 1 card")
    assert len(served.rows("orders")) == 94
    press(page, "Save and recheck")
    sees(page, "Saved as version 2")
    assert len(served.rows("orders")) == 96
    page.get_by_text("Earlier versions").click()
    sees(page, "--- Version 1")


def test_an_empty_workspace_offers_the_demo_and_a_way_back(served, page):
    demo = served.folder.with_name("winnow-demo")
    scan_orders(Workspace(demo))  # stands in for a demo that was built before
    (demo / "demo.json").write_text(json.dumps({"done": 1, "total": 1, "label": "orders"}))
    press(visit(page, served.url), "Load the demo")
    sees(page, "This is the demo")
    page.get_by_role("link", name="Review 3 cards").click()
    sees(page, "Accept: fix 3 rows")
    page.reload()
    sees(page, "Accept: fix 3 rows")
    press(page, "Leave the demo")
    sees(page, "Welcome to Winnow")
    shutil.rmtree(demo)
