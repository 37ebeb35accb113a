import json
import shutil

import pandas as pd
from playwright.sync_api import expect

from core import Workspace
from tests.support.browser import choose, press, reload, sees, settled, visit
from tests.support.browser_data import sales, scan_orders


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

    page.get_by_label("day is always filled", exact=True).uncheck()
    page.get_by_label("shop is one of: value").fill("north, south, east")
    page.get_by_text("Change how it is read").click()
    choose(page, "Separator", "Semicolon")
    choose(settled(page), "Split into daily batches by", "day")
    expect(page.get_by_text("Which day is it for?")).to_have_count(0)
    expect(reload(page).get_by_label("day is always filled", exact=True)).not_to_be_checked()
    page.get_by_label("Dataset name").fill("tills")
    page.get_by_role("button", name="Scan").dblclick()
    page.wait_for_url("**/*scan=*")
    page.reload()
    sees(page, f"tills: {len(table)} rows in 4 batches")
    press(page, "Review 1 card")
    press(page, "fix 2 rows")
    sees(page, "Nothing to review")
    assert (served.datasets(), set(served.rows("tills")["shop"])) == (["tills"], {"north", "south"})
    rules = served.contract("tills").columns
    assert (rules["shop"].allowed, rules["day"].required) == (("north", "south", "east"), False)


def test_a_doubt_is_a_question_and_a_later_file_follows_the_dataset(served, page, write):
    visit(page, f"{served.url}/upload")
    upload(page, write("visits.csv", "on,n\n01/04/2025,1\n02/04/2025,2\n02/04/2025,3\n"))
    assert "day_first" not in page.inner_text("body")
    choose(page, "Does the day or the month come first in on", "The day", exact=False)
    sees(page, "as dates written")
    choose(settled(page), "Split into daily batches by", "on")
    expect(page.get_by_text("Which day is it for?")).to_have_count(0)
    press(page, "Scan")
    press(page, "Add another file")

    upload(page, write("more.csv", "on,n\n02/04/2025,4\n03/04/2025,5\n"))
    page.get_by_text("Replace those days").click()
    sees(page, "2 stored rows of 1 day will be discarded")
    sees(page, "Wed 2 Apr 2025")
    expect(page.get_by_role("button", name="Scan")).to_be_disabled()
    page.get_by_text("Replace even where").click()
    press(page, "Scan")
    sees(page, "2 rows in 2 batches")
    assert [(one.batch_time.day, one.gold) for one in served.batches("visits")] == [(1, 1), (2, 0), (2, 1), (3, 1)]


def test_a_later_file_is_asked_about_too_and_the_answer_is_kept(served, page, write):
    served.scan(write("towns-2025-03-03.csv", "town,n\nLyon,1\n"))
    visit(page, f"{served.url}/upload?dataset=towns")
    upload(page, write("towns-2025-03-04.csv", "town,n\nBesançon,2\n".encode("cp1252")))
    choose(page, "In which encoding was the file saved?", "Western European (Windows)")
    press(page, "Scan")
    sees(page, "1 row in 1 batch")
    served.scan(write("towns-2025-03-05.csv", "town,n\nNîmes,3\n".encode("cp1252")))
    assert served.rows("towns")["town"].tolist() == ["Lyon", "Besançon", "Nîmes"]

    with pd.ExcelWriter(book := write("towns-2025-03-06.xlsx", b"")) as sheets:
        for town in ("Metz", "Pau"):
            pd.DataFrame({"town": [town], "n": [4]}).to_excel(sheets, sheet_name=town, index=False)
    press(page, "Add another file")
    upload(page, book)
    choose(page, "sheet", "Pau")
    sees(page, "Scanning saves these answers")
    press(settled(page), "Scan")
    sees(page, "1 row in 1 batch")
    assert served.rows("towns")["town"].tolist()[-1] == "Pau"


def test_a_bad_file_is_explained_and_a_wrong_one_is_warned_of_and_removed(served, page, write):
    scan_orders(served)
    visit(page, f"{served.url}/upload?dataset=orders")
    page.locator("input[type=file]").set_input_files(write("broken.parquet", b"PAR1 nothing"))
    expect(page.get_by_role("alert").filter(has_text="broken.parquet")).to_be_visible()

    press(page, "Choose another file")
    upload(page, write("weather.csv", "on,rain\n2025-03-05,1\n"))
    sees(page, "No column of this file is a column of orders")
    sees(page, "The dates in on give this day")
    expect(page.get_by_role("button", name="Scan")).to_be_disabled()
    page.get_by_text("It is the right file").click()
    press(page, "Scan")
    sees(page, "Blocked: 1 batch")
    assert served.status()[0].batch_time.day == 5
    press(page, "Remove this file")
    press(page, "Remove 1 row")
    sees(page, "Fit to use")
    assert [one.standing for one in served.batches("orders")] == ["live", "removed"]
    page.get_by_role("link", name="Add data").click()
    sees(page, "Choose a file")


def test_a_scan_goes_on_across_pages_and_its_dataset_is_not_fit_meanwhile(served, page, write):
    served.scan(pd.DataFrame({"n": [1]}), "t", at="2025-03-03")
    visit(page, f"{served.url}/upload?dataset=t")
    upload(page, write("t-2025-03-04.csv", "n\n2\n"))
    with served._store.dataset_lock("t"):  # the scan waits meanwhile
        press(page, "Scan")
        sees(page, "You can leave this page")
        page.get_by_role("link", name="Overview").click()
        sees(page, "0 of 1")
        page.get_by_role("link", name="See the scan").click()
        sees(page, "is being scanned")
        assert not served.status()[0].ok
    sees(page, "1 row in 1 batch")
    assert served.status()[0].ok


def test_an_empty_workspace_offers_the_demo_and_a_way_back(served, page):
    demo = served.folder.with_name("winnow-demo")
    scan_orders(Workspace(demo))  # stands in for a demo that was built before
    (demo / "demo.json").write_text(json.dumps({"done": 1, "total": 1, "label": "orders"}))
    press(visit(page, served.url), "Load the demo")
    sees(page, "This is the demo")
    page.get_by_role("link", name="Review 3 cards").click()
    sees(page, "fix 3 rows")
    page.reload()
    sees(page, "fix 3 rows")
    press(page, "Leave the demo")
    sees(page, "Welcome to Winnow")
    shutil.rmtree(demo)
