"""The real dashboard, in a real browser. tests/pages/conftest.py makes fixtures of these."""

from contextlib import chdir, contextmanager
from urllib.parse import urlsplit

from playwright.sync_api import expect, sync_playwright

from core.cli.server import launch
from tests.support.programs import free_port, require

PATIENCE = 90_000  # milliseconds; the machine may be busy
LOCAL = ("127.0.0.1", "localhost")
# No other host resolves. Intercepting requests would stop them too, but it slows each one and turns the cache off.
OFFLINE = "--host-resolver-rules=MAP * ~NOTFOUND, " + ", ".join(f"EXCLUDE {host}" for host in LOCAL)


@contextmanager
def chromium():
    program = require("chromium", "chromium-browser", "google-chrome")
    expect.set_options(timeout=PATIENCE)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=[OFFLINE])
        yield browser
        browser.close()


@contextmanager
def serving(folder, port=None, address="127.0.0.1", start_in="."):
    """The address of a dashboard on a workspace's folder."""
    with chdir(start_in):
        server = launch(folder, port or free_port(), address, open_browser=False)
    with server:
        try:
            yield server.url
        finally:
            server.kill()


@contextmanager
def visitor(browser, width=1366, height=768, scheme="light"):
    """A page with cookies of its own. Requests that would leave the machine are stopped, and listed in `outside`."""
    context = browser.new_context(viewport={"width": width, "height": height}, color_scheme=scheme)
    context.set_default_timeout(PATIENCE)
    page = context.new_page()
    page.outside = []

    def note(request):
        if urlsplit(request.url).hostname not in (*LOCAL, None):
            page.outside.append(request.url)

    context.on("requestfailed", note)
    try:
        yield page
    finally:
        context.close()


def settled(page):
    """Waits until the page's script has run, and everything that it sent is drawn."""
    page.locator('[data-testid="stApp"][data-test-script-state="notRunning"] .w').first.wait_for(state="attached")
    expect(page.locator('[data-testid="stSkeleton"], [data-stale="true"]')).to_have_count(0)
    expect(page.get_by_test_id("stException")).to_have_count(0, timeout=1000)
    return page


def visit(page, url):
    page.goto(url)
    return settled(page)


def turn_to(page, address):
    """As one of the page's own links does, which is far quicker than loading the app again."""
    settled(page).evaluate(
        "to => { history.pushState({}, '', to); dispatchEvent(new PopStateEvent('popstate')) }", address
    )


def reload(page):
    settled(page).reload()
    return settled(page)


def tab(page, name):
    """Picks one of a page's sections."""
    page.get_by_test_id("stButtonGroup").get_by_text(name).first.click()


def download(page, menu):
    """The path of the CSV file from a menu of downloads."""
    press(page, menu)
    with page.expect_download() as coming:
        page.get_by_role("button", name="CSV", exact=True).filter(visible=True).click()
    page.keyboard.press("Escape")
    return coming.value.path()


def click_cell(page, row, column):
    """A grid is drawn on a canvas, so this clicks a row's first cell, and walks to the column."""
    grid = settled(page).get_by_test_id("stDataFrame")
    expect(grid.locator("th").last).to_be_attached()
    grid.click(position={"x": 20, "y": 52 + 35 * row})
    for place in range(1, grid.locator("th").all_text_contents().index(column) + 1):
        expect(grid.get_by_test_id(f"glide-cell-{place - 1}-{row}")).to_have_attribute("aria-selected", "true")
        page.keyboard.press("ArrowRight")
    sees(page, f"in {column}.")


def press(page, name):
    """Clicks the button whose label holds this text."""
    page.get_by_role("button", name=name).click()


def sees(page, text):
    expect(page.get_by_text(text).filter(visible=True).first).to_be_visible()


def choose(page, label, option, exact=True):
    """Picks an option of a select box."""
    box = page.get_by_role("combobox", name=label).first
    # Any scroll closes an open list, and the browser reports a scroll a frame late. So all movement must be over.
    box.evaluate("""async (box) => {
        const frame = () => new Promise(requestAnimationFrame);
        await frame();
        const moving = document.getAnimations().filter(one => one.effect.getComputedTiming().endTime < Infinity);
        await Promise.allSettled(moving.map(one => one.finished));
        box.scrollIntoView({block: "center"});
        await frame().then(frame);
    }""")
    box.click()
    page.get_by_role("option", name=option, exact=exact).click()
