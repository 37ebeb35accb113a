"""The columns that change as a row gets older, such as an order's state.

A past batch that is cut from today's table has them as they ended, and a fresh batch has them as they begin. The
monitors must not take that difference for an incident, so they leave these columns of such a batch alone.
"""

import re
from collections.abc import Mapping

from ...engine.sql import Connection, ident, sampled, scalar
from ...sources.sqltypes import kind_of
from .periods import CLOCK

SAMPLE_ROWS = 20_000
FEWEST_ROWS = 30  # that were updated, and that were not, to compare the two
UNLIKE = 0.25  # the share of one group's rows that would have to change for it to be like the other
MOST_VALUES = 50  # a number with more is compared only by its side of the median
_STAGES = re.compile(r"(^|_)(status|state|stage|phase|step)$")


def settling_columns(
    con: Connection, rows: str, count: int, columns: Mapping[str, str], history: str, watermark: str | None
) -> tuple[str, ...]:
    """`rows` has CLOCK. Without a watermark, only names and types can tell."""
    times = {name for name, sql_type in columns.items() if kind_of(sql_type) in ("date", "timestamp")}
    found = times | {name for name in columns if _STAGES.search(snake_case(name))}
    if watermark and watermark != history:
        updated = f"try_cast({ident(watermark)} AS TIMESTAMPTZ)::DATE > {CLOCK}::DATE"
        con.execute(f"""CREATE OR REPLACE TEMP TABLE _winnow_ages AS
            SELECT *, coalesce({updated}, false) AS _winnow_updated
            FROM {rows} WHERE {sampled(SAMPLE_ROWS / max(1, count))}""")
        sizes = "count(*) FILTER (_winnow_updated), count(*) FILTER (NOT _winnow_updated)"
        old, fresh = con.execute(f"SELECT {sizes} FROM _winnow_ages").fetchall()[0]
        found |= {watermark} if old else set()
        if min(old, fresh) >= FEWEST_ROWS:
            found |= {
                name for name in columns.keys() - found if _distance(con, name, columns[name], old, fresh) >= UNLIKE
            }
    return tuple(name for name in columns if name in found and name != history)


def _distance(con: Connection, name: str, sql_type: str, old: int, fresh: int) -> float:
    """Between the rows that were updated and the others, in total variation."""
    cell = group = ident(name)
    if scalar(con, f"SELECT approx_count_distinct({cell}) FROM _winnow_ages") > MOST_VALUES:
        is_number = kind_of(sql_type) in ("integer", "decimal", "float")
        group = f"{cell} > (SELECT median({cell}) FROM _winnow_ages)" if is_number else f"{cell} IS NULL"
    gap = f"abs(count(*) FILTER (_winnow_updated) / {old} - count(*) FILTER (NOT _winnow_updated) / {fresh})"
    return scalar(con, f"SELECT sum(gap) / 2 FROM (SELECT {gap} AS gap FROM _winnow_ages GROUP BY {group})")


def snake_case(name: str) -> str:
    """LastModified and `last modified` as last_modified."""
    return re.sub(r"(?<=[a-z])(?=[A-Z])|\W+", "_", name).lower()
