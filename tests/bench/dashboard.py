"""How fast the dashboard draws, in Chromium: python -m tests.bench.dashboard [FOLDER] [--datasets N] [--days N]

The workspace has 10,000 cards, 1M anomalies, and by default 20 datasets of 365 daily batches. Three weeks of one are
really scanned; the rest is copied from those. A FOLDER keeps it for the next run.
"""

import argparse
import os
import shutil
import time
from contextlib import contextmanager
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from core import Workspace
from core.cli.server import launch
from core.store.batches import load_batches
from core.store.card_state import refresh_cards
from core.store.database import Store
from tests.support.browser import chromium, visit, visitor
from tests.support.programs import free_port

SCANNED, ROWS, CARDS, ANOMALIES = 21, 500, 10_000, 1_000_000
ROUNDS = 3
CONTRACT = {
    "owner": "owner@example.com",
    "key": ["id"],
    "load": "append",
    "calendar": "US",
    "columns": {"amount": {"min": 0}, "currency": {"allowed": ["USD", "EUR", "GBP"]}},
}
# What must be on screen for each page to count as drawn.
PAGES = {
    "Overview": ".scorecard",
    "Review": ".st-key-answers button",
    "Trends": ".st-key-panel_calendar .vega-embed .marks",
    "Datasets": ".listing",
    "Quarantine": '[data-testid="stDataFrame"] canvas',
    "History": ".listing .badge",
    "Retrain": ".st-key-panel_what_decisions_have_done_to_the_monitors p:not(.muted)",
    "Add data": '[data-testid="stFileUploader"]',
    "Sources": ".empty .icon",
}
# The browser's own clock, from a click to the frame that shows a selector.
TIMED_CLICK = """(button, wanted) => new Promise((done, fail) => {
    const start = performance.now(), idle = '[data-test-script-state="notRunning"] ';
    const fresh = () => [...document.querySelectorAll(idle + wanted)].some(one => !one.closest('[data-stale="true"]'));
    const before = location.href, seconds = () => (performance.now() - start) / 1000;
    const usable = (one) => one.checkVisibility() && getComputedStyle(one).pointerEvents !== "none";
    const look = () => {
        const ready = location.href !== before && fresh();
        const ahead = document.querySelector(".ahead .heading");
        if (ready || (ahead && [...document.querySelectorAll(".st-key-next_bar button")].some(usable))) {
            requestAnimationFrame(() => (window.usableAfter ??= seconds()));  // once that frame is painted
        }
        if (seconds() > 30) return fail(new Error(`${wanted} was not drawn`));
        ready ? done(seconds()) : requestAnimationFrame(look);
    };
    window.usableAfter = null;
    button.click();
    requestAnimationFrame(look);
})"""


def payments(days, rng):
    """The first weeks of so many days that end today."""
    size = SCANNED * ROWS
    start = pd.Timestamp.now().normalize() - pd.Timedelta(days=days - 1)
    choices = {"currency": ["USD", "EUR", "GBP"], "channel": ["web", "atm", "branch"], "kind": ["youth", "personal"]}
    columns = {"id": np.arange(size), "day": (start + pd.to_timedelta(np.arange(size) // ROWS, "D")).date}
    columns |= {name: rng.choice(values, size) for name, values in choices.items()}
    columns |= {name: rng.lognormal(4, 1, size).round(2) for name in ("amount", "fee", "balance")}
    return pd.DataFrame(columns | {name: [f"{name}-{n}" for n in rng.integers(0, 900, size)] for name in "abcd"})


def build(folder, datasets, days):
    Workspace(folder).scan(payments(days, np.random.default_rng(1)), "seed", CONTRACT, batch_by="day")
    store = Store(folder)
    with store.transaction() as db:
        seeds = [pq.read_table(folder / one.file) for one in load_batches(db, "seed")]
        _copy_batches(db, datasets, days)
        for batch, seed, file in db.execute("SELECT id, seed, file FROM plan").fetchall():
            table = seeds[seed - 1].set_column(0, seeds[0].schema[0].name, pa.array(np.arange(1, ROWS + 1)))
            ids = pa.array(np.arange(ROWS) + batch * ROWS)
            pq.write_table(table.set_column(table.column_names.index("id"), "id", ids), folder / file)
        _add_cards(db, datasets * days)
        for dataset, cards in db.execute("SELECT dataset, list(id) FROM cards GROUP BY dataset").fetchall():
            refresh_cards(db, dataset, cards, load_batches(db, dataset))


def _copy_batches(db, datasets, days):
    db.execute(f"""CREATE TEMP TABLE plan AS SELECT 100 + day * {datasets} + n AS id,
            format('feed {{:02}}', n) AS dataset,
            {SCANNED} - 6 + day % 7 AS seed, (SELECT min(time) FROM batches) + to_days(day) AS time, day,
            format('bronze/{{}}-{{}}.parquet', n, day) AS file
        FROM range({datasets}) a(n), range({days}) b(day) ORDER BY id;
    INSERT INTO contracts SELECT c.* REPLACE (p.dataset AS dataset, text || '# ' || p.dataset AS text)
        FROM contracts c, (FROM plan WHERE day = 0) p;
    INSERT INTO batches SELECT b.* REPLACE (p.id AS id, p.dataset AS dataset, p.time AS time, p.file AS file)
        FROM plan p JOIN batches b ON b.id = seed ORDER BY p.id;
    DELETE FROM contracts WHERE dataset = 'seed'; DELETE FROM batches WHERE dataset = 'seed';
    DELETE FROM cards; DELETE FROM findings; DELETE FROM anomalies""")
    for table in ("readings", "profiles", "metrics"):
        db.execute(f"""INSERT INTO {table} SELECT t.* REPLACE (p.id AS batch)
            FROM plan p JOIN {table} t ON t.batch = seed ORDER BY p.id; DELETE FROM {table} WHERE batch < 100""")


def _add_cards(db, batches):
    """Each holds 100 rows with a fix. One in five is an alert with a chart, and the older half are decided."""
    each = ANOMALIES // CARDS
    db.execute(f"""CREATE TEMP TABLE drafts AS SELECT n + 1 AS id, dataset, plan.id AS batch, time,
            n % 2 * {each} AS skip,
            CASE WHEN n // 40 % 5 = 4 THEN 3 ELSE 1 END AS tier,
            CASE tier WHEN 3 THEN 'high' ELSE 'low' END AS severity,
            CASE tier WHEN 3 THEN 'batch' ELSE 'record' END AS type, 'allowed' AS rule, ['currency'] AS columns,
            CASE tier WHEN 3 THEN '{{"metric": "rows"}}' ELSE '{{}}' END AS evidence, true AS written
        FROM range({CARDS}) t(n) JOIN plan ON plan.id = 100 + n * {batches} // {CARDS} ORDER BY n;
    INSERT INTO cards BY NAME SELECT * EXCLUDE (batch, time, skip), 'recoded_values' AS raised_cause,
        '{{}}' AS features, 'currency has values that are not allowed' AS title, time AS raised_at FROM drafts;
    INSERT INTO findings BY NAME SELECT * EXCLUDE (skip), id AS card, '' AS variant, 'recoded_values' AS cause,
        'currency is {{value}}, which is not allowed' AS reason, {each} AS count, true AS has_rows, 'rows' AS holds,
        false AS withdraws, '{{}}' AS renames, []::VARCHAR[] AS metrics, 1 AS revision, 'open' AS status FROM drafts;
    INSERT INTO anomalies BY NAME SELECT id AS finding, batch, skip + n + 1 AS row, 'currency' AS "column",
        'usd' AS value, 'set' AS action, 'USD' AS fix FROM drafts, range({each}) t(n) ORDER BY id, n;
    INSERT INTO decisions BY NAME SELECT id, dataset, id AS card, 'accept' AS verdict, true AS whole, 1 AS revision,
        []::BIGINT[] AS undoes, 'owner@example.com' AS who, time AS decided_at FROM drafts WHERE id <= {CARDS // 2};
    INSERT INTO outcomes BY NAME SELECT finding AS decision, finding, batch, row, 'set' AS effect, "column",
        fix AS value FROM anomalies WHERE finding <= {CARDS // 2}""")


@contextmanager
def measured(server, tools, results, name):
    """Adds the seconds that the block reports, and the CPU seconds of the server (Linux only) and the page's thread."""

    def cpu():
        stat = Path(f"/proc/{server.pid}/stat")
        ticks = stat.read_text().split()[13:15] if stat.exists() else ["nan"]
        page = {one["name"]: one["value"] for one in tools.send("Performance.getMetrics")["metrics"]}
        return np.array([sum(map(float, ticks)) / os.sysconf("SC_CLK_TCK"), page["TaskDuration"]])

    seconds, before = [], cpu()
    yield seconds.append
    results.setdefault(name, []).append((seconds[0], *(cpu() - before)))


def run(folder):
    results = {}
    with launch(folder, free_port(), open_browser=False) as server, chromium() as browser, visitor(browser) as page:
        try:
            visit(page, f"{server.url}/history")
            tools = page.context.new_cdp_session(page)
            tools.send("Performance.enable", {"timeDomain": "threadTicks"})
            for _ in range(ROUNDS):
                for name, drawn in PAGES.items():
                    with measured(server, tools, results, name) as report:
                        report(
                            page.get_by_test_id("stTopNavLink").filter(has_text=name).first.evaluate(TIMED_CLICK, drawn)
                        )
                    time.sleep(1)
                    if name == "Trends":
                        with measured(server, tools, results, "Trends, one batch") as report:
                            report(
                                page.get_by_text("One batch").evaluate(
                                    TIMED_CLICK, ".st-key-panel_batch .js-plotly-plot .scatterlayer .trace"
                                )
                            )
                    if name == "Datasets":
                        with measured(server, tools, results, "One dataset") as report:
                            report(page.locator(".listing a").first.evaluate(TIMED_CLICK, ".listing .number a"))
            for name, severity in (("Next alert", "high"), ("Next card", "low")):
                visit(page, f"{server.url}/review?severity={severity}")
                for _ in range(6):
                    time.sleep(1)
                    accept = page.get_by_role("button", name="Accept: fix")
                    with measured(server, tools, results, f"{name}, answer stored") as report:
                        report(accept.evaluate(TIMED_CLICK, ".linked:not(.ahead) .heading"))
                    usable = page.wait_for_function("window.usableAfter").json_value()
                    results.setdefault(f"{name}, with buttons", []).append((usable, np.nan, np.nan))
        finally:
            server.terminate()
    print(
        f"{os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}. Seconds: the first time, then the median of the rest"
    )
    print(f"{'':28}{'wall':>12}{'server CPU':>12}{'page CPU':>12}")
    for name, (first, *later) in results.items():
        pairs = zip(first, map(median, zip(*later, strict=True)), strict=True)
        print(f"{name:28}" + "".join(f"{once:7.2f}{usual:5.2f}" for once, usual in pairs))


def open_a_huge_card(folder):
    workspace = Workspace(folder)
    workspace.scan(
        pa.table({"currency": pa.repeat("usd", ANOMALIES), "amount": np.ones(ANOMALIES)}),
        "huge",
        {"columns": CONTRACT["columns"]},
    )
    (card,), start = workspace.cards(), time.process_time()
    workspace.card_detail(card.id)
    print(f"Reading one card of {card.anomalous_record_count:,} rows: {time.process_time() - start:.2f} CPU seconds")


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("folder", nargs="?")
    parser.add_argument("--datasets", type=int, default=20)
    parser.add_argument("--days", type=int, default=365)
    given = parser.parse_args()
    with TemporaryDirectory() as scratch:
        built = Path(given.folder or Path(scratch, "built")).resolve()
        if not built.exists():
            build(built, given.datasets, given.days)
        run(shutil.copytree(built, Path(scratch, "used")))
        open_a_huge_card(Path(scratch, "huge"))
