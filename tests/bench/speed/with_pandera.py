"""The twelve rules in Pandera, on Polars. It counts the first copy of a key as a failure too."""

import sys
from pathlib import Path

import pandera.polars as pandera
import polars as pl
from pandera.errors import SchemaErrors

path = Path(sys.argv[1])
orders = (pl.read_csv if path.suffix == ".csv" else pl.read_parquet)(path)
customers = pl.read_parquet(path.with_name("customers.parquet")).to_series().to_list()
Column, Check = pandera.Column, pandera.Check
schema = pandera.DataFrameSchema(
    {
        "order_id": Column(unique=True),
        "customer_id": Column(checks=Check.isin(customers, error="references")),
        "price": Column(checks=Check.ge(0)),
        "units": Column(checks=Check.between(1, 500), nullable=True),
        "status": Column(checks=Check.isin(["placed", "paid", "shipped", "returned", "cancelled"])),
        "store": Column(checks=Check.isin(["north", "south", "east", "west", "online"]), nullable=True),
        "contact": Column(checks=Check.str_matches(r"^[a-z0-9.]+@[a-z]+\.[a-z]+$"), nullable=True),
    }
)
failures = int(orders.is_empty())
try:
    schema.validate(orders, lazy=True)
except SchemaErrors as errors:
    failures += len(errors.failure_cases)
print(failures)
