"""The twelve rules as one hand-written DuckDB query. It prints how many failures there are, but not which rows."""

import sys
from pathlib import Path

import duckdb

orders = Path(sys.argv[1])
con = duckdb.connect()
con.execute("SET enable_progress_bar = false")
(failures,) = con.execute(rf"""
    SELECT count_if(order_id IS NULL) + count(order_id) - count(DISTINCT order_id)
        + count_if(customer_id IS NULL) + count_if(customer_id NOT IN (FROM '{orders.with_name("customers.parquet")}'))
        + count_if(price IS NULL) + count_if(price < 0) + count_if(units < 1 OR units > 500)
        + count_if(status IS NULL) + count_if(status NOT IN ('placed', 'paid', 'shipped', 'returned', 'cancelled'))
        + count_if(store NOT IN ('north', 'south', 'east', 'west', 'online'))
        + count_if(NOT regexp_full_match(contact, '[a-z0-9.]+@[a-z]+\.[a-z]+')) + (count(*) < 1)::INT
    FROM '{orders}'""").fetchall()[0]
print(failures)
