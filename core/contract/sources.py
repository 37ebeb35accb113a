"""The `source:`, `schedule:` and `publish:` sections: where a dataset's rows come from, when, and where gold goes."""

import re
from datetime import datetime, timedelta
from typing import Annotated, Self
from urllib.parse import unquote

from pydantic import AfterValidator, Field, model_validator

from .base import Section, parse_duration

SHORTEST_INTERVAL = timedelta(seconds=1)
_SECRET = re.compile(
    r"://[^@]*:.*@"  # user:password@
    r"|[?&;=\s][\w.-]*(pass(word|wd|code|phrase)|pwd|secret|token|api_?key|(private|access|account)_?key"
    r"|credentials?(_base64|_info)?|sig(nature)?)\s*=",
    re.IGNORECASE,
)


def without_secret(address: str) -> str:
    if "://" in address and _SECRET.search(unquote(address)):
        raise ValueError(
            "contracts are stored, so take the password out of the address. Set PGPASSWORD or MYSQL_PWD, "
            "or put the whole address in WINNOW_CONNECTION_NAME and use that connection"
        )
    return address


def is_cron(schedule: str) -> bool:
    return len(schedule.split()) > 2


def checked_schedule(schedule: str) -> str:
    """A length of time, or a cron line."""
    if not is_cron(schedule):
        if parse_duration(schedule) < SHORTEST_INTERVAL:
            raise ValueError("a schedule cannot be shorter than a second")
        return schedule
    from cronsim import CronSim, CronSimError

    try:
        next(CronSim(schedule, datetime(2000, 1, 1)))
    except (CronSimError, StopIteration) as error:
        cause = str(error).lower() or "it never comes"
        raise ValueError(f"'{schedule}' is not a cron line ({cause}); write one like 30 6 * * 1-5") from None
    return schedule


Schedule = Annotated[str, AfterValidator(checked_schedule)]
Address = Annotated[str, Field(min_length=1), AfterValidator(without_secret)]
ConnectionName = Annotated[str, Field(pattern=r"^[A-Za-z0-9_-]+$")]


class SourceSettings(Section):
    address: Address | None = None
    connection: ConnectionName | None = None  # stands for an address that the operator keeps, with its secrets
    table: str | None = None
    query: str | None = None
    files: str | None = None  # in a folder, such as orders_{date}.csv
    watermark: str | None = None
    overlap: str | None = None
    history: str | None = None  # the column that dates a row, by which the first read is cut into past batches

    @property
    def place(self) -> tuple[str | None, ...]:
        """What it reads, as against how."""
        return self.address, self.connection, self.table, self.query, self.files

    @model_validator(mode="after")
    def _settings_agree(self) -> Self:
        if (self.address is None) == (self.connection is None):
            raise ValueError("give either address (a database, file or folder) or connection (a name)")
        if sum(one is not None for one in (self.table, self.query, self.files)) > 1:
            raise ValueError("give only one of table, query and files")
        if self.files is not None and (self.watermark or self.history):
            raise ValueError("watermark and history are for a database; files are dated by their names")
        if self.overlap is not None and not self.watermark:
            raise ValueError("overlap says how far before the watermark to read again, so name the watermark")
        return self


class PublishSettings(Section):
    to: Address | None = None
    connection: ConnectionName | None = None
    table: str | None = Field(None, min_length=1)  # the dataset's name, when absent

    @model_validator(mode="after")
    def _one_target(self) -> Self:
        if (self.to is None) == (self.connection is None):
            raise ValueError("give either to (a database or a Parquet file) or connection (a name)")
        return self
