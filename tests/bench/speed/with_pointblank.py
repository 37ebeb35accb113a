"""The twelve rules in Pointblank, on Polars. It counts the first copy of a key as a failure too."""

import sys
from pathlib import Path

import pointblank
import polars as pl

path = Path(sys.argv[1])
orders = (pl.read_csv if path.suffix == ".csv" else pl.read_parquet)(path)
plan = pointblank.Validate(orders.cast({"price": pl.Float64}))  # its test for nulls cannot take a decimal
plan.row_count_match(0, inverse=True)
plan.col_vals_not_null(["order_id", "customer_id", "price", "status"])
plan.rows_distinct("order_id")
plan.col_vals_in_table("customer_id", pl.read_parquet(path.with_name("customers.parquet")), "customer_id", na_pass=True)
plan.col_vals_ge("price", 0, na_pass=True)
plan.col_vals_between("units", 1, 500, na_pass=True)
plan.col_vals_in_set("status", ["placed", "paid", "shipped", "returned", "cancelled", None])
plan.col_vals_in_set("store", ["north", "south", "east", "west", "online", None])
plan.col_vals_regex("contact", r"^[a-z0-9.]+@[a-z]+\.[a-z]+$", na_pass=True)
print(sum(plan.interrogate().n_failed().values()))
