"""Times whole processes on a generated table of orders. Run it on an idle machine.

python -m tests.bench.speed everyday   a backfill, the next day, a wide table and a long listing, with no contract
python -m tests.bench.speed models     a day's scan with and without trained models
python -m tests.bench.speed upsert     exporting an upsert's gold, as its old versions pile up
python -m tests.bench.speed commands   each other command, on a month of small batches and on a million rows
python -m tests.bench.speed peers      check, beside hand-written SQL, Pandera and Pointblank; needs the bench extra
python -m tests.bench.speed scale      check and scan at 1M, 10M and 100M rows, with WINNOW_MEMORY=1GB
python -m tests.bench.speed history    the 100th batch of a dataset, and the 1,000th
python -m tests.bench.speed flood      a batch of 1M rows that all fail, beside a clean one
python -m tests.bench.speed spark      check and scan of 10M rows on local Spark; needs the spark extra
"""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from datetime import date, timedelta
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from core import Workspace
from tests.bench.speed import orders
from tests.learning.cards import story, tell
from tests.support.programs import WINNOW

MILLION = 1_000_000
PEERS = {"hand-written SQL": "with_sql.py", "Pandera": "with_pandera.py", "Pointblank": "with_pointblank.py"}


class Timing(NamedTuple):
    seconds: float
    mebibytes: float
    printed: object
    cpu_seconds: float

    def __str__(self):
        return f"{self.seconds:.2f} s ({self.cpu_seconds:.2f} s of CPU), {self.mebibytes:,.0f} MiB"


def timed(command, runs=3, before=lambda: None, read=json.loads, **environment):
    """The median times, the highest peak of memory, and the JSON printed."""
    results = []
    for _ in range(runs):
        before()
        started = time.perf_counter()
        process = subprocess.Popen(list(map(str, command)), stdout=subprocess.PIPE, env=os.environ | environment)
        printed = read(process.stdout.read())
        _, status, usage = os.wait4(process.pid, 0)
        assert os.waitstatus_to_exitcode(status) in (0, 1), command
        peak = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
        results.append((time.perf_counter() - started, peak, usage.ru_utime + usage.ru_stime))
    seconds, peaks, cpu_seconds = zip(*results, strict=True)
    return Timing(statistics.median(seconds), max(peaks), printed, statistics.median(cpu_seconds))


def check(source, *options, **settings):
    return timed(
        [*WINNOW, "check", source, "--contract", source.with_name("orders.yaml"), "--json", *options], **settings
    )


def scan(source, workspace, *options, starting_from=None, contract=True, **settings):
    def reset():
        shutil.rmtree(workspace, ignore_errors=True)
        if starting_from:
            shutil.copytree(starting_from, workspace)
        os.sync()  # or the scan's own flush would pay for the copy

    rules = ["--contract", source.with_name("orders.yaml")] if contract else []
    command = [*WINNOW, "scan", source, *rules, "--workspace", workspace]
    return timed([*command, "--json", *options], before=reset, **settings)


def failures(report):
    return sum(one["anomalous_record_count"] for one in report["failures"])


def everyday(scratch, days=90, rows=900):
    workspace, saved = scratch / "w", scratch / "saved"
    past = orders.write(scratch / "past.csv", days * rows, rows)
    backfill = scan(past, workspace, "--batch-by", "ordered_on", contract=False, read=len)
    print(f"{days} days of {rows} rows: {backfill}")
    workspace.rename(saved)
    day = orders.write(scratch / "past.csv", rows, rows, days * rows)
    at = date(2025, 1, 1) + timedelta(days)
    print(f"the next day: {scan(day, workspace, '--at', at, starting_from=saved, contract=False)}")
    print(f"500 columns of 1,000 rows: {scan(orders.wide(scratch / 'wide.csv'), workspace, contract=False)}")
    scan(orders.write(scratch / "flood.csv", 50_000, replacing="'PAID' AS status"), workspace, runs=1)
    print(f"anomalies, of 50,000: {timed([*WINNOW, 'anomalies', '--workspace', workspace], read=len)}")


def models(scratch, days=30, rows=900):
    """The dataset's model of cells is taught that some carriers end in an asterisk."""
    marked = "carrier || if(hash(order_id) % 4 = 0, '*', '') AS carrier"
    workspace, at = Workspace(taught := scratch / "taught"), date(2025, 1, 1) + timedelta(days + 1)
    workspace.scan(orders.write(scratch / "orders.csv", days * rows, rows, replacing=marked), batch_by="ordered_on")
    tell(workspace, story(24))
    shutil.copytree(taught, scratch / "plain")
    workspace.export("orders", "gold", scratch / "rows.csv", with_ids=True)
    lines = (scratch / "rows.csv").read_text(encoding="utf-8").splitlines()
    (scratch / "rows.csv").write_text("\n".join([lines[0], *lines[-40:]]).replace("*", ""), encoding="utf-8")
    workspace.correct("orders", scratch / "rows.csv")
    print(workspace.retrain().summary)
    # The first scan after a retrain refits every detector, as one in seven does anyway.
    day = orders.write(scratch / "orders.csv", rows, rows, days * rows, replacing=marked)
    for name in ("plain", "taught"):
        Workspace(scratch / name).scan(day, batch_by="ordered_on")
    day = orders.write(day, rows, rows, (days + 1) * rows, replacing=marked)
    for name in ("plain", "taught") * 2:
        print(f"{name}: {scan(day, scratch / 'w', '--at', at, starting_from=scratch / name, contract=False, runs=5)}")


def upsert(scratch, rows=100_000):
    workspace, contract = Workspace(scratch / "w"), {"load": "upsert", "key": ["id"]}
    for version in range(1, 31):
        table = pa.table({"id": np.arange(rows), "balance": np.random.default_rng(version).normal(500, 50, rows)})
        workspace.scan(table, "accounts", contract, at=date(2025, 1, 1) + timedelta(version))
        if version in (1, 10, 30):
            export = [*WINNOW, "--workspace", scratch / "w", "export", "accounts", "--to", scratch / "gold.parquet"]
            print(f"{version} versions of {rows:,} rows: {timed(export, read=len)}")


def commands(scratch):
    """One run each, in this order. A tenth of the rows have a status that a card can fix."""
    fault = "if(hash(order_id) % 10 = 0, upper(status), status) AS status"
    for rows, options in ((27_000, ["--batch-by", "ordered_on"]), (MILLION, [])):
        source, folder = orders.write(scratch / "orders.parquet", rows, 900, replacing=fault), scratch / str(rows)
        print(f"{rows:,} rows: {scan(source, folder / 'w', *options, runs=1, read=len)}")
        listed = timed([*WINNOW, "cards", "--json", "--workspace", folder / "w"], runs=1, read=bytes.splitlines).printed
        card = max(map(json.loads, listed), key=lambda one: one["anomalous_record_count"])["id"]
        lines = f"""cards; anomalies; anomalies --json; status; batches orders; profile orders; monitor; verify
            suggest --dataset orders; export orders --to {folder}/gold.parquet; export orders --to {folder}/gold.csv
            report --to {folder}/report; backup {folder}/copy; review accept {card}; decisions; retrain
            review undo {card}; recheck orders; recheck orders --gold; prune orders --older-than 1d --yes"""
        for line in map(str.split, lines.replace("\n", ";").split(";")):
            timing = timed([*WINNOW, "--workspace", folder / "w", *line], runs=1, read=len)
            print(f"  {' '.join(line).replace(f'{folder}/', '')}: {timing}", flush=True)


def peers(scratch):
    all_new = "hash(order_id, contact) || contact AS contact"
    sources = {
        "1M rows, Parquet": orders.table(MILLION),
        "1M rows, CSV": orders.table(MILLION, "csv"),
        "10M rows, Parquet": orders.table(10 * MILLION),
        "10M rows, Parquet, no contact twice": orders.write(scratch / "new.parquet", 10 * MILLION, replacing=all_new),
    }
    for title, source in sources.items():
        ours = check(source, runs=5)
        print(f"{title}\n  Winnow: {ours}, {failures(ours.printed):,} failures")
        for name, script in PEERS.items():
            theirs = timed([sys.executable, Path(__file__).with_name(script), source], runs=5)
            print(f"  {name}: {theirs}, {theirs.printed:,} failures")


def scale(scratch):
    for rows in (MILLION, 10 * MILLION, 100 * MILLION):
        source, settings = orders.table(rows), {"WINNOW_MEMORY": "1GB"}
        print(f"{rows:,} rows: check {check(source, **settings)}; scan {scan(source, scratch / 'w', **settings)}")


def history(scratch, rows=5_000):
    """Each timed batch is a process of its own. Some batches refit the detectors, so seven in a row are averaged."""
    workspace, stored = scratch / "workspace", 0
    for batch in (100, 1000):
        earlier = orders.write(scratch / "earlier.parquet", (batch - 1 - stored) * rows, rows, stored * rows)
        Workspace(workspace).scan(earlier, contract=scratch / "orders.yaml", batch_by="ordered_on")
        week = []
        for day in range(batch - 1, batch + 6):
            source = orders.write(scratch / "day.parquet", rows, rows, day * rows)
            shutil.rmtree(scratch / "before", ignore_errors=True)
            workspace.rename(scratch / "before")
            at = date(2025, 1, 1) + timedelta(day)
            week.append(scan(source, workspace, "--at", at, starting_from=scratch / "before").seconds)
        stored = batch + 6
        print(f"batch {batch:,}: {week[0]:.2f} s; mean of seven from it: {statistics.mean(week):.2f} s")


def flood(scratch):
    print(f"clean: {scan(orders.table(MILLION), scratch / 'w')}")
    faults = {
        "one wrong word": "'PAID' AS status",
        "a different wrong word each": "order_id AS status",
        "each price negative": "-abs(price) AS price",
        "each contact malformed": "replace(contact, '@', ' ') AS contact",
        "each customer unknown": "'X' || customer_id AS customer_id",
        "one key for all": "'ORD-1' AS order_id",
        "three rules in each row": "'lost' AS status, -abs(price) AS price, 0 AS units",
    }
    for name, fault in faults.items():
        timing = scan(orders.write(scratch / "flood.parquet", MILLION, replacing=fault), scratch / "w")
        workspace = Workspace(scratch / "w")
        card = max(workspace.cards(), key=lambda one: one.anomalous_record_count)
        started = time.perf_counter()
        workspace.card_detail(card.id)
        opened = time.perf_counter() - started
        print(f"{name}: {timing}; its card of {card.anomalous_record_count:,} rows opens in {opened:.2f} s")


def spark(scratch):
    source = orders.table(10 * MILLION)
    for engine in ("duckdb", "spark"):
        checked = check(source, "--engine", engine, runs=1)
        scanned = scan(source, scratch / "w", "--engine", engine, runs=1)
        found = f"{failures(checked.printed):,} failures, {scanned.printed['quarantined']:,} rows held"
        print(f"{engine}: check {checked.seconds:.1f} s, scan {scanned.seconds:.1f} s; {found}")


if __name__ == "__main__":
    measures = {
        measure.__name__: measure
        for measure in (everyday, models, upsert, commands, peers, scale, history, flood, spark)
    }
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("measure", choices=measures)
    with tempfile.TemporaryDirectory() as folder:
        measures[parser.parse_args().measure](Path(folder))
