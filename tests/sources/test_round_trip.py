"""Generated tables of awkward codes, numbers and times go through each source, and gold has what went in."""

import csv
import json
import random
import sqlite3
from contextlib import closing
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal

import duckdb
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from xlsxwriter import Workbook

from core import Workspace
from core.contract import parse_contract

ROWS = 12
START = datetime(1971, 1, 1)


def each(make):
    return lambda rng: [make(rng) for _ in range(ROWS)]


def among(usual, *awkward):
    return lambda rng: rng.sample([*awkward, *(usual(rng) for _ in range(ROWS - len(awkward)))], ROWS)


def number(rng, digits):
    return rng.randrange(10 ** (digits - 1), 10**digits)


def moment(rng, unit):
    return START + timedelta(**{unit: 1}) * rng.randrange(timedelta(days=20_000) // timedelta(**{unit: 1}))


# What any source can say.
PLAIN = {
    "zip": among(lambda rng: str(number(rng, 5)), "00731"),
    "sku": among(lambda rng: str(number(rng, 5)), "12E3"),
    "part": among(lambda rng: f"{rng.randint(1, 3)}.{rng.randint(1, 9)}", "1.1", "1.10"),
    "host": each(lambda rng: ".".join(str(rng.randint(100, 255)) for _ in range(4))),
    "card": each(lambda rng: str(number(rng, 19))),
    "phone": each(lambda rng: f"+44{number(rng, 9)}"),
    "words": among(lambda rng: "".join(rng.choices("abc", k=5)), "NA", "null", "=1+1", "Total", 'a,"b"\nc', "字"),
    "count": among(lambda rng: rng.randint(-(10**14), 10**14), 0, None),
    "price": among(lambda rng: Decimal(rng.randint(-(10**9), 10**9)) / 100, Decimal("0.05"), None),
    "day": among(lambda rng: moment(rng, "days").date(), date(9999, 12, 31), None),
    "at": each(lambda rng: moment(rng, "seconds")),
}
# What a workbook's numbers cannot hold.
LONG = {
    "wide": each(lambda rng: Decimal(f"{number(rng, 17)}.{number(rng, 9)}")),
    "fine": each(lambda rng: moment(rng, "microseconds")),
    "zoned": each(lambda rng: moment(rng, "seconds").replace(tzinfo=UTC)),
}
# What only a source with strings of its own can say.
STRINGS = {
    "digits": each(lambda rng: str(number(rng, 4))),
    "signed": among(lambda rng: str(number(rng, 3)), "+100", "1,250", "1e3"),
    "spaced": among(lambda rng: "".join(rng.choices("abc", k=5)), " a ", "", "e\u0301", None),
    "big": among(lambda rng: number(rng, 18), 2**63 - 1),
    "ratio": among(lambda rng: rng.random(), 1e-300, 1e300),
}
TYPED = {
    "iso": each(lambda rng: str(moment(rng, "days").date())),
    "took": among(lambda rng: timedelta(microseconds=rng.randint(0, 10**11)), timedelta(microseconds=-1), None),
    "time": each(lambda rng: moment(rng, "microseconds").time()),
}


def rows_of(table):
    return list(zip(*table.values(), strict=True))


def as_csv(table, folder):
    with (path := folder / "in.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([table, *rows_of(table)])
    return path


def as_json(table, folder):
    def pair(name, value):
        return f'"{name}": {value if isinstance(value, Decimal) else json.dumps(value, default=str)}'

    (path := folder / "in.jsonl").write_text(
        "\n".join(f"{{{', '.join(map(pair, table, row))}}}" for row in rows_of(table))
    )
    return path


def as_workbook(table, folder):
    options = {"default_date_format": "yyyy-mm-dd hh:mm:ss", "strings_to_formulas": False}
    with Workbook(path := folder / "in.xlsx", options) as book:
        sheet = book.add_worksheet()
        for place, row in enumerate([list(table), *rows_of(table)]):
            sheet.write_row(place, 0, row)
    return path


def as_parquet(table, folder):
    pq.write_table(pa.table(table), path := folder / "in.parquet")
    return path


def as_sqlite(table, folder):
    def stored(value):
        return float(value) if isinstance(value, Decimal) else str(value) if isinstance(value, date) else value

    with closing(sqlite3.connect(path := folder / "in.db")) as con, con:
        con.execute(f"CREATE TABLE d ({', '.join(table)})")
        con.executemany(
            f"INSERT INTO d VALUES ({','.join('?' * len(table))})", [[*map(stored, row)] for row in rows_of(table)]
        )
    return path


def as_duckdb(table, folder):
    with duckdb.connect(path := folder / "in.duckdb") as con:
        con.register("given", pa.table(table))
        con.execute("CREATE TABLE d AS FROM given")
    return path


EVERY = PLAIN | LONG | STRINGS | TYPED
SOURCES = {
    "csv": (as_csv, PLAIN | LONG),
    "json": (as_json, PLAIN | LONG | STRINGS),
    "workbook": (as_workbook, PLAIN),
    "parquet": (as_parquet, EVERY),
    "dataframe": (lambda table, _: pd.DataFrame(table, dtype=object), EVERY),
    "arrow": (lambda table, _: pa.table(table), EVERY),
    "sqlite": (as_sqlite, PLAIN | STRINGS),
    "duckdb": (as_duckdb, EVERY),
}


def comparable(value):
    """An interval comes back in parts, and SQLite has a price as a float."""
    if isinstance(value, pa.MonthDayNano):
        return timedelta(days=value.days, microseconds=value.nanoseconds // 1000)
    return Decimal(repr(value)) if isinstance(value, float) else value


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("kind", SOURCES)
def test_gold_has_the_values_that_went_in(tmp_path, kind, seed):
    rng, (save, makers) = random.Random(f"{kind} {seed}"), SOURCES[kind]
    table = {name: make(rng) for name, make in makers.items()}
    workspace = Workspace(tmp_path / "workspace")
    workspace.scan(save(table, tmp_path), dataset="d", contract=parse_contract("hold: written"))
    gold = pa.table(workspace.rows("d")).to_pydict()
    assert list(gold) == list(table)
    changed = {name: gold[name] for name in table if [*map(comparable, gold[name])] != [*map(comparable, table[name])]}
    assert changed == {}
