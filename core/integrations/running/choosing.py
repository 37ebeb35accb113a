"""How a table is best read, from its keys and a sample of its rows."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

import pyarrow as pa

from ...engine.sql import connect, literal, registered
from ...sources.databases.base import ForeignKey, Reader, TableName
from ..incremental.settling import snake_case

SAMPLE_ROWS = 1_000
MOSTLY = 0.9  # of a sample's rows must have a time in the past, for the column to date them
_CHANGED = re.compile(r"(^|_)(updated?|modified|changed|edited|modstamp|mtime|lastupdated?|lastmodified)(_|$)")
_CREATED = re.compile(r"(^|_)(created?|creation|inserted|added|placed|ordered|occurred|recorded|logged|event)(_|$)")
# These are facts about the thing itself, or come later in its life.
_NO_ARRIVAL = re.compile(r"(^|_)(birth\w*|born|dob|due|expir\w*|end\w*|until|to|last|next|deleted|closed)(_|$)")


@dataclass(frozen=True)
class Choice:
    key: tuple[str, ...]
    foreign_keys: list[ForeignKey]
    watermark: str | None
    history: str | None
    is_empty: bool

    @property
    def load(self) -> str:
        """Only a key can tell an update from a new row, so a table without one is taken whole."""
        return "upsert" if self.watermark or self.history else "snapshot"


def choose(reader: Reader, table: TableName) -> Choice:
    key, foreign_keys = reader.primary_key(table), reader.foreign_keys(table)
    sample, *_ = reader.read(table, limit=SAMPLE_ROWS)
    times = _times(sample) if key else {}
    watermark = next((name for name in times if _CHANGED.search(snake_case(name))), None)
    dating = [name for name, share in times.items() if share >= MOSTLY and not _CHANGED.search(snake_case(name))]
    dating = [name for name in dating if not _NO_ARRIVAL.search(snake_case(name))]
    history = next((name for name in dating if _CREATED.search(snake_case(name))), dating[0] if dating else watermark)
    return Choice(key, foreign_keys, watermark, history, not len(sample))


def _times(sample: pa.Table) -> dict[str, float]:
    """The columns that hold times, each with its share of rows that have one in the past."""
    typed = {field.name for field in sample.schema if pa.types.is_timestamp(field.type) or pa.types.is_date(field.type)}
    names = [field.name for field in sample.schema if field.name in typed or field.type == pa.string()]
    if not names or not len(sample):
        return dict.fromkeys((name for name in names if name in typed), 1.0)
    soon, found = literal(datetime.now(UTC) + timedelta(days=1)), {}
    with connect() as con, registered(con, sample.select(names)) as rows:
        for place, name in enumerate(names, 1):
            cells = f"SELECT #{place}::VARCHAR AS cell, try_cast(cell AS TIMESTAMPTZ) AS time FROM {rows}"
            ((filled, timed, past),) = con.execute(f"""SELECT count(cell),
                count(time) FILTER (cell LIKE '____-__-__%'), count(*) FILTER (time <= {soon})
                FROM ({cells})""").fetchall()
            if name in typed or (filled and timed >= MOSTLY * filled):
                found[name] = past / len(sample)
    return found
