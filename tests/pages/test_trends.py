import shutil

from playwright.sync_api import expect

from tests.support.browser import choose, press, reload, sees, settled, tab, turn_to, visit
from tests.support.browser_data import sales


def test_a_click_on_a_chart_opens_its_card(served, page, sales_folder):
    shutil.copytree(sales_folder, served.folder)
    (card,) = [card for card in served.cards() if card.cause == "partial_load"]
    visit(page, f"{served.url}/trends?metric=rows")
    sees(page, "Independence Day")
    settled(page).get_by_label(f"Card {card.id}: ").click()
    expect(page.locator(".heading")).to_contain_text(card.title)
    expect(page.get_by_role("img", name="Rows")).to_be_visible()
    settled(page).go_back()
    sees(page, "Health by day")
    assert settled(page).url.endswith("/trends?metric=rows&dataset=sales")
    tab(page, "One batch")
    sees(page, "98% of earlier rows")
    assert settled(page).url.endswith("dataset=sales&view=batch&batch=18&column=price")

    turn_to(page, f"review?card={card.id}")
    press(page, "New normal")
    sees(page, "Taken as the new normal")
    press(settled(page), "Undo card")
    sees(page, "is undone")
    settled(page).get_by_role("button", name="More").click()
    press(page, "Mute this check here")
    sees(page, "Check muted")
    assert [(one.rule, one.mute) for one in served.contract("sales").monitors] == [(card.rule, True)]


def test_an_owner_adds_a_metric_and_reports_a_batch(served, page, sales_folder):
    shutil.copytree(sales_folder, served.folder)
    visit(page, f"{served.url}/trends").get_by_text("Add a metric").click()
    choose(page, "Of the column", "price")
    choose(page, "For each", "shop")
    page.get_by_label("Call it").fill("takings")
    page.get_by_role("button", name="Add the metric").dblclick()
    expect(page.get_by_role("heading", name="takings")).to_be_visible()
    assert [one.name for one in served.contract("sales").metrics] == ["takings"]
    choose(reload(page), "Segment", "shop=north")
    expect(page.get_by_role("heading", name="takings")).to_contain_text("north")
    assert all(point.value for point in served.series("sales", "metric:takings:north").points)

    settled(page).get_by_text("Report a bad batch").click()
    choose(page, "The bad batch", "Thu 17 Jul 2025")
    page.get_by_label("What was wrong").fill("Test tills")
    page.get_by_role("button", name="Report this batch").dblclick()
    sees(page, "is reported")
    assert ([one.note for one in served.decisions()], served.batches("sales")[16].gold) == (["Test tills"], 0)
    press(settled(page), "Undo")
    sees(page, "Undone")
    assert served.batches("sales")[16].gold > 0

    served.scan(sales()[:5], "sales", batch_by="day", append=True)
    turn_to(page, "trends?dataset=sales&metric=level:price")
    sees(page, "leaves out 5 late rows, of Tue 1 Jul 2025")
    sees(page, "The band is the expected range")
    expect(page.locator(".st-key-panel_metric .role-axis-label text").first).to_contain_text("2025")
