"""Text for people, JSON for programs, and progress bars. A user's text is never read as markup or escapes."""

import errno
import json
import logging
import os
import re
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from datetime import date, datetime, time
from typing import Any

import click

from ..errors import WinnowError, log

# Control characters, line separators, and the marks that reorder the text around them.
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069]")
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def print_json(items: Iterable[Any]) -> None:
    """Dataclasses or dictionaries, one to a line."""

    def plain(value: Any) -> Any:
        return value.isoformat() if isinstance(value, date) else vars(value)

    encoder = json.JSONEncoder(default=plain, check_circular=False)
    sys.stdout.writelines(encoder.encode(item) + "\n" for item in items)
    sys.stdout.flush()


def shown(value: Any) -> str:
    if value is None:
        return ""
    if isinstance(value, datetime):
        return f"{value:%Y-%m-%d}" if value.time() == time() else f"{value:%Y-%m-%d %H:%M}"
    if isinstance(value, int):
        return f"{value:,}"
    return _CONTROL.sub(lambda found: repr(found[0])[1:-1], str(value))


def say(text: str, aside: bool = False) -> None:
    click.echo(shown(text), err=aside)


class _Warnings(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        for line in self.format(record).split("\n") if record.exc_info else [record.getMessage()]:
            say(line, aside=True)


def show_warnings() -> None:
    """A warning may quote a column's name, so it is escaped like any other text."""
    log.addHandler(_Warnings(logging.WARNING))


def message_for(error: BaseException) -> str:
    """One line on why a command could not do its job."""
    if isinstance(error, WinnowError):
        return str(error)
    if isinstance(error, KeyboardInterrupt | click.Abort) or str(error) == "Query interrupted":  # DuckDB's Ctrl-C
        return "Stopped."
    cause = next(iter(str(error).splitlines()), "")
    if full := next((words for code in _NO_ROOM if (words := os.strerror(code)) in str(error)), None):
        return f"Cannot write: {full}. Make room for the workspace, the output and temporary files, and try again."
    return f"Unexpected {type(error).__name__}: {cause}. Run it again with WINNOW_DEBUG=1, and report what it prints."


@contextmanager
def progress_bar(label: str) -> Iterator[Callable[[int, int | None], None]]:
    """On a terminal only, and on stderr. Yields a function that takes the steps done and their total."""
    if not sys.stderr.isatty():
        yield lambda done, total: None
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

    columns = (TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn(), TimeElapsedColumn())
    with Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(shown(label), total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total if total and total > 1 else None)
