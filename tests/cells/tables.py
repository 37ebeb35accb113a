"""Batches for the tests, read as a file would be, and a clean business export to spoil."""

import random
from dataclasses import dataclass, field
from datetime import UTC, date, datetime, timedelta

import pandas as pd
import pyarrow as pa

from core.contract import parse_contract
from core.detectors.cells import WrongCells
from core.detectors.runner import Runner
from core.engine.sql import BATCH, HELD, ROW, connect, fresh_name, ident, scalar
from core.model.batch import Batch, NoHistory, PastBatch, sample_table
from core.sources import open_source, read_columns, text_sql, typed_sql

FIRST = ["Amara", "Bruno", "Chloe", "Dmitri", "Elena", "Farid", "Grace", "Hiroshi", "Ingrid", "Jonas", "Keiko", "Luis"]
LAST = ["Adeyemi", "Brandt", "Castillo", "Dubois", "Eriksen", "Fontaine", "Gupta", "Haddad", "Ivanova", "Jansen"]
CITIES = {
    "Birmingham": "AL", "Phoenix": "AZ", "Sacramento": "CA", "San Diego": "CA", "Denver": "CO", "Orlando": "FL",
    "Atlanta": "GA", "Chicago": "IL", "Boston": "MA", "Detroit": "MI", "Houston": "TX", "Seattle": "WA",
}  # fmt: skip
GOODS = {"Desk": "Furniture", "Chair": "Furniture", "Lamp": "Lighting", "Folder": "Stationery", "Kettle": "Kitchen"}


def batch_of(source, contract=""):
    """A batch from a path, a DataFrame, or a mapping of columns to their cells as text."""
    con, contract = connect(), parse_contract(contract)
    if isinstance(source, dict):
        source = pd.DataFrame(source, dtype="str")
    opened = open_source(con, source, contract.read)
    columns = read_columns(con, opened.relation, opened.columns, contract)
    arrived, text = fresh_name("arrived"), fresh_name("text")
    for view, read in ((arrived, typed_sql), (text, text_sql)):
        cells = ", ".join(f"{read(column)} AS {ident(column.name)}" for column in columns)
        con.execute(f"CREATE TEMP VIEW {view} AS SELECT {ROW}, {cells} FROM {opened.relation}")
    rows = scalar(con, f"SELECT count(*) FROM {opened.relation}")
    return Batch(con, contract, datetime(2025, 3, 4, tzinfo=UTC), rows, columns, arrived, text, arrived)


@dataclass
class Earlier:
    """A history of these tables, in which the rows that `held` picks wait on a card."""

    tables: list
    held: object = lambda frame: False
    lessons: tuple = ()
    fitted: dict = field(default_factory=dict)
    taught: dict | None = None

    @property
    def batches(self):
        sizes = (len(next(iter(table.values()))) for table in self.tables)
        return [
            PastBatch(n, datetime(2025, 1, 1, tzinfo=UTC), rows, False, False, None) for n, rows in enumerate(sizes)
        ]

    def rows(self, limit):
        whole = batch_of({name: [cell for table in self.tables for cell in table[name]] for name in self.tables[0]})
        batches = [one.id for one in self.batches for _ in range(one.rows)]
        frame = sample_table(whole.con, whole.arrived, whole.columns, 1).to_pandas()
        return pa.table(frame.assign(**{BATCH: batches, HELD: self.held}))


def findings_in(batch, history=None):
    runner = Runner(batch, history or NoHistory())
    findings = runner.run([WrongCells()])
    assert not runner.failures
    return findings


def anomalies_of(source, contract="", history=None):
    findings = findings_in(batch_of(source, contract), history)
    return [one | {"rule": finding.rule} for finding in findings for one in finding.anomalies.to_pylist()]


def fixes_of(source, contract="", history=None):
    """Each wrong cell, by position from 0 and column: its rule, then its fix if it has one."""
    return {
        (one["row"] - 1, one["column"]): (one["rule"], one["fix"]) if one["action"] else (one["rule"],)
        for one in anomalies_of(source, contract, history)
    }


def orders(count=600, seed=0):
    """Columns of text, with no wrong cell. Customers and products are the same for every seed."""
    rng = random.Random(0)
    names = rng.sample([f"{first} {last}" for first in FIRST for last in LAST], 60)
    zips = [(f"{rng.randrange(10_000, 99_999)}", city, state) for city, state in CITIES.items() for _ in range(2)]
    customers = [
        (f"C{700 + n * 37:05}", name, f"{rng.randrange(200, 999)}-555-{rng.randrange(10_000):04}", *zips[n % len(zips)])
        for n, name in enumerate(names)
    ]
    products = [
        (f"{colour} {thing}", category, f"{rng.uniform(3, 300):.2f}")
        for thing, category in GOODS.items()
        for colour in ("Black", "Silver", "Green", "Walnut")
    ]
    rng = random.Random(seed)
    rows = [
        (
            str(100_000 + seed * count + n),
            str(date(2025, 1, 1) + timedelta(rng.randrange(90))),
            *rng.choice(customers),
            *rng.choice(products),
            f"{rng.lognormvariate(1, 0.6):.1f}",
            rng.choices(["shipped", "pending", "cancelled"], [85, 12, 3])[0],
        )
        for n in range(count)
    ]
    header = ["order_id", "day", "customer_id", "customer", "phone", "zip", "city", "state"]
    header += ["product", "category", "price", "weight", "status"]
    return {name: list(cells) for name, cells in zip(header, zip(*rows, strict=True), strict=True)}
