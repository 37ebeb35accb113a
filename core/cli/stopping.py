"""Ctrl+C and SIGTERM, for the commands that keep running."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any


@contextmanager
def until_stopped(at_once: bool) -> Iterator[list[int]]:
    """Yields the signals that have asked for a stop. A second one always interrupts, and a stop is no failure."""
    received: list[int] = []

    def note(number: int, frame: Any) -> None:
        received.append(number)
        if at_once or len(received) > 1:
            raise KeyboardInterrupt

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, note)
    try:
        yield received
    except (KeyboardInterrupt, RuntimeError):  # DuckDB turns the first into the second
        if not received:
            raise
