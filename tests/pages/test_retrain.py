import re
import threading

from playwright.sync_api import expect

from tests.learning.cards import story, tell
from tests.learning.parcels import MARK, marked, parcels, scan
from tests.support.browser import press, sees, settled, turn_to, visit
from tests.support.datasets import Dataset

# All that the page says, without the names of its icons.
WORDS = """() => [...document.querySelectorAll('[data-testid="stMain"] :is(p, td, th, .badge, svg text)')]
    .flatMap(one => [...one.childNodes].filter(part => part.nodeType === 3).map(part => part.data)).join(" ")"""


def with_new_column(workspace, write, day):
    """A real scan, which raises one card."""
    names = ["amount", *(f"extra_{number}" for number in range(day))]
    source = write("in.csv", f"{','.join(names)}\n{','.join([str(day)] * len(names))}\n")
    (card,) = workspace.scan(source, "d", at=f"2025-01-{day + 1:02}")[0].cards
    return card


def test_reviewing_and_retraining_make_a_model_that_scores_the_next_scan(served, page, write):
    tell(served, story(6))
    visit(page, f"{served.url}/retrain")
    expect(page.get_by_text("Retraining needs 2 more decided cards")).to_be_visible()
    expect(page.get_by_role("button", name="Retrain now")).to_be_disabled()

    for day in (1, 2):
        turn_to(page, f"review?card={with_new_column(served, write, day)}")
        page.get_by_role("button", name="Note and cause").click()
        settled(page).get_by_label("The real cause").fill("<b>vendor</b> upgrade")
        page.get_by_role("button", name="Accept").click()
        expect(page.get_by_text("Nothing to review")).to_be_visible()

    turn_to(page, "retrain")
    expect(page.get_by_text("<b>vendor</b> upgrade 2")).to_be_visible()
    page.get_by_role("button", name="Retrain now").click()
    expect(page.get_by_text("Model 1 is live")).to_be_visible()
    expect(page.get_by_text("It would have named the right cause on")).to_be_visible()
    assert not re.findall(r"\w+_\w+", settled(page).evaluate(WORDS))  # no internal name

    turn_to(page, f"review?card={with_new_column(served, write, 3)}")
    expect(page.get_by_text("Model 1, trained on past decisions")).to_contain_text("<b>vendor</b> upgrade")

    turn_to(page, "retrain")
    page.get_by_role("button", name="Roll back to the built-in checks alone").click()
    expect(page.get_by_text("No model is live")).to_be_visible()

    page.get_by_text("Watch the watchdog").click()
    expect(page.get_by_role("row").filter(has_text="Partial load monitor")).to_contain_text("33.3%")


def test_correcting_missed_cells_and_retraining_finds_their_like_on_a_new_card(served, page):
    assert scan(served, 1).cards == []
    visit(page, f"{served.url}/retrain")
    page.get_by_role("link", name="Teach parcels").click()
    depots = page.get_by_role("textbox", name="depot in row")
    expect(depots).to_have_count(20)
    skipped, *wrong = [box for box in depots.all() if box.input_value().endswith(MARK)]
    page.get_by_role("checkbox", name=f"Skip row {skipped.get_attribute('aria-label').split()[-1]}", exact=True).check()
    typed = {int(box.get_attribute("aria-label").split()[-1]): box.input_value().removesuffix(MARK) for box in wrong}
    for box, value in zip(wrong, typed.values(), strict=True):
        box.fill(value)
    press(page, "Save these rows")  # with no Enter, and no pause
    sees(page, f"Saved 19 rows, with {len(wrong)} cells corrected.")
    gold, _ = served.search_rows("parcels", "gold", only=[(1, row) for row in typed])
    assert list(gold.depot) == list(typed.values())

    press(settled(page), "Retrain now")
    sees(page, "Model 1 is live")
    sees(page, "Fixes that it has learned")
    press(settled(page), "Look through the stored rows")
    sees(page, f"{len(marked(parcels(1))) - len(wrong)} values newly flagged")
    page.get_by_role("link", name="depot has values like those that reviewers corrected").click()
    sees(page, "Correct them in the same way")
    assert "/review?card=" in page.url


def test_a_retrain_from_elsewhere_shows_after_a_reload_and_cannot_be_started_twice(served, page):
    tell(served, story(8, own_word=False))
    go_on = threading.Event()
    worker = threading.Thread(target=served.retrain, args=(lambda *_: go_on.wait(300),))
    worker.start()
    try:
        visit(page, f"{served.url}/retrain")
        page.reload()
        expect(page.get_by_role("progressbar")).to_be_visible()
        expect(page.get_by_role("button", name="Retrain now")).to_be_disabled()
    finally:
        go_on.set()
        worker.join()
    expect(page.get_by_text("Model 1 did no better than the built-in checks alone")).to_be_visible()


def test_a_proposed_change_is_approved_from_its_diff(served, page, tmp_path):
    dataset = Dataset(served, "columns: {channel: {allowed: [web]}}  # ours")
    dataset.folder = tmp_path
    for day in range(3):
        dataset.scan(f"id,channel\n{day},kiosk\n")
        dataset.decide("reject", "allowed")
    visit(page, f"{served.url}/retrain?section=rules")
    expect(page.get_by_text("+columns: {channel: {allowed: [web, kiosk]}}  # ours")).to_be_visible()
    page.get_by_role("button", name="Approve").click()
    expect(page.get_by_text("No rule needs changing")).to_be_visible()
    assert served.contract("d").columns["channel"].allowed == ("web", "kiosk")
