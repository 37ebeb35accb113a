"""A generated table of orders, its contract of twelve rules, and a few rows that break each."""

import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import duckdb

CONTRACT = r"""dataset: orders
min_rows: 1
columns:
  order_id: {required: true, unique: true}
  customer_id: {required: true, references: {source: customers.parquet, column: customer_id}}
  price: {required: true, min: 0}
  units: {min: 1, max: 500}
  status: {required: true, allowed: [placed, paid, shipped, returned, cancelled]}
  store: {allowed: [north, south, east, west, online]}
  contact: {pattern: '[a-z0-9.]+@[a-z]+\.[a-z]+'}
"""
CUSTOMERS = 150_000

_ORDERS = f"""
    SELECT
        CASE fault WHEN 0 THEN NULL ELSE printf('ORD-%011d', abs(n - (fault = 1)::INT) * 7919 % 99999999977) END
            AS order_id,
        CASE fault WHEN 2 THEN NULL ELSE printf('C%07d', customer + (fault = 3)::INT * {CUSTOMERS}) END AS customer_id,
        ['consumer', 'trade', 'partner'][customer % 3 + 1] AS tier,
        (exp(3 + customer % 3 + (draw(n, 1) + draw(n, 2) + draw(n, 3) - 1.5) * 1.4)
            * CASE fault WHEN 4 THEN NULL WHEN 5 THEN -1 ELSE 1 END)::DECIMAL(12, 2) AS price,
        CASE fault WHEN 6 THEN 0 WHEN 7 THEN 900 ELSE pick(n, 4, 40) + 1 END::INTEGER AS units,
        CASE fault WHEN 8 THEN NULL WHEN 9 THEN 'lost'
            ELSE ['placed', 'paid', 'shipped', 'returned', 'cancelled'][pick(n, 5, 5) + 1] END AS status,
        CASE fault WHEN 10 THEN 'centre'
            ELSE ['north', 'south', 'east', 'west', 'online'][pick(n, 6, 5) + 1] END AS store,
        printf('buyer.%d%sshop.example', customer, CASE fault WHEN 11 THEN ' ' ELSE '@' END) AS contact,
        printf('SKU-%05d', pick(n, 7, 8000)) AS product,
        ['air', 'road', 'rail', 'sea'][pick(n, 8, 4) + 1] AS carrier,
        DATE '2025-01-01' + (n // $rows_a_day)::INT AS ordered_on,
        ordered_on + to_seconds(pick(n, 9, 86400)) AS updated_at
    FROM (
        SELECT range AS n, pick(n, 0, {CUSTOMERS}) AS customer, pick(n, 10, 10000) AS fault
        FROM range($first, $first + $rows)
    )"""


def write(path, rows, rows_a_day=None, first=0, replacing=""):
    """`replacing` is SQL such as `-1 AS price`. The customers and the contract go beside the file."""
    with ProcessPoolExecutor(1) as apart:  # a timed child's peak memory starts from its parent's
        return apart.submit(_write, path, rows, rows_a_day, first, replacing).result()


def _write(path, rows, rows_a_day, first, replacing):
    with duckdb.connect() as con:
        con.execute("""SET enable_progress_bar = false;
            CREATE MACRO draw(n, salt) AS (hash(hash(n) // 2 + salt) >> 11) / 2 ** 53;
            CREATE MACRO pick(n, salt, choices) AS floor(draw(n, salt) * choices)::BIGINT""")
        customers = f"SELECT printf('C%07d', range) AS customer_id FROM range({CUSTOMERS})"
        con.sql(customers).write_parquet(str(path.with_name("customers.parquet")))
        sizes = {"rows": rows, "first": first, "rows_a_day": rows_a_day or -(-rows // 60)}
        cells = f"* REPLACE ({replacing})" if replacing else "*"
        con.execute(f"COPY (SELECT {cells} FROM ({_ORDERS})) TO $to", sizes | {"to": str(path)})
    path.with_name("orders.yaml").write_text(CONTRACT, encoding="utf-8")
    return path


def wide(path, columns=500, rows=1_000):
    """Amounts and labels in turn, none related to another."""
    cells = (
        f"(exp(hash(hash(range) // 2 + {n}) % 400 / 100))::DECIMAL(8, 2) AS c{n}"
        if n % 2
        else f"['air', 'road', 'rail'][(hash(hash(range) // 2 + {n}) % 3)::INT + 1] AS c{n}"
        for n in range(columns)
    )
    duckdb.sql(f"SELECT {', '.join(cells)} FROM range({rows})").write_csv(str(path))
    return path


def table(rows, suffix="parquet"):
    """Made once, and kept in the system's temporary folder."""
    path = Path(tempfile.gettempdir(), "winnow-bench", f"orders-{rows}.{suffix}")
    if not path.exists():
        path.parent.mkdir(exist_ok=True)
        write(path.with_stem("unfinished"), rows).replace(path)
    return path
